#include "lib/locate/layout.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "lib/locate/inspect.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// These patterns are relative to a root. {cuda} is the CUDA major, of which a package may hold
// several.
constexpr absl::string_view kHeaderDirs[] = {".",
                                             "include/lib{library}/{cuda}",
                                             "include/{key}_{cuda}",
                                             "include",
                                             "include/{machine}-linux-gnu",
                                             "include/cccl",
                                             "cuda/include",
                                             "targets/{machine}-linux/include",
                                             "targets/{machine}-linux/include/cccl",
                                             "targets/sbsa-linux/include"};
constexpr absl::string_view kLibraryDirs[] = {".",
                                              "lib/{machine}-linux-gnu/lib{library}/{cuda}",
                                              "lib/{machine}-linux-gnu/{key}/{cuda}",
                                              "lib64/lib{library}/{cuda}",
                                              "lib64/{key}/{cuda}",
                                              "lib/{cuda}",
                                              "lib/{machine}-linux-gnu",
                                              "lib64",
                                              "lib",
                                              "cuda/lib64",
                                              "cuda/lib",
                                              "targets/{machine}-linux/lib",
                                              "targets/sbsa-linux/lib"};

class LayoutSearch {
 public:
  LayoutSearch(const Library& library, const Preference& preference)
      : library_(library), preference_(preference) {}

  Headers HeadersUnder(const std::string& root, absl::string_view major) const {
    return First<Headers>(root, kHeaderDirs, major, HeadersIn);
  }
  Binaries BinariesUnder(const std::string& root, absl::string_view major) const {
    return First<Binaries>(root, kLibraryDirs, major, BinariesIn);
  }

  // Each derives one half from the other, and leaves it out unless the versions agree.
  void DeriveHeaders(Install& install) const {
    const Binaries& known = install.binaries;
    for (const std::string& root : RootsAround(known.dir(), Dirname(known.seen_at))) {
      install.headers = HeadersUnder(root, MajorOf(known.version));
      if (install.headers.found() && !install.is_mixed()) return;
    }
    install.headers = {};
  }
  void DeriveBinaries(Install& install) const {
    const Headers& known = install.headers;
    for (const std::string& root : RootsAround(known.dir, Dirname(known.seen_at))) {
      install.binaries = BinariesUnder(root, MajorOf(known.version));
      if (install.binaries.found() && !install.is_mixed()) return;
    }
    install.binaries = {};
  }

 private:
  // Where the other half may be: in the same directory, under the same root, or under the root of
  // the path that led here through a symlink.
  static Words RootsAround(const std::string& real_dir, const std::string& given_dir) {
    Words roots = {real_dir, RootOf(real_dir)};
    AddOnce(roots, RootOf(given_dir));
    return roots;
  }

  // The first half of `major` in `root` or below it; failing that, the first of any major.
  template <typename Found, typename Inspect>
  Found First(const std::string& root, absl::Span<const absl::string_view> patterns,
              absl::string_view major, Inspect inspect) const {
    const std::string machine = preference_.MachineOrHost();
    // Without a preference, the pattern matches any CUDA major from 10 to 19.
    std::string cuda = "1*";
    if (preference_.cuda_major > 0) cuda = std::to_string(preference_.cuda_major);
    Found other;
    for (const absl::string_view pattern : patterns) {
      Words dirs =
          os::Glob(root, absl::StrReplaceAll(pattern, {{"{key}", library_.key},
                                                       {"{library}", library_.main_library()},
                                                       {"{machine}", machine},
                                                       {"{cuda}", cuda}}));
      absl::c_reverse(dirs);  // The latest CUDA first.
      for (const std::string& dir : dirs) {
        Found half = inspect(library_, dir, major);
        if (half.found() && VersionsAgree(half.version, major)) return half;
        if (!other.found()) other = std::move(half);
      }
    }
    return other;
  }

  const Library& library_;
  const Preference& preference_;
};

// A wheel's library is named for its major alone; the headers beside it say the rest.
void CompleteVersion(Install& install) {
  if (!install.binaries.found() || install.is_mixed()) return;
  const bool headers_say_more = install.headers.version.size() > install.binaries.version.size();
  if (headers_say_more) install.binaries.version = install.headers.version;
}

// The major in a name such as "cudnn_v8.h".
absl::string_view MajorInHeaderName(absl::string_view path) {
  const absl::string_view suffix = SuffixOf(Basename(path));
  if (suffix.empty()) return {};
  return MajorOf(suffix.substr(2));
}

// The install that `file`, any one of the library's files, belongs to. If that is not the main one,
// the main one of the same major is looked for in `dir`.
Install InstallOfLibraryFile(const Library& library, const std::string& file,
                             const std::string& dir, const Preference& preference) {
  Install install = {.library = &library};
  const bool is_main = LinkNameOf(file) == library.main_library() || IsArchivePath(file);
  if (is_main) {
    install.binaries = BinariesAt(library, file);
  } else {
    install.binaries = BinariesIn(library, dir, MajorOf(VersionInFileName(file)));
  }
  if (install.binaries.found()) LayoutSearch(library, preference).DeriveHeaders(install);
  return install;
}

