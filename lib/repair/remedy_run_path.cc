// Decides which of the libraries that a link finds by itself get a run path.
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/cmake/run_path_policy.h"
#include "lib/build/target.h"
#include "lib/build/wheel_paths.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/python.h"
#include "lib/locate/run_variables.h"
#include "lib/locate/toolkit_files.h"
#include "lib/locate/wheel_use.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/repair/remedy.h"
#include "lib/repair/run_path.h"
#include "lib/settings/settings.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool IsInOneOf(const Words& dirs, const std::string& file) {
  return absl::c_any_of(dirs, [&](const std::string& dir) {
    return os::SameFile(JoinPath(dir, Basename(file)), file);
  });
}

bool IsInToolkit(const std::string& file, CommandLookup& lookup) {
  const Library* library = LibraryOfFile(file);
  if (library != nullptr) return library->is_of_toolkit();
  const Words others = OtherToolkitLibraries(lookup.ResolveToolkit().install);
  return absl::c_any_of(others,
                        [&](const std::string& other) { return os::SameFile(other, file); });
}

// The file in a wheel that an extension will load for `file`: that file itself, or the one with its
// soname that PyTorch loads. Empty if neither is in a wheel.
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

// The remedy that adds a run path to the directory of `loaded`, the file that the program is to
// load. `linked` is the path that the link has for it.
Remedy RunPathTo(const std::string& loaded, const std::string& linked, CommandLookup& lookup) {
  const Library* library = LibraryOfFile(loaded);
  if (library == nullptr) library = &RestOfToolkit();
  Remedy remedy = {{library, Need::Kind::kRunPath, linked},
                   {.library = library, .binaries = {.file = loaded}}};
  PlaceRunPath(lookup, remedy);
  return remedy;
}

// Replaces each entry of the command's run path that leads into one of `run`'s prefixes with the
// library's real directory. A Makefile or setup.py may make such an entry of a variable that `run`
// has set. The links of CMake and Meson are left alone, because those take their own entries out
// again when they install, and must find them unchanged.
std::vector<Remedy> InPlaceOfSetupPaths(CommandLookup& lookup) {
  const Build& build = lookup.resolver().build();
  const Invocation& invocation = lookup.invocation();
  std::vector<Remedy> remedies;
  const auto is_object_of_target = [](const std::string& input) {
    return !TargetOfObject(input).empty();
  };
  if (IsMesonBuild(build)) return {};
  if (build.is_cmake && absl::c_any_of(invocation.link_inputs, is_object_of_target)) return {};
  // The empty environment leaves out LD_RUN_PATH, which is not among the command's words.
  for (const std::string& entry : OwnRunPath(invocation, {})) {
    if (!IsInSetup(entry)) continue;
    const Words libraries = os::Glob(entry, "*.so*");
    if (libraries.empty()) continue;
    Remedy& remedy = remedies.emplace_back(RunPathTo(os::RealPath(libraries[0]), entry, lookup));
    if (remedy.run_paths.empty()) remedy.run_paths = {remedy.install.binaries.dir()};
    remedy.replaced_run_path = entry;
  }
  return remedies;
}

// Decides for each library that a link finds by itself whether it gets a run path.
class RunPathChooser {
 public:
  RunPathChooser(CommandLookup& lookup, bool is_repaired)
      : lookup_(lookup),
        env_(lookup.resolver().env()),
        is_repaired_(is_repaired),
        policy_(RunPathPolicyOf(lookup.resolver().build(), env_)),
        searched_(RunPathDirs(lookup.invocation(), env_)) {}

  std::vector<Remedy> Choose() {
    std::vector<Remedy> remedies;
    for (const std::string& file : lookup_.LinkedFiles()) {
      if (IsArchivePath(file)) continue;
      const std::string loaded = FileToLoad(file);
      if (loaded.empty()) continue;
      Remedy remedy = RunPathTo(loaded, file, lookup_);
      if (!remedy.run_paths.empty()) remedies.push_back(std::move(remedy));
    }
    return remedies;
  }

 private:
  // The file that the program should load for the linked `file`, and whose directory is therefore
  // to be on the run path. Empty if `file` gets no run path.
  std::string FileToLoad(const std::string& file) const {
    const bool under_run = env_.IsSet(kSuppliedVariable);
    const bool always = lookup_.resolver().settings().inject == Settings::Inject::kAlways;
    const bool is_extension = under_run && IsPythonExtension(lookup_.invocation());
    std::string in_wheel;
    if (is_extension) in_wheel = FileInWheel(file, lookup_);
    // A file in one of `run`'s prefixes is on the link only because `run` supplied it, so it may
    // get a run path even where the project would otherwise keep its own.
    const bool is_from_setup = IsInSetup(file);
    // CMake leaves a directory below the build directory out of the installed run path.
    if (is_from_setup && policy_.installs_link_path) return os::RealPath(file);

    const bool works_as_given = !is_repaired_ && !always;
    if (works_as_given && LeavesRunPathsToProject()) {
      if (!is_from_setup) return "";
      return in_wheel;
    }
    if (!in_wheel.empty()) return in_wheel;
    if (IsInOneOf(searched_, file)) return "";
    const Library* library = LibraryOfFile(file);
    const bool is_wanted =
        IsOfSuppliedInstall(library, file, env_) || (is_repaired_ && library != nullptr);
    if (is_wanted || IsInToolkit(file, lookup_)) return os::RealPath(file);
    return "";
  }

  bool LeavesRunPathsToProject() const {
    return policy_.is_managed || WheelUseOfThisProcess() == WheelUse::kShipped;
  }

  CommandLookup& lookup_;
  const os::Environment& env_;
  bool is_repaired_;
  RunPathPolicy policy_;
  Words searched_;  // The directories of the link's own run path.
};

}  // namespace

std::vector<Remedy> RunPathRemedies(CommandLookup& lookup, bool is_repaired) {
  const Invocation& invocation = lookup.invocation();
  const Settings& settings = lookup.resolver().settings();
  const bool may_add = is_repaired || settings.inject == Settings::Inject::kAlways ||
                       lookup.resolver().env().IsSet(kSuppliedVariable);
  if (!invocation.links() || invocation.is_static || !settings.add_run_path || !may_add) return {};
  std::vector<Remedy> remedies = InPlaceOfSetupPaths(lookup);
  Append(remedies, RunPathChooser(lookup, is_repaired).Choose());
  return remedies;
}

}  // namespace cushim
