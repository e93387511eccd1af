#include "lib/locate/toolkit_files.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/locate/inspect.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// The roots that hold only the toolkit. In /usr or at the top of a conda prefix, its files lie
// among everybody else's.
Words DedicatedRoots(const Install& runtime) {
  if (!runtime.found()) return {};
  Words roots;
  for (const std::string& root : ToolkitRoots(runtime)) {
    const bool is_shared =
        IsOneOf(root, {"/usr", "/usr/local"}) || os::Exists(JoinPath(root, "conda-meta"));
    if (is_shared) continue;
    const Words targets = os::Glob(root, absl::StrCat("targets/", os::HostMachine(), "-linux"));
    roots.push_back(targets.empty() ? root : targets[0]);
  }
  return roots;
}

}  // namespace

Install ToolkitHeader(const Install& runtime, const std::string& header) {
  Install install = {.library = &RestOfToolkit(), .origin = runtime.origin};
  for (const std::string& root : DedicatedRoots(runtime)) {
    for (const std::string& dir : {JoinPath(root, "include"), JoinPath(root, "include/cccl")}) {
      const std::string path = JoinPath(dir, header);
      if (!os::IsFile(path)) continue;
      // An internal header has a name, like math_functions.h, that a project may well give its own.
      if (absl::StrContains(TopOf(path), "is an internal header file")) continue;
      install.headers = {.dir = os::RealPath(dir), .version = runtime.version(), .seen_at = path};
      return install;
    }
  }
  return install;
}

Words OtherToolkitLibraries(const Install& runtime) {
  Words files;
  for (const char* pattern : {"lib*/lib*", "lib*/stubs/lib*"}) {
    for (const std::string& root : DedicatedRoots(runtime)) {
      for (const std::string& file : os::Glob(root, pattern)) {
        if (!LinkNameOf(file).empty() && LibraryOfFile(file) == nullptr) {
          AddOnce(files, JoinPath(os::RealPath(Dirname(file)), Basename(file)));
        }
      }
    }
  }
  return files;
}

bool IsStub(const std::string& file) { return Basename(Dirname(file)) == "stubs"; }

}  // namespace cushim