// The install in or below `dir`, whose library is of its headers' major if there is a choice. If
// only one half is there, the other is looked for around it.
Install InstallUnder(const Library& library, const std::string& dir,
                     absl::string_view headers_major, const Preference& preference) {
  const LayoutSearch search(library, preference);
  Install install = {.library = &library};
  install.headers = search.HeadersUnder(dir, headers_major);
  absl::string_view binaries_major = MajorOf(install.headers.version);
  if (binaries_major.empty()) binaries_major = preference.major;
  install.binaries = search.BinariesUnder(dir, binaries_major);
  if (install.headers.found() && !install.binaries.found()) search.DeriveBinaries(install);
  if (install.binaries.found() && !install.headers.found()) search.DeriveHeaders(install);
  return install;
}

}  // namespace

std::string Preference::MachineOrHost() const {
  if (machine.empty()) return os::HostMachine();
  return machine;
}

Install InstallAt(const Library& library, const std::string& path, const Preference& preference) {
  const bool is_file = os::IsFile(path);
  std::string dir = is_file ? Dirname(path) : path;
  // find_package caches the directory of a package's config file, such as lib/cmake/cudss.
  if (Basename(Dirname(dir)) == "cmake") dir = Dirname(Dirname(dir));

  const bool is_toolkit = library.kind == LibraryKind::kToolkit;
  Install install = {.library = &library};
  if (is_file && LibraryOfFile(path) == &library) {
    install = InstallOfLibraryFile(library, path, dir, preference);
  } else if (!is_file || absl::EndsWith(path, ".h") || is_toolkit) {
    // A toolkit may be named by its nvcc, or by the directory of that.
    if (is_toolkit && Basename(dir) == "bin") dir = Dirname(dir);
    absl::string_view major = preference.major;
    if (is_file) major = MajorInHeaderName(path);
    install = InstallUnder(library, dir, major, preference);
  }
  CompleteVersion(install);
  return install;
}

Install ToolkitPart(const Library& part, const Install& runtime, absl::string_view header) {
  Install install = {.library = &part};
  if (!runtime.found()) return install;
  Words roots = ToolkitRoots(runtime);
  // In a toolkit of wheels, the part's own wheel is searched straight after the runtime's.
  for (const absl::string_view wheel : part.wheels) {
    if (Basename(Dirname(roots[0])) == "nvidia") {
      roots.insert(roots.begin() + 1, JoinPath(Dirname(Dirname(roots[0])), wheel));
    }
  }
  AddOnce(roots, AboveTargets(roots[0]));
  const Preference any;
  // The search looks for a library's main header, so `header` stands in as that.
  Library sought = part;
  const Names only = {header};
  if (!header.empty()) sought.headers = only;
  const LayoutSearch search(sought, any);
  for (const std::string& candidate : roots) {
    if (!install.headers.found()) install.headers = search.HeadersUnder(candidate, "");
    if (!install.binaries.found()) install.binaries = search.BinariesUnder(candidate, "");
  }
  install.SetOrigin(runtime.origin);
  return install;
}

std::string RootOf(const std::string& dir) {
  std::string above = dir;
  // The deepest layout is lib/MACHINE-linux-gnu/libNAME/CUDA.
  constexpr int kMostLevels = 4;
  for (int level = 0; level < kMostLevels; ++level) {
    if (IsOneOf(Basename(above), {"include", "lib", "lib64"})) return Dirname(above);
    above = Dirname(above);
  }
  return Dirname(dir);
}

std::string AboveTargets(const std::string& root) {
  const std::string parent = Dirname(root);
  if (Basename(parent) != "targets") return root;
  return Dirname(parent);
}

Words ToolkitRoots(const Install& runtime) {
  const std::string root = RootOf(runtime.place());
  const std::string top = AboveTargets(root);
  Words roots = {root, JoinPath(top, "extras/CUPTI"), JoinPath(top, "nvvm")};
  // The HPC SDK has cuda/12.4 beside math_libs/12.4.
  if (Basename(Dirname(top)) == "cuda") {
    roots.push_back(absl::StrCat(Dirname(Dirname(top)), "/math_libs/", Basename(top)));
  }
  // Each of NVIDIA's wheels has a root of its own in site-packages/nvidia.
  if (Basename(Dirname(root)) == "nvidia") Append(roots, os::Glob(Dirname(root), "*"));
  return roots;
}

std::string TargetDirOnly(const std::string& root) {
  const Words found = os::Glob(root, "targets/*/include/cuda_runtime.h");
  if (found.empty() || os::Exists(JoinPath(root, "include/cuda_runtime.h"))) return "";
  return Dirname(Dirname(found[0]));
}

}  // namespace cushim
