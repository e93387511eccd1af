#include "lib/command/purpose.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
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

std::string TargetOf(const Invocation& invocation) {
  if (!invocation.links()) return TargetOfObject(invocation.output);
  for (const std::string& input : invocation.link_inputs) {
    if (std::string target = TargetOfObject(input); !target.empty()) return target;
  }
  return std::string(Basename(invocation.output));
}

std::string TargetOfObject(absl::string_view path) {
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    const absl::string_view before = i > 0 ? parts[i - 1] : "";
    // CMake writes CMakeFiles/T.dir/, or .o/HASH/ with short object names. Meson writes T.p/.
    if (before == ".o") return std::string(parts[i]);
    if ((before == "CMakeFiles" && absl::EndsWith(parts[i], ".dir")) ||
        absl::EndsWith(parts[i], ".p")) {
      return std::string(parts[i].substr(0, parts[i].rfind('.')));
    }
  }
  return "";
}

}  // namespace cushim
