#include "lib/repair/plan.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/locate/library.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The part of `dir`, in quotes, that the loader would misread in a run path; empty if there is
// none.
std::string RunPathObstacle(absl::string_view dir) {
  if (absl::StrContains(dir, ":")) return "\":\"";
  for (const absl::string_view token : {"ORIGIN", "LIB", "PLATFORM"}) {
    const bool has_token = absl::StrContains(dir, absl::StrCat("$", token)) ||
                           absl::StrContains(dir, absl::StrCat("${", token));
    if (has_token) return absl::StrCat("\"$", token, "\"");
  }
  return "";
}

Words ForLinker(const Words& words) {
  Words passed;
  for (const std::string& word : words) Append(passed, {"-Xlinker", word});
  return passed;
}

// Puts `replacement` in place of `entry` in each run path of `command`. A run path is attached to
// its option, as in -Wl,-rpath=DIR, or comes next, as in -Wl,-rpath,DIR and -Xlinker -rpath
// -Xlinker DIR.
void ReplaceRunPath(const std::string& entry, const std::string& replacement, Words& command) {
  static const re2::LazyRE2 kOption = {R"(((?:-Xlinker=)?(?:--?rpath=|-R)?)(.*))", RE2::Latin1};
  bool follows_option = false;
  for (std::string& word : command) {
    Words pieces = absl::StrSplit(word, ',');
    for (std::string& piece : pieces) {
      if (IsOneOf(piece, {"-Xlinker", "-Wl"})) continue;
      std::string option;
      std::string value;
      RE2::FullMatch(piece, *kOption, &option, &value);
      const bool has_option_attached = !IsOneOf(option, {"", "-Xlinker="});
      if (follows_option || has_option_attached) {
        Words entries = absl::StrSplit(value, ':');
        absl::c_replace(entries, entry, replacement);
        piece = option + absl::StrJoin(entries, ":");
      }
      follows_option = IsOneOf(absl::StripPrefix(piece, "-Xlinker="), {"-rpath", "--rpath", "-R"});
    }
    word = absl::StrJoin(pieces, ",");
  }
}

class Planner {
 public:
  Planner(const Invocation& invocation, const PlanOptions& options)
      : invocation_(invocation), options_(options) {}

  void Add(const Remedy& remedy) {
    Addition addition = {remedy.need, remedy.install, remedy.replacement};
    if (remedy.need.is_for_headers()) {
      AddHeaders(remedy, addition);
    } else {
      AddLibrary(remedy, addition);
    }
    // After "--", clang takes every word for a file.
    if (invocation_.ends_options) Append(addition.before, std::exchange(addition.after, {}));
    plan_.additions.push_back(std::move(addition));
  }

  Plan Take() { return std::move(plan_); }

 private:
  // Plans a view of `entries`, and returns its path.
  std::string Expose(std::vector<ViewEntry> entries) {
    return plan_.views.emplace_back(MakeView(options_.views_dir, std::move(entries))).path;
  }

  // The directory to put on the command: `real`, or a view of the remedy's contents.
  std::string Directory(const Remedy& remedy, const std::string& real) {
    // An override needs a view: the command may name the real directory with -isystem as well,
    // which would cancel an -I.
    const bool needs_view = !remedy.contents.real_dir_will_do ||
                            remedy.need.kind == Need::Kind::kHeaderOverride ||
                            (invocation_.is_nvcc() && !IsSafeForNvcc(real));
    if (needs_view) return Expose(remedy.contents.entries);
    return real;
  }

  Words ForHostCompiler(const Words& words) const {
    if (!invocation_.is_nvcc()) return words;
    return {"-Xcompiler", absl::StrJoin(words, ",")};
  }

  void AddHeaders(const Remedy& remedy, Addition& addition) {
    const std::string dir = Directory(remedy, remedy.install.headers.dir);
    if (remedy.also_quoted) addition.before = ForHostCompiler({"-iquote", dir});
    if (remedy.place == Via::kAfter) {
      addition.after = ForHostCompiler({"-idirafter", dir});
    } else if (remedy.place == Via::kHostInclude) {
      Append(addition.before, ForHostCompiler({"-I", dir}));
    } else if (remedy.place == Via::kSystem) {
      Append(addition.before, {"-isystem", dir});
    } else {
      Append(addition.before, {"-I", dir});
    }
  }

  // Sets the addition's `run_paths`, and gives it a caveat for each one that has to be left out.
  void AddRunPaths(const Remedy& remedy, Addition& addition) const {
    if (!options_.add_run_path || invocation_.is_static) return;
    for (const std::string& dir : remedy.run_paths) {
      const std::string obstacle = RunPathObstacle(absl::StripPrefix(dir, "$ORIGIN/"));
      if (obstacle.empty()) {
        addition.run_paths.push_back(dir);
      } else {
        addition.caveats.push_back(absl::StrCat(
            "no run path was added, because one cannot hold the ", obstacle, " in ", dir));
      }
    }
    if (!addition.run_paths.empty()) addition.replaced_run_path = remedy.replaced_run_path;
  }

