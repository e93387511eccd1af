#include "lib/setup/setup.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/setup/compilers.h"
#include "lib/setup/existing_build.h"
#include "lib/setup/present.h"
#include "lib/state/alias.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

std::string_view NameOf(std::string_view entry) { return entry.substr(0, entry.find('=')); }

// The "NAME=value" entries of `after` that `before` lacks.
Words Changes(const os::Environment& before, const os::Environment& after) {
  Words changes;
  for (const std::string_view entry : after.entries()) {
    if (!Contains(before.entries(), entry)) changes.emplace_back(entry);
  }
  std::sort(changes.begin(), changes.end());
  return changes;
}

// For each variable that was set: its name, a digest of its new value, and "=OLD" or "unset".
std::string UndoNotes(const os::Environment& before, const os::Environment& after) {
  Words notes;
  for (const std::string& entry : Changes(before, after)) {
    const std::string name(NameOf(entry));
    if (name != "PATH") {
      Append(notes,
             {name, Digest({entry}), before.IsSet(name) ? Cat("=", before.Get(name)) : "unset"});
    }
  }
  return ShellJoin(notes);
}

// Restores what an earlier set-up changed, except where the user has changed it since.
void Undo(os::Environment& env) {
  const Words notes = SplitWords(env.Get(kExportedVariable), Quoting::kShell).value_or(Words());
  for (size_t i = 0; i + 2 < notes.size(); i += 3) {
    const std::string& name = notes[i];
    if (Digest({Cat(name, "=", env.Get(name))}) != notes[i + 1]) continue;
    env.Unset(name);
    if (notes[i + 2].starts_with('=')) env.Assign(Cat(name, notes[i + 2]));
  }
  env.Unset(kExportedVariable);
  RemoveAliasesFromPath(env);
}

// Each command of the build must get the same settings, wherever it runs.
void ExportSettings(const Settings& settings, os::Environment& env) {
  for (const Setting& setting : settings.all()) {
    if (setting.layer < Setting::Layer::kEnvironment) continue;
    Words paths =
        LibraryByKey(setting.key) != nullptr ? PathsIn(setting.value, env.Get("HOME")) : Words();
    for (std::string& path : paths) path = JoinPath(os::WorkingDirectory(), path);
    env.Set(SettingVariable(setting.key), paths.empty() ? setting.value : JoinWords(paths, ":"));
  }
  if (settings.Get("probes").layer == Setting::Layer::kDefault) {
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
    env.Set("PATH", Cat(bin, ":", env.Get("PATH")));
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
    if (absl::Status status = Present(resolution.install, setup.env); !status.ok()) return status;
    presented.push_back(resolution.install);
  }
  return absl::OkStatus();
}

// What a later build needs, if its shell has none of this.
Words Defaults(const os::Environment& env) {
  Words defaults;
  for (const Library& library : Libraries()) {
    for (const NamedValue& named : NamedByEnvironment(library, env)) {
      defaults.push_back(Cat(named.origin, "=", named.value));
    }
  }
  for (const std::string_view entry : env.entries()) {
    if (entry.starts_with(SettingVariable("")) && NameOf(entry) != kActiveVariable &&
        NameOf(entry) != SettingVariable("verbosity") &&
        NameOf(entry) != SettingVariable("disable")) {
      defaults.emplace_back(entry);
    }
  }
  std::sort(defaults.begin(), defaults.end());
  return defaults;
}

}  // namespace

absl::StatusOr<Setup> SetUp(const Words& words, os::Environment env, const Words& command) {
  Undo(env);
  const absl::StatusOr<Settings> settings = Settings::Load(words, env);
  if (!settings.ok()) return settings.status();
  Setup setup = {env, settings->warnings()};
  if (settings->disabled()) return setup;
  Resolver resolver(*settings, env, {os::WorkingDirectory(), false}, Resolver::Access::kReadOnly);
  const Invocation typical = TypicalCompile(resolver);
  CommandLookup lookup(resolver, typical);
  ExportSettings(*settings, setup.env);
  SelectToolkit(lookup, setup.env);
  std::vector<Install> presented;
  absl::Status status = PresentInstalls(lookup, presented, setup);
  if (status.ok()) status = InterposeCompilers(Defaults(setup.env), setup.env);
  if (!status.ok()) return status;
  // The build may not need the library at all, so it goes ahead unless told otherwise.
  for (Finding& finding : setup.findings) {
    finding.severity = settings->conflicts_fail() && !finding.library.empty() ? Severity::kError
                                                                              : Severity::kWarning;
  }
  Append(setup.findings, CheckExistingBuild(command, presented, env));
  setup.env.Set(kExportedVariable, UndoNotes(env, setup.env));
  return setup;
}

std::string ShellCommands(const os::Environment& before, const os::Environment& after) {
  std::string text;
  for (const std::string_view entry : before.entries()) {
    if (IsIdentifier(NameOf(entry)) && !after.IsSet(NameOf(entry))) {
      text += Cat("unset ", NameOf(entry), ";\n");
    }
  }
  for (const std::string& entry : Changes(before, after)) {
    if (IsIdentifier(NameOf(entry))) {
      text += Cat("export ", NameOf(entry), "=", ShellQuote(after.Get(NameOf(entry))), ";\n");
    }
  }
  return text;
}

}  // namespace cushim
