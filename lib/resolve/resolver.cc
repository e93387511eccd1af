#include "lib/resolve/resolver.h"

#include <algorithm>

#include "lib/command/search_order.h"
#include "lib/locate/install.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

constexpr std::string_view kEarlier = "this build's earlier use of ";

bool IsOfInterest(std::string_view entry) {
  return entry == "CMAKE_HOME_DIRECTORY" || entry == "CMAKE_PREFIX_PATH" || MayNameInstall(entry);
}

}  // namespace

Resolver::Resolver(const Settings& settings, const os::Environment& env, BuildDirectory build,
                   Access access)
    : settings_(settings),
      env_(env),
      build_(std::move(build)),
      writes_(access == Access::kReadWrite),
      state_(build_.path, build_.is_cmake, env, writes_) {}

void Resolver::Load() {
  if (std::exchange(loaded_, true)) return;
  stored_ = LoadChoices(state_);
  if (!build_.is_cmake) return;
  cache_stamp_ = os::Stamp(build_.cache_file());
  if (cache_stamp_ == stored_.cache_stamp) {
    cache_entries_ = stored_.cache_entries;
    return;
  }
  cache_entries_ = ReadCMakeCache(build_.cache_file(), IsOfInterest);
  if (!stored_.choices.empty()) Store(stored_.choices[0]);
}

std::string Resolver::CacheEntry(std::string_view name) {
  Load();
  return CacheValue(cache_entries_, name);
}

Naming Resolver::NamingOf(const Library& library) {
  Load();
  Naming naming = {.cmake = NamedByCMake(library, cache_entries_),
                   .environment = NamedByEnvironment(library, env_)};
  const Setting& setting = settings_.Get(library.key);
  if (!setting.value.empty()) naming.setting = {{setting.origin, Part::kRoot, setting.value}};
  if (naming.empty()) return naming;
  naming.home = env_.Get("HOME");
  naming.build_dir = build_.path;
  naming.nearby = {CacheEntry("CMAKE_HOME_DIRECTORY"), build_.path, Dirname(build_.path)};
  // CMake runs commands in directories that the user never stood in, and a config file serves all.
  if (!build_.is_cmake && setting.layer != Setting::Layer::kFile) naming.relative_to = build_.path;
  return naming;
}

const Resolution& Resolver::Known(const Library& library, const Prefer& prefer) {
  for (const Resolution& known : known_) {
    if (known.install.library == &library) return known;
  }
  return known_.emplace_back(LookUp(library, prefer));
}

Resolution Resolver::LookUp(const Library& library, const Prefer& prefer) {
  const Naming naming = NamingOf(library);
  const Choice* choice = stored_.Find(library);
  Resolution resolution = {.install = {.library = &library}};
  std::string key;
  if (!naming.empty()) {
    key = naming.Fingerprint();
    // A stored answer lacks the losers, which reports want.
    if (writes_ && choice != nullptr && choice->naming == key &&
        choice->fingerprint == choice->resolution.install.Fingerprint()) {
      return choice->resolution;
    }
    resolution = ResolveNamed(library, naming, prefer());
  }
  // Outside CMake this is any directory that a compiler once ran in, so only real use counts.
  if (!resolution.decided() && choice != nullptr &&
      (build_.is_cmake || choice->use != Use::kUnused)) {
    resolution = Previous(*choice);
  }
  if (!resolution.install.found() || resolution.has_problem()) return resolution;
  Choice next = {resolution, key, resolution.install.Fingerprint(),
                 choice != nullptr ? choice->use : Use::kUnused};
  const bool as_stored =
      resolution.level == Level::kPrevious && next.fingerprint == choice->fingerprint;
  NoteChange(resolution);
  const bool changed = resolution.conflicts != next.resolution.conflicts;
  next.changes = (choice != nullptr ? choice->changes : 0) + (changed ? 1 : 0);
  if (!as_stored && !(changed && settings_.conflicts_fail())) Store(std::move(next));
  return resolution;
}

