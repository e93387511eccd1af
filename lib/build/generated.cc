#include "lib/build/generated.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

absl::StatusOr<BuildCommands> FromNinja(const Build& build, const os::Environment& env) {
  std::string ninja = build.Entry("CMAKE_MAKE_PROGRAM");
  if (env.FindProgram(ninja).empty()) ninja = "ninja";
  ASSIGN_OR_RETURN(const os::Captured listed,
                   os::Capture({ninja, "-t", "compdb", "-x"}, env, build.path));
  if (!listed.succeeded) {
    return absl::InvalidArgumentError(
        absl::StrCat(build.path, "/build.ninja: ", absl::StripAsciiWhitespace(listed.errors)));
  }
  return ParseCompilationDatabase(listed.output, build.path);
}

// `dir` is a target's CMakeFiles/T.dir.
void FromMakefiles(const std::string& dir, BuildCommands& commands) {
  std::vector<std::pair<std::string, std::string>> variables = {{"$$", "$"},
                                                                {"$(CMAKE_COMMAND)", "cmake"}};
  const std::string flags = os::ReadFile(JoinPath(dir, "flags.make")).value_or("");
  for (const absl::string_view line : absl::StrSplit(flags, '\n', absl::SkipEmpty())) {
    const size_t equals = line.find(" =");
    if (absl::StartsWith(line, "#") || equals == absl::string_view::npos) continue;
    variables.emplace_back(absl::StrCat("$(", line.substr(0, equals), ")"),
                           absl::StrReplaceAll(line.substr(equals + 2), {{"$$", "$"}}));
  }
  const std::string directory = Dirname(Dirname(dir));
  const std::string rules = os::ReadFile(JoinPath(dir, "build.make")).value_or("");
  for (const absl::string_view line : absl::StrSplit(rules, '\n', absl::SkipEmpty())) {
    // Each object also has rules that preprocess and assemble it, which no build runs.
    if (absl::StartsWith(line, "\t") && absl::StrContains(line, "_FLAGS)") &&
        !absl::EndsWith(line, ".i") && !absl::EndsWith(line, ".s")) {
      commands.push_back({.directory = directory, .text = absl::StrReplaceAll(line, variables)});
    }
  }
  const std::string link = os::ReadFile(JoinPath(dir, "link.txt")).value_or("");
  for (const absl::string_view line : absl::StrSplit(link, '\n', absl::SkipEmpty())) {
    commands.push_back({.directory = directory, .text = std::string(line)});
  }
}

}  // namespace

absl::StatusOr<std::vector<Step>> GeneratedSteps(const Build& build, const os::Environment& env) {
  BuildCommands commands;
  if (os::IsFile(JoinPath(build.path, "build.ninja"))) {
    ASSIGN_OR_RETURN(BuildCommands listed, FromNinja(build, env));
    commands = std::move(listed);
  } else {
    ASSIGN_OR_RETURN(const std::string dirs,
                     os::ReadFile(JoinPath(build.path, "CMakeFiles/TargetDirectories.txt")));
    for (const absl::string_view dir : absl::StrSplit(dirs, '\n', absl::SkipEmpty()))
      FromMakefiles(std::string(dir), commands);
  }
  std::vector<Step> steps;
  for (const BuildCommand& command : commands) {
    absl::StatusOr<Step> step = ParseStep(command);
    if (step.ok() && !step->command.empty()) steps.push_back(*std::move(step));
  }
  return steps;
}

bool GoesThroughCushim(const Step& step) {
  return absl::c_any_of(step.launchers, IsCushim) || IsCushim(step.command[0]);
}

std::string CacheInFront(const Step& step) {
  for (const std::string& word : step.launchers) {
    if (IsCushim(word)) break;
    if (IsCache(word) && GoesThroughCushim(step)) return std::string(Basename(word));
  }
  return "";
}

}  // namespace cushim
