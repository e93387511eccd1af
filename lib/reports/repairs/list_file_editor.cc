#include "lib/reports/repairs/list_file_editor.h"

#include <set>
#include <tuple>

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

bool OverwritesPaths(const CMakeCommand& command) {
  return IsOneOf(command.name, {"set_property", "set_target_properties"}) &&
         HasMatch(command.Text(),
                  R"( (?:INCLUDE_DIRECTORIES|LINK_LIBRARIES|LINK_DIRECTORIES)\b)") &&
         !absl::StrContains(command.Text(), " APPEND ");
}

// CMake does not let one target have calls with and without a keyword. The property suits both.
std::string LinkCommand(const std::string& target, const std::string& libraries,
                        const std::vector<const CMakeCommand*>& own) {
  std::set<bool> has_keyword;
  for (const CMakeCommand* command : own) {
    const std::string second = command->Argument(1);
    const bool may_be_either = second.starts_with('$') && command->arguments.size() > 2;
    if (command->name != "target_link_libraries" || second.empty() || may_be_either) continue;
    has_keyword.insert(HasMatch(second, "^(?:LINK_)?(?:PRIVATE|PUBLIC|INTERFACE)$"));
  }
  if (has_keyword.size() != 1)
    return absl::StrCat("set_property(TARGET ", target, " APPEND PROPERTY LINK_LIBRARIES ",
                        libraries, ")");
  return absl::StrCat("target_link_libraries(", target, *has_keyword.begin() ? " PRIVATE " : " ",
                      libraries, ")");
}

}  // namespace

ListFileEditor::ListFileEditor(const std::string& text, const CMakeProject& project)
    : text_(text), project_(project), commands_(ParseCMakeCommands(text)), edits_(text) {
  std::string macro;
  for (const CMakeCommand& command : project.commands()) {
    if (!command.is_in_function)
      macro = command.name == "macro" ? absl::AsciiStrToLower(command.Argument(0)) : "";
    if (command.name == "return" && !macro.empty()) AddOnce(returning_macros_, macro);
  }
}

size_t ListFileEditor::FirstLineOf(const std::string& target) const {
  if (const Commands own = CommandsOf(target); !own.empty()) return own[0]->first_line;
  const auto ends = absl::c_find_if(commands_, [&](const CMakeCommand& command) {
    return MayEndTheFile(command) || &command == &commands_.back();
  });
  return ends == commands_.end() ? 0 : ends->first_line;
}

