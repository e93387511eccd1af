#include "lib/cache/command_checks.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/cache/known_options.h"
#include "lib/cache/uncached.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// With these variables a compiler writes to a file that no step names.
constexpr absl::string_view kRefusedVariables[] = {
    "DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES=", "CC_PRINT_", "CC_LOG_DIAGNOSTICS",
    "EXPERIMENTAL_SARIF_SOCKET="};

absl::Status RefusedVariable(absl::string_view entry) {
  return Uncached("cushim cannot account for the variable ", entry.substr(0, entry.find('=')));
}

// A named pipe can be read only once, and that must be by the real compile.
absl::Status CheckForPipes(const Invocation& invocation) {
  Words files = invocation.forced_includes;
  // An option such as --specs=FILE also names a file to read.
  for (const std::string& word : invocation.context)
    files.push_back(word.substr(word.find('=') + 1));
  for (const std::string& file : files) {
    const os::FileStatus status = os::StatusOf(JoinPath(invocation.directory, file));
    if (status.type == os::FileStatus::Type::kOther && file != "/dev/null")
      return Uncached(file, " is not an ordinary file");
  }
  return absl::OkStatus();
}

// Refuses the compile if the variable `name`, whose words nvcc adds to its command, holds an input,
// a depfile option, a refused option, or anything that cannot be parsed.
absl::Status CheckNvccVariable(const char* name, const Invocation& nvcc,
                               const os::Environment& env) {
  if (env.Get(name).empty()) return absl::OkStatus();
  const absl::StatusOr<Words> words = SplitWords(env.Get(name), Quoting::kNvccFile);
  if (!words.ok()) return RefusedVariable(name);
  const absl::StatusOr<Invocation> added =
      ParseInvocation(Wrap({{"nvcc"}}, *words), {}, nvcc.directory, Detail::kFull);
  if (!added.ok()) return RefusedVariable(name);
  // AskForSteps reads nvcc's depfile options from the command, and would miss those given here.
  constexpr Role kDepfileRoles[] = {Role::kDepfile, Role::kUserDepfile, Role::kDepfileTarget,
                                    Role::kPhonyTargets};
  for (const Argument& argument : added->arguments) {
    if (argument.is_input || absl::c_linear_search(kDepfileRoles, argument.role))
      return RefusedVariable(name);
  }
  return CheckDriverOptions(*added);
}

}  // namespace

absl::Status CheckDriverOptions(const Invocation& driver) {
  for (const Argument& argument : driver.arguments) {
    const std::string& word = argument.words[0];
    if (ClassifyOptions(Tool::kDriver, {word})[0].effect == Effect::kRefused)
      return RefusedOption(word);
  }
  return absl::OkStatus();
}

absl::Status CheckCommand(const Invocation& invocation, const os::Environment& env) {
  for (const absl::string_view entry : env.entries()) {
    for (const absl::string_view start : kRefusedVariables) {
      if (absl::StartsWith(entry, start)) return RefusedVariable(entry);
    }
  }
  const auto is_input = [](const Argument& argument) { return argument.is_input; };
  if (invocation.sources.size() != 1 || absl::c_count_if(invocation.arguments, is_input) != 1)
    return Uncached("the command has other inputs than one source file");
  const std::string& source = invocation.sources[0];
  if (!os::IsFile(JoinPath(invocation.directory, source)))
    return Uncached(source, " is not an ordinary file");
  RETURN_IF_ERROR(CheckForPipes(invocation));
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (invocation.is_nvcc()) RETURN_IF_ERROR(CheckNvccVariable(name, invocation, env));
  }
  return CheckDriverOptions(invocation);
}

}  // namespace cushim
