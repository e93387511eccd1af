#include "lib/repair/run_path.h"

#include <filesystem>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/cmake/run_path_policy.h"
#include "lib/build/wheel_paths.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/toolkit_files.h"
#include "lib/locate/wheel_use.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// How the libraries in the directory of an install compare with those on the link's own run path.
struct Overlap {
  bool is_shared = false;  // The directory holds other libraries too.
  Words hiding;            // The link's entries that hold another copy of the install's library.
  Words hidden;            // The link's entries that hold their own copy of one of the others.
};

Overlap OverlapOf(const Install& install, const Invocation& invocation,
                  const os::Environment& env) {
  const std::string dir = install.binaries.dir();
  const Words entries = OwnRunPath(invocation, env);
  const Words own_dirs = RunPathDirs(invocation, env);
  Overlap overlap;
  for (const std::string& name : os::List(dir)) {
    if (!absl::StrContains(name, ".so")) continue;
    const bool is_ours = LibraryOfFile(name) == install.library;
    if (!is_ours) overlap.is_shared = true;
    Words& holders = is_ours ? overlap.hiding : overlap.hidden;
    for (size_t i = 0; i < entries.size(); ++i) {
      const std::string own = JoinPath(own_dirs[i], name);
      const bool has_other_copy = os::Exists(own) && !os::SameFile(own, JoinPath(dir, name));
      if (has_other_copy) AddOnce(holders, entries[i]);
    }
  }
  return overlap;
}

// `entry` as a path from $ORIGIN, or as it is if it has no relative form.
std::string RelativeToOrigin(const std::string& entry, const std::string& origin) {
  const std::string relative = std::filesystem::path(entry).lexically_relative(origin);
  if (relative.empty()) return entry;
  return JoinPath("$ORIGIN", relative);
}

}  // namespace

Words OwnRunPath(const Invocation& invocation, const os::Environment& env) {
  std::string list = absl::StrJoin(invocation.run_paths, ":");
  if (invocation.run_paths.empty()) list = std::string(env.Get("LD_RUN_PATH"));
  return absl::StrSplit(list, ':', absl::SkipEmpty());
}

Words RunPathDirs(const Invocation& invocation, const os::Environment& env) {
  Words dirs = OwnRunPath(invocation, env);
  for (std::string& dir : dirs) dir = os::WithOrigin(dir, Dirname(OutputFor(invocation, "")));
  return dirs;
}

void PlaceRunPath(CommandLookup& lookup, Remedy& remedy) {
  const Invocation& invocation = lookup.invocation();
  const os::Environment& env = lookup.resolver().env();
  const Binaries& binaries = remedy.install.binaries;
  if (binaries.is_archive() || IsSystemLibraryDir(binaries.dir()) || IsStub(binaries.file)) return;
  remedy.run_paths = RunPathsTo(binaries.dir(), invocation, env);
  const Overlap overlap = OverlapOf(remedy.install, invocation, env);
  // After "--" on the command, no option can follow the link's own run path.
  const bool can_append = !invocation.ends_options || invocation.run_paths.empty();
  if (!overlap.hiding.empty() || !can_append) {
    // The added entry goes first. The link's entries whose libraries it would hide are repeated
    // ahead of it, except those that hold another copy of the chosen library.
    for (const std::string& entry : overlap.hidden) {
      if (!absl::c_linear_search(overlap.hiding, entry)) remedy.run_paths_ahead.push_back(entry);
    }
    return;
  }
  // The added entry goes last if it could hide other libraries or the project has an install run
  // path, unless that would leave a gap. CMake pads its run path with colons, and puts the
  // project's own in its place when it installs. If there is none, an entry that follows becomes
  // ":DIR", which names the working directory.
  const bool has_install_path = RunPathPolicyOf(lookup.resolver().build(), env).has_install_path;
  const auto is_padded = [](const std::string& value) { return absl::EndsWith(value, ":"); };
  const bool leaves_gap = !has_install_path && absl::c_any_of(invocation.run_paths, is_padded);
  remedy.run_path_last = !leaves_gap && (has_install_path || overlap.is_shared);
  if (!leaves_gap) return;
  // The entries that would be hidden are repeated ahead. They stay in an installed program, so they
  // are made relative, and do not name the builder's directories.
  const std::string origin = Dirname(OutputFor(invocation, ""));
  for (const std::string& entry : overlap.hidden) {
    remedy.run_paths_ahead.push_back(RelativeToOrigin(entry, origin));
  }
}

std::optional<Finding> MachinePathInWheel(const Plan& plan, const Invocation& invocation) {
  for (const Addition& addition : plan.additions) {
    const auto path = absl::c_find_if(addition.run_paths, IsAbsolute);
    if (path == addition.run_paths.end() || WheelUseOfThisProcess() != WheelUse::kShipped) continue;
    const Library& library = *addition.install.library;
    return Finding{.id = FindingId::kMachinePathInWheel,
                   .message = absl::StrCat(Basename(OutputFor(invocation, "")),
                                           " goes into a wheel with the run path ", *path),
                   .evidence = {absl::StrCat("it loads ", library.name,
                                             " only on a machine that has it there")},
                   .fix = absl::StrCat("build against NVIDIA's wheel of ", library.name,
                                       "; or leave the run path out with rpath=false"),
                   .library = std::string(library.key),
                   .warn_once_key = *path};
  }
  return std::nullopt;
}

}  // namespace cushim
