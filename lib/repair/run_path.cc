#include "lib/repair/run_path.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/need.h"
#include "lib/locate/contents.h"
#include "lib/locate/exported.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/repair/wheel_paths.h"
#include "lib/settings/settings.h"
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

bool IsIn(const Words& dirs, const std::string& file) {
  return absl::c_any_of(dirs, [&](const std::string& dir) {
    return os::SameFile(JoinPath(dir, Basename(file)), file);
  });
}

bool IsInToolkit(const std::string& file, CommandLookup& lookup) {
  const Library* library = LibraryOfFile(file);
  if (library != nullptr) return library->kind != Kind::kStandalone;
  const Words others = OtherToolkitLibraries(lookup.ResolveToolkit().install);
  return absl::c_any_of(others,
                        [&](const std::string& other) { return os::SameFile(other, file); });
}

// The file in a wheel that an extension will load for `file`; empty if there is none.
std::string FileInWheel(const std::string& file, CommandLookup& lookup) {
  std::string real = os::RealPath(file);
  if (!SiteOf(real).empty()) return real;
  if (lookup.torch() == nullptr) return "";
  const std::string soname = os::ReadElf(file).value_or(os::ElfFile()).soname;
  for (const std::string& loaded : lookup.torch()->loads) {
    if (Basename(loaded) == soname && !SiteOf(loaded).empty()) return loaded;
  }
  return "";
}

}  // namespace

std::vector<Supply> RunPathSupplies(CommandLookup& lookup) {
  const Invocation& invocation = lookup.invocation();
  const os::Environment& env = lookup.resolver().env();
  const bool always = lookup.resolver().settings().inject == Settings::Inject::kAlways;
  const bool under_run = env.IsSet(kPresentedVariable);
  std::vector<Supply> supplies;
  if (!invocation.links() || invocation.is_static || !lookup.resolver().settings().add_run_path ||
      (!always && !under_run))
    return supplies;

  const bool is_extension = under_run && IsPythonExtension(invocation);
  const Words searched = RunPathDirs(invocation, env);
  const Words files = lookup.LinkedFiles(nullptr);
  // A program that `run` has made possible must also find the toolkit's libraries when it starts.
  const bool wants_toolkit =
      always || absl::c_any_of(files, [&](const std::string& file) {
        return IsPresented(LibraryOfFile(file), file, env) && !IsIn(searched, file);
      });
  for (const std::string& file : files) {
    if (absl::EndsWith(file, ".a")) continue;
    std::string loaded = is_extension ? FileInWheel(file, lookup) : "";
    if (loaded.empty() && !IsIn(searched, file) &&
        (IsPresented(LibraryOfFile(file), file, env) ||
         (wants_toolkit && IsInToolkit(file, lookup))))
      loaded = os::RealPath(file);
    if (loaded.empty()) continue;
    const Library* library =
        LibraryOfFile(loaded) != nullptr ? LibraryOfFile(loaded) : &RestOfToolkit();
    Supply supply = {{library, Need::Kind::kRunPath, file},
                     {.library = library, .binaries = {.file = loaded}}};
    PlaceRunPath(invocation, env, supply);
    if (!supply.run_paths.empty()) supplies.push_back(std::move(supply));
  }
  return supplies;
}

void PlaceRunPath(const Invocation& invocation, const os::Environment& env, Supply& supply) {
  const std::string dir = supply.install.binaries.dir();
  const Words own_dirs = RunPathDirs(invocation, env);
  if (supply.install.binaries.is_archive() || IsSystemLibraryDir(dir) ||
      IsStub(supply.install.binaries.file))
    return;
  supply.run_paths = RunPathsTo(dir, invocation, env);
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
  if (hides_own && !supply.run_path_last && supply.run_paths == Words{dir})
    supply.run_path_mirror = std::move(mirror);
}

}  // namespace cushim
