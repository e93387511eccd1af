#include "lib/state/record.h"

#include <algorithm>

#include "absl/status/statusor.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"

namespace cushim {
namespace {

std::string LastLine(std::string_view body) {
  return Cat("end ", Digest({std::string(body)}), "\n");
}

std::string Unescape(std::string_view text) {
  std::string value;
  for (size_t at = text.find('\\'); at < text.size() - 1 && !text.empty(); at = text.find('\\')) {
    value += text.substr(0, at);
    value += text[at + 1] == 'n' ? '\n' : text[at + 1];
    text.remove_prefix(at + 2);
  }
  return value += text;
}

}  // namespace

std::string Serialize(std::string_view format, const Record& record) {
  std::string text = Cat(format, "\n");
  for (const auto& [key, value] : record) {
    text += Cat(key, "=");
    for (const char c : value) {
      if (c == '\n' || c == '\\') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += '\n';
  }
  return text + LastLine(text);
}

std::optional<Record> Deserialize(std::string_view format, std::string_view text) {
  const size_t last = text.rfind("\nend ") + 1;
  std::string_view body = text.substr(0, last);
  if (text.substr(last) != LastLine(body) || TakeLine(body) != format) return std::nullopt;
  Record record;
  record.reserve(std::count(body.begin(), body.end(), '\n'));
  while (!body.empty()) {
    const std::string_view line = TakeLine(body);
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    record.emplace_back(line.substr(0, equals), Unescape(line.substr(equals + 1)));
  }
  return record;
}

std::optional<Record> LoadRecord(std::string_view format, const std::string& path) {
  if (!os::IsPrivate(path)) return std::nullopt;
  const absl::StatusOr<std::string> text = os::ReadFile(path);
  return text.ok() ? Deserialize(format, *text) : std::nullopt;
}

void AddEach(Record& record, std::string_view key, const Words& values) {
  for (const std::string& value : values) record.emplace_back(key, value);
}

}  // namespace cushim
