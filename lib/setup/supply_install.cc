#include "lib/setup/supply_install.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/locate/contents.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/setup/store.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The paths that a library's variables are set to. One is empty if the install lacks that part.
struct Prefix {
  std::string root;
  std::string include_dir;
  std::string library_dir;
  std::string library_file;
  bool is_dedicated = false;  // The prefix holds no other library that it could shadow.
};

// Whether find modules would find the install below `root` as it is, with include/cudnn.h and
// lib/libcudnn.so.
bool IsUsablePrefix(const std::string& root, const Install& install) {
  const Headers& headers = install.headers;
  const Binaries& binaries = install.binaries;
  if (!headers.suffix.empty()) return false;
  if (root.find_first_of(absl::StrCat(kNotForBuildFiles, ",")) != std::string::npos) return false;
  const bool has_usual_headers =
      !headers.found() || os::SameFile(JoinPath(root, "include"), headers.dir) || root == "/usr";
  if (!has_usual_headers) return false;
  if (!binaries.found()) return true;
  if (RootOf(binaries.dir()) != root) return false;
  const std::string plain_name = absl::StrCat("lib", install.library->main_library(), ".so");
  return binaries.is_archive() || os::SameFile(JoinPath(binaries.dir(), plain_name), binaries.file);
}

// Each header is a symlink to the real file, and not a one-line #include as in a view, because find
// modules read the version out of its text.
void MirrorHeaders(const Install& install, const std::string& dir,
                   std::vector<ViewEntry>& entries) {
  for (const ViewEntry& entry : HeaderContents(install).entries) {
    std::string target = install.PathOf(entry.name);
    if (target.empty()) target = entry.content;
    entries.push_back({JoinPath(dir, entry.name), ViewEntry::Type::kSymlink, target});
  }
}

// Adds NAME/lib, with the library's files and every other versioned library of their directory. A
// program gets NAME/lib as its run path, and the library finds its own parts from there by $ORIGIN.
void MirrorLibraries(const Install& install, const std::string& name,
                     std::vector<ViewEntry>& entries) {
  const std::string real = install.binaries.dir();
  std::vector<ViewEntry> files = LibraryContents(install).entries;
  for (const std::string& file : os::List(real)) {
    const bool taken =
        absl::c_any_of(files, [&](const ViewEntry& entry) { return entry.name == file; });
    if (!taken && absl::StrContains(file, ".so.")) {
      files.push_back({file, ViewEntry::Type::kSymlink, JoinPath(real, file)});
    }
  }
  for (ViewEntry& file : files) {
    entries.push_back({absl::StrCat(name, "/lib/", file.name), file.type, std::move(file.content)});
  }
}

// A wheel's library finds its dependencies by $ORIGIN/../../OTHER/lib, so the prefix NAME needs the
// other wheels beside it.
void MirrorSiblingWheels(const Install& install, const std::string& name,
                         std::vector<ViewEntry>& entries) {
  const std::string parent = Dirname(Dirname(install.binaries.dir()));
  if (Basename(parent) != "nvidia") return;
  Words siblings = os::List(parent);
  // A wheel that is installed later must be found too.
  for (const Library& library : Libraries()) {
    for (const absl::string_view wheel : library.wheels) {
      AddOnce(siblings, std::string(Basename(wheel)));
    }
  }
  absl::c_sort(siblings);
  for (const std::string& sibling : siblings) {
    if (sibling != name && !absl::StartsWith(sibling, "__")) {
      entries.push_back({sibling, ViewEntry::Type::kSymlink, JoinPath(parent, sibling)});
    }
  }
}

std::string MainLibraryIn(const std::string& dir, const Install& install) {
  if (!install.binaries.found()) return "";
  if (install.binaries.is_archive()) return JoinPath(dir, Basename(install.binaries.file));
  return JoinPath(dir, absl::StrCat("lib", install.library->main_library(), ".so"));
}

