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

// CMake caches the old compiler's default architecture, or an empty one if there was none.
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
    return absl::StrCat(
        ReconfigureFix(Toolkit(), machine.NamingOf(Toolkit()), nvcc.root),
        HasUnusableArchitectures(nvcc, machine) ? " -UCMAKE_CUDA_ARCHITECTURES" : "");
  }
  if (context.system() == BuildSystem::kCMake) {
    return Phrase({.cmake = {absl::StrCat("-DCMAKE_CUDA_COMPILER=", nvcc.file),
                             absl::StrCat("-DCUDAToolkit_ROOT=", nvcc.root)}},
                  context);
  }
  const bool is_named_by_path = context.runs_nvcc() &&
                                context.system() != BuildSystem::kSetuptools &&
                                IsAbsolute(context.invocation()->compiler.word);
  if (!is_named_by_path) return ExportToolkit(nvcc, context);
  return Phrase({.flags = absl::StrCat("replace ", context.invocation()->compiler.word,
                                       " with: ", ShellQuote(nvcc.file))},
                context);
}

std::string ExportToolkit(const Nvcc& nvcc, const DiagnosisContext& context) {
  // A log's shell may have had other values than this one.
  const bool is_for_log = context.log() != nullptr;
  const auto agrees = [&](const std::string& program) {
    return !is_for_log && context.machine().NvccAt(program).version == nvcc.version;
  };
  Words settings;
  for (const absl::string_view name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"}) {
    const absl::string_view value = context.env().Get(name);
    const bool must_change =
        value.empty() ? name == "CUDA_HOME" && is_for_log : !agrees(JoinPath(value, "bin/nvcc"));
    if (must_change) settings.push_back(absl::StrCat(name, "=", ShellQuote(nvcc.root)));
  }
  if (const std::string value(context.env().Get("CUDACXX")); !value.empty() && !agrees(value))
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
  if (const Nvcc nvcc = context.machine().NvccAt(JoinPath(root, "bin/nvcc")); nvcc.found())
    return UseToolkit(nvcc, context);
  const Words flags = install.headers.found() ? Words{"-isystem", install.headers.dir}
                                              : Words{"-L", install.binaries.dir()};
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
  return absl::StrCat("on this machine: torch ", torch->version,
                      torch->cuda_version.empty() ? " without CUDA" : " for CUDA ",
                      torch->cuda_version, " (", torch->root, ")");
}

std::string DescribeNvcc(DiagnosisContext& context) {
  if (!context.nvcc().found()) return "";
  return absl::StrCat(context.log() != nullptr ? "nvcc here: " : "nvcc: ",
                      Describe(context.nvcc()));
}

}  // namespace cushim
