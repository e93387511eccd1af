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
#include "absl/strings/strip.h"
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

// `value`, a path or a list of paths, as it must be written to hold from any directory.
std::string MadeAbsolute(const std::string& value, const os::Environment& env) {
  Words paths = PathsIn(value, env.Get("HOME"));
  if (absl::c_all_of(paths, IsAbsolute)) return value;
  for (std::string& path : paths) path = JoinPath(os::WorkingDirectory(), path);
  return absl::StrJoin(paths, ":");
}

// Puts the settings in CUSHIM_* variables, so that each command of the build gets the same ones,
// wherever it runs. Defaults and values from the config file are left out, since each command finds
// those itself.
void ExportSettings(const Settings& settings, os::Environment& env) {
  for (const SettingValue& value : settings.values) {
    if (value.origin.empty() || value.origin.kind == Origin::Kind::kConfigFile) continue;
    std::string text = value.text;
    const bool names_install = LibraryByKey(value.key) != nullptr;
    if (names_install) text = MadeAbsolute(text, env);
    env.Set(SettingVariable(value.key), text);
  }
  // Under `run`, probes are repaired unless the user has said otherwise.
  if (settings.Get("probes").origin.empty()) {
    env.Set(SettingVariable("probes"), "repair");
  }
}

// The interpreters or environments that a command of Python, pip or uv may use, most likely first.
Words PythonsNamedBy(const Words& command, const os::Environment& env) {
  if (command.empty()) return {};
  const absl::string_view program = Basename(command[0]);
  const bool is_python = absl::StartsWith(program, "python") || absl::StartsWith(program, "pip");
  if (!is_python && program != "uv") return {};
  Words pythons;
  for (size_t i = 0; i < command.size(); ++i) {
    absl::string_view word = command[i];
    if (absl::ConsumePrefix(&word, "--python=")) pythons.emplace_back(word);
    if (i > 0 && IsOneOf(command[i - 1], {"--python", "-p"})) pythons.push_back(command[i]);
  }
  const bool has_active = !env.Get("VIRTUAL_ENV").empty() || !env.Get("CONDA_PREFIX").empty();
  if (is_python) {
    pythons.push_back(command[0]);
  } else if (!has_active) {
    pythons.emplace_back("./.venv");  // uv's default.
  }
  return pythons;
}

// The Python environment that `command` uses without its being active, as `.venv/bin/python` does;
// empty if there is none.
std::string PythonPrefixOf(const Words& command, const os::Environment& env) {
  for (const std::string& python : PythonsNamedBy(command, env)) {
    if (!absl::StrContains(python, '/')) continue;
    std::string prefix = Tidy(JoinPath(os::WorkingDirectory(), python));
    if (!os::IsDirectory(prefix)) prefix = Dirname(Dirname(prefix));
    const bool is_environment =
        os::Exists(JoinPath(prefix, "pyvenv.cfg")) || os::Exists(JoinPath(prefix, "conda-meta"));
    if (is_environment) return prefix;
  }
  return "";
}

// The user's variables that name an install, as they hold from any directory.
Words NamedVariables(const os::Environment& env) {
  Words assignments;
  for (const Library& library : Libraries()) {
    for (const NamedValue& named : NamedByEnvironment(library, env)) {
      const std::string& name = named.origin.name;
      if (name == "CUDACXX") {  // This variable holds a command, and not a path.
        assignments.push_back(absl::StrCat(name, "=", env.Get(name)));
      } else {
        assignments.push_back(absl::StrCat(name, "=", MadeAbsolute(named.value, env)));
      }
    }
  }
  return assignments;
}

// The full path of the program `name`; `name` itself if there is no such program.
std::string FullPathOfProgram(const std::string& name, const os::Environment& env) {
  const std::string file = env.FindProgram(name);
  if (file.empty()) return name;
  return JoinPath(os::WorkingDirectory(), file);
}

