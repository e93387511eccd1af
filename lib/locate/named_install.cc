#include "lib/locate/named_install.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/bad_path.h"
#include "lib/locate/install.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

bool HasPart(const Install& install, Part part) {
  const bool has_headers = install.headers.found() && install.headers.missing.empty();
  if (part == Part::kHeaders) return has_headers;
  if (part == Part::kBinaries) return install.binaries.found();
  return has_headers || install.binaries.found();
}

// Takes each half that `install` lacks from `other`, if the versions agree.
void FillFrom(const Install& other, Install& install) {
  if (!VersionsAgree(install.version(), other.version())) return;
  if (!install.headers.found() && HasPart(other, Part::kHeaders)) {
    install.headers = other.headers;
    install.origin = other.origin;
  }
  if (!install.binaries.found() && other.binaries.found()) {
    install.binaries = other.binaries;
    install.binaries_origin = other.binaries_origin;
  }
}

// Makes one install out of the values of one level. A value for a half beats one for the root.
class LevelResolver {
 public:
  LevelResolver(const Library& library, const Naming& naming, Preference preference, Level level)
      : library_(library), naming_(naming), preference_(std::move(preference)) {
    result_.level = level;
    result_.install.library = &library;
  }

  Resolution Resolve(const NamedValues& values) {
    ReadAll(values, Part::kHeaders);
    const Reading* first_headers = First(Part::kHeaders);
    // A directory with several majors in it should give the library that goes with the header.
    if (first_headers != nullptr) {
      preference_.major = std::string(MajorOf(first_headers->install.headers.version));
    }
    ReadAll(values, Part::kBinaries);
    ReadAll(values, Part::kRoot);

    const Reading* headers = First(Part::kHeaders);
    const Reading* binaries = First(Part::kBinaries);
    if (headers == nullptr && binaries == nullptr) {
      const Reading* root = First(Part::kRoot);
      if (root == nullptr) return Resolution::Undecided(library_);
      headers = root;
      binaries = root;
    }
    Take(headers, binaries);
    for (const Reading& reading : readings_) {
      if (&reading != headers && &reading != binaries) NoteLoser(reading);
    }
    if (result_.install.is_mixed()) result_.conflicts.push_back(Mixed());
    return std::move(result_);
  }

 private:
  // A value, and what it leads to.
  struct Reading {
    const NamedValue* value;
    Install install;
  };

  void ReadAll(const NamedValues& values, Part part) {
    for (const NamedValue& value : values) {
      if (value.part == part) readings_.push_back({&value, Read(value)});
    }
  }

  // The install that a value leads to. A value may be a list: the first path that has the value's
  // part decides, and later ones may add the other half. If no path has the part, the result is
  // whatever else was found first, for the error to describe.
  Install Read(const NamedValue& value) const {
    Install install = {.library = &library_};
    Install unusable = install;
    for (const std::string& path : PathsIn(value.value, naming_.home)) {
      if (!IsAbsolute(path) && naming_.relative_to.empty()) continue;
      Install found = InstallAt(library_, JoinPath(naming_.relative_to, path), preference_);
      found.SetOrigin(value.origin);
      if (install.found()) {
        FillFrom(found, install);
      } else if (HasPart(found, value.part)) {
        install = std::move(found);
      } else if (!unusable.found()) {
        unusable = std::move(found);
      }
    }
    if (install.found()) return install;
    return unusable;
  }

  // Projects also cache directories that they merely searched, and bare names such as "cudnn".
  // Such an entry is no bad path, and is ignored.
  bool NamesNothing(const Reading& reading) const {
    if (result_.level != Level::kCMake) return false;
    const bool is_incomplete = !reading.install.headers.missing.empty();
    if (HasPart(reading.install, reading.value->part) || is_incomplete) return false;
    const Words paths = PathsIn(reading.value->value, naming_.home);
    return absl::c_none_of(paths, [&](const std::string& path) { return IsBrokenPath(path); });
  }

  // Whether a path that holds no install was meant to, and is not just a searched directory.
  bool IsBrokenPath(const std::string& path) const {
    if (!absl::StrContains(path, "/")) return false;
    return !IsAbsolute(path) || !os::Exists(path) || LibraryOfFile(path) == &library_;
  }

  // The reading that decides for `part`; null if no value names that part.
  const Reading* First(Part part) const {
    for (const Reading& reading : readings_) {
      if (reading.value->part == part && !NamesNothing(reading)) return &reading;
    }
    return nullptr;
  }

