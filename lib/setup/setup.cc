#include "lib/setup/setup.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/compiler_link.h"
#include "lib/command/invocation.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/locate/resolution.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/existing_build.h"
#include "lib/setup/link_maker.h"
#include "lib/setup/store.h"
#include "lib/setup/supply_install.h"
#include "lib/setup/toolkit.h"
#include "lib/setup/torch_build.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

std::string MadeAbsolute(const std::string& value, const os::Environment& env) {
  Words paths = PathsIn(value, env.Get("HOME"));
  if (absl::c_all_of(paths, IsAbsolute)) return value;
  for (std::string& path : paths) path = JoinPath(os::WorkingDirectory(), path);
  return absl::StrJoin(paths, ":");
}

// Each command of the build must get the same settings, wherever it runs.
void ExportSettings(const Settings& settings, os::Environment& env) {
  for (const SettingValue& value : settings.values) {
    if (value.origin.empty() || value.origin.kind == Origin::Kind::kConfigFile) continue;
    env.Set(SettingVariable(value.key),
            LibraryByKey(value.key) != nullptr ? MadeAbsolute(value.text, env) : value.text);
  }
  if (settings.Get("probes").origin.empty()) {
    env.Set(SettingVariable("probes"), "repair");
  }
}

// `.venv/bin/python`, and the environment that uv would pick, count as active.
std::string PythonPrefixOf(const Words& command, const os::Environment& env) {
  if (command.empty()) return "";
  Words candidates;
  for (size_t i = 0; i < command.size(); ++i) {
    if (absl::StartsWith(command[i], "--python=")) candidates.push_back(command[i].substr(9));
    if (i > 0 && IsOneOf(command[i - 1], {"--python", "-p"})) candidates.push_back(command[i]);
  }
  const absl::string_view name = Basename(command[0]);
  if (absl::StartsWith(name, "python") || absl::StartsWith(name, "pip")) {
    candidates.push_back(command[0]);
  } else if (name != "uv") {
    return "";
  } else if (env.Get("VIRTUAL_ENV").empty() && env.Get("CONDA_PREFIX").empty()) {
    candidates.emplace_back("./.venv");
  }
  for (const std::string& given : candidates) {
    const std::string path = Tidy(JoinPath(os::WorkingDirectory(), given));
    std::string prefix = os::IsDirectory(path) ? path : Dirname(Dirname(path));
    const bool is_environment =
        os::Exists(JoinPath(prefix, "pyvenv.cfg")) || os::Exists(JoinPath(prefix, "conda-meta"));
    if (absl::StrContains(given, '/') && is_environment) return prefix;
  }
  return "";
}

// The user's variables that name an install, as they hold from any directory.
Words NamedVariables(const os::Environment& env) {
  Words assignments;
  for (const Library& library : Libraries()) {
    for (const NamedValue& named : NamedByEnvironment(library, env)) {
      const std::string value = named.origin.name == "CUDACXX" ? std::string(env.Get("CUDACXX"))
                                                               : MadeAbsolute(named.value, env);
      assignments.push_back(absl::StrCat(named.origin.name, "=", value));
    }
  }
  return assignments;
}

// conda names nvcc's host compiler in a variable, and the configure step tests that one.
Words HostCompilerVariables(const os::Environment& env) {
  Words assignments;
  const auto absolute = [&](const std::string& name) {
    const std::string file = env.FindProgram(name);
    return file.empty() ? name : JoinPath(os::WorkingDirectory(), file);
  };
  if (const std::string name(env.Get("NVCC_CCBIN")); !name.empty())
    assignments.push_back(absl::StrCat("NVCC_CCBIN=", absolute(name)));
  const std::string named =
      ParseInvocation({"nvcc"}, env, os::WorkingDirectory()).value_or(Invocation()).host_compiler;
  if (!named.empty()) {
    const bool comes_last = absl::StrContains(env.Get("NVCC_APPEND_FLAGS"), named);
    assignments.push_back(absl::StrCat(comes_last ? "NVCC_APPEND_FLAGS" : "NVCC_PREPEND_FLAGS",
                                       "=-ccbin=", absolute(named)));
  }
  return assignments;
}

class SetupMaker {
 public:
  SetupMaker(Resolver& resolver, std::string root)
      : resolver_(resolver), root_(std::move(root)), setup_{resolver.env()} {}

  absl::StatusOr<Setup> Make(const Words& command) {
    os::Environment& env = setup_.env;
    ExportSettings(resolver_.settings(), env);
    const bool from_wheel = SelectToolkit(resolver_, env);
    Words defaults = NamedVariables(env);
    env.Set(kNamedVariable, ShellJoin(defaults));
    RETURN_IF_ERROR(SupplyInstalls());

    // What a later build needs, if its shell has none of this.
    for (const SettingValue& value : resolver_.settings().values) {
      const std::string variable = SettingVariable(value.key);
      if (env.IsSet(variable) && !IsOneOf(value.key, {"verbosity", "disable"}))
        defaults.push_back(absl::StrCat(variable, "=", env.Get(variable)));
    }
    Append(defaults, HostCompilerVariables(env));
    defaults.push_back(absl::StrCat(kSuppliedVariable, "=", env.Get(kSuppliedVariable)));
    const CompilerLinkMaker links(root_, std::move(defaults), env);
    for (const char* variable : {"CC", "CXX", "CUDACXX"})
      RETURN_IF_ERROR(WrapCompiler(variable, links));

    ASSIGN_OR_RETURN(const std::string path, links.SearchPath());
    const std::string nvcc = env.FindProgram("nvcc");
    env.Set("PATH", path);
    RETURN_IF_ERROR(SetUpBuildTools(root_, links.LauncherScript(), env));
    CoverIsolatedTorch(command, std::string(env.Get(kSetupVariable)), env);
    NameToolkit(nvcc, env.FindProgram("nvcc"), from_wheel, env);

    Append(setup_.findings, CheckExistingBuild(command, setup_.supplied, resolver_.env()));
    return std::move(setup_);
  }

