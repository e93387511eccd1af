#include "lib/build/generated.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_replace.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

absl::StatusOr<BuildCommands> FromNinja(const BuildDirectory& build, const os::Environment& env) {
  std::string ninja =
      CacheValue(ReadCMakeCache(build.cache_file(),
                                [](std::string_view name) { return name == "CMAKE_MAKE_PROGRAM"; }),
                 "CMAKE_MAKE_PROGRAM");
  if (env.FindProgram(ninja).empty()) ninja = "ninja";
  const absl::StatusOr<os::Captured> listed =
      os::Capture({ninja, "-t", "compdb", "-x"}, env, build.path);
  if (!listed.ok()) return listed.status();
  if (!listed->succeeded) {
    return absl::InvalidArgumentError(Cat(build.path, "/build.ninja: ", Trim(listed->errors)));
  }
  return ParseCompilationDatabase(listed->output, build.path);
}

// `dir` is a target's CMakeFiles/T.dir.
void FromMakefiles(const std::string& dir, BuildCommands& commands) {
  std::vector<std::pair<std::string, std::string>> variables = {{"$$", "$"},
                                                                {"$(CMAKE_COMMAND)", "cmake"}};
  const std::string flags = os::ReadFile(JoinPath(dir, "flags.make")).value_or("");
  for (const std::string_view line : Split(flags, "\n")) {
    const size_t equals = line.find(" =");
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    variables.emplace_back(Cat("$(", line.substr(0, equals), ")"),
                           absl::StrReplaceAll(ToAbsl(line.substr(equals + 2)), {{"$$", "$"}}));
  }
  const std::string directory = Dirname(Dirname(dir));
  const std::string rules = os::ReadFile(JoinPath(dir, "build.make")).value_or("");
  for (const std::string_view line : Split(rules, "\n")) {
    // Each object also has rules that preprocess and assemble it, which no build runs.
    if (line.starts_with('\t') && Has(line, "_FLAGS)") && !line.ends_with(".i") &&
        !line.ends_with(".s")) {
      commands.push_back(
          {.directory = directory, .text = absl::StrReplaceAll(ToAbsl(line), variables)});
    }
  }
  const std::string link = os::ReadFile(JoinPath(dir, "link.txt")).value_or("");
  for (const std::string_view line : Split(link, "\n")) {
    commands.push_back({.directory = directory, .text = std::string(line)});
  }
}

bool IsCushim(const std::string& word) {
  return Basename(IsAbsolute(word) ? os::FollowLinks(word) : word) == "cushim";
}

}  // namespace

absl::StatusOr<std::vector<Step>> GeneratedSteps(const BuildDirectory& build,
                                                 const os::Environment& env) {
  BuildCommands commands;
  if (os::IsFile(JoinPath(build.path, "build.ninja"))) {
    absl::StatusOr<BuildCommands> listed = FromNinja(build, env);
    if (!listed.ok()) return listed.status();
    commands = *std::move(listed);
  } else {
    const absl::StatusOr<std::string> dirs =
        os::ReadFile(JoinPath(build.path, "CMakeFiles/TargetDirectories.txt"));
    if (!dirs.ok()) return dirs.status();
    for (const std::string_view dir : Split(*dirs, "\n")) FromMakefiles(std::string(dir), commands);
  }
  std::vector<Step> steps;
  for (const BuildCommand& command : commands) {
    absl::StatusOr<Step> step = ParseStep(command);
    if (step.ok() && !step->command.empty()) steps.push_back(*std::move(step));
  }
  return steps;
}

bool GoesThroughCushim(const Step& step) {
  return AnyOf(step.launchers, IsCushim) || IsCushim(step.command[0]);
}

std::string CacheInFront(const Step& step) {
  for (const std::string& word : step.launchers) {
    if (IsCushim(word)) break;
    if (IsCache(word) && GoesThroughCushim(step)) return std::string(Basename(word));
  }
  return "";
}

}  // namespace cushim
