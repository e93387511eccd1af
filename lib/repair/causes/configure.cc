// A configure step that missed a library, or took one that will not do.
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/cmake_cache.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/need.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The cache entries that a search for `library` left empty-handed.
Words MissedEntries(const Library& library, const Build& build) {
  const auto is_result_or_switch = [](absl::string_view name) {
    return absl::StrContains(name, "USE_") || absl::StrContains(name, "WITH_") ||
           LibraryCalled(name) != nullptr;
  };
  Words missed;
  for (const auto& [name, value] :
       build.is_cmake ? ReadCMakeCache(build.cache_file(), is_result_or_switch) : CacheEntries()) {
    const bool is_switch = absl::EndsWith(name, absl::StrCat("USE_", library.prefix)) ||
                           absl::EndsWith(name, absl::StrCat("WITH_", library.prefix));
    // A project that turns its own switch off after a miss leaves the cache's as it was.
    if (is_switch && !library.prefix.empty() &&
        IsOneOf(absl::AsciiStrToUpper(value), {"OFF", "0", "FALSE", "NO"}))
      return {};
    // NAME_DIR is for a package file, which few of these libraries have.
    const bool is_package = HasMatch(name, "^[A-Za-z]+_DIR$");
    if (LibraryCalled(name) == &library && absl::EndsWith(value, "NOTFOUND") && !is_package)
      missed.push_back(name);
  }
  return missed;
}

std::string MesonLog(const Build& build) {
  return IsMesonBuild(build)
             ? os::ReadFile(JoinPath(build.path, "meson-logs/meson-log.txt")).value_or("")
             : "";
}

std::string CMakeCure(const Install& install, Words entries, const std::string& line,
                      Scene& scene) {
  const Library& library = *install.library;
  if (entries.empty()) {
    entries = AllMatches(line, R"((\w+_(?:LIBRARY|INCLUDE)\w*))");
    std::erase_if(entries,
                  [&](const std::string& entry) { return LibraryCalled(entry) != &library; });
  }
  Words options;
  for (const std::string& entry : entries) {
    const std::string name = absl::AsciiStrToLower(entry);
    std::string value = install.binaries.file;
    if (absl::EndsWith(name, "_dir")) value = install.binaries.dir();
    if (absl::StrContains(name, "include")) value = install.headers.dir;
    if (absl::StrContains(name, "root")) value = RootOf(install.place());
    options.push_back(absl::StrCat("-D", entry, "=", value));
  }
  if (scene.build().is_cmake && !options.empty()) {
    // After a miss, dlib forces its switch for CUDA off in the cache, and then never looks again.
    const auto is_switch = [](absl::string_view name) { return absl::EndsWith(name, "USE_CUDA"); };
    for (const auto& [name, value] : ReadCMakeCache(scene.build().cache_file(), is_switch)) {
      if (value == "OFF") options.push_back(absl::StrCat("-D", name, "=ON"));
    }
    return scene.Phrase({.cmake = options});
  }
  // A log gives the names of results, which need not be cache entries. `run` sets every hint.
  if (library.kind != Kind::kStandalone)
    return options.empty() ? UseInstall(install, scene)
                           : absl::StrCat("give cmake: ", ShellJoin(options));
  return absl::StrCat("configure a new build directory under: cushim ", library.key, "=",
                      ShellQuote(RootOf(install.place())), " run -- COMMAND");
}

