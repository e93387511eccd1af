#include "lib/command/nvcc_threads.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/ask.h"
#include "lib/command/options.h"
#include "lib/util/pattern.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Moves each --threads from the variable `name` to `result.threads`.
void TakeFromVariable(const char* name, ThreadlessCommand& result) {
  static const re2::LazyRE2 kOption = {R"((?:^|\s)(?:--threads[=\s]|-t=?)\s*(\d+)(\s|$))"};
  std::string flags(result.env.Get(name));
  int threads = 0;
  while (!flags.empty() && RE2::PartialMatch(flags, *kOption, &threads)) {
    result.threads.push_back(threads);
    RE2::Replace(&flags, *kOption, R"(\2)");
    result.env.Set(name, flags);
  }
}

}  // namespace

ThreadlessCommand WithoutThreads(const Invocation& nvcc, os::Environment env) {
  ThreadlessCommand result = {.command = nvcc.command, .env = std::move(env)};
  TakeFromVariable("NVCC_PREPEND_FLAGS", result);
  const size_t prepended = result.threads.size();
  Words others = {nvcc.command[0]};
  for (const Argument& argument : nvcc.arguments) {
    int threads = 0;
    const bool is_thread_count = argument.role == Role::kThreads &&
                                 absl::SimpleAtoi(argument.value, &threads) && threads >= 0;
    if (is_thread_count) {
      result.threads.push_back(threads);
    } else {
      Append(others, argument.words);
    }
  }
  // `others` has the options files expanded, so it replaces the command only where it must.
  if (result.threads.size() > prepended) result.command = std::move(others);
  TakeFromVariable("NVCC_APPEND_FLAGS", result);
  return result;
}

NvccCommand WithThreads(const Words& command, const os::Environment& env,
                        const std::string& directory, int threads) {
  const absl::StatusOr<Invocation> nvcc = ParseInvocation(command, env, directory, Detail::kFull);
  if (!nvcc.ok()) return {command, env};
  ThreadlessCommand result = WithoutThreads(*nvcc, env);
  if (threads > 1)
    result.command.insert(result.command.begin() + 1, {"--threads", absl::StrCat(threads)});
  return {std::move(result.command), std::move(result.env)};
}

int CountArchitectures(const Invocation& nvcc, const os::Environment& env) {
  // Every toolkit that knows -arch=all-major has at least this many.
  constexpr int kAllMajor = 5;
  std::string text =
      absl::StrCat(" ", env.Get("NVCC_PREPEND_FLAGS"), " ", env.Get("NVCC_APPEND_FLAGS"));
  for (const Argument& argument : nvcc.arguments) {
    if (argument.role == Role::kOther)
      absl::StrAppend(&text, " ", absl::StrJoin(argument.words, " "));
  }
  if (HasMatch(text, R"( (?:-arch|--gpu-architecture)[= ]all\b)")) return kAllMajor;
  // AllMatches drops repeats, so compute_80 and sm_80 count as one architecture.
  return static_cast<int>(AllMatches(text, R"(\b(?:compute|sm|lto)_(\d+[a-z]?)\b)").size());
}

bool HasThreadsOption(const std::string& nvcc, const os::Environment& env) {
  return absl::StrContains(AskOnce(nvcc, "--help", env), "\n--threads ");
}

}  // namespace cushim
