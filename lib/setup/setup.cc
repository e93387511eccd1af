#include "lib/setup/setup.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/setup/compilers.h"
#include "lib/setup/existing_build.h"
#include "lib/setup/present.h"
#include "lib/state/alias.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

absl::string_view NameOf(absl::string_view entry) { return entry.substr(0, entry.find('=')); }

// The "NAME=value" entries of `after` that `before` lacks.
Words Changes(const os::Environment& before, const os::Environment& after) {
  Words changes;
  for (const absl::string_view entry : after.entries()) {
    if (!absl::c_linear_search(before.entries(), entry)) changes.emplace_back(entry);
  }
  absl::c_sort(changes);
  return changes;
}

// For each variable that was set: its name, a digest of its new value, and "=OLD" or "unset".
std::string UndoNotes(const os::Environment& before, const os::Environment& after) {
  Words notes;
  for (const std::string& entry : Changes(before, after)) {
    const std::string name(NameOf(entry));
    if (name != "PATH") {
      Append(notes, {name, Digest({entry}),
                     before.IsSet(name) ? absl::StrCat("=", before.Get(name)) : "unset"});
    }
  }
  return ShellJoin(notes);
}

// Restores what an earlier set-up changed, except where the user has changed it since.
void Undo(os::Environment& env) {
  const Words notes = SplitWords(env.Get(kExportedVariable), Quoting::kShell).value_or(Words());
  for (size_t i = 0; i + 2 < notes.size(); i += 3) {
    const std::string& name = notes[i];
    if (Digest({absl::StrCat(name, "=", env.Get(name))}) != notes[i + 1]) continue;
    env.Unset(name);
    if (absl::StartsWith(notes[i + 2], "=")) env.Assign(absl::StrCat(name, notes[i + 2]));
  }
  env.Unset(kExportedVariable);
  RemoveAliasesFromPath(env);
}

// Each command of the build must get the same settings, wherever it runs.
void ExportSettings(const Settings& settings, os::Environment& env) {
  for (const SettingValue& value : settings.values) {
    if (value.origin.empty() || value.origin.kind == Origin::Kind::kConfigFile) continue;
    Words paths =
        LibraryByKey(value.key) != nullptr ? PathsIn(value.text, env.Get("HOME")) : Words();
    for (std::string& path : paths) path = JoinPath(os::WorkingDirectory(), path);
    env.Set(SettingVariable(value.key), paths.empty() ? value.text : absl::StrJoin(paths, ":"));
  }
  if (settings.Get("probes").origin.empty()) {
    env.Set(SettingVariable("probes"), "repair");
  }
}

// With the `cuda` setting, that toolkit's nvcc is the one to find.
void SelectToolkit(CommandLookup& lookup, os::Environment& env) {
  const Resolution& toolkit = lookup.Known(Toolkit());
  if (toolkit.level != Level::kSetting || !toolkit.install.found()) return;
  const std::string root = AboveTargets(RootOf(toolkit.install.place()));
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"}) {
    env.Set(variable, root);
  }
  const std::string bin = JoinPath(root, "bin");
  if (!os::SameFile(Dirname(env.FindProgram("nvcc")), bin)) {
    env.Set("PATH", absl::StrCat(bin, ":", env.Get("PATH")));
  }
}

absl::Status PresentInstalls(CommandLookup& lookup, std::vector<Install>& presented, Setup& setup) {
  for (const Library& library : Libraries()) {
    if (library.kind != Kind::kStandalone) continue;
    const Resolution resolution = lookup.Resolve(library, {});
    for (const auto& problem : {resolution.headers_problem, resolution.binaries_problem}) {
      if (problem) AddOnce(setup.findings, *problem);
    }
    Append(setup.findings, resolution.conflicts);
    if (!resolution.decided() || resolution.has_problem()) continue;
    // Naming a copy that nobody asked for would set it against one that the project bundles.
    if (resolution.found_where_builds_look) continue;
    RETURN_IF_ERROR(Present(resolution.install, setup.env));
    presented.push_back(resolution.install);
  }
  return absl::OkStatus();
}

// What a later build needs, if its shell has none of this.
Words Defaults(const os::Environment& env) {
  Words defaults;
  for (const Library& library : Libraries()) {
    for (const NamedValue& named : NamedByEnvironment(library, env)) {
      defaults.push_back(absl::StrCat(named.origin.name, "=", named.value));
    }
  }
  for (const absl::string_view entry : env.entries()) {
    if (absl::StartsWith(entry, SettingVariable("")) && NameOf(entry) != kActiveVariable &&
        NameOf(entry) != SettingVariable("verbosity") &&
        NameOf(entry) != SettingVariable("disable")) {
      defaults.emplace_back(entry);
    }
  }
  absl::c_sort(defaults);
  return defaults;
}

}  // namespace

absl::StatusOr<Setup> SetUp(const Words& words, os::Environment env, const Words& command) {
  Undo(env);
  const Settings settings = LoadSettings(words, env);
  RETURN_IF_ERROR(settings.error);
  Setup setup = {env, settings.warnings};
  if (settings.disabled) return setup;
  Resolver resolver(settings, env, {os::WorkingDirectory()});
  const Invocation typical = TypicalCompile(resolver);
  CommandLookup lookup(resolver, typical);
  ExportSettings(settings, setup.env);
  SelectToolkit(lookup, setup.env);
  std::vector<Install> presented;
  absl::Status status = PresentInstalls(lookup, presented, setup);
  if (status.ok()) status = InterposeCompilers(Defaults(setup.env), setup.env);
  if (!status.ok()) return status;
  // The build may not need the library at all, so it goes ahead unless told otherwise.
  for (Finding& finding : setup.findings) {
    finding.severity = finding.library.empty() ? Severity::kWarning : settings.conflict_severity();
  }
  Append(setup.findings, CheckExistingBuild(command, presented, env));
  setup.env.Set(kExportedVariable, UndoNotes(env, setup.env));
  return setup;
}

std::string ShellCommands(const os::Environment& before, const os::Environment& after) {
  std::string text;
  for (const absl::string_view entry : before.entries()) {
    if (IsIdentifier(NameOf(entry)) && !after.IsSet(NameOf(entry))) {
      absl::StrAppend(&text, "unset ", NameOf(entry), ";\n");
    }
  }
  for (const std::string& entry : Changes(before, after)) {
    if (IsIdentifier(NameOf(entry))) {
      absl::StrAppend(&text, "export ", NameOf(entry), "=", ShellQuote(after.Get(NameOf(entry))),
                      ";\n");
    }
  }
  return text;
}

}  // namespace cushim
