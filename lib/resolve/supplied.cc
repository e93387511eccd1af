#include "lib/resolve/supplied.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/locate/contents.h"
#include "lib/locate/inspect.h"
#include "lib/locate/need.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

bool LeadsToSupplied(const std::string& file, const Library& library, const os::Environment& env) {
  return os::Exists(file) && IsOfSuppliedInstall(&library, file, env);
}

// Whether `dir` can be on the command only for the library's sake. A project may include a
// directory such as a conda prefix's for the sake of other headers.
bool IsDedicated(const std::string& dir, const Library& library) {
  return IsInSetup(dir) || HeaderContents({&library, HeadersIn(library, dir)}).real_dir_will_do;
}

Repair::Item SuppliedItem(const Need& need, const std::string& root, const std::string& path) {
  return {.need = need, .supplied_path = path, .root = root};
}

std::optional<Repair::Item> SuppliedHeaders(const Invocation& compile, const Library& library,
                                            const os::Environment& env) {
  const std::string root = SuppliedPrefix(library.key, env);
  if (root.empty()) return std::nullopt;
  const std::string header(library.main_header());
  for (const SearchDir& given : compile.include_dirs) {
    const std::string dir = JoinPath(compile.directory, given.path);
    if (LeadsToSupplied(JoinPath(dir, header), library, env) && IsDedicated(dir, library)) {
      return SuppliedItem({&library, Need::Kind::kHeader, header}, root, dir);
    }
  }
  return std::nullopt;
}

// Looks for a file of the supplied install that the link names by path, and then for an -L
// directory that serves one of its -l options.
std::optional<Repair::Item> SuppliedBinaries(const Invocation& link, const Library& library,
                                             const os::Environment& env) {
  const std::string root = SuppliedPrefix(absl::StrCat(library.key, "_lib"), env);
  if (root.empty()) return std::nullopt;
  const std::string name(library.main_library());
  for (const std::string& input : link.link_inputs) {
    const std::string file = JoinPath(link.directory, input);
    if (LibraryOfFile(file) == &library && LeadsToSupplied(file, library, env)) {
      return SuppliedItem({&library, Need::Kind::kSymbol, name}, root, file);
    }
  }
  const bool is_named = absl::c_any_of(link.libraries, [&](const LinkedLibrary& linked) {
    return LibraryOfLinkOption(linked.name) == &library;
  });
  if (!is_named) return std::nullopt;
  for (const std::string& given : link.library_dirs) {
    const std::string dir = JoinPath(link.directory, given);
    if (LeadsToSupplied(absl::StrCat(dir, "/lib", name, ".so"), library, env)) {
      return SuppliedItem({&library, Need::Kind::kLinkName, name}, root, dir);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Repair::Item> SuppliedTo(const Invocation& invocation, const Library& library,
                                       const os::Environment& env) {
  if (invocation.links()) return SuppliedBinaries(invocation, library, env);
  return SuppliedHeaders(invocation, library, env);
}

}  // namespace cushim
