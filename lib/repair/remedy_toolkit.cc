// Meets a link's need from the toolkit's libraries that have no row in the library table.
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/locate/contents.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/elf.h"
#include "lib/repair/remedy.h"
#include "lib/repair/run_path.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool FileMeetsNeed(const std::string& file, const Need& need, bool is_static) {
  const bool is_archive = IsArchivePath(file);
  if (is_static && !is_archive) return false;
  switch (need.kind) {
    case Need::Kind::kSoname:
      return LinkNameOf(file) == LinkNameOf(need.name) &&
             os::ReadElf(file).value_or(os::ElfFile()).soname == need.name;
    case Need::Kind::kSymbol:
      return is_archive == is_static &&
             absl::c_linear_search(os::ReadSymbols(file).defined, need.name);
    default:
      return need.name == LinkNameOf(file) || need.name == absl::StrCat(":", Basename(file));
  }
}

}  // namespace

std::optional<Remedy> RemedyForOtherLibrary(CommandLookup& lookup, const Need& need) {
  const Invocation& invocation = lookup.invocation();
  const Install runtime = lookup.ResolveToolkit().install;
  Words files = OtherToolkitLibraries(runtime);
  absl::c_stable_partition(files, [](const std::string& file) { return !IsArchivePath(file); });
  for (const std::string& file : files) {
    if (!FileMeetsNeed(file, need, invocation.is_static)) continue;
    Install install = {.library = need.library,
                       .binaries = BinariesAt(*need.library, file),
                       .origin = runtime.origin,
                       .binaries_origin = runtime.origin};
    if (!install.binaries.found() || !install.binaries.RunsOn(MachineOf(invocation))) continue;
    install.binaries.version = runtime.version();

    // The remedy's view holds only this file, under the name that the linker will look for.
    const bool keeps_its_name = absl::StartsWith(need.name, ":") || install.binaries.is_archive();
    std::string name(Basename(file));
    if (!keeps_its_name) name = absl::StrCat("lib", LinkNameOf(file), ".so");
    Remedy remedy = {need, install, {.entries = {{name, ViewEntry::Type::kSymlink, file}}}};
    if (need.kind == Need::Kind::kSoname || need.kind == Need::Kind::kSymbol) {
      remedy.files = {install.binaries.file};
    }
    PlaceRunPath(lookup, remedy);
    return remedy;
  }
  return std::nullopt;
}

}  // namespace cushim
