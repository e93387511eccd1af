#include "lib/locate/contents.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// "cudnn_ops.h" for "cudnn_ops_v9.h".
std::string WithoutSuffix(const std::string& name) {
  const absl::string_view suffix = SuffixOf(name);
  if (suffix.empty()) return name;
  const std::string stem = name.substr(0, name.rfind(std::string(suffix)));
  return absl::StrCat(stem, Extension(name));
}

// Whether no compiler or linker will ever ask for a directory entry of this name.
bool IsInert(absl::string_view name) {
  return absl::StartsWith(name, ".") || absl::StartsWith(name, "__") ||
         IsOneOf(name, {"cmake", "pkgconfig"});
}

// A view's header is one line that includes the real header. Given a symlink, g++ would put the
// link's target in the depfile, and look for the header's siblings beside the target.
ViewEntry HeaderEntry(const std::string& name, const std::string& path, bool must_copy) {
  if (os::IsDirectory(path)) return {name, ViewEntry::Type::kSymlink, path};
  // A quote or a line break would end the #include, and question marks could form a trigraph.
  const bool can_be_quoted = path.find_first_of("\"\n\r?") == std::string::npos;
  if (must_copy || !can_be_quoted) {
    return {name, ViewEntry::Type::kFile, os::ReadFile(path).value_or("")};
  }
  return {name, ViewEntry::Type::kFile, absl::StrCat("#include \"", path, "\"\n")};
}

}  // namespace

bool Contents::HasEntry(absl::string_view name) const {
  return absl::c_any_of(entries, [&](const ViewEntry& entry) { return entry.name == name; });
}

Contents HeaderContents(const Install& install) {
  const Library& library = *install.library;
  const Headers& headers = install.headers;
  // If cudnn.h beside cudnn_v8.h belongs to another major, cudnn_v8.h would include that major's
  // siblings by their plain names. A copy of it finds the view's instead.
  const bool must_copy =
      !headers.suffix.empty() && os::Exists(JoinPath(headers.dir, library.main_header()));
  Contents contents = {.real_dir_will_do = headers.suffix.empty()};
  for (const std::string& name : os::List(headers.dir)) {
    const std::string path = JoinPath(headers.dir, name);
    const std::string plain = WithoutSuffix(name);
    if (!OwnsHeader(library, name)) {
      if (!IsInert(name)) contents.real_dir_will_do = false;
    } else if (headers.suffix.empty() || name == plain) {
      // A plain name is left out if the header is also there with the install's suffix. The next
      // branch then gives that file both names.
      const std::string chosen = install.PathOf(name);
      if (chosen.empty() || chosen == path) {
        contents.entries.push_back(HeaderEntry(name, path, must_copy));
      }
    } else if (name == WithSuffix(plain, headers.suffix)) {
      contents.entries.push_back(HeaderEntry(name, path, must_copy));
      contents.entries.push_back(HeaderEntry(plain, path, must_copy));
    }
  }
  return contents;
}

Contents LibraryContents(const Install& install) {
  const Library& library = *install.library;
  const std::string dir = install.binaries.dir();
  Contents contents;
  contents.real_dir_will_do = absl::c_all_of(os::List(dir), [&](const std::string& name) {
    return IsInert(name) || LibraryOfFile(name) == &library;
  });
  const auto expose = [&](const std::string& name, const std::string& path) {
    if (contents.HasEntry(name)) return;
    contents.entries.push_back({name, ViewEntry::Type::kSymlink, path});
    contents.real_dir_will_do =
        contents.real_dir_will_do && os::SameFile(JoinPath(dir, name), path);
  };
  for (const std::string& path : LibraryFiles(install, /*archives=*/false)) {
    expose(absl::StrCat("lib", LinkNameOf(path), ".so"), path);
    expose(std::string(Basename(path)), path);
  }
  const Words archives = LibraryFiles(install, /*archives=*/true);
  for (const std::string& path : archives) expose(std::string(Basename(path)), path);
  // -lcudnn looks for libcudnn.a, but the archive has a name such as libcudnn_static.a.
  if (!archives.empty()) expose(absl::StrCat("lib", library.main_library(), ".a"), archives[0]);
  return contents;
}

Contents ToolkitContents(const Install& install, const std::vector<const Library*>& hidden) {
  Contents contents = {.real_dir_will_do = hidden.empty()};
  for (const std::string& name : os::List(install.headers.dir)) {
    const auto owns_it = [&](const Library* library) { return OwnsHeader(*library, name); };
    if (absl::c_any_of(hidden, owns_it)) continue;
    contents.entries.push_back(
        {name, ViewEntry::Type::kSymlink, JoinPath(install.headers.dir, name)});
  }
  return contents;
}

Words LibraryFiles(const Install& install, bool archives) {
  const Binaries& binaries = install.binaries;
  Words files;
  if (binaries.is_archive() == archives) files.push_back(binaries.file);
  if (binaries.is_archive() && !archives) return files;
  const std::string wanted = VersionInFileName(binaries.soname);
  for (const std::string& name : os::List(binaries.dir())) {
    if (LibraryOfFile(name) != install.library || IsArchivePath(name) != archives) continue;
    const std::string path = JoinPath(binaries.dir(), name);
    const bool known =
        absl::c_any_of(files, [&](const std::string& file) { return os::SameFile(file, path); });
    if (known || !os::IsFile(path)) continue;
    if (archives || VersionInFileName(name) == wanted) files.push_back(path);
  }
  // By name, libcublasLt_static.a would come before libcublas_static.a.
  const std::string main_name(install.library->main_library());
  absl::c_stable_partition(files, [&](const std::string& file) {
    return LinkNameOf(file) == main_name || LinkNameOf(file) == main_name + "_static";
  });
  return files;
}

bool OwnsHeader(const Library& library, const std::string& name) {
  return library.HasHeader(name) || library.HasHeader(WithoutSuffix(name)) ||
         absl::c_linear_search(library.header_dirs, name);
}

}  // namespace cushim