// The install's own prefix, if find modules can use it as it is. Otherwise a prefix of symlinks in
// the usual layout, which is stored below `store`.
absl::StatusOr<Prefix> PrefixFor(const Install& install, const std::string& store,
                                 const os::Environment& env) {
  const std::string root = RootOf(install.place());
  const bool is_dedicated =
      install.headers.found() && HeaderContents(install).real_dir_will_do &&
      (!install.binaries.found() || LibraryContents(install).real_dir_will_do);
  // CUDNN_LIBRARY is about to name a file. A project that searches the directory which the user put
  // there then finds the library through CMAKE_PREFIX_PATH, and that takes a dedicated prefix.
  const bool must_be_dedicated =
      os::IsDirectory(UsersValue(absl::StrCat(install.library->prefix, "_LIBRARY"), env));
  if (IsUsablePrefix(root, install) && (is_dedicated || !must_be_dedicated)) {
    const std::string dir = install.binaries.dir();
    return Prefix{root, install.headers.dir, dir, MainLibraryIn(dir, install), is_dedicated};
  }
  const std::string name(install.library->key);
  std::vector<ViewEntry> entries;
  if (install.headers.found()) MirrorHeaders(install, absl::StrCat(name, "/include"), entries);
  if (install.binaries.found()) {
    MirrorLibraries(install, name, entries);
    MirrorSiblingWheels(install, name, entries);
  }
  ASSIGN_OR_RETURN(const std::string stored, Store(store, "prefixes", std::move(entries)));
  const std::string made = JoinPath(stored, name);
  Prefix prefix = {.root = made, .is_dedicated = true};
  if (install.headers.found()) prefix.include_dir = JoinPath(made, "include");
  if (install.binaries.found()) prefix.library_dir = JoinPath(made, "lib");
  prefix.library_file = MainLibraryIn(prefix.library_dir, install);
  return prefix;
}

const std::string& ValueFor(const Variable& variable, const Prefix& prefix) {
  if (variable.part == Part::kRoot) return prefix.root;
  if (variable.part == Part::kHeaders) return prefix.include_dir;
  if (absl::EndsWith(variable.name, "_LIBRARY")) return prefix.library_file;
  return prefix.library_dir;
}

// Whether `run` leaves the variable alone. Those of module systems or of single projects, and those
// like CUDNN_DIR, can name an install but are never set.
bool IsOnlyRead(const Variable& variable, const Library& library) {
  return absl::c_linear_search(library.other_roots, variable.name) ||
         absl::EndsWith(variable.name, absl::StrCat(library.prefix, "_DIR"));
}

void PrependToPrefixPath(const std::string& root, os::Environment& env) {
  const absl::string_view searched = env.Get("CMAKE_PREFIX_PATH");
  if (absl::StrContains(root, ":")) return;
  if (absl::c_linear_search(os::SearchPathEntries(searched), root)) return;
  std::string path = root;
  if (!searched.empty()) absl::StrAppend(&path, ":", searched);
  env.Set("CMAKE_PREFIX_PATH", path);
}

}  // namespace

absl::StatusOr<os::Environment> SupplyInstall(const Install& install, const std::string& root,
                                              os::Environment env) {
  ASSIGN_OR_RETURN(const Prefix prefix, PrefixFor(install, root, env));
  const Library& library = *install.library;
  for (const Variable& variable : VariablesOf(library)) {
    const std::string& value = ValueFor(variable, prefix);
    if (!value.empty() && !IsOnlyRead(variable, library)) env.Set(variable.name, value);
  }
  if (prefix.is_dedicated) PrependToPrefixPath(prefix.root, env);
  // A package's config files may be below a directory for one CUDA major version, where
  // find_package does not look. KEY_DIR leads it there.
  const std::string config = absl::StrCat(install.binaries.dir(), "/cmake/", library.key);
  const std::string variable = absl::StrCat(library.key, "_DIR");
  if (install.binaries.found() && os::IsDirectory(config) && env.Get(variable).empty())
    env.Set(variable, config);
  return env;
}

}  // namespace cushim
