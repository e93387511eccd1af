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
constexpr size_t kMostParts = 64;

// The names under which the `main` library tries to open a part. Given "libcudnn_ops.so", cuDNN
// 9.1.0 tries libcudnn_ops.so.9.1.0 first, and libcudnn_ops.so.9 last.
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

// Replaces $ORIGIN, $LIB and $PLATFORM in a `path` that `owner` has.
std::string Loader::Expand(absl::string_view path, const Loaded& owner) const {
  // A program's $ORIGIN is that of its real file; a library's, that of the name it was found by.
  std::string file = owner.file;
  if (owner.wanted_by == nullptr) file = os::RealPath(file);
  const std::string origin = Dirname(file);
  return absl::StrReplaceAll(
      os::WithOrigin(path, origin),
      {{"$LIB", lib_}, {"${LIB}", lib_}, {"$PLATFORM", platform_}, {"${PLATFORM}", platform_}});
}

// Fills in what depends on the system: subdirectories_, lib_, platform_ and cache_.
void Loader::AskSystem() {
  // With LD_DEBUG, every version of glibc prints how it expands a search path. The three made-up
  // entries show the subdirectories that it tries (D), and the values of $LIB (L) and $PLATFORM
  // (P).
  const os::Environment probe(
      {"LD_DEBUG=libs", "LD_LIBRARY_PATH=/dev/null/D:/dev/null/L/$LIB:/dev/null/P/$PLATFORM"});
  const std::string trace = Ask({"/bin/sh", "-c", ":"}, probe, "/").value_or(os::Captured()).errors;
  const std::string path = FirstMatch(trace, R"(search path=(\S+))");
  subdirectories_ = AllMatches(path, "/dev/null/D([^:]*)");
  AddOnce(subdirectories_, "");
  lib_ = FirstMatch(path, ".*/dev/null/L/([^:]*)");
  platform_ = FirstMatch(path, ".*/dev/null/P/([^:]*)");

  const char* program = os::IsExecutable("/sbin/ldconfig") ? "/sbin/ldconfig" : "ldconfig";
  // Each line is like "libz.so.1 (libc6,x86-64) => /lib/x86_64-linux-gnu/libz.so.1".
  const std::string listing = AnswerOf({program, "-p"}, env_);
  for (const absl::string_view line : absl::StrSplit(listing, '\n', absl::SkipEmpty())) {
    const size_t arrow = line.find(" => ");
    if (arrow != absl::string_view::npos) {
      cache_.emplace(absl::StripAsciiWhitespace(line.substr(0, line.find(" ("))),
                     line.substr(arrow + 4));
    }
  }
}

// `path` is a list of directories, in which $ORIGIN is that of `owner`.
Loader::Candidates Loader::InPath(absl::string_view path, const std::string& name,
                                  const Loaded& owner, const std::string& via) const {
  Candidates candidates;
  for (const std::string& entry : os::SearchPathEntries(path)) {
    const std::string dir = Expand(entry, owner);
    for (const std::string& subdirectory : subdirectories_) {
      candidates.push_back(
          {JoinPath(dir + subdirectory, name), absl::StrCat(via, " entry ", entry)});
    }
  }
  return candidates;
}

// DT_RPATH serves all that its owner loads, at any depth. A file that has DT_RUNPATH neither uses
// nor gives a DT_RPATH.
Loader::Candidates Loader::InRpaths(const std::string& name, const Loaded& wanted_by) const {
  if (!wanted_by.elf.runpath.empty()) return {};
  Candidates candidates;
  for (const Loaded* owner = &wanted_by; owner != nullptr; owner = owner->wanted_by) {
    if (!owner->elf.runpath.empty()) continue;
    const std::string via = absl::StrCat(Basename(owner->file), "'s RPATH");
    Append(candidates, InPath(owner->elf.rpath, name, *owner, via));
  }
  return candidates;
}

Loader::Candidates Loader::InLibraryPath(const std::string& name) const {
  const std::string path = absl::StrReplaceAll(env_.Get("LD_LIBRARY_PATH"), {{";", ":"}});
  Candidates candidates = InPath(path, name, loaded_.front(), "LD_LIBRARY_PATH");
  for (Candidate& candidate : candidates) candidate.is_from_variable = true;
  return candidates;
}

Loader::Candidates Loader::InSystem(const std::string& name) const {
  Candidates candidates;
  for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
    candidates.push_back({entry->second, "the loader cache, /etc/ld.so.cache"});
  }
  const std::string& machine = loaded_.front().elf.machine;
  const Words dirs = {absl::StrCat("/usr/lib/", machine, "-linux-gnu"), "/usr/lib64", "/usr/lib"};
  for (const std::string& dir : dirs) {
    candidates.push_back({JoinPath(dir, name), "a default directory"});
  }
  return candidates;
}

