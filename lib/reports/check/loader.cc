#include "lib/reports/check/loader.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/command/ask.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr size_t kMostLoaded = 10000;

// The names under which `main` tries to open a part. It tries a name that has no version with its
// own full version first, and with the major last.
Words NamesOfPart(const std::string& name, const Loaded& main, const Library& library) {
  if (!absl::EndsWith(name, ".so")) return {name};
  std::string version = InstallAt(library, main.file).binaries.version;
  if (version.empty()) version = VersionInFileName(main.elf.soname);
  if (version.empty()) return {name};
  Words names;
  for (Words numbers = absl::StrSplit(version, '.'); !numbers.empty(); numbers.pop_back())
    names.push_back(absl::StrCat(name, ".", absl::StrJoin(numbers, ".")));
  return names;
}

}  // namespace

std::string Loader::Expand(absl::string_view path, const Loaded& owner) const {
  // A program's $ORIGIN is that of its real file; a library's, that of the name it was found by.
  const std::string origin =
      Dirname(owner.wanted_by == nullptr ? os::RealPath(owner.file) : owner.file);
  return absl::StrReplaceAll(
      os::WithOrigin(path, origin),
      {{"$LIB", lib_}, {"${LIB}", lib_}, {"$PLATFORM", platform_}, {"${PLATFORM}", platform_}});
}

void Loader::AddDirs(absl::string_view list, const std::string& name, const Loaded& owner,
                     const std::string& via, std::vector<Candidate>& candidates) const {
  for (const std::string& entry : os::SearchPathEntries(list)) {
    const std::string dir = Expand(entry, owner);
    for (const std::string& subdirectory : subdirectories_) {
      candidates.push_back(
          {JoinPath(dir + subdirectory, name), absl::StrCat(via, " entry ", entry)});
    }
  }
}

void Loader::AskSystem() {
  // The system's loader prints how it expands a search path, in every version of glibc.
  const os::Environment probe(
      {"LD_DEBUG=libs", "LD_LIBRARY_PATH=/dev/null/D:/dev/null/L/$LIB:/dev/null/P/$PLATFORM"});
  const std::string trace = Ask({"/bin/sh", "-c", ":"}, probe, "/").value_or(os::Captured()).errors;
  const std::string path = FirstMatch(trace, R"(search path=(\S+))");
  subdirectories_ = AllMatches(path, "/dev/null/D([^:]*)");
  AddOnce(subdirectories_, "");
  lib_ = FirstMatch(path, ".*/dev/null/L/([^:]*)");
  platform_ = FirstMatch(path, ".*/dev/null/P/([^:]*)");

  const std::string program = os::IsExecutable("/sbin/ldconfig") ? "/sbin/ldconfig" : "ldconfig";
  const std::string listing = AnswerOf({program, "-p"}, env_);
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
    if (owner->elf.runpath.empty())
      AddDirs(owner->elf.rpath, name, *owner, owned("RPATH", *owner), candidates);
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
  if (absl::StrContains(name, "/")) candidates = {{Expand(name, wanted_by), "its full path"}};
  for (const Candidate& candidate : candidates) {
    absl::StatusOr<os::ElfFile> elf = os::ReadElf(candidate.file);
    if (elf.ok() && elf->machine == machine)
      return {name, Tidy(candidate.file), candidate.via, &wanted_by, *std::move(elf)};
    // The loader passes over a library for another machine, and gives up at anything else.
    if (absl::IsInvalidArgument(elf.status()) || absl::IsDataLoss(elf.status()) ||
        os::IsDirectory(candidate.file)) {
      return {.name = name,
              .via = candidate.via,
              .wanted_by = &wanted_by,
              .invalid_file = candidate.file};
    }
  }
  return {.name = name, .wanted_by = &wanted_by};
}

// Loads the first of `names` that can be found, unless one of them is loaded already.
void Loader::Require(const Words& names, Loaded& wanted_by) {
  auto known = absl::c_find_if(loaded_, [&](const Loaded& other) {
    return (!other.file.empty() || !other.invalid_file.empty()) &&
           (absl::c_linear_search(names, other.name) ||
            absl::c_linear_search(names, other.elf.soname));
  });
  if (known == loaded_.end()) {
    if (loaded_.size() >= kMostLoaded) return;
    Loaded found;
    for (const std::string& name : names) {
      if (found.file.empty()) found = Search(name, wanted_by, false);
    }
    known = absl::c_find_if(loaded_, [&](const Loaded& other) {
      return found.file.empty() ? other.file.empty() && other.name == found.name
                                : os::SameFile(other.file, found.file);
    });
    found.is_preloaded = wanted_by.is_preloaded;
    if (known == loaded_.end()) known = loaded_.insert(known, std::move(found));
  }
  AddOnce(wanted_by.needs, &*known);
}

void Loader::RequireParts(Loaded& object) {
  const Library* library = LibraryOfFile(object.elf.soname);
  if (library == nullptr || !library->opens_parts) return;
  for (const std::string& name :
       os::ReadStrings(object.file, absl::StrCat("lib", library->main_library(), "_"), 64)) {
    if (LibraryOfFile(name) != library) continue;
    const Words names = NamesOfPart(name, object, *library);
    // The library does without such a part, but takes another version's if the loader has one.
    const bool is_optional = absl::c_linear_search(library->optional_parts, LinkNameOf(name));
    const bool is_shipped =
        !os::Glob(Dirname(os::RealPath(object.file)), absl::StrCat(name, "*")).empty();
    const bool is_found = absl::c_any_of(
        names, [&](const std::string& each) { return !Search(each, object, false).file.empty(); });
    if (!is_optional || is_shipped || is_found) Require(names, object);
  }
}

// Breadth first, as the loader goes. Parts are opened only once the program is running.
void Loader::RequireAll(Loaded& root) {
  std::vector<Loaded*> queue = {&root};
  for (const bool opened : {false, true}) {
    if (opened && root.is_preloaded) return;
    for (size_t i = 0; i < queue.size(); ++i) {
      Loaded& object = *queue[i];
      for (const std::string& name : object.elf.needed) Require({name}, object);
      if (opened) RequireParts(object);
      object.is_used = !root.is_preloaded;
      if (!opened && object.is_used) object.is_needed_at_start = true;
      for (Loaded* needed : object.needs) AddOnce(queue, needed);
    }
  }
}

absl::Status Loader::Load(const std::string& file, const Words& earlier) {
  ASSIGN_OR_RETURN(os::ElfFile elf, os::ReadElf(file));
  if (subdirectories_.empty()) AskSystem();
  loaded_ = {{.name = file,
              .file = JoinPath(os::WorkingDirectory(), file),
              .via = "its own path",
              .elf = std::move(elf)}};
  for (const absl::string_view name :
       absl::StrSplit(env_.Get("LD_PRELOAD"), absl::ByAnyChar(": "), absl::SkipEmpty())) {
    Require({std::string(name)}, loaded_.front());
    if (loaded_.back().name == name) loaded_.back().via = "LD_PRELOAD";
  }
  for (const std::string& path : earlier) {
    const absl::StatusOr<os::ElfFile> other = os::ReadElf(path);
    if (!other.ok()) continue;
    RequireAll(loaded_.emplace_back(Loaded{.name = path,
                                           .file = path,
                                           .via = "an earlier import",
                                           .elf = *other,
                                           .is_preloaded = true}));
  }
  RequireAll(loaded_.front());
  return absl::OkStatus();
}

}  // namespace cushim
