#include "lib/reports/repairs/list_file_editor.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "lib/locate/naming.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

// Matches the names of the commands that are taken not to make a target.
constexpr char kMakesNoTarget[] =
    R"(^(?:(?:end)?(?:if|foreach|function|macro)|else|elseif|set|option|list|string|message|)"
    R"(return|project|(?:cmake|find|enable)_\w+)$)";

// Whether the project cannot be built without the library in any configuration.
bool AlwaysNeeds(const CMakeProject& project, const std::string& library) {
  const std::string pattern = absl::Substitute(
      R"((?i)^find_\w+\(.*$0.* REQUIRED\b|^target_link_libraries\(.* (?:-l)?$0[ )])", library);
  return absl::c_any_of(project.commands(), [&](const CMakeProject::Command& command) {
    return command.always_runs && HasMatch(command.Text(), pattern);
  });
}

bool IsTarget(const CMakeProject& project, const std::string& name) {
  return absl::c_any_of(project.commands(), [&](const CMakeCommand& command) {
    return absl::EndsWith(command.name, "add_library") && command.Argument(0) == name;
  });
}

// Whether the command would undo a fix that stands above it.
bool OverwritesPaths(const CMakeCommand& command) {
  if (!IsOneOf(command.name, {"set_property", "set_target_properties"})) return false;
  const std::string text = command.Text();
  return HasMatch(text, R"( (?:INCLUDE_DIRECTORIES|LINK_LIBRARIES|LINK_DIRECTORIES)\b)") &&
         !absl::StrContains(text, " APPEND ");
}

// The command that links `libraries` to `target`. CMake does not let one target have calls of
// target_link_libraries both with and without a keyword such as PRIVATE, so this follows the
// target's `own` commands. If they do not show the form, it sets the property, which suits both.
std::string LinkCommand(const std::string& target, const std::string& libraries,
                        const std::vector<const CMakeCommand*>& own) {
  bool has_keyword_form = false;
  bool has_plain_form = false;
  for (const CMakeCommand* command : own) {
    const std::string second = command->Argument(1);
    const bool may_be_either = second.starts_with('$') && command->arguments.size() > 2;
    if (command->name != "target_link_libraries" || second.empty() || may_be_either) continue;
    if (HasMatch(second, "^(?:LINK_)?(?:PRIVATE|PUBLIC|INTERFACE)$")) {
      has_keyword_form = true;
    } else {
      has_plain_form = true;
    }
  }
  if (has_keyword_form == has_plain_form) {
    return absl::StrCat("set_property(TARGET ", target, " APPEND PROPERTY LINK_LIBRARIES ",
                        libraries, ")");
  }
  if (has_plain_form) return absl::StrCat("target_link_libraries(", target, " ", libraries, ")");
  return absl::StrCat("target_link_libraries(", target, " PRIVATE ", libraries, ")");
}

bool AnyMentions(const std::vector<const CMakeCommand*>& commands, const std::string& text) {
  return absl::c_any_of(commands, [&](const CMakeCommand* command) {
    return absl::StrContains(command->Text(), text);
  });
}

}  // namespace

ListFileEditor::ListFileEditor(const std::string& text, const CMakeProject& project)
    : text_(text), project_(project), commands_(ParseCMakeCommands(text)), edits_(text) {
  std::string macro;  // The one whose body the command is in.
  for (const CMakeCommand& command : project.commands()) {
    if (!command.is_in_function) {
      macro.clear();
      if (command.name == "macro") macro = absl::AsciiStrToLower(command.Argument(0));
    }
    if (command.name == "return" && !macro.empty()) AddOnce(returning_macros_, macro);
  }
}

size_t ListFileEditor::FirstLineOf(const std::string& target) const {
  if (const Commands own = CommandsOf(target); !own.empty()) return own[0]->first_line;
  for (const CMakeCommand& command : commands_) {
    if (MayEndTheFile(command)) return command.first_line;
  }
  if (commands_.empty()) return 0;
  return commands_.back().first_line;
}