 private:
  absl::Status SupplyInstalls() {
    const Invocation typical = TypicalCompile(resolver_);
    CommandLookup lookup(resolver_, typical);
    Words prefixes;
    for (const Library& library : StandaloneLibraries()) {
      const Resolution resolution = lookup.Resolve(library, {});
      Findings findings = resolution.conflicts;
      for (const auto& problem : {resolution.headers_problem, resolution.binaries_problem}) {
        if (problem) AddOnce(findings, *problem);
      }
      // The build may not need the library at all, so it goes ahead unless told otherwise.
      for (Finding& finding : findings) finding.severity = resolver_.settings().conflict_severity();
      Append(setup_.findings, findings);
      if (!resolution.decided() || resolution.has_problem()) continue;
      // Naming a copy that nobody asked for would set it against one that the project bundles.
      if (resolution.found_where_builds_look ||
          (!resolution.is_named && std::empty(library.libraries)))
        continue;
      const Install& install = resolution.install;
      RETURN_IF_ERROR(SupplyInstall(install, root_, setup_.env));
      prefixes.push_back(absl::StrCat(library.key, "=", RootOf(install.place())));
      if (install.binaries.found())
        prefixes.push_back(absl::StrCat(library.key, "_lib=", RootOf(install.binaries.dir())));
      setup_.supplied.push_back(install);
    }
    setup_.env.Set(kSuppliedVariable, ShellJoin(prefixes));
    return absl::OkStatus();
  }

  // A bare name finds its link on PATH. A path, or a cache with its compiler, gets a link of its
  // own.
  absl::Status WrapCompiler(absl::string_view variable, const CompilerLinkMaker& links) {
    os::Environment& env = setup_.env;
    const std::string value(absl::StripAsciiWhitespace(env.Get(variable)));
    const Words words = os::IsExecutable(value)
                            ? Words{value}
                            : SplitWords(value, Quoting::kShell).value_or(Words());
    const auto compiler = absl::c_find_if_not(words, IsWrapper);
    if (compiler == words.end() || !IdentifyCompiler(*compiler)) return absl::OkStatus();
    if (compiler == words.begin() && !absl::StrContains(*compiler, '/')) return absl::OkStatus();
    Words command;
    for (auto word = words.begin(); word <= compiler; ++word) {
      const std::string file = env.FindProgram(*word);
      if (file.empty() || IsCompilerLink(file)) return absl::OkStatus();
      command.push_back(JoinPath(os::WorkingDirectory(), file));
    }
    ASSIGN_OR_RETURN(const std::string link, links.LinkTo(command));
    // Build systems split this variable at blanks, each in its own way.
    if (!IsSafeForNvcc(link))
      return absl::InvalidArgumentError(absl::StrCat(variable, " cannot carry the path ", link));
    env.Set(variable, ShellJoin(Wrap({{link}}, {compiler + 1, words.end()})));
    return absl::OkStatus();
  }

  Resolver& resolver_;
  std::string root_;
  Setup setup_;
};

Setup MakeAnywhere(Resolver& resolver, const Words& command) {
  const std::string data = DataRoot(resolver.env());
  absl::Status fault = data.empty()
                           ? absl::FailedPreconditionError("neither HOME nor XDG_DATA_HOME is set")
                           : absl::OkStatus();
  const auto warning = [&](const std::string& message) {
    return Finding{.id = FindingId::kTemporarySetup,
                   .message = message,
                   .evidence = {std::string(fault.message())},
                   .fix = "set XDG_DATA_HOME to a directory that only you can write to"};
  };
  Words roots = SetupRoots(resolver.env());
  roots.emplace_back();
  for (std::string& root : roots) {
    if (root.empty()) root = os::MakeUniqueDirectory("/tmp", "cushim-setup-").value_or("/tmp");
    absl::StatusOr<Setup> setup = SetupMaker(resolver, root).Make(command);
    fault.Update(setup.status());
    if (!setup.ok()) continue;
    if (root != data)
      setup->findings.push_back(
          warning(absl::StrCat("the set-up is in the temporary directory ", root)));
    return *std::move(setup);
  }
  return {resolver.env(),
          {warning("the set-up cannot be stored anywhere, so the command runs without cushim")}};
}

}  // namespace

absl::StatusOr<Setup> SetUp(const Words& words, os::Environment env, const Words& command) {
  UndoExports(env);
  RemoveLinksFromPath(env);
  const Settings settings = LoadSettings(words, env);
  if (settings.disabled) return Setup{env};
  RETURN_IF_ERROR(settings.error);

  const os::Environment before = env;
  if (const std::string prefix = PythonPrefixOf(command, env); !prefix.empty())
    env.Set(kPythonPrefixVariable, prefix);
  Resolver resolver(settings, env, {os::WorkingDirectory()});
  Setup setup = MakeAnywhere(resolver, command);
  Append(setup.findings, settings.warnings);
  setup.env.Set(kExportedVariable, DescribeExports(before, setup.env));
  return setup;
}

std::string ShellCommands(const os::Environment& before, const os::Environment& after) {
  std::string text;
  for (const std::string& name : before.NamesChangedSince(after)) {
    if (IsIdentifier(name) && !after.IsSet(name)) absl::StrAppend(&text, "unset ", name, ";\n");
  }
  for (const std::string& name : after.NamesChangedSince(before)) {
    if (IsIdentifier(name))
      absl::StrAppend(&text, "export ", name, "=", ShellQuote(after.Get(name)), ";\n");
  }
  return text;
}

}  // namespace cushim
