// Meson, which always generates a Ninja file.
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

class Meson : public BuildSystem {
 public:
  std::vector<Words> Launchers(const Build& build) const override {
    return CompilersOfMeson(build.path);
  }

  ProjectOptions OptionsAbout(const Library& library, const Build& build) const override {
    ProjectOptions options;
    for (const MesonOption& option : MesonOptions(build.path)) {
      if (IsOneOf(option.type, {"boolean", "feature"})) {
        const bool is_on = option.values != Words{"false"} && option.values != Words{"disabled"};
        const char* on = option.type == "boolean" ? "true" : "enabled";
        options.AddSwitch({option.name, is_on, !option.is_set_by_user, on}, library);
      } else if (std::optional<PathOption> path = PathOptionNamed(option.name, library)) {
        // Meson's find_library takes directories only.
        if (path->kind == PathOption::Kind::kLibraryFile)
          path->kind = PathOption::Kind::kLibraryDir;
        path->values = option.values;
        path->is_list = option.type == "array";
        options.paths.push_back(*std::move(path));
      }
    }
    const Words answers = AllMatches(
        MesonLog(build.path),
        absl::Substitute(
            R"((?im)^(?:Library|Run-time dependency|Has header) "?$0(?:\.h" | found): (YES|NO))",
            library.key));
    options.has_missed = answers == Words{"NO"};
    return options;
  }

  bool IsConfigureUnfinished(const Build& build) const override {
    return HasMesonLog(build.path) && !HasNinjaFile(build.path);
  }

  // The rules in which Meson runs itself are left out, because they have paths in lower case.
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
    const std::string dir = change.install.binaries.dir();
    // Meson knows a run path only in the form with -Wl, and then keeps it when it installs.
    const bool can_use_wl = !site.is_nvcc && !absl::StrContains(dir, ",");
    const Words run_path = can_use_wl ? Words{"-Wl,-rpath," + dir} : RunPathWords(dir);
    Words words = change.WordsFor(site);
    if (change.needs_run_path()) Append(words, run_path);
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
