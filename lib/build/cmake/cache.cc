#include "lib/build/cmake/cache.h"

#include <algorithm>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"

namespace cushim {
namespace {

constexpr size_t kLongestLine = size_t{1} << 20;

}  // namespace

std::optional<std::pair<absl::string_view, absl::string_view>> ParseCacheLine(
    absl::string_view line) {
  if (line.empty() || line[0] == '/' || line[0] == '#') return std::nullopt;
  // The searches of std::string_view are inlined, and those of Abseil's are not.
  const std::string_view text(line.data(), line.size());
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  const absl::string_view name(line.data(), std::min(text.rfind(':', equals), equals));
  absl::string_view value(line.data() + equals + 1, line.size() - equals - 1);
  if (absl::EndsWith(value, "\r")) value.remove_suffix(1);
  // CMake quotes a value that ends in a blank.
  const bool is_quoted = value.size() > 1 && value.front() == '\'' && value.back() == '\'';
  if (is_quoted) value = value.substr(1, value.size() - 2);
  return std::pair(name, value);
}

CacheEntries ReadCMakeCache(const std::string& file, bool (*wanted)(absl::string_view name)) {
  CacheEntries entries;
  const absl::StatusOr<os::Descriptor> input = os::OpenFile(file);
  if (!input.ok()) return entries;
  os::ReadLines(input->get(), kLongestLine, [&](absl::string_view line) {
    const auto entry = ParseCacheLine(line);
    if (entry && wanted(entry->first)) entries.emplace_back(entry->first, entry->second);
  });
  return entries;
}

CacheEntries ReadWholeCMakeCache(const std::string& file) {
  return ReadCMakeCache(file, [](absl::string_view) { return true; });
}

}  // namespace cushim
