#include "lib/command/purpose.h"

#include <map>
#include <mutex>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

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

// The targets of a Ninja build by the names of their short object directories.
std::map<std::string, std::string> ShortDirectoriesIn(const std::string& file) {
  static const re2::LazyRE2 kTarget = {
      R"(\n# Object build statements for \w+ target (\S+)\n(?s:.*?)[ /]\.o/(\w+))", RE2::Latin1};
  const std::string rules = os::ReadFile(file, size_t{1} << 30).value_or("");
  std::map<std::string, std::string> targets;
  re2::StringPiece rest(rules);
  for (std::string target, dir; RE2::FindAndConsume(&rest, *kTarget, &target, &dir);)
    targets[dir] = target;
  return targets;
}

// With short object names CMake writes .o/HASH/, and only its generated files tell the target.
std::string TargetOfObjectIn(const std::string& directory, const std::string& object) {
  static const re2::LazyRE2 kShort = {R"(^((?:.*/)?\.o/(\w+))/)", RE2::Latin1};
  static const re2::LazyRE2 kInMakefile = {R"(# Object files for target (\S+))", RE2::Latin1};
  std::string dir;
  std::string hash;
  if (!absl::StrContains(object, ".o/") || !RE2::PartialMatch(object, *kShort, &dir, &hash))
    return TargetOfObject(object);
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, std::map<std::string, std::string>>;
  const std::lock_guard lock(mutex);
  const auto [targets, is_new] = known.try_emplace(directory);
  if (is_new) targets->second = ShortDirectoriesIn(JoinPath(directory, "build.ninja"));
  std::string& target = targets->second[hash];
  if (target.empty())
    RE2::PartialMatch(os::ReadFile(JoinPath(JoinPath(directory, dir), "build.make")).value_or(""),
                      *kInMakefile, &target);
  return target;
}

}  // namespace

bool IsProbe(const Invocation& invocation) {
  return IsProbePath(invocation.directory) || IsProbeFile(invocation.output) ||
         absl::c_any_of(invocation.sources, IsProbeFile);
}

std::string TargetOf(const Invocation& invocation) {
  if (!invocation.links()) return TargetOfObjectIn(invocation.directory, invocation.output);
  for (const std::string& input : invocation.link_inputs) {
    if (std::string target = TargetOfObjectIn(invocation.directory, input); !target.empty())
      return target;
  }
  return std::string(Basename(invocation.output));
}

bool IsOfFindCuda(const Invocation& invocation) {
  return invocation.is_nvcc() && absl::StrContains(invocation.output, "_generated_");
}

std::string TargetOrOutputOf(const Invocation& invocation) {
  const std::string target = TargetOf(invocation);
  return target.empty() ? std::string(Basename(invocation.output)) : target;
}

std::string TargetOfObject(absl::string_view path) {
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    const absl::string_view before = i > 0 ? parts[i - 1] : "";
    // CMake writes CMakeFiles/T.dir/, and Meson T.p/.
    if ((before == "CMakeFiles" && absl::EndsWith(parts[i], ".dir")) ||
        absl::EndsWith(parts[i], ".p")) {
      return std::string(parts[i].substr(0, parts[i].rfind('.')));
    }
  }
  return "";
}

}  // namespace cushim