std::string MesonCure(const Install& install, Scene& scene) {
  const std::string& dir = scene.build().path;
  const std::string options =
      os::ReadFile(JoinPath(dir, "meson-info/intro-buildoptions.json")).value_or("");
  Change change;
  // A project that passes its own directories to find_library has an option for them.
  for (const std::string& name : AllMatches(
           options,
           absl::StrCat(R"re("name": "()re", install.library->key, R"re(_(?:lib|inc)\w*)")re"))) {
    Words dirs = {absl::StrContains(name, "_inc") ? install.headers.dir : install.binaries.dir()};
    // An array may hold the toolkit's directories too.
    Append(dirs, AllMatches(FirstMatch(options, absl::StrCat(R"("name": ")", name,
                                                             R"(", "value": \[(.*?)\])")),
                            R"re("([^"]+)")re"));
    change.meson.push_back(absl::StrCat("-D", name, "=", absl::StrJoin(dirs, ",")));
  }
  if (!change.meson.empty()) return scene.Phrase(change);
  const std::string source = FirstMatch(MesonLog(scene.build()), R"((?m)^Source dir: (.*))");
  return absl::StrCat(
      "reconfigure: cushim ",
      install.library->kind == Kind::kStandalone ? install.library->key : Toolkit().key, "=",
      ShellQuote(RootOf(install.place())), " run -- meson setup --wipe ",
      source.empty() ? "BUILD_DIR" : ShellJoin({dir, source}));
}

}  // namespace

Explanation ExplainMissedLibrary(const Sighting& sighting, Scene& scene) {
  const Library* library = LibraryCalled(sighting.value());
  if (library == nullptr || scene.invocation() != nullptr) return std::nullopt;
  const Invocation typical = TypicalCompile(scene.resolver());
  Install install = CommandLookup(scene.resolver(), typical)
                        .Resolve(*library, {.headers = true, .binaries = true})
                        .install;
  const auto is_whole = [](const Install& each) {
    return each.headers.found() && each.binaries.found();
  };
  const Words entries = MissedEntries(*library, scene.build());
  Finding finding = {.message = absl::StrCat("the configure step did not find ", library->name),
                     .library = std::string(library->key)};
  if (!entries.empty())
    finding.evidence = {absl::StrCat("NOTFOUND in CMakeCache.txt: ", absl::StrJoin(entries, ", "))};
  if (!is_whole(install)) {
    // A project may well do without a library that the machine does not have.
    if (scene.log() == nullptr) return std::nullopt;
    const std::vector<Install> others = InstallsInSight(*library, scene);
    const auto whole = absl::c_find_if(others, is_whole);
    if (whole == others.end()) {
      finding.evidence.push_back(
          absl::StrCat("this machine has no ", library->name, " with both headers and library"));
      finding.fix = absl::StrCat(
          "install ", library->name,
          " with its development files, and configure a new build directory under `cushim run`");
      return finding;
    }
    install = *whole;
  }
  finding.evidence.push_back(absl::StrCat(
      "on this machine: ", install.origin.empty() ? absl::StrCat(Title(*library, install.version()),
                                                                 " in ", install.place())
                                                  : Describe(install)));
  finding.fix = scene.system() == BuildSystem::kMeson
                    ? MesonCure(install, scene)
                    : CMakeCure(install, entries, sighting.line, scene);
  return finding;
}

Explanation ExplainOldInstall(const Sighting& sighting, Scene& scene) {
  const Library* library = LibraryCalled(sighting.value());
  if (library == nullptr || library->kind != Kind::kStandalone) return std::nullopt;
  const std::string wanted = sighting.value(1);
  Finding finding = {.message = absl::StrCat("the project needs ", Title(*library, wanted),
                                             " or later, and the build found an older one or none"),
                     .library = std::string(library->key)};
  for (const Install& install : InstallsInSight(*library, scene)) {
    finding.evidence.push_back(absl::StrCat("on this machine: ", Title(*library, install.version()),
                                            " in ", install.place()));
    if (finding.fix.empty() && install.headers.found() && install.binaries.found() &&
        !IsOlder(install.version(), wanted))
      finding.fix = UseInstall(install, scene);
  }
  if (finding.fix.empty()) {
    finding.fix = absl::StrCat("install ", Title(*library, wanted), " or later, and name it in ",
                               library->prefix, "_ROOT");
  }
  return finding;
}

Explanation ExplainMissingTarget(const Sighting& sighting, Scene& scene) {
  if (IsOneOf(sighting.value(), {"nvtx3", "toolkit"})) return std::nullopt;  // They have no file.
  // FindCUDAToolkit names most targets after the library's file.
  const std::string name =
      absl::StrReplaceAll(sighting.value(), {{"cuda_driver", "cuda"}, {"nvml", "nvidia-ml"}});
  const auto has_it = [&](const Nvcc& nvcc) {
    return absl::c_any_of(
        Words{"lib*", "lib*/stubs", "targets/*/lib", "targets/*/lib/stubs", "extras/CUPTI/lib64",
              "lib/*-linux-gnu"},
        [&](const std::string& dir) {
          return !os::Glob(nvcc.root, absl::StrCat(dir, "/lib", name, ".*")).empty();
        });
  };
  Finding finding = {.message = absl::StrCat("CMake has no target CUDA::", sighting.value(),
                                             ", which it makes only if the toolkit has lib", name),
                     .fix = "install the toolkit's development package that has it"};
  const Nvcc& nvcc = scene.nvcc();
  const bool is_there = nvcc.found() && has_it(nvcc);
  if (nvcc.found())
    finding.evidence = {absl::StrCat(Describe(nvcc), is_there ? " has it" : " lacks it")};
  if (is_there) {
    finding.fix =
        "in the project's CMake files, before that target: find_package(CUDAToolkit REQUIRED)";
  } else if (const Nvcc* other = scene.OtherToolkit(has_it)) {
    finding.evidence.push_back(absl::StrCat(Describe(*other), " has it"));
    finding.fix = scene.UseToolkit(*other);
  }
  return finding;
}

Explanation ExplainVanishedFile(const Sighting& sighting, Scene& scene) {
  const std::string file = sighting.value();
  const bool is_header = Extension(file) == ".h";
  const Library* library = is_header ? LibraryOfHeader(Basename(file)) : LibraryOfFile(file);
  if (library == nullptr || os::Exists(file)) return std::nullopt;
  Finding finding = {
      .message = absl::StrCat("the build names ", file, ", which is not there"),
      .evidence = {absl::StrCat("that is usual after ", library->name, " was upgraded or moved")},
      .fix = absl::StrCat("install ", library->name, ", and configure a new build directory"),
      .library = std::string(library->key)};
  if (const std::optional<Install> other =
          FindElsewhere({library, is_header ? Need::Kind::kHeader : Need::Kind::kLinkName,
                         std::string(is_header ? Basename(file) : LinkNameOf(file))},
                        scene)) {
    finding.evidence.push_back(absl::StrCat("on this machine: ", Title(*library, other->version()),
                                            " in ", other->place()));
    finding.fix = UseInstall(*other, scene);
  }
  return finding;
}

std::vector<Sighting> PredictMissedLibrary(Scene& scene) {
  if (scene.invocation() != nullptr) return {};
  std::vector<Sighting> missed;
  for (const Library& library : Libraries()) {
    // FindCUDAToolkit looks for every part, whether or not the project uses it.
    if (library.kind == Kind::kStandalone && !MissedEntries(library, scene.build()).empty())
      missed.push_back({{std::string(library.key)}});
  }
  const std::string log = MesonLog(scene.build());
  for (const std::string& name : AllMatches(
           log,
           R"((?m)^(?:Library|Run-time dependency|Has header) \W?([\w.]+)\W? (?:found)?: NO)")) {
    // A project may try several ways.
    if (!HasMatch(log, absl::StrCat("(?i) \"?", RE2::QuoteMeta(name), "\"? (?:found)?: YES")))
      missed.push_back({{name}});
  }
  return missed;
}

}  // namespace cushim