// Assignments that pin the host compiler which the environment gives nvcc, as conda's does, by its
// full path. A later build must use that compiler too, since the configure step has tested it.
Words HostCompilerVariables(const os::Environment& env) {
  Words assignments;
  const std::string ccbin(env.Get("NVCC_CCBIN"));
  if (!ccbin.empty())
    assignments.push_back(absl::StrCat("NVCC_CCBIN=", FullPathOfProgram(ccbin, env)));
  // Parsing a bare "nvcc" shows the -ccbin in NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS.
  const std::string named =
      ParseInvocation({"nvcc"}, env, os::WorkingDirectory()).value_or(Invocation()).host_compiler;
  if (!named.empty()) {
    const bool comes_last = absl::StrContains(env.Get("NVCC_APPEND_FLAGS"), named);
    const char* variable = comes_last ? "NVCC_APPEND_FLAGS" : "NVCC_PREPEND_FLAGS";
    assignments.push_back(absl::StrCat(variable, "=-ccbin=", FullPathOfProgram(named, env)));
  }
  return assignments;
}

// The variables that each compiler link records, for a later build from a shell that lacks them.
// `named` are the user's own, from before any install was supplied.
Words LinkDefaults(Words named, const Settings& settings, const os::Environment& env) {
  Words defaults = std::move(named);
  for (const SettingValue& value : settings.values) {
    const std::string variable = SettingVariable(value.key);
    if (env.IsSet(variable) && !IsOneOf(value.key, {"verbosity", "disable"}))
      defaults.push_back(absl::StrCat(variable, "=", env.Get(variable)));
  }
  Append(defaults, HostCompilerVariables(env));
  defaults.push_back(absl::StrCat(kSuppliedVariable, "=", env.Get(kSuppliedVariable)));
  return defaults;
}

// Whether to point the build's variables at the resolved install. One that builds find by
// themselves needs no variables.
bool ShouldSupply(const Library& library, const Resolution& resolution) {
  if (!resolution.decided() || resolution.has_problem()) return false;
  if (resolution.found_where_builds_look) return false;
  // Projects often bundle a library that is only headers. A copy that the user did not name must
  // not compete with that one.
  const bool is_only_headers = std::empty(library.libraries);
  return resolution.is_named || !is_only_headers;
}

// The words of a variable such as CC. A program whose path has blanks is one word.
Words CommandInVariable(absl::string_view variable, const os::Environment& env) {
  const std::string value(absl::StripAsciiWhitespace(env.Get(variable)));
  if (os::IsExecutable(value)) return {value};
  return SplitWords(value, Quoting::kShell).value_or(Words());
}

// Makes one attempt at a set-up, with its files below `root`.
class SetupMaker {
 public:
  SetupMaker(Resolver& resolver, std::string root)
      : resolver_(resolver), root_(std::move(root)), setup_{resolver.env()} {}

  // Selects the toolkit, supplies the installs, puts the compiler links on PATH, and stores the
  // files for the build tools. Fails if something cannot be stored below `root`, or its path cannot
  // be used.
  absl::StatusOr<Setup> Make(const Words& command) {
    os::Environment& env = setup_.env;
    ExportSettings(resolver_.settings(), env);
    const bool from_wheel = SelectToolkit(resolver_, env);
    const Words named = NamedVariables(env);
    env.Set(kNamedVariable, ShellJoin(named));
    RETURN_IF_ERROR(SupplyInstalls());

    const CompilerLinkMaker links(root_, LinkDefaults(named, resolver_.settings(), env), env);
    for (const char* variable : {"CC", "CXX", "CUDACXX"})
      RETURN_IF_ERROR(WrapCompiler(variable, links));

    ASSIGN_OR_RETURN(const std::string path, links.SearchPath());
    // This is the real nvcc. Once PATH has changed, the same search finds its link.
    const std::string nvcc = env.FindProgram("nvcc");
    env.Set("PATH", path);
    ASSIGN_OR_RETURN(const BuildToolFiles files,
                     StoreBuildToolFiles(root_, links.LauncherScript(), env));
    env.Set(kSetupVariable, files.dir);
    env.Set("CONFIG_SITE", files.config_site);
    CoverIsolatedTorch(command, files.dir, env);
    NameToolkit(nvcc, env.FindProgram("nvcc"), from_wheel, env);

    Append(setup_.findings, CheckExistingBuild(command, setup_.supplied, resolver_.env()));
    return std::move(setup_);
  }

