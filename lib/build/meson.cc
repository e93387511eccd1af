// The BuildSystem for Meson, which always generates a Ninja file.
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "lib/build/build_system.h"
#include "lib/build/meson_info.h"
#include "lib/build/ninja_file.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

std::string QuotedList(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(QuoteInPython(word));
  return absl::StrCat("[", absl::StrJoin(quoted, ", "), "]");
}

Switch AsSwitch(const MesonOption& option) {
  const bool is_off = option.values == Words{"false"} || option.values == Words{"disabled"};
  const char* on = option.type == "boolean" ? "true" : "enabled";
  return {.name = option.name, .is_on = !is_off, .is_default = !option.is_set_by_user, .on = on};
}

// Empty unless the option is named for the library.
std::optional<PathOption> AsPathOption(const MesonOption& option, const Library& library) {
  std::optional<PathOption> path = PathOptionNamed(option.name, library);
  if (!path) return std::nullopt;
  // Meson's find_library takes directories only.
  if (path->kind == PathOption::Kind::kLibraryFile) path->kind = PathOption::Kind::kLibraryDir;
  path->values = option.values;
  path->is_list = option.type == "array";
  return path;
}

// Whether Meson has searched for the library, and always in vain. Only its log says so, with lines
// such as "Library cudnn found: NO".
bool HasMesonMissed(const Library& library, const Build& build) {
  const std::string pattern = absl::Substitute(
      R"((?im)^(?:Library|Run-time dependency|Has header) "?$0(?:\.h" | found): (YES|NO))",
      library.key);
  return AllMatches(MesonLog(build.path), pattern) == Words{"NO"};
}

// The link arguments for a run path. Meson recognizes only the form with -Wl, and keeps such a run
// path when it installs. But nvcc refuses -Wl, and -Wl splits a path at commas.
Words RunPathForMeson(const std::string& dir, const FixSite& site) {
  const bool can_use_wl = !site.is_nvcc && !absl::StrContains(dir, ",");
  if (can_use_wl) return {"-Wl,-rpath," + dir};
  return RunPathWords(dir);
}

class Meson : public BuildSystem {
 public:
  std::vector<Words> Launchers(const Build& build) const override {
    return CompilersOfMeson(build.path);
  }

  ProjectOptions OptionsAbout(const Library& library, const Build& build) const override {
    ProjectOptions options;
    for (const MesonOption& option : MesonOptions(build.path)) {
      if (IsOneOf(option.type, {"boolean", "feature"})) {
        options.AddSwitch(AsSwitch(option), library);
      } else if (std::optional<PathOption> path = AsPathOption(option, library)) {
        options.paths.push_back(*std::move(path));
      }
    }
    options.has_missed = HasMesonMissed(library, build);
    return options;
  }

  bool IsConfigureUnfinished(const Build& build) const override {
    return HasMesonLog(build.path) && !HasNinjaFile(build.path);
  }

  // The rules in which Meson runs itself are left out. Their paths are in lower case, and so could
  // be taken for directories that are gone.
  std::string RecordedPaths(const Build& build) const override {
    std::string text = NinjaFileText(build.path);
    RE2::GlobalReplace(&text, RE2(".* --internal .*", RE2::Latin1), "");
    return text;
  }

  std::string Phrase(const Change& change, const Build& build) const override {
    if (change.meson.empty()) return absl::StrCat("in meson.build, ", change.flags);
    const std::string settings = ShellJoin(change.meson);
    if (!IsMesonBuild(build)) return absl::StrCat("give meson setup: ", settings);
    return absl::StrCat("reconfigure: ", SetOptionsCommand({settings}, build));
  }

  Fix HeaderFix(const Install& install, const FixSite&) const override {
    return {absl::StrCat("in the target's dependencies: declare_dependency(compile_args: ",
                         QuotedList({"-isystem", install.headers.dir}), ")")};
  }

  Fix LinkFix(const LinkChange& change, const FixSite& site) const override {
    Words words = change.WordsFor(site);
    if (change.needs_run_path())
      Append(words, RunPathForMeson(change.install.binaries.dir(), site));
    return {absl::StrCat(change.DropNamesAnd(),
                         "add to the target's dependencies: declare_dependency(link_args: ",
                         QuotedList(words), ")")};
  }

  std::string SetOptionsCommand(const Words& settings, const Build& build) const override {
    return absl::StrCat("meson configure ", absl::StrJoin(settings, " "), " ",
                        ShellQuote(build.path));
  }

  std::string ConfigureAgainCommand(const Words& run, const Build& build) const override {
    Words command = run;
    Append(command, {"meson", "setup", "--wipe", build.path, MesonSourceDirectory(build.path)});
    return ShellJoin(command);
  }
};

}  // namespace

const BuildSystem& MesonSystem() {
  static const Meson meson;
  return meson;
}

}  // namespace cushim
