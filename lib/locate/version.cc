#include "lib/locate/version.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr int kMostMacroIndirections = 4;

// The number that `name` is defined as, directly or through another macro.
std::optional<int> MacroValue(absl::string_view text, absl::string_view name, int depth = 0) {
  for (size_t at = text.find(name); at != absl::string_view::npos; at = text.find(name, at + 1)) {
    const size_t start = text.rfind('\n', at) + 1;
    const absl::string_view line =
        absl::StripAsciiWhitespace(text.substr(start, text.find('\n', at) - start));
    if (!absl::StartsWith(line, "#")) continue;
    const std::vector<absl::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar("# \t()/"), absl::SkipEmpty());
    if (words.size() < 3 || words[0] != "define" || words[1] != name) continue;
    if (absl::ascii_isdigit(words[2][0])) return LeadingNumber(words[2]);
    if (depth < kMostMacroIndirections) return MacroValue(text, words[2], depth + 1);
  }
  return std::nullopt;
}

}  // namespace

std::string ParseVersion(const Library& library, absl::string_view header_text) {
  if (library.kind == LibraryKind::kToolkit) {
    for (const absl::string_view macro : library.version_macros) {
      if (const std::optional<int> packed = MacroValue(header_text, macro)) {
        // CUDA 12.4 is written as 12040.
        return absl::StrCat(*packed / 1000, ".", *packed % 1000 / 10);
      }
    }
    return "";
  }
  Words parts;
  for (const absl::string_view macro : library.version_macros) {
    const std::optional<int> value = MacroValue(header_text, macro);
    if (!value) break;
    parts.push_back(std::to_string(*value));
  }
  return absl::StrJoin(parts, ".");
}

std::string VersionInFileName(absl::string_view path) {
  const absl::string_view name = Basename(path);
  const size_t at = name.find(".so.");
  if (at == absl::string_view::npos) return "";
  return std::string(name.substr(at + 4));
}

bool IsOlder(absl::string_view a, absl::string_view b) {
  const auto numbers = [](absl::string_view version) {
    std::vector<int> parts;
    for (const absl::string_view part : absl::StrSplit(version, '.')) {
      parts.push_back(LeadingNumber(part));
    }
    // A missing part counts as 0, so "9" is as old as "9.0.0".
    constexpr size_t kPartsCompared = 4;
    parts.resize(kPartsCompared);
    return parts;
  };
  return numbers(a) < numbers(b);
}

bool VersionsAgree(absl::string_view a, absl::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (a.empty()) return true;
  if (!absl::StartsWith(b, a)) return false;
  return a.size() == b.size() || b[a.size()] == '.';
}

}  // namespace cushim
