#include "lib/build/cmake/project.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/ninja_file.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

// The files that make the build configure itself again.
Words ConfigureInputs(const Build& build) {
  Words inputs;
  if (HasNinjaFile(build.path)) {
    ReadNinjaFile(build.path, [&](const NinjaEdge& edge) {
      if (edge.rule == "RERUN_CMAKE") Append(inputs, edge.inputs);
    });
  }
  for (const CMakeCommand& command : ParseCMakeCommands(
           os::ReadFile(JoinPath(build.path, "CMakeFiles/Makefile.cmake")).value_or(""))) {
    if (command.Argument(0) != "CMAKE_MAKEFILE_DEPENDS") continue;
    for (const CMakeCommand::Word& word : command.arguments) inputs.push_back(word.text);
  }
  return inputs;
}

}  // namespace

CMakeProject::CMakeProject(const Build& build) {
  const std::string modules =
      CacheValue(ReadCMakeCache(build.cache_file(),
                                [](absl::string_view name) { return name == "CMAKE_ROOT"; }),
                 "CMAKE_ROOT");
  const std::string top = JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), "CMakeLists.txt");
  for (const std::string& input : ConfigureInputs(build)) {
    const std::string file = Tidy(JoinPath(build.path, input));
    if (HasMatch(file, R"((?:\.cmake|/CMakeLists\.txt)$)") && file != top &&
        !IsWithin(file, modules) && !HasMatch(file, R"(/CMakeFiles/|/cushim[\w-]*\.cmake$)"))
      AddOnce(unread_, file);
  }
  Read(top, true, true);
  for (const std::string& file : std::exchange(unread_, {})) Read(file, false, false);
}

void CMakeProject::Read(const std::string& file, bool has_known_order, bool always_runs) {
  const std::string real = os::RealPath(file);
  for (CMakeCommand& parsed : ParseCMakeCommands(os::ReadFile(file).value_or(""))) {
    const bool has_place = has_known_order && !parsed.is_in_function;
    const bool is_certain = always_runs && parsed.depth == 0;
    const Command& command =
        commands_.emplace_back(Command{std::move(parsed), real, has_place, is_certain});
    if (command.name == "return" && has_place) always_runs = false;
    if (const std::string next = has_place ? TakeFileOf(command) : ""; !next.empty())
      Read(next, true, is_certain);
  }
}

// The unread file that the command runs; empty if it runs none, or if that is not clear.
std::string CMakeProject::TakeFileOf(const Command& command) {
  // What follows any variable and any "..".
  const std::string name = FirstMatch(command.Argument(0), R"(^(?:.*[}.]/)?([^$]+?)/?$)");
  std::string end;
  if (command.name == "add_subdirectory") end = name + "/CMakeLists.txt";
  if (command.name == "include") end = absl::EndsWith(name, ".cmake") ? name : name + ".cmake";
  if (command.name == "find_package") end = absl::StrCat("Find", name, ".cmake");
  if (name.empty() || end.empty()) return "";
  const auto fits = [&](const std::string& file) { return absl::EndsWith(file, "/" + end); };
  auto found = absl::c_find(unread_, JoinPath(Dirname(command.file), end));
  if (found == unread_.end() && absl::c_count_if(unread_, fits) == 1)
    found = absl::c_find_if(unread_, fits);
  if (found == unread_.end()) return "";
  std::string file = std::move(*found);
  unread_.erase(found);
  return file;
}

std::vector<const CMakeProject::Command*> CMakeProject::SettersOf(
    const std::string& variable) const {
  std::vector<const Command*> setters;
  for (const Command& command : commands_) {
    const bool sets_first =
        command.is_search() || IsOneOf(command.name, {"set", "foreach", "get_filename_component"});
    const bool sets_second = IsOneOf(command.name, {"list", "file"});
    if ((sets_first && command.Argument(0) == variable) ||
        (sets_second && command.Argument(1) == variable))
      setters.push_back(&command);
  }
  return setters;
}

bool CMakeProject::IsSetBefore(const std::string& variable, const std::string& file,
                               size_t line) const {
  std::vector<const Command*> setters = SettersOf(variable);
  if (setters.empty()) {
    // A search whose result has a computed name may be the one.
    for (const Command& command : commands_) {
      if (command.is_search() && absl::StrContains(command.Argument(0), "${"))
        setters.push_back(&command);
    }
  }
  const auto here = absl::c_find_if(commands_, [&](const Command& command) {
    return command.file == file && command.last_line >= line;
  });
  return absl::c_all_of(setters, [&](const Command* setter) {
    return here != commands_.end() && here->has_known_order && setter->has_known_order &&
           setter < &*here;
  });
}

}  // namespace cushim