// The files that the loader tries, in its order.
Loader::Candidates Loader::CandidatesFor(const std::string& name, const Loaded& wanted_by,
                                         Places places) const {
  if (absl::StrContains(name, "/")) return {{Expand(name, wanted_by), "its full path"}};
  Candidates candidates = InRpaths(name, wanted_by);
  if (places == Places::kAll) Append(candidates, InLibraryPath(name));
  const std::string via = absl::StrCat(Basename(wanted_by.file), "'s RUNPATH");
  Append(candidates, InPath(wanted_by.elf.runpath, name, wanted_by, via));
  if (places == Places::kAll) Append(candidates, InSystem(name));
  return candidates;
}

// Looks for the library `name` as the loader would. If it is not found, the result has no `file`.
Loaded Loader::Search(const std::string& name, const Loaded& wanted_by, Places places) const {
  Loaded object = {.name = name, .wanted_by = &wanted_by};
  for (const Candidate& candidate : CandidatesFor(name, wanted_by, places)) {
    absl::StatusOr<os::ElfFile> elf = os::ReadElf(candidate.file);
    // The loader passes over a library for another machine, but gives up at a file that is no
    // library at all.
    const bool is_damaged = absl::IsInvalidArgument(elf.status()) || absl::IsDataLoss(elf.status());
    if (elf.ok() && elf->machine == loaded_.front().elf.machine) {
      object.file = Tidy(candidate.file);
      object.elf = *std::move(elf);
    } else if (is_damaged || os::IsDirectory(candidate.file)) {
      object.invalid_file = candidate.file;
    } else {
      continue;
    }
    object.via = candidate.via;
    object.is_from_variable = candidate.is_from_variable;
    break;
  }
  return object;
}

// The entry of loaded() for the first of `names` that can be found, or else for the last, which is
// then missing. Null if there is no room for another entry.
Loaded* Loader::LoadFirstOf(const Words& names, const Loaded& wanted_by) {
  for (Loaded& other : loaded_) {
    const bool is_settled = other.found() || !other.invalid_file.empty();
    const bool has_name =
        absl::c_linear_search(names, other.name) || absl::c_linear_search(names, other.elf.soname);
    if (is_settled && has_name) return &other;
  }
  if (loaded_.size() >= kMostLoaded) return nullptr;
  Loaded object;
  for (const std::string& name : names) {
    object = Search(name, wanted_by, Places::kAll);
    if (object.found()) break;
  }
  const auto is_same = [&](const Loaded& other) {
    if (object.found()) return os::SameFile(other.file, object.file);
    return !other.found() && other.name == object.name;
  };
  const auto known = absl::c_find_if(loaded_, is_same);
  if (known != loaded_.end()) return &*known;
  object.is_preloaded = wanted_by.is_preloaded;
  return &loaded_.emplace_back(std::move(object));
}

// Loads the first of `names` that can be found, and notes that `wanted_by` needs it.
void Loader::Require(const Words& names, Loaded& wanted_by) {
  if (Loaded* object = LoadFirstOf(names, wanted_by)) AddOnce(wanted_by.needs, object);
}

// Loads the parts that a library such as cuDNN opens with dlopen. Their names are taken from the
// strings in its file.
void Loader::RequireParts(Loaded& object) {
  const Library* library = LibraryOfFile(object.elf.soname);
  if (library == nullptr || !library->opens_parts) return;
  const std::string prefix = absl::StrCat("lib", library->main_library(), "_");
  for (const std::string& name : os::ReadStrings(object.file, prefix, kMostParts)) {
    if (LibraryOfFile(name) != library) continue;
    const Words names = NamesOfPart(name, object, *library);
    // A library does without an optional part, but takes another version's if the loader finds one.
    const bool is_optional = absl::c_linear_search(library->optional_parts, LinkNameOf(name));
    const bool is_shipped =
        !os::Glob(Dirname(os::RealPath(object.file)), absl::StrCat(name, "*")).empty();
    const bool is_found = absl::c_any_of(
        names, [&](const std::string& each) { return Search(each, object, Places::kAll).found(); });
    if (!is_optional || is_shipped || is_found) Require(names, object);
  }
}

// Loads all that `root` needs, breadth first as the loader does. Unless `root` is preloaded, marks
// those files as used, and goes on to the parts that they open.
void Loader::RequireAll(Loaded& root) {
  std::vector<Loaded*> queue = {&root};
  for (size_t i = 0; i < queue.size(); ++i) {
    Loaded& object = *queue[i];
    for (const std::string& name : object.elf.needed) Require({name}, object);
    object.is_used = !root.is_preloaded;
    if (object.is_used) object.is_needed_at_start = true;
    for (Loaded* needed : object.needs) AddOnce(queue, needed);
  }
  if (root.is_preloaded) return;

  // A library opens its parts only once the program is running, so they come after all the above.
  for (size_t i = 0; i < queue.size(); ++i) {
    Loaded& object = *queue[i];
    for (const std::string& name : object.elf.needed) Require({name}, object);
    RequireParts(object);
    object.is_used = true;
    for (Loaded* needed : object.needs) AddOnce(queue, needed);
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
    Loaded& last = loaded_.back();
    // Require adds no entry for a file that is loaded already.
    if (last.name != name) continue;
    last.via = "LD_PRELOAD";
    last.is_from_variable = true;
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
