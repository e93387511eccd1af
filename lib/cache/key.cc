#include "lib/cache/key.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/build/target.h"
#include "lib/cache/source_survey.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// A change to what a key covers, or to what is stored under it, needs a new number.
constexpr absl::string_view kKeyVersion = "cushim key 2";

// Whether even an unused -D or -I can show in the output.
bool KeepsEveryOption(const CompileSteps& steps) {
  return steps.Has(Effect::kEmbedsMacros) || steps.Has(Effect::kRecordsOwnPath);
}

// The directory at or above the working one that an option such as -fdebug-prefix-map=/src/one=.
// takes out of the debug information. Empty unless there is just one.
std::string MappedDirectory(const CompileSteps& steps) {
  if (steps.passes.size() != 1 || steps.is_nvcc || KeepsEveryOption(steps)) return "";
  Words mapped;
  for (const StepOption& option : steps.options[0]) {
    absl::string_view word = option.words[0];
    const bool is_map = absl::ConsumePrefix(&word, "-fdebug-prefix-map=") ||
                        absl::ConsumePrefix(&word, "-ffile-prefix-map=");
    if (!is_map) continue;
    const std::string dir(word.substr(0, word.find('=')));
    if (steps.debug_directory.starts_with(dir)) AddOnce(mapped, dir);
  }
  if (mapped.size() != 1) return "";
  return mapped[0];
}

// Whether a -D or -U can have no effect: its name is in no source, and in no other option. The
// compiler itself may look at a name that starts with an underscore.
bool IsUnusedMacro(const StepOption& macro, const StepOptions& step, const CompileInputs& inputs) {
  const std::string name = MacroName(macro.words.back());
  if (!inputs.unused_macros.contains(name) || name.starts_with("_")) return false;
  return absl::c_none_of(step, [&](const StepOption& other) {
    return &other != &macro && HasWord(other.words.back(), name);
  });
}

// Whether the option's own words are hashed. `step` is the list that the option is in.
bool IsInKey(const StepOption& option, const StepOptions& step, const CompileInputs& inputs) {
  const CompileSteps& steps = inputs.request.steps;
  switch (option.effect) {
    case Effect::kMacro:
      return KeepsEveryOption(steps) || !IsUnusedMacro(option, step, inputs);
    case Effect::kSearch:
      return KeepsEveryOption(steps);
    case Effect::kNaming:
      // clang makes the names of relocatable device code unique with -cuid.
      return steps.Has(Effect::kRecordsOwnPath) ||
             (steps.Has(Effect::kRelocatable) && option.words[0].starts_with("-cuid="));
    case Effect::kColour:
      return false;
    default:
      return true;
  }
}

// The output as it is named from the working directory, if it is below that.
std::string RelativeOutput(const CompileSteps& steps) {
  return std::string(absl::StripPrefix(steps.output, steps.directory + "/"));
}

// The paths that show in the output, and so belong in the key. `mapped` is from MappedDirectory.
Words PlacesInOutput(const CompileInputs& inputs, const std::string& mapped) {
  const KeyRequest& request = inputs.request;
  const CompileSteps& steps = request.steps;
  Words places;
  // hash_dir=false leaves out the working directory, but not a relative name that an option such as
  // clang's -fdebug-compilation-dir=. has put in its place.
  const bool has_relative_directory = !IsAbsolute(steps.debug_directory);
  const bool directory_counts =
      steps.is_debug() && (request.rules.hash_dir || has_relative_directory);
  if (directory_counts || steps.Has(Effect::kRecordsOwnPath))
    places.push_back(request.movable.Abstract(steps.debug_directory.substr(mapped.size())));
  // The mapped directory matters if a source is below it. With -fdebug-prefix-map=/a=. the debug
  // information calls the header /a/h.h "./h.h", and with -fdebug-prefix-map=/b=. it says "/a/h.h".
  const auto is_mapped = [&](const std::string& source) { return source.starts_with(mapped); };
  if (!mapped.empty() && absl::c_any_of(inputs.sources, is_mapped))
    places.push_back(request.movable.Abstract(mapped));
  // nvcc generates symbol names that differ for each object. If a.o and b.o came from one entry, a
  // link of both would find those symbols defined twice.
  if (steps.is_nvcc) places.push_back(request.movable.Abstract(RelativeOutput(steps)));
  if (steps.Has(Effect::kRelocatable)) places.push_back(PlaceOfOutput(request));
  if (inputs.needs_own_directories) Append(places, request.movable.temporary());
  return places;
}

}  // namespace

std::string PlaceOfOutput(const KeyRequest& request) {
  // A relative path that names its target, such as CMakeFiles/app.dir/k.o, is unique in the build,
  // and the same in other build directories.
  std::string relative = RelativeOutput(request.steps);
  if (!IsAbsolute(relative) && !TargetOfObject(relative).empty()) return relative;
  const std::string& output = request.steps.output;
  if (request.movable.IsTemporary(output)) return request.movable.Abstract(output);
  // Only base_dir itself gets a placeholder. One for the working directory would give a/k.o and
  // b/k.o the same name.
  MovableDirectories base;
  base.AddBase(request.rules.base_dir, /*directory=*/"", /*source=*/"", /*words=*/{});
  return base.Abstract(output);
}

std::string KeyOf(const CompileInputs& inputs) {
  const CompileSteps& steps = inputs.request.steps;
  const MovableDirectories& movable = inputs.request.movable;
  const std::string mapped = MappedDirectory(steps);
  Hasher hasher;
  hasher.AddWord(kKeyVersion);
  for (const StepOptions& step : steps.options) {
    for (const StepOption& option : step) {
      if (!IsInKey(option, step, inputs)) continue;
      for (std::string word : option.words) {
        // Two checkouts that each map their own directory get the same words.
        if (!mapped.empty() && absl::StrContains(option.words[0], "-prefix-map"))
          absl::StrReplaceAll({{mapped + "=", "<mapped>="}}, &word);
        hasher.AddWord(movable.Abstract(word));
      }
    }
    hasher.AddWord("<end of step>");
  }
  for (const std::string& remark : steps.remarks) hasher.AddWord(movable.Abstract(remark));
  hasher.AddWords(PlacesInOutput(inputs, mapped));
  hasher.AddWords(inputs.programs);
  hasher.AddWords(inputs.named_files);
  hasher.AddWords(inputs.texts);
  hasher.AddWords({inputs.source_bytes, inputs.times});
  if (steps.stores_depfile) hasher.AddWord(inputs.depfile);
  return hasher.Finish();
}

}  // namespace cushim
