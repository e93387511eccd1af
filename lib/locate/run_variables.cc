#include "lib/locate/run_variables.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

Words WordsIn(absl::string_view variable, const os::Environment& env) {
  return SplitWords(env.Get(variable), Quoting::kShell).value_or(Words());
}

std::string DigestOf(absl::string_view name, const os::Environment& env) {
  return Digest({absl::StrCat(name, "=", env.Get(name))});
}

// The value for `name` in `variable`, which holds a list of "NAME=value" words; empty if there is
// none.
std::string Lookup(absl::string_view name, absl::string_view variable, const os::Environment& env) {
  return std::string(os::Environment(WordsIn(variable, env)).Get(name));
}

// Whether the variable `name` has the value that `run` gave it.
bool IsSetByRun(absl::string_view name, const os::Environment& env) {
  if (env.Get(name).empty() || !env.IsSet(kSuppliedVariable)) return false;
  const std::string note = absl::StrCat(name, " ", DigestOf(name, env));
  return absl::StrContains(env.Get(kRunMarkVariable), note);
}

}  // namespace

std::string DescribeRunVariables(const os::Environment& before, const os::Environment& after) {
  Words notes;
  for (const std::string& name : after.NamesChangedSince(before)) {
    // PATH is not restored as a whole. A nested `run` only takes the compiler links out of it.
    if (name == "PATH") continue;
    std::string old_value = "unset";
    if (before.IsSet(name)) old_value = absl::StrCat("=", before.Get(name));
    Append(notes, {name, DigestOf(name, after), old_value});
  }
  return ShellJoin(notes);
}

void UndoRunVariables(os::Environment& env) {
  const Words notes = WordsIn(kRunMarkVariable, env);
  for (size_t i = 0; i + 2 < notes.size(); i += 3) {
    const std::string& name = notes[i];
    const std::string& digest = notes[i + 1];
    const std::string& old_value = notes[i + 2];
    if (DigestOf(name, env) != digest) continue;
    env.Unset(name);
    if (absl::StartsWith(old_value, "=")) env.Assign(name + old_value);
  }
  env.Unset(kRunMarkVariable);
}

std::string UsersValue(absl::string_view name, const os::Environment& env) {
  if (IsSetByRun(name, env)) return Lookup(name, kNamedVariable, env);
  return std::string(env.Get(name));
}

std::string SuppliedPrefix(absl::string_view key, const os::Environment& env) {
  return Lookup(key, kSuppliedVariable, env);
}

bool IsInSetup(const std::string& path) {
  static const re2::LazyRE2 kStored = {R"(/(?:prefixes|links)/v1-[0-9a-f]{16}/)", RE2::Latin1};
  return absl::StrContains(path, "/v1-") && RE2::PartialMatch(path, *kStored);
}

std::string LostSetupDirectoryIn(const std::string& text) {
  // A path may hold blanks, so it starts only at a line's start, a delimiter or an option like -I.
  constexpr char kSetupDirectory[] =
      R"((?m)(?:^|['";|`,]|\s-\w|[:=] ?)(/[^='";|`:,\n]*?/(?:links|compilers|hooks|prefixes)/v1-[0-9a-f]{16})[\w/.+-]*)";
  for (const std::string& dir : AllMatches(text, kSetupDirectory)) {
    if (!os::IsDirectory(dir)) return dir;
  }
  return "";
}

bool IsOfSuppliedInstall(const Library* library, const std::string& file,
                         const os::Environment& env) {
  if (library == nullptr || SuppliedPrefix(library->key, env).empty()) return false;
  const auto is_in = [&](const std::string& key) {
    const std::string prefix = SuppliedPrefix(key, env);
    return !prefix.empty() && IsWithin(os::RealPath(Dirname(file)), os::RealPath(prefix));
  };
  return IsInSetup(file) || is_in(std::string(library->key)) ||
         is_in(absl::StrCat(library->key, "_lib"));
}

}  // namespace cushim
