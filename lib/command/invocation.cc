#include "lib/command/invocation.h"

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr absl::string_view kSourceExtensions[] = {".c",   ".cc", ".cp",  ".cpp",  ".cxx",
                                                   ".c++", ".C",  ".CPP", ".cu",   ".S",
                                                   ".sx",  ".m",  ".mm",  ".cppm", ".ixx"};

// The file that a command without -o makes.
std::string DefaultOutput(const Invocation& invocation, absl::string_view source) {
  if (invocation.links()) return "a.out";
  const absl::string_view name = Basename(source);
  return absl::StrCat(name.substr(0, name.rfind('.')), ".o");
}

}  // namespace

absl::StatusOr<Invocation> ParseAndLocate(const Words& command, const os::Environment& env,
                                          const std::string& directory, Detail detail) {
  absl::StatusOr<Invocation> invocation = ParseInvocation(command, env, directory, detail);
  if (!invocation.ok()) return invocation;
  Locate(invocation->compiler, env, directory);
  if (invocation->compiler.file.empty()) {
    return absl::NotFoundError(absl::StrCat("the compiler ", command[0], " is not there"));
  }
  return invocation;
}

Words NeutralArguments(const Invocation& invocation) {
  constexpr Role kLeftOut[] = {Role::kCompile,      Role::kIntermediate, Role::kPreprocess,
                               Role::kDependencies, Role::kOutput,       Role::kDepfile,
                               Role::kUserDepfile,  Role::kDepfileName,  Role::kDepfileTarget,
                               Role::kPhonyTargets, Role::kSideOutput};
  Words kept;
  for (const Argument& argument : invocation.arguments) {
    // As in -Wp,-MD,FILE.
    const bool writes_depfile =
        argument.role == Role::kToPreprocessorList && absl::StartsWith(argument.value, "-M");
    if (!absl::c_linear_search(kLeftOut, argument.role) && !writes_depfile)
      Append(kept, argument.words);
  }
  return kept;
}

std::string OutputFor(const Invocation& invocation, absl::string_view source) {
  if (!invocation.output.empty()) return Tidy(JoinPath(invocation.directory, invocation.output));
  return Tidy(JoinPath(invocation.directory, DefaultOutput(invocation, source)));
}

Words OutputsOf(const Invocation& invocation) {
  if (invocation.links()) return {OutputFor(invocation, "")};
  Words outputs;
  for (const std::string& source : invocation.sources)
    outputs.push_back(OutputFor(invocation, source));
  return outputs;
}

bool IsSourceFile(absl::string_view path) {
  return absl::c_linear_search(kSourceExtensions, Extension(path));
}

}  // namespace cushim
