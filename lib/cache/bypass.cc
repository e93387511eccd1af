#include "lib/cache/bypass.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/options.h"
#include "lib/finding/finding.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool IsDepfileRole(Role role) {
  return role == Role::kDepfile || role == Role::kUserDepfile || role == Role::kDepfileName ||
         role == Role::kDepfileTarget || role == Role::kPhonyTargets;
}

bool UsesOtherFiles(Role role) { return role == Role::kSideOutput || role == Role::kSideEffect; }

std::string NameOf(const std::string& option) { return option.substr(0, option.find('=')); }

std::string OtherFiles(const std::string& option) {
  return absl::StrCat(NameOf(option), " reads or writes files that ccache does not keep");
}

// ccache never sees these variables, so it would take the outputs for others than they are.
std::string CheckVariable(absl::string_view name, const os::Environment& env) {
  for (const std::string& word : SplitWords(env.Get(name), Quoting::kNvccFile).value_or(Words())) {
    const Role role = RoleOf(NvccOptions(), word);
    if (IsDepfileRole(role) || UsesOtherFiles(role) || UsesOtherFiles(RoleOf(GnuOptions(), word)) ||
        role == Role::kOutput || role == Role::kIntermediate || role == Role::kLanguage) {
      return absl::StrCat(name, " holds ", NameOf(word));
    }
  }
  return "";
}

std::string CheckArgument(const Argument& argument) {
  const std::string& option = argument.words[0];
  if (argument.role == Role::kIntermediate)
    return absl::StrCat("ccache stores only objects, and ", option, " makes none");
  if (argument.role == Role::kPartialLink) return absl::StrCat(option, " links");
  // nvcc can forward an option that it does not know to the host compiler.
  if (UsesOtherFiles(argument.role) ||
      (argument.role == Role::kOther && UsesOtherFiles(RoleOf(GnuOptions(), option)))) {
    return OtherFiles(option);
  }
  if (argument.value.find_first_of("$`") != std::string::npos &&
      argument.role != Role::kToLinkerList) {
    return "nvcc lets a shell expand the $ or ` in an argument";
  }
  return "";
}

}  // namespace

std::string ReasonToBypass(const Invocation& invocation, const os::Environment& env) {
  for (const Argument& argument : invocation.arguments) {
    if (std::string reason = CheckArgument(argument); !reason.empty()) return reason;
  }
  for (const std::string& option : invocation.host_options) {
    const Role role = RoleOf(GnuOptions(), option);
    if (UsesOtherFiles(role) || IsDepfileRole(role) || absl::StartsWith(option, "-Wp,-M"))
      return OtherFiles(option);
  }
  for (const absl::string_view name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (std::string reason = CheckVariable(name, env); !reason.empty()) return reason;
  }
  if (invocation.sources.size() != 1 || !invocation.link_inputs.empty())
    return "the command has other inputs than one source file";
  if (absl::StartsWith(invocation.output, "/dev/") || absl::StartsWith(invocation.output, "-"))
    return "the output is not an ordinary file";
  if (invocation.has_escaped_file)
    return "an options file holds a backslash, which ccache reads otherwise than nvcc";
  return "";
}

std::string ReasonToBypass(const CcacheConfig& config) {
  // Version 3.6 brought depend mode, which needs the other two.
  if (config.Get("depend_mode").empty()) return "this ccache is too old to have a depend mode";
  for (const char* key : {"direct_mode", "run_second_cpp"}) {
    if (config.Get(key) == "false") return absl::StrCat("ccache has ", key, " = false");
  }
  if (!config.Get("ignore_options").empty()) return "ccache has ignore_options set";
  const Findings risks = StaleObjectRisks(config);
  return risks.empty() ? "" : risks[0].message;
}

}  // namespace cushim