Words ListFileEditor::Apply(const std::string& target, const std::string& library,
                            const std::vector<CMakeFix>& fixes, bool at_end) {
  Commands own;
  if (!at_end) own = CommandsOf(target);
  Block block;
  Words left;
  for (const CMakeFix& fix : fixes) {
    const std::string libraries = absl::StrJoin(fix.libraries, " ");
    if (!fix.include_dir.empty()) {
      AddLine(absl::StrCat("target_include_directories(", target, " SYSTEM PRIVATE ",
                           fix.include_dir, ")"),
              fix, block);
      continue;
    }
    if (fix.replaces.empty()) {
      AddLine(LinkCommand(target, libraries, own), fix, block);
      continue;
    }
    const bool is_replaced = Replace(fix, own);
    if (is_replaced || AnyMentions(own, libraries)) continue;
    // The link name comes from a variable, a function or another target, so it has to stay.
    if (!fix.is_found_by_name) {
      Append(left, fix.replaces);
      continue;
    }
    // The name will find the right file, once the target has that file's directory.
    const std::string dir = absl::AsciiStrToUpper(fix.replaces[0]) + "_LINK_DIR";
    CMakeFix with_dir = fix;
    with_dir.finds.push_back(absl::StrCat("get_filename_component(", dir, " \"",
                                          Unquote(fix.libraries[0]), "\" DIRECTORY)"));
    AddLine(absl::StrCat("target_link_directories(", target, " PRIVATE ${", dir, "})"), with_dir,
            block);
  }
  if (block.lines.empty()) return left;
  // If the library is optional, the project must still configure on a machine without it. So the
  // finds are not REQUIRED, and the lines run only if the finds have succeeded.
  if (AlwaysNeeds(project_, library)) {
    block.conditions.clear();
  } else {
    for (std::string& find : block.finds) absl::StrReplaceAll({{" REQUIRED)", ")"}}, &find);
  }
  Add(target, std::move(block), own);
  return left;
}

// Adds the `line` that carries out `fix`, with the finds and the variables that it depends on.
void ListFileEditor::AddLine(const std::string& line, const CMakeFix& fix, Block& block) const {
  // The file may have the line already, since a repair stays on record until the next build.
  if (absl::StrContains(text_, line)) return;
  AddOnce(block.lines, line);
  for (const std::string& find : fix.finds) AddOnce(block.finds, find);
  const std::string arguments = fix.include_dir + absl::StrJoin(fix.libraries, " ");
  for (const std::string& variable : AllMatches(arguments, R"(\$\{(\w+)\})"))
    AddOnce(block.conditions, variable);
}

bool ListFileEditor::AddAfterProject(const Words& lines) {
  const auto project =
      absl::c_find_if(commands_, [](const CMakeCommand& each) { return each.name == "project"; });
  // A project() in one branch of a condition is followed to the end of that condition.
  const auto end = std::find_if(project, commands_.end(),
                                [](const CMakeCommand& each) { return each.depth == 0; });
  if (end == commands_.end()) return false;
  edits_.InsertBefore(end->last_line + 1, lines);
  return true;
}

// The commands whose first argument is the target.
ListFileEditor::Commands ListFileEditor::CommandsOf(const std::string& target) const {
  Commands own;
  std::string project;
  for (const CMakeCommand& command : commands_) {
    const std::string first = command.Argument(0);
    if (command.name == "project") {
      project = first;
    } else if (first == target || (first == "${PROJECT_NAME}" && project == target)) {
      own.push_back(&command);
    }
  }
  return own;
}

