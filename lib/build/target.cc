#include "lib/build/target.h"

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/build/ninja_file.h"
#include "lib/command/invocation.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// With short object names, CMake puts a target's objects in a `dir` that ends in .o/HASH, and only
// its generated files tell which target that is. Each of those files is read once in a process.
std::string TargetOfShortDirectory(const std::string& build_dir, const std::string& dir,
                                   const std::string& hash) {
  static const re2::LazyRE2 kInMakefile = {R"(# Object files for target (\S+))", RE2::Latin1};
  using TargetsByHash = std::map<std::string, std::string>;
  static std::mutex mutex;
  static auto& by_build_dir = *new std::map<std::string, TargetsByHash>;
  const std::lock_guard lock(mutex);
  const auto [targets, is_new] = by_build_dir.try_emplace(build_dir);
  if (is_new) targets->second = TargetsByShortDirectory(build_dir);
  std::string& target = targets->second[hash];
  if (target.empty()) {
    const std::string makefile = JoinPath(JoinPath(build_dir, dir), "build.make");
    RE2::PartialMatch(os::ReadFile(makefile).value_or(""), *kInMakefile, &target);
  }
  return target;
}

std::string TargetOfObjectIn(const std::string& directory, const std::string& object) {
  static const re2::LazyRE2 kShort = {R"(^((?:.*/)?\.o/(\w+))/)", RE2::Latin1};
  std::string dir;
  std::string hash;
  const bool has_short_name =
      absl::StrContains(object, ".o/") && RE2::PartialMatch(object, *kShort, &dir, &hash);
  if (has_short_name) return TargetOfShortDirectory(directory, dir, hash);
  return TargetOfObject(object);
}

}  // namespace

std::string TargetOf(const Invocation& invocation) {
  if (!invocation.links()) return TargetOfObjectIn(invocation.directory, invocation.output);
  for (const std::string& input : invocation.link_inputs) {
    std::string target = TargetOfObjectIn(invocation.directory, input);
    if (!target.empty()) return target;
  }
  return std::string(Basename(invocation.output));
}

bool IsOfFindCuda(const Invocation& invocation) {
  return invocation.is_nvcc() && absl::StrContains(invocation.output, "_generated_");
}

std::string TargetOrOutputOf(const Invocation& invocation) {
  std::string target = TargetOf(invocation);
  if (target.empty()) return std::string(Basename(invocation.output));
  return target;
}

std::string TargetOfObject(absl::string_view path) {
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    // CMake writes the objects of a target T to CMakeFiles/T.dir/, and Meson to T.p/.
    const absl::string_view dir = parts[i];
    const bool is_cmakes = i > 0 && parts[i - 1] == "CMakeFiles" && absl::EndsWith(dir, ".dir");
    const bool is_mesons = absl::EndsWith(dir, ".p");
    if (is_cmakes || is_mesons) return std::string(dir.substr(0, dir.rfind('.')));
  }
  return "";
}

}  // namespace cushim
