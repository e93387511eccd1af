#include "lib/explain/trial.h"

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/cache/local_records.h"
#include "lib/command/ask.h"
#include "lib/command/chain.h"
#include "lib/command/compiler_link.h"
#include "lib/command/depfile.h"
#include "lib/command/nvcc_steps.h"
#include "lib/command/options.h"
#include "lib/command/search_order.h"
#include "lib/command/toolkit.h"
#include "lib/locate/install.h"
#include "lib/locate/python.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/state/snapshot.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/record.h"

namespace cushim {
namespace {

constexpr char kTrialSource[] = R"(#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <locale>
#include <memory>
#include <string>
#include <vector>
#if __cplusplus >= 201103L
#include <chrono>
#endif
__global__ void kernel(float* x) { *x = sqrtf(*x); }
int main(int, char** words) {
  kernel<<<1, 1>>>(NULL);
  return std::string(words[0]).empty();
}
)";

// The name under which a pass is stored. The name changes with the flags, the variables that nvcc
// reads, and each program that it would run.
std::string NameOfTrial(const Words& command, const std::string& directory,
                        const os::Environment& env) {
  Hasher hasher;
  hasher.AddWords(command);
  hasher.AddWord(os::Stamp(RealProgram(env.FindProgram(command[0]), env)));
  for (const absl::string_view variable : kIncludeVariables) hasher.AddWord(env.Get(variable));
  hasher.AddWord(env.Get("LIBRARY_PATH"));
  const NvccSteps dry_run =
      AskNvccSteps(Wrap({command}, {"trial.cu"}), env, directory).value_or(NvccSteps());
  for (const Words& step : dry_run.steps)
    hasher.AddWord(os::Stamp(dry_run.env.FindProgram(step[0])));
  // The host compiler may be a script in front of the real one.
  if (!dry_run.steps.empty())
    hasher.AddWord(AskOnce(dry_run.env.FindProgram(dry_run.steps[0][0]), "--version", env));
  return hasher.Finish();
}

TrialResult NotRun(const absl::Status& status) {
  return {TrialResult::Kind::kNotRun, std::string(status.message())};
}

TrialResult TryCommand(const Words& command, const std::string& directory,
                       const os::Environment& env) {
  const absl::StatusOr<os::Captured> run = Ask(command, env, directory, kTrialTime);
  if (!run.ok()) return {TrialResult::Kind::kFailed, std::string(run.status().message())};
  if (run->succeeded) return {};
  return {TrialResult::Kind::kFailed, absl::StrCat(run->errors, run->output, "\n")};
}

// Tests that the library's main header compiles, and that a program links with its main binary.
TrialResult TryInstall(const Trial& trial, const std::string& scratch, const std::string& directory,
                       const os::Environment& env) {
  const Install& install = *trial.install;
  const std::string source = JoinPath(scratch, "trial.cpp");
  const std::string header = install.PathOf(install.library->main_header());
  const absl::Status written = os::WriteAtomically(source, "int main() {}\n");
  if (!written.ok()) return NotRun(written);
  Words command = Wrap({trial.compiler}, {source, "-o", JoinPath(scratch, "trial")});
  if (!header.empty()) Append(command, {"-I", install.headers.dir, "-include", header});
  // The binary's own dependencies, such as cuBLAS, are not what this trial is about.
  if (install.binaries.found())
    Append(command, {install.binaries.file, "-Wl,--allow-shlib-undefined"});
  return TryCommand(command, directory, env);
}

// Writes the CUDA program to `source`, compiles it and links it.
TrialResult TryCudaProgram(const Words& nvcc, const std::string& source,
                           const std::string& directory, const os::Environment& env) {
  const absl::Status written = os::WriteAtomically(source, kTrialSource);
  if (!written.ok()) return NotRun(written);
  const std::string object = source + ".o";
  TrialResult compiled = TryCommand(Wrap({nvcc}, {"-c", source, "-o", object}), directory, env);
  if (!compiled.passed()) return compiled;
  // The nvcc in NVIDIA's wheel looks for the runtime in the wrong place, which the launcher
  // repairs.
  const std::string libraries = JoinPath(ToolkitRootOf(env.FindProgram(nvcc[0]), env), "lib");
  Words link = Wrap({nvcc}, {object, "-o", source + ".out"});
  if (!SiteOf(libraries).empty()) Append(link, {"-L", libraries});
  return TryCommand(link, directory, env);
}

// The state of each header that the trial read, so that a change to one voids the stored pass.
Record HeadersOfTrial(const Words& nvcc, const std::string& source, const std::string& directory,
                      const os::Environment& env) {
  Snapshot headers;
  const os::Captured listed =
      Ask(Wrap({nvcc}, {"-M", source}), env, directory).value_or(os::Captured());
  for (const std::string& file : PrerequisitesIn(listed.output)) {
    if (file != source) headers.Add(JoinPath(directory, file));
  }
  Record record;
  headers.AppendTo(record);
  return record;
}

}  // namespace

TrialResult RunTrial(const Trial& trial, const std::string& directory, const os::Environment& env) {
  const absl::StatusOr<os::TemporaryDirectory> scratch =
      os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-");
  if (!scratch.ok()) return NotRun(scratch.status());
  if (trial.install != nullptr) return TryInstall(trial, scratch->path(), directory, env);

  const std::string name = NameOfTrial(trial.compiler, directory, env);
  const Record passed = LoadLocalRecord(name, env);
  if (!passed.empty() && Snapshot::From(passed).Holds()) return {};
  const std::string source = JoinPath(scratch->path(), "trial.cu");
  TrialResult result = TryCudaProgram(trial.compiler, source, directory, env);
  if (result.passed())
    SaveLocalRecord(name, HeadersOfTrial(trial.compiler, source, directory, env), env);
  return result;
}

Words ToolchainOf(const Invocation& invocation) {
  // The project's headers and macros may depend on files that it has yet to generate, so they are
  // left out. A macro that starts with "_", such as _GNU_SOURCE, is taken to be for the toolchain,
  // and stays.
  Invocation kept = invocation;
  std::erase_if(kept.arguments, [](const Argument& argument) {
    constexpr Role kOfProject[] = {Role::kLanguage,      Role::kIncludeDir, Role::kSystemDir,
                                   Role::kForcedInclude, Role::kLibrary,    Role::kOptionsFile};
    const bool is_projects_macro =
        argument.role == Role::kDefine && !absl::StartsWith(argument.value, "_");
    return argument.is_input || is_projects_macro ||
           absl::c_linear_search(kOfProject, argument.role);
  });
  return Wrap({{invocation.compiler.word}}, NeutralArguments(kept));
}

}  // namespace cushim
