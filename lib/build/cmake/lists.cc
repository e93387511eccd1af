#include "lib/build/cmake/lists.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/generated.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

bool OpensBlock(absl::string_view name) {
  return IsOneOf(name, {"if", "foreach", "while", "function", "macro", "block"});
}

// The length of the comment, argument or single other character that `text` starts with.
size_t TokenLength(absl::string_view text) {
  static const re2::LazyRE2 kBracket = {R"(#?\[(=*)\[)", RE2::Latin1};
  static const re2::LazyRE2 kToken = {R"((?s)#[^\n]*|(?:"(?:[^"\\]|\\.)*"|[^\s()#"\\]|\\.)+|.)",
                                      RE2::Latin1};
  re2::StringPiece rest(text.data(), text.size());
  std::string level;
  if (RE2::Consume(&rest, *kBracket, &level)) {
    const std::string closing = absl::StrCat("]", level, "]");
    const size_t end = text.find(closing);
    if (end == absl::string_view::npos) return text.size();
    return end + closing.size();
  }
  RE2::Consume(&rest, *kToken);
  return text.size() - rest.size();
}

bool IsBlankOrComment(absl::string_view token) {
  return token[0] == '#' || absl::ascii_isspace(token[0]);
}

// Sets how deeply `command` is nested, and updates `blocks`, the names of the commands that are
// open around it, such as "if".
void PlaceInBlocks(CMakeCommand& command, Words& blocks) {
  const bool closes_block = !blocks.empty() && command.name == "end" + blocks.back();
  if (closes_block) blocks.pop_back();
  command.depth = static_cast<int>(blocks.size());
  command.is_in_function =
      absl::c_linear_search(blocks, "function") || absl::c_linear_search(blocks, "macro");
  if (OpensBlock(command.name)) blocks.push_back(command.name);
}

}  // namespace

std::string CMakeCommand::Text() const {
  const auto add = [](std::string* text, const Word& word) { *text += word.text; };
  return absl::StrCat(name, "(", absl::StrJoin(arguments, " ", add), ")");
}

std::vector<CMakeCommand> ParseCMakeCommands(absl::string_view text) {
  std::vector<CMakeCommand> commands;
  CMakeCommand command;
  size_t line = 0;
  size_t line_start = 0;
  int parentheses = 0;
  Words blocks;
  for (size_t at = text.size() - WithoutBom(text).size(); at < text.size();) {
    const absl::string_view token = text.substr(at, TokenLength(text.substr(at)));
    if (token == "(") {
      ++parentheses;
    } else if (token == ")") {
      --parentheses;
      if (parentheses == 0) {
        command.last_line = line;
        PlaceInBlocks(command, blocks);
        commands.push_back(std::exchange(command, {}));
      }
    } else if (!IsBlankOrComment(token)) {
      if (parentheses == 0) {
        command = {.name = absl::AsciiStrToLower(token), .first_line = line};
      } else {
        command.arguments.push_back(
            {std::string(Unquote(token)), line, at - line_start, token.size()});
      }
    }
    line += absl::c_count(token, '\n');
    const size_t newline = token.rfind('\n');
    if (newline != absl::string_view::npos) line_start = at + newline + 1;
    at += token.size();
  }
  return commands;
}

std::string ListFileOf(const std::string& target, const Build& build) {
  for (const std::string& dir : TargetDirectories(build).value_or(Words())) {
    if (Basename(dir) != target + ".dir") continue;
    const std::string binary_dir = Dirname(Dirname(dir));
    // add_subdirectory(src out) builds src in out, and only the install script there names src.
    std::string source_dir =
        FirstMatch(os::ReadHead(JoinPath(binary_dir, "cmake_install.cmake"), 8192),
                   "^# Install script for directory: (.*)");
    if (source_dir.empty() && IsWithin(binary_dir, build.path))
      source_dir = build.Entry("CMAKE_HOME_DIRECTORY") + binary_dir.substr(build.path.size());
    std::string file = JoinPath(source_dir, "CMakeLists.txt");
    if (!os::IsFile(file)) return "";
    return file;
  }
  return "";
}

}  // namespace cushim
