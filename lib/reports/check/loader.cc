#include "lib/reports/check/loader.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr size_t kMostLoaded = 10000;

struct Candidate {
  std::string file;
  std::string via;
};

void AddDirs(absl::string_view list, const std::string& name, const Loaded& owner,
             const std::string& via, std::vector<Candidate>& candidates) {
  // A program's $ORIGIN is that of its real file; a library's, that of the name it was found by.
  const std::string origin =
      Dirname(owner.wanted_by == nullptr ? os::RealPath(owner.file) : owner.file);
  for (const std::string& entry : os::SearchPathEntries(list)) {
    const std::string dir =
        absl::StrReplaceAll(entry, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}});
    candidates.push_back({JoinPath(dir, name), absl::StrCat(via, " entry ", entry)});
  }
}

}  // namespace

void Loader::ReadCache() {
  os::Environment plain = env_;
  plain.Set("LC_ALL", "C");
  const std::string program = os::IsExecutable("/sbin/ldconfig") ? "/sbin/ldconfig" : "ldconfig";
  const std::string listing =
      os::Capture({program, "-p"}, plain, "/").value_or(os::Captured()).output;
  for (const absl::string_view line : absl::StrSplit(listing, '\n', absl::SkipEmpty())) {
    const size_t arrow = line.find(" => ");
    if (arrow != absl::string_view::npos) {
      cache_.emplace(absl::StripAsciiWhitespace(line.substr(0, line.find(" ("))),
                     line.substr(arrow + 4));
    }
  }
}

Loaded Loader::Search(const std::string& name, const Loaded& wanted_by, bool run_paths_only) const {
  const auto owned = [](absl::string_view kind, const Loaded& owner) {
    return absl::StrCat(Basename(owner.file), "'s ", kind);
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
    const std::string path = absl::StrReplaceAll(env_.Get("LD_LIBRARY_PATH"), {{";", ":"}});
    AddDirs(path, name, loaded_.front(), "LD_LIBRARY_PATH", candidates);
  }
  AddDirs(wanted_by.elf.runpath, name, wanted_by, owned("RUNPATH", wanted_by), candidates);
  const std::string& machine = loaded_.front().elf.machine;
  if (!run_paths_only) {
    for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
      candidates.push_back({entry->second, "the loader cache, /etc/ld.so.cache"});
    }
    for (const std::string& dir : {absl::StrCat("/usr/lib/", machine, "-linux-gnu"),
                                   std::string("/usr/lib64"), std::string("/usr/lib")}) {
      candidates.push_back({JoinPath(dir, name), "a default directory"});
    }
  }
  if (absl::StrContains(name, "/")) candidates = {{name, "its full path"}};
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
    return absl::c_linear_search(names, other.name) ||
           absl::c_linear_search(names, other.elf.soname);
  };
  if (absl::c_any_of(loaded_, has) || loaded_.size() >= kMostLoaded) return;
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
       os::ReadStrings(object.file, absl::StrCat("lib", library->main_library(), "_"), 64)) {
    if (LibraryOfFile(name) != library) continue;
    // A name with no version is tried with the library's full version first, and its major last.
    Words names;
    std::string version =
        absl::EndsWith(name, ".so") ? InstallAt(*library, object.file).binaries.version : "";
    for (; !version.empty();
         version.resize(absl::StrContains(version, ".") ? version.rfind('.') : 0)) {
      names.push_back(absl::StrCat(name, ".", version));
    }
    Require(names.empty() ? Words{name} : names, object);
  }
}

absl::Status Loader::Load(const std::string& file) {
  ASSIGN_OR_RETURN(os::ElfFile elf, os::ReadElf(file));
  if (cache_.empty()) ReadCache();
  loaded_ = {{.name = file,
              .file = JoinPath(os::WorkingDirectory(), file),
              .via = "its own path",
              .elf = std::move(elf)}};
  for (const absl::string_view name :
       absl::StrSplit(env_.Get("LD_PRELOAD"), absl::ByAnyChar(": "), absl::SkipEmpty())) {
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