Resolution Resolver::Previous(const Choice& choice) const {
  const Install& before = choice.resolution.install;
  Resolution resolution = {.install = before};
  if (choice.fingerprint != before.Fingerprint()) {
    Naming naming;
    if (before.headers.found()) {
      naming.environment.push_back({before.origin, Part::kHeaders, before.headers.dir});
    }
    if (before.binaries.found()) {
      naming.environment.push_back(
          {before.binaries_origin, Part::kBinaries, before.binaries.dir()});
    }
    resolution = ResolveNamed(*before.library, naming);
    if (resolution.has_problem()) return {.install = {.library = before.library}};
  }
  resolution.level = Level::kPrevious;
  for (std::string* origin : {&resolution.install.origin, &resolution.install.binaries_origin}) {
    if (!origin->starts_with(kEarlier)) *origin = Cat(kEarlier, *origin);
  }
  return resolution;
}

void Resolver::NoteChange(Resolution& resolution) {
  const Library& library = *resolution.install.library;
  const Choice* choice = stored_.Find(library);
  if (choice == nullptr || choice->use == Use::kUnused) return;
  const Install& before = choice->resolution.install;
  if (Interchangeable(before, resolution.install)) return;
  const std::string rebuild = build_.is_cmake
                                  ? ShellJoin({"cmake", "--build", build_.path, "--clean-first"})
                                  : "rebuild from clean";
  const std::string forget = ShellJoin({"rm", JoinPath(state_.dir(), "choices")});
  resolution.conflicts.push_back(
      {.id = "install-changed",
       .message = Cat("this directory was built with ", Title(library, before.version()),
                      ", and now gets ", Title(library, resolution.install.version())),
       .evidence = {Cat("before: ", Describe(before)), Cat("now: ", Describe(resolution.install))},
       .fix =
           Cat(settings_.conflicts_fail() ? Cat(forget, ", then ") : "", rebuild,
               "; or keep the old one with ", library.key, "=", ShellQuote(RootOf(before.place()))),
       .library = std::string(library.key),
       .occasion = std::to_string(choice->changes)});
}

bool Resolver::IsNamed(const Resolution& resolution) {
  if (resolution.level < Level::kPrevious) return true;
  const Choice* choice = stored_.Find(*resolution.install.library);
  return resolution.level == Level::kPrevious && choice != nullptr && choice->use == Use::kSupplied;
}

Resolution Resolver::Resolve(const Library& library, SearchHints hints, const Wanted& wanted) {
  const Resolution& known = Known(library, [&] { return wanted.preference; });
  if (known.decided()) return known;
  hints.cmake_prefix_path = CacheEntry("CMAKE_PREFIX_PATH");
  Resolution found = Discover(library, PlacesToSearch(library, env_, hints), wanted);
  if (found.decided()) NoteChange(found);
  return found;
}

void Resolver::RecordUse(const Resolution& resolution, Use use) {
  const Library& library = *resolution.install.library;
  if (!resolution.decided() || resolution.has_problem() || library.kind == Kind::kToolkitPart) {
    return;
  }
  const Choice* choice = stored_.Find(library);
  if (resolution.level == Level::kDiscovery) {
    if (settings_.conflicts_fail() && !resolution.conflicts.empty()) return;
    Store({{.level = Level::kDiscovery, .install = resolution.install},
           "",
           resolution.install.Fingerprint(),
           use});
  } else if (choice != nullptr && choice->use < use) {
    Choice used = *choice;
    used.use = use;
    Store(std::move(used));
  }
}

void Resolver::Store(Choice choice) {
  if (!writes_) return;
  // Read again, to keep what other commands have stored since this one began.
  stored_ = LoadChoices(state_);
  stored_.cache_stamp = cache_stamp_;
  stored_.cache_entries = cache_entries_;
  if (Choice* old = stored_.Find(*choice.resolution.install.library)) {
    choice.use = std::max(choice.use, old->use);
    *old = std::move(choice);
  } else {
    stored_.choices.push_back(std::move(choice));
  }
  SaveChoices(stored_, state_);
}

const Words& Resolver::BuiltInDirs(const Invocation& invocation) {
  Words key = {invocation.compiler.file, invocation.is_cxx ? "c++" : "c"};
  Append(key, invocation.context);
  if (!invocation.context.empty()) key.push_back(invocation.directory);
  for (const auto& [asked, dirs] : built_in_dirs_) {
    if (asked == key) return dirs;
  }
  return built_in_dirs_.emplace_back(key, AskBuiltInDirs(invocation, env_)).second;
}

}  // namespace cushim
