#include "lib/locate/wheel_use.h"

#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/string_view.h"
#include "lib/command/parents.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A program, or the script or module that an interpreter runs, with its arguments.
struct PythonTool {
  std::string name;
  Words arguments;

  bool Has(const char* word) const { return absl::c_linear_search(arguments, word); }

  // The first argument that is one of `subcommands`; empty if there is none. Options and their
  // values may come before the subcommand.
  std::string FirstOf(std::initializer_list<absl::string_view> subcommands) const {
    const auto found = absl::c_find_if(
        arguments, [&](const std::string& word) { return IsOneOf(word, subcommands); });
    if (found == arguments.end()) return "";
    return *found;
  }
};

// The tool that `command` runs: "pip" for both `pip wheel .` and `python -m pip wheel .`. For
// `python -c CODE`, the name is "-c".
PythonTool ToolOf(const Words& command) {
  static const re2::LazyRE2 kInterpreter = {R"((?:python|pypy)[\d.]*t?)", RE2::Latin1};
  if (command.empty()) return {};
  const auto end = command.end();
  auto word = command.begin();
  if (RE2::FullMatch(std::string(Basename(*word)), *kInterpreter)) {
    // The interpreter's own options are skipped, up to the script, the module or -c.
    for (++word; word != end && word->starts_with('-') && *word != "-c"; ++word) {
      const bool has_module_attached = word->starts_with("-m") && word->size() > 2;
      if (has_module_attached) return {word->substr(2), {word + 1, end}};
      const bool takes_value = IsOneOf(*word, {"-W", "-X"});
      if (takes_value && word + 1 != end) ++word;
    }
  }
  if (word == end) return {};
  return {std::string(Basename(*word)), {word + 1, end}};
}

// Empty if the tool does not decide what becomes of a wheel.
std::optional<WheelUse> DecisionOf(const PythonTool& tool) {
  static const re2::LazyRE2 kPip = {R"(pip[\d.]*|__pip-runner__\.py)", RE2::Latin1};
  if (RE2::FullMatch(tool.name, *kPip)) {
    const std::string action = tool.FirstOf({"install", "wheel"});
    if (action == "wheel") return WheelUse::kShipped;
    if (action == "install") return WheelUse::kInstalled;
  }
  if (tool.name == "uv") {
    // `uv run` decides nothing. It is listed so that no word of the command that it runs is taken
    // for a subcommand.
    const std::string action = tool.FirstOf({"build", "pip", "sync", "add", "tool", "run"});
    if (action == "build") return WheelUse::kShipped;
    if (!action.empty() && action != "run") return WheelUse::kInstalled;
  }
  return std::nullopt;
}

}  // namespace

WheelUse WheelUseOf(const std::vector<Words>& commands) {
  WheelUse use = WheelUse::kNone;
  for (const Words& command : commands) {
    const PythonTool tool = ToolOf(command);
    // pip and `build` call a backend through _in_process.py, with the name of a hook.
    const bool is_backend = IsOneOf(tool.name, {"_in_process.py", "setup.py", "-c"});
    if (is_backend && (tool.Has("build_editable") || tool.Has("develop"))) return WheelUse::kNone;
    if (const std::optional<WheelUse> decided = DecisionOf(tool)) return *decided;
    // Unless an installer further up has asked for it, a wheel is made for its own sake.
    if (is_backend && (tool.Has("build_wheel") || tool.Has("bdist_wheel"))) {
      use = WheelUse::kShipped;
    }
  }
  return use;
}

WheelUse WheelUseOfThisProcess() {
  static const WheelUse use = WheelUseOf(CommandsAbove());
  return use;
}

}  // namespace cushim