  // The value for -rpath includes LD_RUN_PATH, which the new option would make the linker ignore.
  std::string RunPathValue(const Words& dirs, bool goes_last) const {
    std::string added = absl::StrJoin(dirs, ":");
    const bool uses_variable = invocation_.run_paths.empty() && !options_.ld_run_path.empty();
    if (!uses_variable) return added;
    if (goes_last) return absl::StrCat(options_.ld_run_path, ":", added);
    return absl::StrCat(added, ":", options_.ld_run_path);
  }

  // Adds the words for a link: the library's directory, its run path, and the files that the
  // command does not name itself.
  void AddLibrary(const Remedy& remedy, Addition& addition) {
    const Binaries& binaries = remedy.install.binaries;
    if (remedy.need.kind != Need::Kind::kRunPath) {
      addition.before = {absl::StrCat("-L", Directory(remedy, binaries.dir()))};
    }
    if (!remedy.unknown_object.empty()) {
      addition.caveats.push_back(absl::StrCat(
          "cushim did not compile ", Basename(remedy.unknown_object), ", so the version of its ",
          remedy.need.library->name, " headers is unknown"));
    }
    AddRunPaths(remedy, addition);

    // The linker's own words, for before and after the user's arguments.
    Words first;
    Words last;
    if (!addition.run_paths.empty() && addition.replaced_run_path.empty()) {
      if (!remedy.run_paths_ahead.empty()) {
        first = {"-rpath", absl::StrJoin(remedy.run_paths_ahead, ":")};
      }
      Words& place = remedy.run_path_last ? last : first;
      Append(place, {"-rpath", RunPathValue(addition.run_paths, remedy.run_path_last)});
    }
    if (binaries.is_archive()) {
      addition.after = Archives(remedy.files);
    } else if (!remedy.files.empty()) {
      // If the link names the library too, these files go first, because the first mention decides
      // which file is taken, and under mold whether it is kept.
      const bool link_names_it =
          remedy.need.kind != Need::Kind::kSoname && remedy.need.kind != Need::Kind::kSymbol;
      Words& place = link_names_it ? first : last;
      // A program's run path serves the needs of its libraries only if the program itself lists the
      // library as needed, which --no-as-needed ensures.
      Append(place, {"--push-state", "-Bdynamic", "--no-as-needed"});
      Append(place, remedy.files);
      place.emplace_back("--pop-state");
    }
    Append(addition.before, ViaResponseFile(ForLinker(first)));
    Append(addition.after, ViaResponseFile(ForLinker(last)));
  }

  // The -l options for `files`. A library's archives need each other, so they form a group. nvcc
  // puts all libraries in one group itself.
  Words Archives(const Words& files) const {
    const bool grouped = files.size() > 1 && !invocation_.is_nvcc();
    Words words;
    if (grouped) words.emplace_back("-Wl,--start-group");
    for (const std::string& file : files) {
      if (invocation_.is_nvcc()) {
        words.push_back(absl::StrCat("-l", LinkNameOf(file)));
      } else {
        words.push_back(absl::StrCat("-l:", Basename(file)));
      }
    }
    if (grouped) words.emplace_back("-Wl,--end-group");
    return words;
  }

  // Words that nvcc would mangle reach its host compiler in a response file.
  Words ViaResponseFile(const Words& words) {
    if (!invocation_.is_nvcc() || absl::c_all_of(words, IsSafeForNvcc)) {
      return words;
    }
    const std::string dir = Expose({{"link.rsp", ViewEntry::Type::kFile, ResponseFileText(words)}});
    return {"-Xcompiler", absl::StrCat("@", dir, "/link.rsp")};
  }

  const Invocation& invocation_;
  const PlanOptions& options_;
  Plan plan_;
};

}  // namespace

Words Addition::words() const {
  Words all = before;
  Append(all, after);
  return all;
}

Plan MakePlan(const Invocation& invocation, const std::vector<Remedy>& remedies,
              const PlanOptions& options) {
  Planner planner(invocation, options);
  for (const Remedy& remedy : remedies) planner.Add(remedy);
  return planner.Take();
}

Words ApplyPlan(const Plan& plan, Words command) {
  Words before;
  for (const Addition& addition : plan.additions) {
    if (!addition.replaced_run_path.empty()) {
      ReplaceRunPath(addition.replaced_run_path, absl::StrJoin(addition.run_paths, ":"), command);
    }
    Append(before, addition.before);
    Append(command, addition.after);
  }
  command.insert(command.begin() + 1, before.begin(), before.end());
  return command;
}

}  // namespace cushim
