#include "lib/locate/version.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The number that `name` is defined as, directly or through another macro.
std::optional<int> MacroValue(std::string_view text, std::string_view name, int depth = 0) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t start = text.rfind('\n', at) + 1;
    const std::string_view line = Trim(text.substr(start, text.find('\n', at) - start));
    if (!line.starts_with('#')) continue;
    const std::vector<std::string_view> words = Split(line, "# \t()/");
    if (words.size() < 3 || words[0] != "define" || words[1] != name) continue;
    if (absl::ascii_isdigit(words[2][0])) return LeadingNumber(words[2]);
    if (depth < 4) return MacroValue(text, words[2], depth + 1);
  }
  return std::nullopt;
}

}  // namespace

std::string ParseVersion(const Library& library, std::string_view header_text) {
  if (Has(library.version_macros, "|")) {
    for (const std::string_view macro : Split(library.version_macros, "|")) {
      if (const std::optional<int> packed = MacroValue(header_text, macro)) {
        return Cat(std::to_string(*packed / 1000), ".", std::to_string(*packed % 1000 / 10));
      }
    }
    return "";
  }
  Words parts;
  for (const std::string_view macro : Split(library.version_macros, " ")) {
    const std::optional<int> value = MacroValue(header_text, macro);
    if (!value) break;
    parts.push_back(std::to_string(*value));
  }
  return JoinWords(parts, ".");
}

std::string VersionInFileName(std::string_view path) {
  const std::string_view name = Basename(path);
  const size_t at = name.find(".so.");
  return at == std::string_view::npos ? "" : std::string(name.substr(at + 4));
}

bool VersionsAgree(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return a.empty() || (b.starts_with(a) && (a.size() == b.size() || b[a.size()] == '.'));
}

}  // namespace cushim
