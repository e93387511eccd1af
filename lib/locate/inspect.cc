#include "lib/locate/inspect.h"

#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Debian's packages name headers for their major, and add the plain names as alternatives.
constexpr absl::string_view kSuffixedMajors[] = {"10", "9", "8", "7"};

// Like TopOf, but a view's one-line header is followed to the header that it includes.
std::string TextOf(const std::string& header) {
  std::string top = TopOf(header);
  const bool forwards = absl::StartsWith(top, "#include \"/") && top.find('\n') == top.size() - 1;
  if (!forwards) return top;
  const size_t start = top.find('/');
  return TopOf(top.substr(start, top.rfind('"') - start));
}

// The library's headers that `text` includes and the install lacks.
Words MissingSiblings(const Install& install, absl::string_view text) {
  constexpr absl::string_view kInclude = "#include";
  Words missing;
  while (!text.empty()) {
    const absl::string_view line = TakeLine(text);
    if (!absl::StartsWith(line, kInclude)) continue;
    const std::vector<absl::string_view> words = absl::StrSplit(
        line.substr(kInclude.size()), absl::ByAnyChar(" \t\"<>\r"), absl::SkipEmpty());
    if (words.empty()) continue;
    const absl::string_view header = words[0];
    if (install.library->HasHeader(header) && install.PathOf(header).empty()) {
      missing.emplace_back(header);
    }
  }
  return missing;
}

// The set of headers in `dir` whose names have `suffix`, such as "_v9" or none. Not found if the
// main header is not there under that name.
Headers HeadersNamed(const Library& library, const std::string& dir, const std::string& suffix) {
  const std::string name = WithSuffix(library.main_header(), suffix);
  std::string path = JoinPath(dir, name);
  if (!os::IsFile(path)) return {};
  Install install = {.library = &library};
  Headers& headers = install.headers;
  headers = {.dir = dir, .suffix = suffix, .seen_at = path};
  const std::string top = TextOf(path);
  if (library.is_standalone()) headers.missing = MissingSiblings(install, top);
  for (const absl::string_view holder : library.version_headers) {
    if (holder == library.main_header()) {
      headers.version = ParseVersion(library, top);
    } else {
      headers.version = ParseVersion(library, TextOf(install.PathOf(holder)));
    }
    if (!headers.version.empty()) break;
  }
  // A directory of symlinks to one install counts as that install. A toolkit's symlinks are not
  // followed, since such a tree may leave files out on purpose.
  const std::string real = os::RealPath(path);
  const bool follow = library.is_standalone() && headers.missing.empty() && Basename(real) == name;
  headers.dir = follow ? Dirname(real) : os::RealPath(dir);
  return headers;
}

// The CUDA major that a library was built for; 0 if that does not show.
int CudaMajorOf(const Library& library, const Binaries& binaries, const Words& needed) {
  for (const std::string& name : needed) {
    const Library* part = LibraryOfFile(name);
    // The sonames of the runtime and of cuBLAS end in the CUDA major.
    if (part == &Toolkit() || part == LibraryOfFile(CudaMajorMarker())) {
      return LeadingNumber(VersionInFileName(name));
    }
  }
  // cuDNN's main library needs neither of those, but one of its parts holds cuBLASLt's soname as a
  // string.
  for (const absl::string_view witness : library.cuda_witnesses) {
    const std::string name = absl::StrCat("lib", witness, ".so.", MajorOf(binaries.version));
    const Words found = os::ReadStrings(JoinPath(binaries.dir(), name), CudaMajorMarker(), 1);
    if (!found.empty()) return LeadingNumber(VersionInFileName(found[0]));
  }
  return 0;
}

// Names of `major` come first, then newer majors, and libcudnn.so.9 before libcudnn.so.9.1.0.
void SortByPreference(absl::string_view major, Words& names) {
  const auto rank = [&](const std::string& name) {
    const std::string version = VersionInFileName(name);
    const bool is_only_major = !absl::StrContains(version, ".");
    return std::tuple(VersionsAgree(version, major), LeadingNumber(version), is_only_major);
  };
  absl::c_sort(names,
               [&](const std::string& a, const std::string& b) { return rank(a) > rank(b); });
}

