#include "lib/settings/config_file.h"

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/locate/naming.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// A comment starts at a "#" or ";" that follows a blank and is outside quotes. A ";/"
// continues a list of paths, as in "/a ;/b".
absl::string_view WithoutComment(absl::string_view value) {
  if (absl::StartsWith(value, "#")) return "";
  size_t start = 1;
  if (absl::StartsWith(value, "\"") || absl::StartsWith(value, "'")) {
    const size_t close = value.find(value[0], 1);
    if (close != absl::string_view::npos) start = close + 1;
  }
  for (size_t at = start; at < value.size(); ++at) {
    const bool after_blank = value[at - 1] == ' ' || value[at - 1] == '\t';
    const bool starts_path = at + 1 < value.size() && value[at + 1] == '/';
    const bool is_mark = value[at] == '#' || (value[at] == ';' && !starts_path);
    if (after_blank && is_mark) return value.substr(0, at);
  }
  return value;
}

}  // namespace

absl::StatusOr<std::vector<ConfigLine>> ParseConfig(absl::string_view bytes) {
  RETURN_IF_ERROR(CheckIsText(bytes));
  // No-break spaces come with text that was pasted from a web page.
  const std::string plain =
      absl::StrReplaceAll(WithoutBom(bytes), {{"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}});
  std::vector<ConfigLine> lines;
  absl::string_view text = plain;
  for (int number = 1; !text.empty(); ++number) {
    const absl::string_view line = absl::StripAsciiWhitespace(TakeLine(text));
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    const size_t equals = line.find('=');
    if (equals == absl::string_view::npos || equals == 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, " is not \"key = value\": ", line.substr(0, 80)));
    }
    const absl::string_view value =
        WithoutComment(absl::StripAsciiWhitespace(line.substr(equals + 1)));
    lines.push_back({number,
                     absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.substr(0, equals))),
                     std::string(Unquote(value))});
  }
  return lines;
}

}  // namespace cushim
