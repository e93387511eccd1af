#include "lib/command/nvcc_threads.h"

#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "lib/command/options.h"
#include "re2/re2.h"

namespace cushim {
namespace {

void TakeFromVariable(const char* name, ThreadlessCommand& result) {
  static const re2::LazyRE2 kOption = {R"((?:^|\s)(?:--threads[=\s]|-t=?)\s*(\d+)(\s|$))"};
  std::string flags(result.env.Get(name));
  for (int threads = 0; !flags.empty() && RE2::PartialMatch(flags, *kOption, &threads);) {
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
    if (argument.role == Role::kThreads && absl::SimpleAtoi(argument.value, &threads) &&
        threads >= 0) {
      result.threads.push_back(threads);
    } else {
      Append(others, argument.words);
    }
  }
  // `others` has the options files expanded, which is better left to nvcc where possible.
  if (result.threads.size() > prepended) result.command = std::move(others);
  TakeFromVariable("NVCC_APPEND_FLAGS", result);
  return result;
}

}  // namespace cushim
