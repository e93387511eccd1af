#include "lib/setup/uptake.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build_system.h"
#include "lib/build/meson_info.h"
#include "lib/build/project_options.h"
#include "lib/command/search_order.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

bool Links(const Invocation& command, const Library& library) {
  const auto is_its_name = [&](const LinkedLibrary& linked) {
    return LibraryOfLinkOption(linked.name) == &library;
  };
  const auto is_its_file = [&](const std::string& file) { return LibraryOfFile(file) == &library; };
  return absl::c_any_of(command.libraries, is_its_name) ||
         absl::c_any_of(command.link_inputs, is_its_file);
}

// Whether the command links the library, or has its header in one of its include directories.
bool MayUse(const Invocation& command, const Library& library) {
  const auto has_its_header = [&](const SearchDir& dir) {
    const std::string path = JoinPath(command.directory, dir.path);
    return os::IsFile(JoinPath(path, library.main_header()));
  };
  return Links(command, library) || absl::c_any_of(command.include_dirs, has_its_header);
}

// Whether the build should have had the library. A switch that the user has set decides. One that
// is off by default means no, unless the user has named an install. Otherwise the library is wanted
// if the project has looked for it in vain, or if the user has named it and CUDA is not switched
// off.
bool IsWanted(const Resolution& resolution, const ProjectOptions& options) {
  const auto is_users_off = [](const Switch& each) { return !each.is_on && !each.is_default; };
  const auto is_users_on = [](const Switch& each) { return each.is_on && !each.is_default; };
  const auto is_off = [](const Switch& each) { return !each.is_on; };
  if (absl::c_any_of(options.switches, is_users_off)) return false;
  if (absl::c_any_of(options.switches, is_users_on)) return true;
  if (!resolution.is_by_user() && absl::c_any_of(options.switches, is_off)) return false;
  if (options.has_missed) return true;
  return resolution.is_by_user() && absl::c_none_of(options.cuda_switches, is_off);
}

// The command that sets a Meson build up again under `run`, which repairs its probes. This is for a
// project with no option for the library. Empty if the build is not Meson's, or `run` has supplied
// the library already.
std::string SetUpMesonAgain(const Install& install, const Resolver& resolver) {
  const std::string& dir = resolver.build().path;
  const bool is_under_run = !SuppliedPrefix(install.library->key, resolver.env()).empty();
  if (is_under_run || MesonSourceDirectory(dir).empty()) return "";
  return MesonSystem().ConfigureAgainCommand(UnderRunWith(install), resolver.build());
}

// `command` is the one that would make the project take the install.
NotTaken DescribeNotTaken(const Install& install, const ProjectOptions& options,
                          const std::string& command, bool has_calls) {
  const char* verb = options.has_missed ? "find " : "take ";
  NotTaken not_taken = {{.id = FindingId::kConfigureMissed,
                         .message = absl::StrCat("the project did not ", verb, Describe(install)),
                         .fix = "reconfigure: " + command,
                         .library = std::string(install.library->key),
                         .stage = Stage::kConfigure}};
  Words not_found;
  for (const PathOption& option : options.paths) {
    if (option.is_not_found) not_found.push_back(option.name);
  }
  for (const Switch& option : options.switches) {
    if (!option.is_on) not_taken.switches_off.push_back(option.name);
  }
  absl::c_sort(not_found);
  Words& evidence = not_taken.finding.evidence;
  if (has_calls) evidence.emplace_back("no command of the build has its headers or library");
  if (!not_found.empty())
    evidence.push_back("NOTFOUND in CMakeCache.txt: " + absl::StrJoin(not_found, ", "));
  return not_taken;
}

// Empty unless there is a complete install that no command uses, the build should have had it, and
// some command would make the project take it.
std::optional<NotTaken> CheckTaken(const Library& library, const std::vector<Invocation>& commands,
                                   Resolver& resolver) {
  const Invocation typical = TypicalCompile(resolver);
  const Resolution resolution = CommandLookup(resolver, typical).Resolve(library, {});
  const Install& install = resolution.install;
  const bool is_whole =
      install.headers.found() && (install.binaries.found() || library.main_library().empty());
  if (!is_whole || resolution.has_problem()) return std::nullopt;
  const auto may_use = [&](const Invocation& command) { return MayUse(command, library); };
  if (absl::c_any_of(commands, may_use)) return std::nullopt;

  const ProjectOptions options =
      BuildSystem::Of(resolver.build()).OptionsAbout(library, resolver.build());
  if (!IsWanted(resolution, options)) return std::nullopt;
  std::string command = CommandToTake(install, options, resolver.build());
  if (command.empty() && options.has_missed) command = SetUpMesonAgain(install, resolver);
  if (command.empty()) return std::nullopt;
  return DescribeNotTaken(install, options, command, /*has_calls=*/!commands.empty());
}

}  // namespace

std::vector<Invocation> ParseCalls(const std::vector<CompilerCall>& calls,
                                   const os::Environment& env) {
  std::vector<Invocation> commands;
  for (const CompilerCall& call : calls) {
    absl::StatusOr<Invocation> command = ParseInvocation(call.command, env, call.directory);
    if (command.ok()) commands.push_back(*std::move(command));
  }
  return commands;
}

std::vector<NotTaken> LibrariesNotTaken(const std::vector<Invocation>& commands,
                                        Resolver& resolver) {
  std::vector<NotTaken> all;
  for (const Library& library : StandaloneLibraries()) {
    if (std::optional<NotTaken> one = CheckTaken(library, commands, resolver)) all.push_back(*one);
  }
  return all;
}

}  // namespace cushim
