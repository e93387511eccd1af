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

struct Prefix {
  std::string root;
  std::string include_dir;
  std::string library_dir;
  std::string library_file;
  bool is_dedicated = false;  // It holds nothing else, so a search in it can shadow nothing.
};

bool IsAcceptable(const Install& install, const std::string& root) {
  const Binaries& binaries = install.binaries;
  const std::string link =
      JoinPath(binaries.dir(), absl::StrCat("lib", install.library->main_library(), ".so"));
  return install.headers.suffix.empty() &&
         root.find_first_of(absl::StrCat(kNotForBuildFiles, ",")) == std::string::npos &&
         (!install.headers.found() ||
          os::SameFile(JoinPath(root, "include"), install.headers.dir) || root == "/usr") &&
         (!binaries.found() || (RootOf(binaries.dir()) == root &&
                                (binaries.is_archive() || os::SameFile(link, binaries.file))));
}

// Real files, not one-line headers: find modules read the version out of them.
void MirrorHeaders(const Install& install, const std::string& dir,
                   std::vector<ViewEntry>& entries) {
  for (const ViewEntry& entry : HeaderContents(install).entries) {
    const std::string path = install.PathOf(entry.name);
    entries.push_back({JoinPath(dir, entry.name), ViewEntry::Type::kSymlink,
                       path.empty() ? entry.content : path});
  }
}

// A program gets this directory as its run path, and the library finds its parts and its
// dependencies from there: by $ORIGIN, and in a wheel by $ORIGIN/../../OTHER/lib.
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
  const std::string parent = Dirname(Dirname(real));
  if (Basename(parent) != "nvidia") return;
  Words siblings = os::List(parent);
  // Those that are installed later must be found too.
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
  if (IsAcceptable(install, root) && (is_dedicated || !must_be_dedicated)) {
    const std::string dir = install.binaries.dir();
    return Prefix{root, install.headers.dir, dir, MainLibraryIn(dir, install), is_dedicated};
  }
  const std::string name(install.library->key);
  std::vector<ViewEntry> entries;
  if (install.headers.found()) MirrorHeaders(install, absl::StrCat(name, "/include"), entries);
  if (install.binaries.found()) MirrorLibraries(install, name, entries);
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
  return absl::EndsWith(variable.name, "_LIBRARY") ? prefix.library_file : prefix.library_dir;
}

}  // namespace

absl::Status SupplyInstall(const Install& install, const std::string& root, os::Environment& env) {
  ASSIGN_OR_RETURN(const Prefix prefix, PrefixFor(install, root, env));
  const Library& library = *install.library;
  for (const Variable& variable : VariablesOf(library)) {
    const std::string& value = ValueFor(variable, prefix);
    // The others belong to module systems and single projects; cushim reads them, no more.
    if (!value.empty() && !absl::c_linear_search(library.other_roots, variable.name) &&
        !absl::EndsWith(variable.name, absl::StrCat(library.prefix, "_DIR")))
      env.Set(variable.name, value);
  }
  const absl::string_view searched = env.Get("CMAKE_PREFIX_PATH");
  if (prefix.is_dedicated && !absl::StrContains(prefix.root, ":") &&
      !absl::c_linear_search(os::SearchPathEntries(searched), prefix.root)) {
    env.Set("CMAKE_PREFIX_PATH", absl::StrCat(prefix.root, searched.empty() ? "" : ":", searched));
  }
  // find_package does not look for a package's config file in a directory for one CUDA major.
  const std::string config = absl::StrCat(install.binaries.dir(), "/cmake/", library.key);
  const std::string variable = absl::StrCat(library.key, "_DIR");
  if (install.binaries.found() && os::IsDirectory(config) && env.Get(variable).empty())
    env.Set(variable, config);
  return absl::OkStatus();
}

}  // namespace cushim
