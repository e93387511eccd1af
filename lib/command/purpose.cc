#include "lib/command/purpose.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr absl::string_view kProbeDirectories[] = {"CMakeFiles/CMakeScratch", "CMakeFiles/CMakeTmp",
                                                   "/CompilerIdC", "CMakeFiles/cmTC_",
                                                   "meson-private"};

bool IsProbePath(absl::string_view path) {
  return absl::c_any_of(kProbeDirectories,
                        [path](absl::string_view mark) { return absl::StrContains(path, mark); });
}

bool IsProbeFile(absl::string_view path) {
  const absl::string_view name = Basename(path);
  return name == "conftest" || absl::StartsWith(name, "conftest.") || IsProbePath(path);
}

}  // namespace

bool IsProbe(const Invocation& invocation) {
  return IsProbePath(invocation.directory) || IsProbeFile(invocation.output) ||
         absl::c_any_of(invocation.sources, IsProbeFile);
}

std::string ConfiguredDirectory(const Invocation& probe) {
  const size_t cmake_files = probe.directory.rfind("/CMakeFiles/");
  const size_t meson_files = probe.directory.rfind("/meson-private");
  return probe.directory.substr(0, std::min(cmake_files, meson_files));
}

}  // namespace cushim