Words ListFileEditor::Apply(const std::string& target, const std::string& library,
                            const std::vector<CMakeFix>& fixes, bool at_end) {
  const Commands own = at_end ? Commands() : CommandsOf(target);
  Block block;
  Words left;
  for (const CMakeFix& fix : fixes) {
    Words finds = fix.finds;
    const std::string libraries = absl::StrJoin(fix.libraries, " ");
    std::string line;
    if (!fix.include_dir.empty()) {
      line = absl::StrCat("target_include_directories(", target, " SYSTEM PRIVATE ",
                          fix.include_dir, ")");
    } else if (fix.replaces.empty()) {
      line = LinkCommand(target, libraries, own);
    } else if (Replace(fix, own) || absl::c_any_of(own, [&](const CMakeCommand* command) {
                 return absl::StrContains(command->Text(), libraries);
               })) {
      continue;
    } else if (fix.is_found_by_name) {
      // The name comes from a variable, a function or another target.
      const std::string dir = absl::AsciiStrToUpper(fix.replaces[0]) + "_LINK_DIR";
      finds.push_back(absl::StrCat("get_filename_component(", dir, " \"", Unquote(fix.libraries[0]),
                                   "\" DIRECTORY)"));
      line = absl::StrCat("target_link_directories(", target, " PRIVATE ${", dir, "})");
    } else {
      Append(left, fix.replaces);
      continue;
    }
    // A patch that has been applied is on record until the next build.
    if (absl::StrContains(text_, line)) continue;
    AddOnce(block.lines, line);
    for (const std::string& find : finds) AddOnce(block.finds, find);
    for (const std::string& variable : AllMatches(fix.include_dir + libraries, R"(\$\{(\w+)\})"))
      AddOnce(block.conditions, variable);
  }
  if (block.lines.empty()) return left;
  // A configuration that does without the library must go on working where there is none.
  if (AlwaysNeeds(project_, library)) {
    block.conditions.clear();
  } else {
    for (std::string& find : block.finds) absl::StrReplaceAll({{" REQUIRED)", ")"}}, &find);
  }
  Add(target, std::move(block), own);
  return left;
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

// Those whose first argument is the target.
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

// Changes nothing unless the target's own commands have each of the names.
bool ListFileEditor::Replace(const CMakeFix& fix, const Commands& own) {
  std::vector<std::tuple<const CMakeCommand*, CMakeCommand::Word, std::string>> places;
  for (const std::string& name : fix.replaces) {
    const size_t before = places.size();
    const std::string text = name == fix.replaces[0] ? absl::StrJoin(fix.libraries, " ") : "";
    const bool is_target = IsTarget(project_, name);
    for (const CMakeCommand* command : own) {
      if (command->name != "target_link_libraries") continue;
      for (const CMakeCommand::Word& word : command->arguments) {
        if (word.text == "-l" + name || (word.text == name && !is_target))
          places.emplace_back(command, word, text);
      }
    }
    if (places.size() == before) return false;
  }
  for (const auto& [command, word, text] : places) {
    std::string line = edits_.line(word.line);
    edits_.Replace(word.line, line.replace(ColumnNow(word), word.size, text));
    replaced_.emplace_back(word, text.size());
    if (!text.empty())
      Insert(command->first_line, {.finds = fix.finds}, IndentOf(*command), command->depth == 0);
  }
  return true;
}

// An earlier replacement in the line has moved what follows it.
size_t ListFileEditor::ColumnNow(const CMakeCommand::Word& word) const {
  size_t column = word.column;
  for (const auto& [other, size] : replaced_) {
    if (other.line == word.line && other.column < word.column) column = column + size - other.size;
  }
  return column;
}

// A return() in a macro ends the file that calls it.
bool ListFileEditor::MayEndTheFile(const CMakeCommand& command) const {
  return !command.is_in_function &&
         (command.name == "return" || absl::c_linear_search(returning_macros_, command.name));
}

// After the target's own commands if it is made in plain sight. If not, it is not known where,
// so the lines go wherever the file can end once it may have made a target.
void ListFileEditor::Add(const std::string& target, Block block, const Commands& own) {
  const auto made = absl::c_find_if(own, [](const CMakeCommand* command) {
    return command->depth == 0 && HasMatch(command->name, "^add_(?:executable|library)$");
  });
  if (made != own.end() && absl::c_none_of(commands_, OverwritesPaths)) {
    const CMakeCommand* last = *made;
    for (const CMakeCommand* next = last; next <= own.back() && !MayEndTheFile(*next); ++next) {
      if (next->depth == 0 && absl::c_linear_search(own, next)) last = next;
    }
    return Insert(last->last_line + 1, block, "", true);
  }
  block.conditions.insert(block.conditions.begin(), "TARGET " + target);
  bool may_be_made = false;
  for (const CMakeCommand& command : commands_) {
    if (may_be_made && MayEndTheFile(command))
      Insert(command.first_line, block, IndentOf(command), false);
    may_be_made |= !command.is_in_function && !HasMatch(command.name, kMakesNoTarget);
  }
  edits_.InsertBefore(edits_.size(), {""});
  Insert(edits_.size(), block, "", true);
}

// Leaves out the finds that a line further up has run already.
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
  const bool is_guarded = !block.conditions.empty();
  if (is_guarded) put(absl::StrCat("if(", absl::StrJoin(block.conditions, " AND "), ")"));
  for (const std::string& text : block.lines) put(absl::StrCat(is_guarded ? "  " : "", text));
  if (is_guarded) put("endif()");
}

std::string ListFileEditor::IndentOf(const CMakeCommand& command) const {
  return FirstMatch(edits_.line(command.first_line), R"(^([ \t]*))");
}

}  // namespace cushim