std::string MainArchive(const Library& library, const Words& archives) {
  std::string whole = absl::StrCat("lib", library.main_library(), "_static.a");
  if (absl::c_linear_search(archives, whole)) return whole;
  return archives[0];
}

// `file` in its real directory. Some package managers link each file to a store, where it has
// another name and no siblings, so only a link to one of the library's names is followed.
std::string RealLibraryFile(const Library& library, const std::string& file) {
  std::string real = os::RealPath(file);
  if (LibraryOfFile(real) == &library) return real;
  return JoinPath(os::RealPath(Dirname(file)), Basename(file));
}

}  // namespace

Headers HeadersIn(const Library& library, const std::string& dir, absl::string_view major) {
  Headers best = HeadersNamed(library, dir, "");
  const auto suits = [&](const Headers& h) { return h.found() && VersionsAgree(h.version, major); };
  if (suits(best) || library.is_of_toolkit()) return best;
  for (const absl::string_view suffixed : kSuffixedMajors) {
    Headers other = HeadersNamed(library, dir, absl::StrCat("_v", suffixed));
    if (suits(other)) return other;
    if (!best.found()) best = std::move(other);
  }
  return best;
}

Binaries BinariesIn(const Library& library, const std::string& dir, absl::string_view major) {
  if (std::empty(library.libraries)) return {};
  const std::string plain = JoinPath(dir, absl::StrCat("lib", library.main_library(), ".so"));
  Binaries linked = BinariesAt(library, plain);
  if (linked.found() && VersionsAgree(linked.version, major)) return linked;
  Words versioned;
  Words archives;
  for (const std::string& name : os::List(dir)) {
    const absl::string_view link_name = LinkNameOf(name);
    if (link_name == library.main_library() && absl::StrContains(name, ".so.")) {
      versioned.push_back(name);
    }
    if (IsArchivePath(name) && library.HasLinkName(link_name)) archives.push_back(name);
  }
  SortByPreference(major, versioned);
  for (const std::string& name : versioned) {
    Binaries binaries = BinariesAt(library, JoinPath(dir, name));
    if (!binaries.found()) continue;
    if (!linked.found() || VersionsAgree(binaries.version, major)) return binaries;
  }
  if (linked.found() || archives.empty()) return linked;
  return BinariesAt(library, JoinPath(dir, MainArchive(library, archives)));
}

Binaries BinariesAt(const Library& library, const std::string& file) {
  if (!os::IsFile(file)) return {};
  Binaries binaries = {.file = RealLibraryFile(library, file), .seen_at = file};
  if (binaries.is_archive()) return binaries;
  const absl::StatusOr<os::ElfFile> elf = os::ReadElf(file);
  if (!elf.ok()) return {};
  binaries.soname = elf->soname;
  if (binaries.soname.empty()) binaries.soname = std::string(Basename(binaries.file));
  binaries.machine = elf->machine;
  binaries.version = VersionInFileName(binaries.file);
  if (binaries.version.empty()) binaries.version = VersionInFileName(binaries.soname);
  // The same file usually has several names, and the soname is the one that the loader uses.
  std::string under_soname = JoinPath(binaries.dir(), binaries.soname);
  if (os::SameFile(under_soname, file)) binaries.file = std::move(under_soname);
  if (library.is_standalone()) {
    binaries.cuda_major = CudaMajorOf(library, binaries, elf->needed);
  }
  return binaries;
}

std::string TopOf(const std::string& header) {
  constexpr size_t kBytesRead = 16384;
  return os::ReadHead(header, kBytesRead);
}

bool IsCopyOf(const Library& library, const std::string& dir) {
  if (library.is_of_toolkit()) return true;
  const Headers headers = HeadersIn(library, dir);
  if (!headers.version.empty()) return true;
  if (headers.missing.empty()) return false;
  // An incomplete copy may lack the header with the version, so its own text has to tell.
  const std::string top = TextOf(headers.seen_at);
  return absl::StrContains(top, "NVIDIA Corporation") ||
         absl::StrContains(top, "NVIDIA CORPORATION") || absl::StrContains(top, "GetVersion(void)");
}

}  // namespace cushim
