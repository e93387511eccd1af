#include "lib/cache/miss.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/cache/source_survey.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

std::string FullPath(const CompileInputs& inputs, const std::string& path) {
  return ForDisplay(JoinPath(inputs.request.steps.directory, path));
}

// A compile's inputs in a form that can be compared across directories. The keys of `words`,
// `sources` and `files` have placeholders for movable directories, and the values are for display.
struct Comparable {
  struct File {
    std::string path;
    std::string digest;
  };

  Comparable(const CompileInputs& inputs, const MovableDirectories& movable) {
    for (const std::string& word : inputs.request.words) {
      const bool is_unused =
          IsMacroOption(word) && inputs.unused_macros.contains(MacroName(word.substr(2)));
      if (!is_unused) words.emplace(movable.Abstract(word), word);
    }
    for (size_t i = 0; i < inputs.programs.size(); ++i)
      programs.emplace(inputs.programs[i], inputs.request.steps.programs.at(i).file);
    for (const std::string& source : inputs.sources)
      sources.emplace(movable.Abstract(FullPath(inputs, source)), FullPath(inputs, source));
    for (const auto& [name, item] : inputs.disk.files().items()) {
      const std::string path = FullPath(inputs, name);
      const bool is_in_key = sources.contains(movable.Abstract(path)) ||
                             absl::c_linear_search(inputs.named_files, item.content);
      if (is_in_key) files.emplace(movable.Abstract(path), File{path, item.content});
    }
  }

  std::map<std::string, std::string> words;
  std::map<std::string, std::string> programs;  // By their digests.
  std::map<std::string, std::string> sources;
  std::map<std::string, File> files;
};

Words OnlyIn(const std::map<std::string, std::string>& these,
             const std::map<std::string, std::string>& others) {
  Words only;
  for (const auto& [name, spelled] : these) {
    if (!others.contains(name)) only.push_back(spelled);
  }
  return only;
}

// Says in words how the `fresh` compile differs from the `old` one; empty if nothing differs.
// `source` is the full path of the fresh compile's source file.
std::string Differences(const Comparable& old, const Comparable& fresh, const std::string& source) {
  const Words new_programs = OnlyIn(fresh.programs, old.programs);
  if (!new_programs.empty()) return absl::StrCat("the compiler is another: ", new_programs[0]);
  Words causes;
  const Words added = OnlyIn(fresh.words, old.words);
  if (!added.empty()) causes.push_back("the command now has " + ListSome(added));
  const Words removed = OnlyIn(old.words, fresh.words);
  if (!removed.empty()) causes.push_back("the command no longer has " + ListSome(removed));
  Words changed;
  for (const auto& [name, file] : fresh.files) {
    const auto earlier = old.files.find(name);
    if (earlier != old.files.end() && earlier->second.digest != file.digest)
      changed.push_back(file.path);
  }
  if (std::erase(changed, source) > 0) causes.emplace_back("the source file changed");
  if (!changed.empty()) causes.push_back(absl::StrCat(ListSome(changed), " changed"));
  if (!causes.empty()) return absl::StrJoin(causes, "; ");

  // Any of the causes above can change which headers are included, so that is named only now.
  const Words new_headers = OnlyIn(fresh.sources, old.sources);
  if (!new_headers.empty()) return absl::StrCat("it now includes ", new_headers[0]);
  const Words lost_headers = OnlyIn(old.sources, fresh.sources);
  if (!lost_headers.empty()) return absl::StrCat("it no longer includes ", lost_headers[0]);
  return "";
}

// The deepest directory that holds both compiles' sources.
std::string CommonDirectory(const CompileInputs& a, const CompileInputs& b) {
  std::string dir = Dirname(FullPath(a, a.request.steps.source));
  while (!IsWithin(FullPath(b, b.request.steps.source), dir)) dir = Dirname(dir);
  return dir;
}

// The inputs as they would compare if ccache's base_dir were `base`.
Comparable UnderBase(const CompileInputs& inputs, const std::string& base) {
  const CompileSteps& steps = inputs.request.steps;
  MovableDirectories movable = inputs.request.movable;
  movable.AddBase(base, steps.directory, FullPath(inputs, steps.source), inputs.sources);
  return {inputs, movable};
}

}  // namespace

std::string WhyMissed(const std::optional<KeyRecord>& earlier, const CompileInputs& now,
                      const std::string& key) {
  if (!earlier) return "no earlier compile is on record";
  if (earlier->key == key) return "the cache does not hold its last result";
  const CompileInputs& before = earlier->inputs;
  const KeyRules& rules = now.request.rules;
  if (before.request.rules.base_dir != rules.base_dir)
    return "ccache's base_dir has changed, and with it the key of each file below it";

  const std::string source = FullPath(now, now.request.steps.source);
  const std::string old_source = FullPath(before, before.request.steps.source);
  std::string differences =
      Differences({before, before.request.movable}, {now, now.request.movable}, source);
  // In another checkout every path differs. So compare again as if base_dir were above both
  // checkouts, and advise that setting if no difference is left.
  const std::string base = CommonDirectory(before, now);
  const bool is_other_checkout =
      before.request.movable.Abstract(old_source) != now.request.movable.Abstract(source);
  const bool is_shared_already = !rules.base_dir.empty() && IsWithin(base, rules.base_dir);
  if (is_other_checkout && base != "/" && !is_shared_already) {
    differences = Differences(UnderBase(before, base), UnderBase(now, base), source);
    if (differences.empty())
      return absl::StrCat(
          "the same file was compiled in another checkout; to share such results, "
          "set ccache's base_dir to ",
          base);
  }
  if (!differences.empty()) return differences;
  // The words, the programs and the files are the same, so one of the key's other parts differs.
  if (now.needs_own_directories)
    return "it holds the path of a temporary directory, and is no code of a shared library";
  if (before.request.steps.directory != now.request.steps.directory)
    return "it was last compiled in another directory, and its output depends on that";
  if (before.times != now.times) return "it uses the date, or the times of its headers";
  return "the order of its flags, the name of its output, or the answer of a __has_include differs";
}

}  // namespace cushim
