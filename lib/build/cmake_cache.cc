#include "lib/build/cmake_cache.h"

#include <algorithm>

#include "absl/status/statusor.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr size_t kLongestLine = size_t{1} << 20;

}  // namespace

std::string BuildDirectory::cache_file() const { return JoinPath(path, "CMakeCache.txt"); }

BuildDirectory FindBuildDirectory(const std::string& directory) {
  // A try_compile has a cache of its own, and belongs to the build above it.
  const size_t probe =
      std::min(directory.find("/CMakeFiles/CMakeScratch"), directory.find("/CMakeFiles/CMakeTmp"));
  if (probe != std::string::npos) return {directory.substr(0, probe), true};
  for (BuildDirectory build = {directory, true};; build.path = Dirname(build.path)) {
    // Anyone can leave a CMakeCache.txt in /tmp.
    if (os::HasFamiliarOwner(build.cache_file(), directory)) return build;
    if (build.path == Dirname(build.path)) return {directory, false};
  }
}

std::optional<std::pair<std::string_view, std::string_view>> ParseCacheLine(std::string_view line) {
  if (line.empty() || line[0] == '/' || line[0] == '#') return std::nullopt;
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  std::string_view name = line.substr(0, equals);
  name = name.substr(0, name.rfind(':'));
  std::string_view value = line.substr(equals + 1);
  if (value.ends_with('\r')) value.remove_suffix(1);
  // CMake quotes a value that ends in a blank.
  if (value.size() > 1 && value.starts_with('\'') && value.ends_with('\'')) {
    value = value.substr(1, value.size() - 2);
  }
  return std::pair(name, value);
}

CacheEntries ReadCMakeCache(const std::string& file, bool (*wanted)(std::string_view name)) {
  CacheEntries entries;
  const absl::StatusOr<os::Descriptor> input = os::OpenFile(file);
  if (!input.ok()) return entries;
  os::ReadLines(input->get(), kLongestLine, [&](std::string_view line) {
    const auto entry = ParseCacheLine(line);
    if (entry && wanted(entry->first)) entries.emplace_back(entry->first, entry->second);
  });
  return entries;
}

std::string CacheValue(const CacheEntries& entries, std::string_view name) {
  for (const auto& [entry, value] : entries) {
    if (entry == name) return value;
  }
  return "";
}

}  // namespace cushim
