#include "lib/build/ninja_file.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/compilation_database.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr char kNinjaFile[] = "build.ninja";

// In a Ninja file "$$" is a dollar sign, so only an odd number of them continues a line.
bool ContinuesOnNextLine(absl::string_view line) {
  size_t dollars = 0;
  while (absl::ConsumeSuffix(&line, "$")) ++dollars;
  return dollars % 2 == 1;
}

bool IsInNinjaVariable(char c) { return IsWordChar(c) || c == '-'; }

class NinjaReader {
 public:
  NinjaReader(const std::string& dir, absl::FunctionRef<void(NinjaEdge)> take)
      : dir_(dir), take_(take) {}

  // Reads each statement of the file, with continued lines joined. A file is read only once.
  void Read(const std::string& name) {
    if (!read_.insert(name).second) return;
    const std::string text = os::ReadFile(JoinPath(dir_, name), kMaxDatabaseBytes).value_or("");
    for (absl::string_view rest = text; !rest.empty();) {
      std::string joined;
      absl::string_view line = TakeLine(rest);
      while (ContinuesOnNextLine(line)) {
        absl::StrAppend(&joined, line.substr(0, line.size() - 1));
        line = absl::StripLeadingAsciiWhitespace(TakeLine(rest));
      }
      if (!joined.empty()) line = joined.append(line.data(), line.size());
      ReadStatement(line);
    }
  }

 private:
  // Handles "build OUTPUTS: RULE INPUTS", an include, or a top-level "NAME = VALUE". Anything else
  // is skipped, such as a rule or an indented variable.
  void ReadStatement(absl::string_view line) {
    if (absl::ConsumePrefix(&line, "build ")) {
      NinjaEdge edge = {.outputs = TakePaths(line)};
      absl::ConsumePrefix(&line, ":");
      edge.inputs = TakePaths(line);
      if (edge.outputs.empty() || edge.inputs.empty()) return;
      edge.rule = edge.inputs[0];
      edge.inputs.erase(edge.inputs.begin());
      take_(std::move(edge));
    } else if (absl::ConsumePrefix(&line, "include ") || absl::ConsumePrefix(&line, "subninja ")) {
      for (const std::string& name : TakePaths(line)) Read(name);
    } else if (!line.empty() && IsWordChar(line[0]) && absl::StrContains(line, "=")) {
      const size_t equals = line.find('=');
      absl::string_view value = absl::StripAsciiWhitespace(line.substr(equals + 1));
      variables_[std::string(absl::StripAsciiWhitespace(line.substr(0, equals)))] =
          TakeText(value, "");
    }
  }

  // Removes the paths from `line`, up to a colon or to the "||" before the order-only inputs.
  Words TakePaths(absl::string_view& line) const {
    Words paths;
    while (true) {
      line = absl::StripLeadingAsciiWhitespace(line);
      if (line.empty() || line[0] == ':' || absl::StartsWith(line, "||")) return paths;
      if (!absl::ConsumePrefix(&line, "|")) paths.push_back(TakeText(line, " :|"));
    }
  }

  // Removes the text up to one of the characters in `ends` from `line`, and returns it expanded.
  std::string TakeText(absl::string_view& line, absl::string_view ends) const {
    const std::string stops = absl::StrCat(ends, "$");
    std::string text;
    while (true) {
      const size_t plain = std::min(line.find_first_of(stops), line.size());
      text.append(line.data(), plain);
      line.remove_prefix(plain);
      if (!absl::ConsumePrefix(&line, "$") || line.empty()) return text;
      const bool braced = absl::ConsumePrefix(&line, "{");
      const size_t size = absl::c_find_if_not(line, IsInNinjaVariable) - line.begin();
      const bool is_escape = size == 0 && !braced;  // As in "$ " and "$:".
      if (is_escape) {
        text += line[0];
        line.remove_prefix(1);
        continue;
      }
      const auto variable = variables_.find(line.substr(0, size));
      if (variable != variables_.end()) text += variable->second;
      line.remove_prefix(size);
      if (braced) absl::ConsumePrefix(&line, "}");
    }
  }

  const std::string& dir_;
  absl::FunctionRef<void(NinjaEdge)> take_;
  std::set<std::string> read_;
  absl::flat_hash_map<std::string, std::string> variables_;
};

}  // namespace

std::string SetuptoolsBuildIn(const std::string& dir) {
  Words files = os::Glob(dir, "build/temp.*/build.ninja");
  Append(files, os::Glob(dir, "temp.*/build.ninja"));
  const auto newest = absl::c_max_element(files, [](const std::string& a, const std::string& b) {
    return os::ModifiedTime(a) < os::ModifiedTime(b);
  });
  if (newest == files.end()) return "";
  return Dirname(*newest);
}

bool HasNinjaFile(const std::string& build_dir) {
  return os::IsFile(JoinPath(build_dir, kNinjaFile));
}

std::string NinjaFileText(const std::string& build_dir) {
  return os::ReadFile(JoinPath(build_dir, kNinjaFile), kMaxDatabaseBytes).value_or("");
}

// Meson's rules come first in its Ninja file, and start with the compiler.
std::vector<Words> CompilersOfMeson(const std::string& build_dir) {
  static const re2::LazyRE2 kRule = {R"((?m)^ command = (.*?) \$ARGS)", RE2::Latin1};
  constexpr size_t kBytesWithRules = 16384;
  const std::string top = os::ReadHead(JoinPath(build_dir, kNinjaFile), kBytesWithRules);
  std::vector<Words> compilers;
  re2::StringPiece rest(top);
  for (std::string command; RE2::FindAndConsume(&rest, *kRule, &command);) {
    command = absl::StrReplaceAll(command, {{"$ ", " "}, {"$$", "$"}});
    compilers.push_back(SplitWords(command, Quoting::kShell).value_or(Words()));
  }
  return compilers;
}

std::map<std::string, std::string> TargetsByShortDirectory(const std::string& build_dir) {
  static const re2::LazyRE2 kTarget = {
      R"(\n# Object build statements for \w+ target (\S+)\n(?s:.*?)[ /]\.o/(\w+))", RE2::Latin1};
  const std::string rules = NinjaFileText(build_dir);
  std::map<std::string, std::string> targets;
  re2::StringPiece rest(rules);
  for (std::string target, dir; RE2::FindAndConsume(&rest, *kTarget, &target, &dir);)
    targets[dir] = target;
  return targets;
}

void ReadNinjaFile(const std::string& build_dir, absl::FunctionRef<void(NinjaEdge)> take) {
  NinjaReader(build_dir, take).Read(kNinjaFile);
}

}  // namespace cushim
