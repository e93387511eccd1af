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

std::string Lookup(absl::string_view name, absl::string_view variable, const os::Environment& env) {
  return std::string(os::Environment(WordsIn(variable, env)).Get(name));
}

}  // namespace

std::string DescribeExports(const os::Environment& before, const os::Environment& after) {
  Words notes;
  for (const std::string& name : after.NamesChangedSince(before)) {
    if (name != "PATH")
      Append(notes, {name, DigestOf(name, after),
                     before.IsSet(name) ? absl::StrCat("=", before.Get(name)) : "unset"});
  }
  return ShellJoin(notes);
}

void UndoExports(os::Environment& env) {
  const Words notes = WordsIn(kExportedVariable, env);
  for (size_t i = 0; i + 2 < notes.size(); i += 3) {
    const std::string& name = notes[i];
    if (DigestOf(name, env) != notes[i + 1]) continue;
    env.Unset(name);
    if (absl::StartsWith(notes[i + 2], "=")) env.Assign(name + notes[i + 2]);
  }
  env.Unset(kExportedVariable);
}

bool IsExported(absl::string_view name, const os::Environment& env) {
  return !env.Get(name).empty() && env.IsSet(kSuppliedVariable) &&
         absl::StrContains(env.Get(kExportedVariable),
                           absl::StrCat(name, " ", DigestOf(name, env)));
}

std::string UsersValue(absl::string_view name, const os::Environment& env) {
  return IsExported(name, env) ? Lookup(name, kNamedVariable, env) : std::string(env.Get(name));
}

std::string SuppliedPrefix(absl::string_view key, const os::Environment& env) {
  return Lookup(key, kSuppliedVariable, env);
}

bool IsInSetup(const std::string& path) {
  static const re2::LazyRE2 kStored = {R"(/(?:prefixes|links)/v1-[0-9a-f]{16}/)", RE2::Latin1};
  return absl::StrContains(path, "/v1-") && RE2::PartialMatch(path, *kStored);
}

std::string LostSetupDirectoryIn(const std::string& text) {
  for (
      const std::string& dir : AllMatches(
          text,
          R"((?m)(?:^|['";|`,]|\s-\w|[:=] ?)(/[^='";|`:,\n]*?/(?:links|compilers|hooks|prefixes)/v1-[0-9a-f]{16})[\w/.+-]*)")) {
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
