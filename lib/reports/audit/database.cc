#include "lib/reports/audit/database.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/generated.h"
#include "lib/build/ninja_file.h"
#include "lib/build/outputs.h"
#include "lib/os/files.h"
#include "lib/reports/describe.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr absl::string_view kDatabaseName = "compile_commands.json";

bool IsBuildDirectory(const std::string& dir) {
  return os::IsFile(JoinPath(dir, "CMakeCache.txt")) || HasNinjaFile(dir);
}

// For a directory without a compile_commands.json: takes the compiles from its Ninja files or
// Makefiles, or from those of a PyTorch extension below it.
absl::StatusOr<Database> FromBuildFiles(const std::string& dir, const os::Environment& env) {
  if (!IsBuildDirectory(dir)) {
    if (const std::string below = SetuptoolsBuildIn(dir); !below.empty())
      return FromBuildFiles(below, env);
    return absl::NotFoundError(absl::StrCat(JoinPath(dir, kDatabaseName),
                                            " does not exist; make it with: cmake -B BUILD "
                                            "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or bear -- make"));
  }
  Database database = {.file = dir, .build = OpenBuild(dir)};
  // OpenBuild may have found a CMake build further up, whose files are not the ones meant.
  if (database.build.path != dir) database.build = {dir};
  ASSIGN_OR_RETURN(database.commands, GeneratedCompiles(database.build, env));
  if (database.commands.empty()) {
    return absl::NotFoundError(
        absl::StrCat(dir, " has no compile commands in its Ninja files or Makefiles"));
  }
  return database;
}

// The file or directory that `path` means, in full.
std::string PlaceOfDatabase(const std::string& path) {
  const std::string here = os::WorkingDirectory();
  std::string below = JoinPath(here, "build");
  const bool means_below =
      path.empty() && !os::Exists(JoinPath(here, kDatabaseName)) && IsBuildDirectory(below);
  if (means_below) return below;
  return Tidy(JoinPath(here, path));
}

// Whether the source of each command is at or below one of the `paths`; all are if there is none.
absl::StatusOr<std::vector<bool>> ChooseByPath(const Words& paths, const BuildCommands& commands) {
  std::vector<bool> chosen(commands.size(), paths.empty());
  if (paths.empty()) return chosen;
  Words files;
  for (const BuildCommand& command : commands) {
    files.push_back(FuturePath(JoinPath(command.directory, command.file)));
  }
  for (const std::string& path : paths) {
    const std::string place = FuturePath(Tidy(JoinPath(os::WorkingDirectory(), path)));
    bool matched = false;
    for (size_t i = 0; i < files.size(); ++i) {
      if (!IsWithin(files[i], place)) continue;
      chosen[i] = true;
      matched = true;
    }
    if (!matched)
      return absl::NotFoundError(absl::StrCat("no file at or below ", place, " is compiled"));
  }
  return chosen;
}

}  // namespace

absl::StatusOr<Database> LoadDatabase(const std::string& path, const os::Environment& env) {
  const std::string given = PlaceOfDatabase(path);
  const bool is_dir = os::IsDirectory(given);
  Database database = {.file = given};
  if (is_dir) {
    database.file = JoinPath(given, kDatabaseName);
    if (!os::Exists(database.file)) return FromBuildFiles(os::RealPath(given), env);
  }
  const std::string dir = Dirname(os::RealPath(database.file));
  database.build = OpenBuild(dir);
  database.lacks_custom_commands = is_dir && IsBuildDirectory(dir) && database.build.path == dir;
  ASSIGN_OR_RETURN(const std::string json, os::ReadFile(database.file, kMaxDatabaseBytes));
  absl::StatusOr<BuildCommands> commands = ParseCompilationDatabase(json, dir);
  if (!commands.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(database.file, ": ", commands.status().message()));
  }
  database.commands = *std::move(commands);
  // A copy of the database may lie anywhere; its entries say where the build is.
  if (!database.build.is_cmake && !database.commands.empty()) {
    database.build = OpenBuild(database.commands[0].directory);
  }
  return database;
}

absl::StatusOr<std::vector<bool>> Choose(const Filter& filter, const BuildCommands& commands,
                                         const Words& targets) {
  for (const std::string& name : filter.targets) {
    if (absl::c_linear_search(targets, name)) continue;
    return absl::NotFoundError(
        absl::StrCat("no file is compiled for the target ", name, DidYouMean(name, targets)));
  }
  ASSIGN_OR_RETURN(std::vector<bool> chosen, ChooseByPath(filter.paths, commands));
  if (filter.targets.empty()) return chosen;
  for (size_t i = 0; i < commands.size(); ++i) {
    chosen[i] = chosen[i] && absl::c_linear_search(filter.targets, targets[i]);
  }
  if (!absl::c_linear_search(chosen, true))
    return absl::NotFoundError("no file matches both --target and --path");
  return chosen;
}

}  // namespace cushim
