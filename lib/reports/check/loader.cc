#include "lib/reports/check/loader.h"

#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_replace.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr size_t kMostLoaded = 10000;

struct Candidate {
  std::string file;
  std::string via;
};

void AddDirs(std::string_view list, const std::string& name, const Loaded& owner,
             const std::string& via, std::vector<Candidate>& candidates) {
  // A program's $ORIGIN is that of its real file; a library's, that of the name it was found by.
  const std::string origin =
      Dirname(owner.wanted_by == nullptr ? os::RealPath(owner.file) : owner.file);
  for (const std::string& entry : os::SearchPathEntries(list)) {
    const std::string dir =
        absl::StrReplaceAll(entry, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}});
    candidates.push_back({JoinPath(dir, name), Cat(via, " entry ", entry)});
  }
}

}  // namespace

void Loader::ReadCache() {
  os::Environment plain = env_;
  plain.Set("LC_ALL", "C");
  const std::string program = os::IsExecutable("/sbin/ldconfig") ? "/sbin/ldconfig" : "ldconfig";
  const std::string listing =
      os::Capture({program, "-p"}, plain, "/").value_or(os::Captured()).output;
  for (const std::string_view line : Split(listing, "\n")) {
    const size_t arrow = line.find(" => ");
    if (arrow != std::string_view::npos) {
      cache_.emplace(Trim(line.substr(0, line.find(" ("))), line.substr(arrow + 4));
    }
  }
}

Loaded Loader::Search(const std::string& name, const Loaded& wanted_by, bool run_paths_only) const {
  const auto owned = [](std::string_view kind, const Loaded& owner) {
    return Cat(Basename(owner.file), "'s ", kind);
  };
  std::vector<Candidate> candidates;
  // DT_RPATH serves all that its owner loads, and DT_RUNPATH only the owner itself.
  for (const Loaded* owner = &wanted_by; owner != nullptr && wanted_by.elf.runpath.empty();
       owner = owner->wanted_by) {
    if (owner->elf.runpath.empty()) {
      AddDirs(owner->elf.rpath, name, *owner, owned("RPATH", *owner), candidates);
    }
  }
  if (!run_paths_only) {
    const std::string path = absl::StrReplaceAll(ToAbsl(env_.Get("LD_LIBRARY_PATH")), {{";", ":"}});
    AddDirs(path, name, loaded_.front(), "LD_LIBRARY_PATH", candidates);
  }
  AddDirs(wanted_by.elf.runpath, name, wanted_by, owned("RUNPATH", wanted_by), candidates);
  const std::string& machine = loaded_.front().elf.machine;
  if (!run_paths_only) {
    for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
      candidates.push_back({entry->second, "the loader cache, /etc/ld.so.cache"});
    }
    for (const std::string& dir : {Cat("/usr/lib/", machine, "-linux-gnu"),
                                   std::string("/usr/lib64"), std::string("/usr/lib")}) {
      candidates.push_back({JoinPath(dir, name), "a default directory"});
    }
  }
  if (Has(name, "/")) candidates = {{name, "its full path"}};
  for (const Candidate& candidate : candidates) {
    absl::StatusOr<os::ElfFile> elf = os::ReadElf(candidate.file);
    if (elf.ok() && elf->machine == machine) {
      return {name, Tidy(candidate.file), candidate.via, &wanted_by, *std::move(elf)};
    }
  }
  return {.name = name, .wanted_by = &wanted_by};
}

// Loads the first of `names` that can be found, unless one of them is loaded already.
void Loader::Require(const Words& names, const Loaded& wanted_by) {
  const auto has = [&](const Loaded& other) {
    return Contains(names, other.name) || Contains(names, other.elf.soname);
  };
  if (AnyOf(loaded_, has) || loaded_.size() >= kMostLoaded) return;
  Loaded found;
  for (const std::string& name : names) {
    if (found.file.empty()) found = Search(name, wanted_by, false);
  }
  loaded_.push_back(std::move(found));
}

void Loader::RequireParts(const Loaded& object) {
  const Library* library = LibraryOfFile(object.elf.soname);
  if (library == nullptr || !library->opens_parts ||
      LinkNameOf(object.elf.soname) != library->main_library()) {
    return;
  }
  for (const std::string& name :
       os::ReadStrings(object.file, Cat("lib", library->main_library(), "_"), 64)) {
    if (LibraryOfFile(name) != library) continue;
    // A name with no version is tried with the library's full version first, and its major last.
    Words names;
    std::string version =
        name.ends_with(".so") ? InstallAt(*library, object.file).binaries.version : "";
    for (; !version.empty(); version.resize(Has(version, ".") ? version.rfind('.') : 0)) {
      names.push_back(Cat(name, ".", version));
    }
    Require(names.empty() ? Words{name} : names, object);
  }
}

absl::Status Loader::Load(const std::string& file) {
  absl::StatusOr<os::ElfFile> elf = os::ReadElf(file);
  if (!elf.ok()) return elf.status();
  if (cache_.empty()) ReadCache();
  loaded_ = {{.name = file,
              .file = JoinPath(os::WorkingDirectory(), file),
              .via = "its own path",
              .elf = *std::move(elf)}};
  for (const std::string_view name : Split(env_.Get("LD_PRELOAD"), ": ")) {
    Require({std::string(name)}, loaded_.front());
    if (loaded_.back().name == name) loaded_.back().via = "LD_PRELOAD";
  }
  // The list grows as it is walked, which gives the loader's breadth-first order.
  for (const bool opened : {false, true}) {
    for (const Loaded& object : loaded_) {
      for (const std::string& name : object.elf.needed) Require({name}, object);
      if (opened) RequireParts(object);
    }
  }
  return absl::OkStatus();
}

Loaded Loader::ByRunPath(const Loaded& object) const {
  return object.wanted_by == nullptr
             ? Loaded()
             : Search(object.elf.soname.empty() ? object.name : object.elf.soname,
                      *object.wanted_by, true);
}

}  // namespace cushim