  // Fills the result from the readings that decide each half, or notes why a half is unusable. One
  // of the two may be null. That half then shares the other's problem, or is found from the other.
  void Take(const Reading* headers, const Reading* binaries) {
    Install& install = result_.install;
    const auto problem = [&](const Reading& reading) {
      return BadPath(*reading.value, reading.install, naming_, result_.level);
    };
    if (headers != nullptr) {
      const Install& read = headers->install;
      install.origin = headers->value->origin;
      if (HasPart(read, Part::kHeaders)) install.headers = read.headers;
      if (!HasPart(read, headers->value->part) || !read.headers.missing.empty()) {
        result_.headers_problem = problem(*headers);
      }
    }
    if (binaries != nullptr) {
      install.binaries = binaries->install.binaries;
      install.binaries_origin = binaries->value->origin;
      if (!HasPart(binaries->install, binaries->value->part)) {
        result_.binaries_problem = problem(*binaries);
      }
    }
    if (headers == nullptr) result_.headers_problem = result_.binaries_problem;
    if (binaries == nullptr) result_.binaries_problem = result_.headers_problem;
    if (!result_.has_problem()) {
      // The other half is most likely beside the named one. A root helps only with a split install.
      const Reading* given = headers != nullptr ? headers : binaries;
      FillFrom(given->install, install);
      if (const Reading* root = First(Part::kRoot)) FillFrom(root->install, install);
    }
    if (install.origin.empty()) install.origin = install.binaries_origin;
  }

  // Lists a value that did not decide as passed over, unless it agrees with the chosen install.
  void NoteLoser(const Reading& reading) {
    const Install& chosen = result_.install;
    const NamedValue& value = *reading.value;
    Install named = reading.install;
    if (value.part == Part::kHeaders) named.binaries = {};
    if (value.part == Part::kBinaries) named.headers = {};
    if (NamesNothing(reading) || (named.found() && Interchangeable(named, chosen))) return;
    const bool by_binaries = value.part == Part::kBinaries || !chosen.headers.found();
    const Origin& winner = by_binaries ? chosen.binaries_origin : chosen.origin;
    std::string what = absl::StrCat(value.value, ", which holds no ", library_.name);
    if (named.found()) what = TitleAndPlace(named);
    result_.passed_over.push_back({.what = std::move(what),
                                   .origin = value.origin,
                                   .reason = absl::StrCat("overruled by ", winner.Text()),
                                   .disagrees = result_.level != Level::kCMake});
  }

  std::string MixedFix() const {
    if (result_.level == Level::kCMake) {
      return ReconfigureFix(library_, naming_, RootOf(result_.install.headers.dir));
    }
    return absl::StrCat("name one install: ", library_.prefix, "_ROOT alone is enough");
  }

  Finding Mixed() const {
    const Install& install = result_.install;
    return {
        .id = FindingId::kMixedInstall,
        .message = absl::StrCat("the header is ", Title(library_, install.headers.version),
                                " but the library is ", Title(library_, install.binaries.version)),
        .evidence = {absl::StrCat("header: ", install.headers.dir, " (from ", install.origin.Text(),
                                  ")"),
                     absl::StrCat("library: ", install.binaries.file, " (from ",
                                  install.binaries_origin.Text(), ")")},
        .fix = MixedFix(),
        .library = std::string(library_.key),
        .warn_once_key = install.headers.dir + install.binaries.file};
  }

  const Library& library_;
  const Naming& naming_;
  Preference preference_;
  std::vector<Reading> readings_;
  Resolution result_;
};

}  // namespace

Resolution ResolveLevel(const Library& library, const Naming& naming, Level level,
                        const Preference& preference) {
  LevelResolver resolver(library, naming, preference, level);
  if (level == Level::kSetting) return resolver.Resolve(naming.setting);
  if (level == Level::kCMake) return resolver.Resolve(naming.cmake);
  return resolver.Resolve(naming.environment);
}

void NoteLowerLevel(const Resolution& lower, const Naming& naming, Resolution& winner) {
  const Install& chosen = winner.install;
  const Install& other = lower.install;
  if (!other.found() || !chosen.found() || Interchangeable(chosen, other)) return;
  const Library& library = *chosen.library;
  winner.passed_over.push_back({.what = TitleAndPlace(other),
                                .origin = other.origin,
                                .reason = absl::StrCat("overruled by ", chosen.origin.Text())});
  if (winner.level != Level::kCMake || library.is_of_toolkit()) return;
  winner.conflicts.push_back(
      {.id = FindingId::kCMakeOverrulesEnvironment,
       .message = absl::StrCat("this build keeps the ", Title(library, chosen.version()),
                               " that CMake cached, though the environment names ",
                               Title(library, other.version())),
       .evidence = {absl::StrCat("cached: ", Describe(chosen)),
                    absl::StrCat("environment: ", Describe(other))},
       .fix = absl::StrCat("unset ", other.origin.Text(), "; or, to switch, ",
                           ReconfigureFix(library, naming, RootOf(other.place()))),
       .library = std::string(library.key),
       .warn_once_key = chosen.place() + other.place()});
}

}  // namespace cushim
