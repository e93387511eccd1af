#include "lib/repair/run_path.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/locate/contents.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

Words RunPathDirs(const Invocation& invocation, const os::Environment& env) {
  const std::string origin = Dirname(
      JoinPath(invocation.directory, invocation.output.empty() ? "a.out" : invocation.output));
  const std::string list = invocation.run_paths.empty() ? std::string(env.Get("LD_RUN_PATH"))
                                                        : absl::StrJoin(invocation.run_paths, ":");
  Words dirs;
  for (const absl::string_view entry : absl::StrSplit(list, ':', absl::SkipEmpty())) {
    dirs.push_back(absl::StrReplaceAll(entry, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}}));
  }
  return dirs;
}

}  // namespace

void PlaceRunPath(const Invocation& invocation, const os::Environment& env, Supply& supply) {
  const std::string dir = supply.install.binaries.dir();
  const Words own_dirs = RunPathDirs(invocation, env);
  bool is_shared = false;
  bool hides_own = false;
  bool is_hidden = false;
  std::vector<Entry> mirror;
  for (const std::string& name : os::List(dir)) {
    const std::string file = JoinPath(dir, name);
    if (!absl::StrContains(name, ".so")) continue;
    const bool is_ours = LibraryOfFile(name) == supply.install.library;
    const bool clashes = absl::c_any_of(own_dirs, [&](const std::string& own) {
      return os::Exists(JoinPath(own, name)) && !os::SameFile(JoinPath(own, name), file);
    });
    is_shared = is_shared || !is_ours;
    is_hidden = is_hidden || (clashes && is_ours);
    hides_own = hides_own || (clashes && !is_ours);
    if (is_ours || !clashes) mirror.push_back({name, Entry::Type::kSymlink, file});
  }
  // CMake pads its run path with colons. It would install one that follows as ":DIR", and an empty
  // entry makes the loader search the working directory.
  const bool is_padded = absl::c_any_of(
      invocation.run_paths, [](const std::string& value) { return absl::EndsWith(value, ":"); });
  supply.run_path_last = is_shared && !is_hidden && !is_padded &&
                         (!invocation.ends_options || invocation.run_paths.empty());
  if (hides_own && !supply.run_path_last) supply.run_path_mirror = std::move(mirror);
}

}  // namespace cushim
