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

// The files that the configure step has read, as Ninja's or Make's rule for running CMake again
// lists them.
Words ConfigureInputs(const Build& build) {
  Words inputs;
  if (HasNinjaFile(build.path)) {
    ReadNinjaFile(build.path, [&](const NinjaEdge& edge) {
      if (edge.rule == "RERUN_CMAKE") Append(inputs, edge.inputs);
    });
  }
  const std::string script =
      os::ReadFile(JoinPath(build.path, "CMakeFiles/Makefile.cmake")).value_or("");
  for (const CMakeCommand& command : ParseCMakeCommands(script)) {
    if (command.Argument(0) != "CMAKE_MAKEFILE_DEPENDS") continue;
    for (const CMakeCommand::Word& word : command.arguments) inputs.push_back(word.text);
  }
  return inputs;
}

// The directory of CMake's own modules.
std::string CMakeRootOf(const Build& build) {
  const auto is_root = [](absl::string_view name) { return name == "CMAKE_ROOT"; };
  return CacheValue(ReadCMakeCache(build.cache_file(), is_root), "CMAKE_ROOT");
}

// Whether `file` is CMake code of the project's, and not of CMake's or cushim's.
bool IsProjectsCode(const std::string& file, const std::string& cmake_root) {
  if (!HasMatch(file, R"((?:\.cmake|/CMakeLists\.txt)$)")) return false;
  return !IsWithin(file, cmake_root) && !HasMatch(file, R"(/CMakeFiles/|/cushim[\w-]*\.cmake$)");
}

// The end of the path of the file that `command` runs, such as "src/CMakeLists.txt" for
// add_subdirectory(src). Empty if the command runs no file, or its name is in a variable.
std::string EndOfFileRunBy(const CMakeCommand& command) {
  // Variables and ".." are not evaluated, so "${DIR}/../cmake/a.cmake" gives "cmake/a.cmake".
  std::string name = FirstMatch(command.Argument(0), R"(^(?:.*[}.]/)?([^$]+?)/?$)");
  if (name.empty()) return "";
  if (command.name == "add_subdirectory") return name + "/CMakeLists.txt";
  if (command.name == "find_package") return absl::StrCat("Find", name, ".cmake");
  if (command.name != "include") return "";
  if (!absl::EndsWith(name, ".cmake")) name += ".cmake";
  return name;
}

bool SetsVariable(const CMakeCommand& command, const std::string& variable) {
  if (command.is_search() || IsOneOf(command.name, {"set", "foreach", "get_filename_component"}))
    return command.Argument(0) == variable;
  // These commands name an operation first, as in list(APPEND NAME ...).
  return IsOneOf(command.name, {"list", "file"}) && command.Argument(1) == variable;
}

}  // namespace

CMakeProject::CMakeProject(const Build& build) {
  const std::string cmake_root = CMakeRootOf(build);
  const std::string top = JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), "CMakeLists.txt");
  for (const std::string& input : ConfigureInputs(build)) {
    const std::string file = Tidy(JoinPath(build.path, input));
    if (file != top && IsProjectsCode(file, cmake_root)) AddOnce(unread_, file);
  }
  Read(top, /*has_known_order=*/true, /*always_runs=*/true);
  // No command was seen to include the files that are left, so it is not known when they run.
  for (const std::string& file : std::exchange(unread_, {}))
    Read(file, /*has_known_order=*/false, /*always_runs=*/false);
}

// Appends the commands of `file`. Where the order is known, those of an included file follow the
// command that includes it. The two flags say what is known of the file as a whole.
void CMakeProject::Read(const std::string& file, bool has_known_order, bool always_runs) {
  const std::string real = os::RealPath(file);
  for (CMakeCommand& parsed : ParseCMakeCommands(os::ReadFile(file).value_or(""))) {
    const bool is_in_order = has_known_order && !parsed.is_in_function;
    const bool is_certain = always_runs && parsed.depth == 0;
    const Command& command =
        commands_.emplace_back(Command{std::move(parsed), real, is_in_order, is_certain});
    if (!is_in_order) continue;
    if (command.name == "return") always_runs = false;
    const std::string next = TakeFileOf(command);
    if (!next.empty()) Read(next, /*has_known_order=*/true, is_certain);
  }
}

// Removes the file that `command` runs from the unread ones, and returns it. Returns an empty
// string if the command runs none of them, or if several would fit.
std::string CMakeProject::TakeFileOf(const Command& command) {
  const std::string end = EndOfFileRunBy(command);
  if (end.empty()) return "";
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
    if (SetsVariable(command, variable)) setters.push_back(&command);
  }
  return setters;
}

bool CMakeProject::IsSetBefore(const std::string& variable, const std::string& file,
                               size_t line) const {
  std::vector<const Command*> setters = SettersOf(variable);
  if (setters.empty()) {
    // A search such as find_path(${name}_DIR ...) may set the variable.
    for (const Command& command : commands_) {
      if (command.is_search() && absl::StrContains(command.Argument(0), "${"))
        setters.push_back(&command);
    }
  }
  if (setters.empty()) return true;
  // commands_ is in the order of the configure step, so comparing addresses compares that order.
  const auto here = absl::c_find_if(commands_, [&](const Command& command) {
    return command.file == file && command.last_line >= line;
  });
  if (here == commands_.end() || !here->has_known_order) return false;
  return absl::c_all_of(
      setters, [&](const Command* setter) { return setter->has_known_order && setter < &*here; });
}

}  // namespace cushim
