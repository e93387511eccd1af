#include "lib/explain/fixes.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/locate/bad_path.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/torch.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

// Whether the cached CMAKE_CUDA_ARCHITECTURES is empty, or has one that `nvcc` lacks. CMake caches
// the old compiler's default architecture there, or an empty value if there was no compiler.
bool HasUnusableArchitectures(const Nvcc& nvcc, Machine& machine) {
  for (const auto& [name, value] : machine.WholeCMakeCache()) {
    if (name != "CMAKE_CUDA_ARCHITECTURES") continue;
    const auto is_known = [&](const std::string& cached) {
      return absl::c_linear_search(nvcc.architectures, cached);
    };
    return value.empty() || !absl::c_all_of(AllMatches(value, R"((\d+))"), is_known);
  }
  return false;
}

}  // namespace

std::string Phrase(const Change& change, const DiagnosisContext& context) {
  return BuildSystem::Get(context.system()).Phrase(change, context.build());
}

std::string UseToolkit(const Nvcc& nvcc, const DiagnosisContext& context) {
  Machine& machine = context.machine();
  if (context.system() == BuildSystem::kCMake && context.build().is_cmake) {
    std::string fix = ReconfigureFix(Toolkit(), machine.NamingOf(Toolkit()), nvcc.root);
    if (HasUnusableArchitectures(nvcc, machine)) fix += " -UCMAKE_CUDA_ARCHITECTURES";
    return fix;
  }
  if (context.system() == BuildSystem::kCMake) {
    return Phrase({.cmake = {absl::StrCat("-DCMAKE_CUDA_COMPILER=", nvcc.file),
                             absl::StrCat("-DCUDAToolkit_ROOT=", nvcc.root)}},
                  context);
  }
  // A build that runs nvcc by its full path does not follow PATH, so the path itself must change.
  // Under setuptools, that path comes from CUDA_HOME.
  const bool is_named_by_path = context.runs_nvcc() &&
                                context.system() != BuildSystem::kSetuptools &&
                                IsAbsolute(context.invocation()->compiler.word);
  if (!is_named_by_path) return ExportToolkit(nvcc, context);
  return Phrase({.flags = absl::StrCat("replace ", context.invocation()->compiler.word,
                                       " with: ", ShellQuote(nvcc.file))},
                context);
}

std::string ExportToolkit(const Nvcc& nvcc, const DiagnosisContext& context) {
  // Whether `program` is already an nvcc of the wanted version. Never so for a log, whose shell may
  // have had other values than this one.
  const auto agrees = [&](const std::string& program) {
    return context.is_local() && context.machine().NvccAt(program).version == nvcc.version;
  };
  // A variable that is not set stays so, except that a log's fix always sets CUDA_HOME.
  const auto must_change = [&](absl::string_view variable) {
    const absl::string_view root = context.env().Get(variable);
    if (root.empty()) return variable == "CUDA_HOME" && !context.is_local();
    return !agrees(JoinPath(root, "bin/nvcc"));
  };
  Words settings;
  for (const absl::string_view name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"}) {
    if (must_change(name)) settings.push_back(absl::StrCat(name, "=", ShellQuote(nvcc.root)));
  }
  const std::string cudacxx(context.env().Get("CUDACXX"));
  if (!cudacxx.empty() && !agrees(cudacxx))
    settings.push_back(absl::StrCat("CUDACXX=", ShellQuote(nvcc.file)));
  if (settings.empty() || !agrees("nvcc"))
    settings.push_back(absl::StrCat("PATH=", ShellQuote(Dirname(nvcc.file)), ":\"$PATH\""));
  return absl::StrCat("use CUDA ", nvcc.version, " throughout: export ",
                      absl::StrJoin(settings, " "));
}

std::string UseInstall(const Install& install, const DiagnosisContext& context) {
  const Library& library = *install.library;
  const std::string root = AboveTargets(RootOf(install.place()));
  if (library.is_standalone()) {
    const Naming naming = context.machine().NamingOf(library);
    if (!naming.cmake.empty()) return ReconfigureFix(library, naming, root);
    return absl::StrCat("build from clean with that one: cushim ", library.key, "=",
                        ShellQuote(root), " run -- COMMAND");
  }
  // For a part of the toolkit, the build switches to that whole toolkit. Only a part that has no
  // nvcc beside it is added by a flag.
  const Nvcc nvcc = context.machine().NvccAt(JoinPath(root, "bin/nvcc"));
  if (nvcc.found()) return UseToolkit(nvcc, context);
  Words flags = {"-isystem", install.headers.dir};
  if (!install.headers.found()) flags = {"-L", install.binaries.dir()};
  return Phrase({.flags = absl::StrCat("if it is for the same CUDA, add: ", ShellJoin(flags))},
                context);
}

std::string LoadFrom(const std::string& dir) {
  return absl::StrCat("load it from there: export LD_LIBRARY_PATH=", ShellQuote(dir),
                      "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}");
}

Words ListToolkits(Machine& machine) {
  Words lines;
  for (const Nvcc& nvcc : machine.Nvccs())
    lines.push_back(absl::StrCat("on this machine: ", Describe(nvcc)));
  return lines;
}

std::string DescribeTorchHere(Machine& machine) {
  const std::optional<Torch> torch = machine.ActiveTorch();
  if (!torch) return "not checked: PyTorch, which the active Python environment does not have";
  std::string built_for = " without CUDA";
  if (!torch->cuda_version.empty()) built_for = " for CUDA " + torch->cuda_version;
  return absl::StrCat("on this machine: torch ", torch->version, built_for, " (", torch->root, ")");
}

std::string DescribeNvcc(DiagnosisContext& context) {
  if (!context.nvcc().found()) return "";
  return absl::StrCat(context.Label("nvcc"), Describe(context.nvcc()));
}

}  // namespace cushim
