#include "lib/resolve/link_objects.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/command/search_order.h"
#include "lib/locate/contents.h"
#include "lib/locate/inspect.h"
#include "lib/locate/version.h"
#include "lib/os/archive.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {

std::string LinkObject::name() const {
  if (member.empty()) return file;
  return absl::StrCat(file, "(", member, ")");
}

void ForEachObject(const Words& files, absl::FunctionRef<void(const LinkObject&)> visit) {
  for (const std::string& file : files) {
    if (LibraryOfFile(file) != nullptr || IsSystemLibraryDir(os::RealPath(Dirname(file)))) continue;
    const absl::StatusOr<os::MappedFile> mapped = os::MappedFile::Open(file);
    if (!mapped.ok()) continue;
    if (!os::IsArchive(mapped->bytes())) {
      visit({file, "", mapped->bytes()});
      continue;
    }
    for (const auto& [name, bytes] : os::ArchiveMembers(mapped->bytes())) {
      if (bytes.empty()) {
        // A thin archive holds only the paths of its members.
        const std::string path = Tidy(JoinPath(Dirname(file), name));
        visit({path, "", os::MappedFile::Open(path).value_or(os::MappedFile()).bytes()});
      } else {
        visit({file, name, bytes});
      }
    }
  }
}

void ObjectHeaders::Add(const HeadersUsed& used) {
  const auto is_same = [&](const HeadersUsed& other) { return other.version == used.version; };
  if (!used.version.empty() && absl::c_none_of(known, is_same)) known.push_back(used);
}

ObjectHeaders HeadersOfObjects(const Words& files, const Library& library,
                               const OutputRecords& records) {
  ObjectHeaders headers;
  ForEachObject(files, [&](const LinkObject& object) {
    // A shared library that lists the library as needed is already bound to one version of it, so
    // its headers do not matter to this link.
    const Words needed = os::ReadElf(object.file).value_or(os::ElfFile()).needed;
    const auto is_of_library = [&](const std::string& name) {
      return LibraryOfFile(name) == &library;
    };
    if (absl::c_any_of(needed, is_of_library)) return;
    std::optional<HeadersUsed> used = records.LoadHeaders(object.bytes, object.file, library);
    if (used) {
      used->user = object.name();
      headers.Add(*used);
    } else if (absl::c_linear_search(LibrariesNamedIn(object.bytes), &library)) {
      headers.unknown.push_back(object.name());
    }
  });
  return headers;
}

HeadersUsed HeadersAmong(const Words& included, const Library& library) {
  Words candidates = included;
  const auto other_names = absl::c_stable_partition(candidates, [&](const std::string& file) {
    return OwnsHeader(library, std::string(Basename(file)));
  });
  // A project may keep its copy of a header under any name, so the other files are read too. That
  // would mislead for the toolkit, because many projects define CUDA_VERSION for themselves.
  if (library.is_of_toolkit()) candidates.erase(other_names, candidates.end());
  for (const std::string& file : candidates) {
    const std::string version = ParseVersion(library, TopOf(file));
    if (!version.empty()) return {&library, version, os::RealPath(Dirname(file))};
  }
  return {&library};
}

}  // namespace cushim
