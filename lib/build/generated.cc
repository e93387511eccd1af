#include "lib/build/generated.h"

#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/build/cmake/find_cuda.h"
#include "lib/build/ninja_file.h"
#include "lib/command/ask.h"
#include "lib/command/invocation.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Has ninja list every command of `file`. With -x it writes out the contents of response files.
absl::StatusOr<BuildCommands> FromNinja(const Build& build, const os::Environment& env,
                                        const std::string& file = "build.ninja") {
  std::string ninja = build.Entry("CMAKE_MAKE_PROGRAM");
  if (env.FindProgram(ninja).empty()) ninja = "ninja";
  ASSIGN_OR_RETURN(const os::Captured listed,
                   Ask({ninja, "-f", file, "-t", "compdb", "-x"}, env, build.path));
  if (!listed.succeeded) {
    return absl::InvalidArgumentError(
        absl::StrCat(JoinPath(build.path, file), ": ", absl::StripAsciiWhitespace(listed.errors)));
  }
  return ParseCompilationDatabase(listed.output, build.path);
}

using MakeVariables = std::vector<std::pair<std::string, std::string>>;

// Each reference that a target's recipes may hold, with its value. `dir` is its CMakeFiles/T.dir.
MakeVariables ReadMakeVariables(const std::string& dir) {
  MakeVariables variables = {{"$$", "$"}, {"$(CMAKE_COMMAND)", "cmake"}};
  const std::string flags = os::ReadFile(JoinPath(dir, "flags.make")).value_or("");
  for (const absl::string_view line : absl::StrSplit(flags, '\n', absl::SkipEmpty())) {
    const size_t equals = line.find(" =");
    if (absl::StartsWith(line, "#") || equals == absl::string_view::npos) continue;
    variables.emplace_back(absl::StrCat("$(", line.substr(0, equals), ")"),
                           absl::StrReplaceAll(line.substr(equals + 2), {{"$$", "$"}}));
  }
  return variables;
}

// Whether this line of a build.make compiles a file: by one of CMake's own rules, which use a
// variable such as $(CXX_FLAGS), by a script of FindCUDA's, or by a custom command with nvcc.
bool IsCompileRecipe(absl::string_view line) {
  if (!absl::StartsWith(line, "\t")) return false;
  // Each object also has rules that make its .i and its .s file, which no build runs.
  const bool is_for_inspection = absl::EndsWith(line, ".i") || absl::EndsWith(line, ".s");
  if (absl::StrContains(line, "_FLAGS)") && !is_for_inspection) return true;
  return absl::StrContains(line, kFindCudaMark) || absl::StrContains(line, "nvcc ");
}

// Adds the compiles and links of the target whose CMakeFiles/T.dir is `dir`.
void AddMakefileCommands(const std::string& dir, BuildCommands& commands) {
  const MakeVariables variables = ReadMakeVariables(dir);
  const std::string directory = Dirname(Dirname(dir));
  const std::string rules = os::ReadFile(JoinPath(dir, "build.make")).value_or("");
  for (const absl::string_view line : absl::StrSplit(rules, '\n', absl::SkipEmpty())) {
    if (!IsCompileRecipe(line)) continue;
    commands.push_back({.directory = directory, .text = absl::StrReplaceAll(line, variables)});
  }

  const std::string link = os::ReadFile(JoinPath(dir, "link.txt")).value_or("");
  for (const absl::string_view line : absl::StrSplit(link, '\n', absl::SkipEmpty())) {
    commands.push_back({.directory = directory, .text = std::string(line)});
  }
}

// The commands as the build files have them, where a compile of FindCUDA's is the run of a script.
absl::StatusOr<BuildCommands> GeneratedCommands(const Build& build, const os::Environment& env) {
  if (HasNinjaFile(build.path)) return FromNinja(build, env);
  if (!os::IsFile(JoinPath(build.path, "Makefile"))) {
    return absl::NotFoundError(absl::StrCat(
        build.path, " has no build.ninja or Makefile; its configure step may have failed"));
  }
  ASSIGN_OR_RETURN(const Words dirs, TargetDirectories(build));
  BuildCommands commands;
  for (const std::string& dir : dirs) AddMakefileCommands(dir, commands);
  return commands;
}

// With Ninja Multi-Config, build.ninja has only the default configuration.
absl::StatusOr<BuildCommands> CommandsOfAllConfigurations(const Build& build,
                                                          const os::Environment& env) {
  Words files;
  if (build.is_cmake) files = os::Glob(build.path, "build-*.ninja");
  if (files.empty()) return GeneratedCommands(build, env);
  BuildCommands commands;
  for (const std::string& file : files) {
    ASSIGN_OR_RETURN(const BuildCommands more, FromNinja(build, env, file));
    Append(commands, more);
  }
  return commands;
}

