#include "lib/build/build_system.h"

#include <iterator>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "lib/build/meson_info.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {

const BuildSystem& BuildSystem::Get(Id id) {
  static const BuildSystem none;
  switch (id) {
    case kCMake:
      return CMakeSystem();
    case kMeson:
      return MesonSystem();
    case kSetuptools:
      return SetuptoolsSystem();
    case kMake:
      return MakeSystem();
    case kNone:
      break;
  }
  return none;
}

const BuildSystem& BuildSystem::Of(const Build& build, const Invocation* invocation) {
  return Get(BuildSystemOf(build, invocation));
}

bool IsMesonBuild(const Build& build) {
  return !build.is_cmake && os::IsFile(JoinPath(build.path, "meson-private/coredata.dat"));
}

BuildSystem::Id BuildSystemOf(const Build& build, const Invocation* invocation) {
  if (build.is_cmake) return BuildSystem::kCMake;
  if (IsMesonBuild(build) || HasMesonLog(build.path)) return BuildSystem::kMeson;
  if (absl::StartsWith(Basename(build.path), "temp.linux-")) return BuildSystem::kSetuptools;
  if (invocation != nullptr &&
      BuildSystemOfLine(absl::StrJoin(invocation->command, " ")) == BuildSystem::kSetuptools) {
    return BuildSystem::kSetuptools;
  }
  return BuildSystem::kNone;
}

BuildSystem::Id BuildSystemOfLine(absl::string_view line) {
  static const re2::LazyRE2 kMarks[] = {
      {R"(\bg?make(?:\[\d+\])?: )", RE2::Latin1},
      {R"(setup\.py|/temp\.linux-|-DTORCH_EXTENSION_NAME|cpp_extension\.py|running build_ext|arch_list\[)",
       RE2::Latin1},
      {R"(meson\.build|The Meson build system|\.p/\S+\.o\b|(?:Library|dependency) \S+ found: )",
       RE2::Latin1},
      {R"(CMakeFiles/|Id flags:|CMake (?:Error|Warning)|CMAKE_CUDA_|CUDA_ARCHITECTURES |Could NOT find|compiler identification)",
       RE2::Latin1}};
  for (size_t i = std::size(kMarks); i > 0; --i) {
    if (RE2::PartialMatch({line.data(), line.size()}, *kMarks[i - 1]))
      return static_cast<BuildSystem::Id>(i);
  }
  return BuildSystem::kNone;
}

}  // namespace cushim
