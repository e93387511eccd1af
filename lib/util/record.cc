#include "lib/util/record.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/util/digest.h"

namespace cushim {
namespace {

std::string ChecksumLine(absl::string_view body) {
  return absl::StrCat("end ", Digest({std::string(body)}), "\n");
}

}  // namespace

std::string Serialize(absl::string_view format, const Record& record) {
  std::string text = absl::StrCat(format, "\n");
  for (const auto& [key, value] : record) {
    const std::string escaped = absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\n", "\\n"}});
    absl::StrAppend(&text, key, "=", escaped, "\n");
  }
  return text + ChecksumLine(text);
}

std::optional<Record> Deserialize(absl::string_view format, absl::string_view text) {
  // If there is no checksum line, npos + 1 is 0, so the body is empty and the text is refused.
  const size_t checksum_start = text.rfind("\nend ") + 1;
  absl::string_view body = text.substr(0, checksum_start);
  if (text.substr(checksum_start) != ChecksumLine(body)) return std::nullopt;
  if (TakeLine(body) != format) return std::nullopt;
  Record record;
  while (!body.empty()) {
    const absl::string_view line = TakeLine(body);
    const size_t equals = line.find('=');
    if (equals == absl::string_view::npos) return std::nullopt;
    std::string& value =
        record.emplace_back(line.substr(0, equals), line.substr(equals + 1)).second;
    if (absl::StrContains(value, '\\'))
      absl::StrReplaceAll({{"\\\\", "\\"}, {"\\n", "\n"}}, &value);
  }
  return record;
}

std::string ValueOf(const Record& record, absl::string_view key) {
  for (const auto& [name, value] : record) {
    if (name == key) return value;
  }
  return "";
}

void AddEach(Record& record, absl::string_view key, const Words& values) {
  for (const std::string& value : values) record.emplace_back(key, value);
}

}  // namespace cushim