// Fills in `file` and `output` from the command's words, since a Makefile's recipe does not come
// with them.
void NameFiles(BuildCommand& command) {
  const Words words = SplitWords(command.text, Quoting::kShell).value_or(Words());
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "-o") {
      command.output = words[i];
    } else if (IsOneOf(words[i - 1], {"-c", "-dc", "-ptx"}) && !absl::StartsWith(words[i], "-")) {
      command.file = words[i];
    }
  }
}

// Whether the command compiles a source file. One that makes an object counts even if its compiler
// is unknown, so that `audit` reports it as not judged.
bool IsCompile(const BuildCommand& command) {
  const absl::string_view made = Extension(command.output);
  if (made == ".ddi") return false;  // The scan for C++20 modules.
  if (made == ".o" && IsSourceFile(command.file)) return true;
  const CompilerCall call = ParseCompilerCall(command).value_or(CompilerCall());
  const absl::StatusOr<Invocation> invocation = ParseInvocation(call.command, {}, call.directory);
  return invocation.ok() && invocation->preprocesses() && !command.file.empty();
}

// A quick test that spares listing all the commands of a large build. False only if the build has
// no custom command that runs nvcc. Makefiles are not searched, so for them the answer is true.
bool MayHaveCustomCompiles(const Build& build) {
  static const re2::LazyRE2 kRunsNvcc = {R"(\n +COMMAND = [^\n]*nvcc )", RE2::Latin1};
  const std::string rules = NinjaFileText(build.path);
  if (rules.empty())
    return TargetDirectories(build).ok() && os::IsFile(JoinPath(build.path, "Makefile"));
  return absl::StrContains(rules, kFindCudaMark) || RE2::PartialMatch(rules, *kRunsNvcc);
}

}  // namespace

absl::StatusOr<Words> TargetDirectories(const Build& build) {
  ASSIGN_OR_RETURN(const std::string dirs,
                   os::ReadFile(JoinPath(build.path, "CMakeFiles/TargetDirectories.txt")));
  return Words(absl::StrSplit(dirs, '\n', absl::SkipEmpty()));
}

absl::StatusOr<std::vector<CompilerCall>> GeneratedCalls(const Build& build,
                                                         const os::Environment& env) {
  ASSIGN_OR_RETURN(BuildCommands commands, CommandsOfAllConfigurations(build, env));
  std::vector<CompilerCall> calls;
  for (BuildCommand& command : commands) {
    if (std::optional<BuildCommand> scripted = FindCudaCompile(command))
      command = *std::move(scripted);
    absl::StatusOr<CompilerCall> call = ParseCompilerCall(command);
    if (call.ok() && !call->command.empty()) calls.push_back(*std::move(call));
  }
  return calls;
}

absl::StatusOr<BuildCommands> GeneratedCompiles(const Build& build, const os::Environment& env) {
  ASSIGN_OR_RETURN(BuildCommands commands, GeneratedCommands(build, env));
  BuildCommands compiles;
  for (BuildCommand& command : commands) {
    if (std::optional<BuildCommand> scripted = FindCudaCompile(command)) {
      compiles.push_back(*std::move(scripted));
      continue;
    }
    if (command.file.empty()) NameFiles(command);
    if (IsCompile(command)) compiles.push_back(std::move(command));
  }
  return compiles;
}

absl::StatusOr<BuildCommands> CustomCompiles(const Build& build, const BuildCommands& database,
                                             const os::Environment& env) {
  if (!MayHaveCustomCompiles(build)) return BuildCommands();
  ASSIGN_OR_RETURN(BuildCommands commands, GeneratedCommands(build, env));
  std::set<std::string> listed;
  for (const BuildCommand& command : database)
    listed.insert(Tidy(JoinPath(command.directory, command.file)));
  BuildCommands compiles;
  for (BuildCommand& command : commands) {
    if (std::optional<BuildCommand> scripted = FindCudaCompile(command)) {
      compiles.push_back(*std::move(scripted));
    } else if (absl::StrContains(command.text, "nvcc ")) {
      const CompilerCall call = ParseCompilerCall(command).value_or(CompilerCall());
      const absl::StatusOr<Invocation> nvcc = ParseInvocation(call.command, {}, call.directory);
      if (!nvcc.ok() || !nvcc->is_nvcc() || !nvcc->preprocesses()) continue;
      command.file = Tidy(JoinPath(call.directory, nvcc->sources[0]));
      if (!listed.contains(command.file)) compiles.push_back(std::move(command));
    }
  }
  return compiles;
}

}  // namespace cushim
