#include "lib/command/purpose.h"

#include <vector>

#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr std::string_view kProbeDirectories[] = {"CMakeFiles/CMakeScratch", "CMakeFiles/CMakeTmp",
                                                  "/CompilerIdC", "CMakeFiles/cmTC_",
                                                  "meson-private"};

bool IsProbePath(std::string_view path) {
  return AnyOf(kProbeDirectories, [path](std::string_view mark) { return Has(path, mark); });
}

bool IsProbeFile(std::string_view path) {
  const std::string_view name = Basename(path);
  return name == "conftest" || name.starts_with("conftest.") || IsProbePath(path);
}

}  // namespace

bool IsProbe(const Invocation& invocation) {
  return IsProbePath(invocation.directory) || IsProbeFile(invocation.output) ||
         AnyOf(invocation.sources, IsProbeFile);
}

std::string TargetOf(const Invocation& invocation) {
  if (!invocation.links()) return TargetOfObject(invocation.output);
  for (const std::string& input : invocation.link_inputs) {
    if (std::string target = TargetOfObject(input); !target.empty()) return target;
  }
  return std::string(Basename(invocation.output));
}

std::string TargetOfObject(std::string_view path) {
  const std::vector<std::string_view> parts = Split(path, "/");
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::string_view before = i > 0 ? parts[i - 1] : "";
    // CMake writes CMakeFiles/T.dir/, or .o/HASH/ with short object names. Meson writes T.p/.
    if (before == ".o") return std::string(parts[i]);
    if ((before == "CMakeFiles" && parts[i].ends_with(".dir")) || parts[i].ends_with(".p")) {
      return std::string(parts[i].substr(0, parts[i].rfind('.')));
    }
  }
  return "";
}

}  // namespace cushim