// Puts the fix's libraries in the place of the link names that it replaces. Changes nothing, and
// returns false, unless the target's own commands have each of those names.
bool ListFileEditor::Replace(const CMakeFix& fix, const Commands& own) {
  struct Replacement {
    const CMakeCommand* command;
    CMakeCommand::Word word;
    std::string text;
  };
  std::vector<Replacement> replacements;
  for (const std::string& name : fix.replaces) {
    const size_t before = replacements.size();
    std::string text;  // All the libraries go where the first name was.
    if (name == fix.replaces[0]) text = absl::StrJoin(fix.libraries, " ");
    const bool is_target = IsTarget(project_, name);
    for (const CMakeCommand* command : own) {
      if (command->name != "target_link_libraries") continue;
      for (const CMakeCommand::Word& word : command->arguments) {
        const bool is_link_name = word.text == "-l" + name || (word.text == name && !is_target);
        if (is_link_name) replacements.push_back({command, word, text});
      }
    }
    if (replacements.size() == before) return false;
  }
  for (const auto& [command, word, text] : replacements) {
    std::string line = edits_.line(word.line);
    line.replace(ColumnNow(word), word.size, text);
    edits_.Replace(word.line, std::move(line));
    replaced_.emplace_back(word, text.size());
    if (text.empty()) continue;
    Insert(command->first_line, {.finds = fix.finds}, IndentOf(*command),
           /*always_runs=*/command->depth == 0);
  }
  return true;
}

// The column at which `word` starts, after the replacements that were made to the left of it.
size_t ListFileEditor::ColumnNow(const CMakeCommand::Word& word) const {
  size_t column = word.column;
  for (const auto& [other, size] : replaced_) {
    if (other.line == word.line && other.column < word.column) column = column + size - other.size;
  }
  return column;
}

// Whether the command is a return(), or calls a macro with one, which ends the calling file too.
bool ListFileEditor::MayEndTheFile(const CMakeCommand& command) const {
  return !command.is_in_function &&
         (command.name == "return" || absl::c_linear_search(returning_macros_, command.name));
}

// Inserts the block where the target is sure to exist. If an unconditional add_executable or
// add_library makes the target, and no command overwrites a target's paths, that is after the
// target's own commands. Otherwise the block goes under if(TARGET ...) at the end of the file, and
// before each return() that may come after the target is made.
void ListFileEditor::Add(const std::string& target, Block block, const Commands& own) {
  const auto made = absl::c_find_if(own, [](const CMakeCommand* command) {
    return command->depth == 0 && HasMatch(command->name, "^add_(?:executable|library)$");
  });
  if (made != own.end() && absl::c_none_of(commands_, OverwritesPaths)) {
    // Find the target's last unconditional command before any return(). The pointers are all into
    // commands_, so they can be stepped and compared.
    const CMakeCommand* last = *made;
    for (const CMakeCommand* next = last; next <= own.back() && !MayEndTheFile(*next); ++next) {
      if (next->depth == 0 && absl::c_linear_search(own, next)) last = next;
    }
    Insert(last->last_line + 1, block, /*indent=*/"", /*always_runs=*/true);
    return;
  }
  block.conditions.insert(block.conditions.begin(), "TARGET " + target);
  bool may_be_made = false;
  for (const CMakeCommand& command : commands_) {
    if (may_be_made && MayEndTheFile(command))
      Insert(command.first_line, block, IndentOf(command), /*always_runs=*/false);
    if (!command.is_in_function && !HasMatch(command.name, kMakesNoTarget)) may_be_made = true;
  }
  edits_.InsertBefore(edits_.size(), {""});
  Insert(edits_.size(), block, /*indent=*/"", /*always_runs=*/true);
}

// Writes the block before `line`, without the finds that a line further up has run already.
// `always_runs` says that no condition stands above that place, so later blocks can rely on its
// finds.
void ListFileEditor::Insert(size_t line, const Block& block, const std::string& indent,
                            bool always_runs) {
  const auto put = [&](absl::string_view text) {
    edits_.InsertBefore(line, {absl::StrCat(indent, text)});
  };
  for (const std::string& find : block.finds) {
    const auto earlier = found_at_.find(find);
    if (earlier != found_at_.end() && earlier->second <= line) continue;
    put(find);
    if (always_runs) found_at_[find] = line;
  }
  if (block.conditions.empty()) {
    for (const std::string& text : block.lines) put(text);
    return;
  }
  put(absl::StrCat("if(", absl::StrJoin(block.conditions, " AND "), ")"));
  for (const std::string& text : block.lines) put("  " + text);
  put("endif()");
}

std::string ListFileEditor::IndentOf(const CMakeCommand& command) const {
  return FirstMatch(edits_.line(command.first_line), R"(^([ \t]*))");
}

}  // namespace cushim