 private:
  // Resolves each library, notes its problems, and supplies its install if ShouldSupply says so.
  // kSuppliedVariable tells the launcher which installs those are.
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
      // The build may not need the library at all, so a problem stops it only if the `conflict`
      // setting asks for that.
      for (Finding& finding : findings) finding.severity = resolver_.settings().conflict_severity();
      Append(setup_.findings, findings);
      if (!ShouldSupply(library, resolution)) continue;
      const Install& install = resolution.install;
      ASSIGN_OR_RETURN(setup_.env, SupplyInstall(install, root_, setup_.env));
      prefixes.push_back(absl::StrCat(library.key, "=", RootOf(install.place())));
      if (install.binaries.found())
        prefixes.push_back(absl::StrCat(library.key, "_lib=", RootOf(install.binaries.dir())));
      setup_.supplied.push_back(install);
    }
    setup_.env.Set(kSuppliedVariable, ShellJoin(prefixes));
    return absl::OkStatus();
  }

  // Points a variable such as CC at a compiler link. CC=gcc finds its link on PATH already, but
  // CC=/opt/bin/gcc and CC="ccache gcc" each need a link of their own.
  absl::Status WrapCompiler(absl::string_view variable, const CompilerLinkMaker& links) {
    os::Environment& env = setup_.env;
    const Words words = CommandInVariable(variable, env);
    const auto compiler = absl::c_find_if_not(words, IsWrapper);
    if (compiler == words.end() || !IdentifyCompiler(*compiler)) return absl::OkStatus();
    const bool is_bare_name = compiler == words.begin() && !absl::StrContains(*compiler, '/');
    if (is_bare_name) return absl::OkStatus();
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

Finding TemporarySetupWarning(const std::string& message, const absl::Status& cause) {
  return {.id = FindingId::kTemporarySetup,
          .message = message,
          .evidence = {std::string(cause.message())},
          .fix = "set XDG_DATA_HOME to a directory that only you can write to"};
}

// Makes the set-up in the first directory that can hold it, with a warning unless that is the data
// directory. If none can, returns the environment unchanged, with a warning.
Setup MakeAnywhere(Resolver& resolver, const Words& command) {
  const std::string data = DataRoot(resolver.env());
  absl::Status first_error;
  if (data.empty())
    first_error = absl::FailedPreconditionError("neither HOME nor XDG_DATA_HOME is set");
  Words roots = SetupRoots(resolver.env());
  roots.emplace_back();  // Stands for a new directory, which is made only as the last resort.
  for (std::string& root : roots) {
    if (root.empty()) root = os::MakeUniqueDirectory("/tmp", "cushim-setup-").value_or("/tmp");
    absl::StatusOr<Setup> setup = SetupMaker(resolver, root).Make(command);
    first_error.Update(setup.status());
    if (!setup.ok()) continue;
    if (root != data) {
      const std::string message = absl::StrCat("the set-up is in the temporary directory ", root);
      setup->findings.push_back(TemporarySetupWarning(message, first_error));
    }
    return *std::move(setup);
  }
  const Finding warning = TemporarySetupWarning(
      "the set-up cannot be stored anywhere, so the command runs without cushim", first_error);
  return {resolver.env(), {warning}};
}

}  // namespace

absl::StatusOr<Setup> SetUp(const Words& words, os::Environment env, const Words& command) {
  // An outer `run` or `shellenv` is undone first, so that its values do not pass for the user's.
  UndoRunVariables(env);
  RemoveLinksFromPath(env);
  const Settings settings = LoadSettings(words, env);
  if (settings.disabled) return Setup{env};
  RETURN_IF_ERROR(settings.error);

  const os::Environment before = env;
  const std::string python_prefix = PythonPrefixOf(command, env);
  if (!python_prefix.empty()) env.Set(kPythonPrefixVariable, python_prefix);
  Resolver resolver(settings, env, {os::WorkingDirectory()});
  Setup setup = MakeAnywhere(resolver, command);
  Append(setup.findings, settings.warnings);
  setup.env.Set(kRunMarkVariable, DescribeRunVariables(before, setup.env));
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
