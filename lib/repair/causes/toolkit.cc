// Causes where the build finds no toolkit, or one that will not do.
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/torch.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {

Explanation ExplainNoNvcc(const Sighting& sighting, Scene& scene) {
  Finding finding = {.message = "the build found no working nvcc", .evidence = ListToolkits(scene)};
  if (absl::StrContains(sighting.line, "(found version")) {
    finding.message = "the build found nvcc, but not the headers or libraries of its toolkit";
    finding.fix =
        "install the runtime's development files; or, for a toolkit from conda or of wheels, "
        "configure a new build directory under: cushim run -- COMMAND";
    return finding;
  }
  if (const std::string asked = FirstMatch(sighting.line, R"((/[^\s'":]*/nvcc)\b)");
      !asked.empty() && !os::Exists(asked)) {
    finding.evidence.insert(finding.evidence.begin(),
                            absl::StrCat("it asked for ", asked, ", which is not on this machine"));
  }
  if (scene.toolkits().empty()) {
    finding.evidence.emplace_back(
        "this machine has none on PATH, in CUDA_HOME or in the usual places");
    finding.fix =
        "install the CUDA toolkit (conda's is cuda-nvcc); a driver, PyTorch or a runtime image has "
        "no nvcc";
    return finding;
  }
  if (scene.env().FindProgram("nvcc").empty()) finding.evidence.emplace_back("no nvcc is on PATH");
  finding.fix = scene.UseToolkit(scene.toolkits()[0]);
  return finding;
}

std::vector<Sighting> PredictNoNvcc(Scene& scene) {
  // check_language leaves NOTFOUND in a project that can do without CUDA.
  const bool missed = scene.invocation() == nullptr &&
                      absl::EndsWith(scene.build().Entry("CMAKE_CUDA_COMPILER"), "NOTFOUND");
  return std::vector<Sighting>(missed && !scene.toolkits().empty() ? 1 : 0);
}

Explanation ExplainClangsToolkit(const Sighting&, Scene& scene) {
  Finding finding = {.message = "clang compiles CUDA with a toolkit, and found none",
                     .evidence = ListToolkits(scene),
                     .fix = "install the CUDA toolkit, and name it with --cuda-path"};
  for (const Nvcc& nvcc : scene.toolkits()) {
    // In conda's layout, the directory that holds the headers is not the root.
    for (const std::string& root : {nvcc.root, Dirname(nvcc.include_dir)}) {
      if (!os::IsFile(JoinPath(root, "include/cuda.h")) ||
          !os::IsDirectory(JoinPath(root, "nvvm/libdevice")))
        continue;
      finding.fix = scene.Phrase({.flags = absl::StrCat("add: --cuda-path=", ShellQuote(root))});
      return finding;
    }
  }
  return finding;
}

Explanation ExplainBadToolkitRoot(const Sighting& sighting, Scene& scene) {
  const std::string value = sighting.value();
  const std::string variable = sighting.values.size() > 1 ? sighting.value(1) : "CUDA_HOME";
  Finding finding = {.message = absl::StrCat(variable, " is ", value,
                                             ", but must be one directory, the toolkit's root"),
                     .evidence = {absl::StrCat("PyTorch and Makefiles run ", value, "/bin/nvcc")},
                     .library = std::string(Toolkit().key)};
  const Words paths = PathsIn(value, scene.env().Get("HOME"));
  std::string root = paths.empty() ? "/usr/local/cuda" : paths[0];
  for (const std::string& path : paths) {
    if (os::IsExecutable(JoinPath(path, "bin/nvcc"))) root = path;
  }
  root = std::string(absl::StripSuffix(absl::StripSuffix(root, "/nvcc"), "/bin"));
  if (!os::IsExecutable(JoinPath(root, "bin/nvcc")))
    finding.evidence.push_back(
        absl::StrCat("not checked: ", root, ", which has no nvcc on this machine"));
  finding.fix = absl::StrCat("name the root alone: export ", variable, "=", ShellQuote(root));
  return finding;
}

std::vector<Sighting> PredictBadToolkitRoot(Scene& scene) {
  if (scene.invocation() != nullptr) return {};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::string value(scene.env().Get(variable));
    if (value.empty() || os::Exists(JoinPath(value, "bin/nvcc"))) continue;
    const bool is_list = absl::StrContains(value, ":") && !os::Exists(value);
    if (is_list || HasMatch(Tidy(value), "/bin(?:/nvcc)?$")) return {{{value, variable}}};
  }
  return {};
}

Explanation ExplainTorchToolkit(const Sighting& sighting, Scene& scene) {
  const std::optional<Torch> torch = ActiveTorch(scene.env());
  std::string wanted = sighting.value(1);
  if (wanted.empty()) wanted = scene.log() != nullptr ? scene.log()->torch_cuda_version : "";
  if (wanted.empty() && torch) wanted = torch->cuda_version;
  const std::string used = sighting.value();
  Finding finding = {
      .message = absl::StrCat("the toolkit", used.empty() ? "" : absl::StrCat(", CUDA ", used, ","),
                              " is not the one that PyTorch was built for",
                              wanted.empty() ? "" : absl::StrCat(", CUDA ", wanted)),
      .evidence = ListToolkits(scene),
      .library = std::string(Toolkit().key)};
  finding.evidence.push_back(DescribeTorchHere(scene.env()));
  finding.fix = absl::StrCat(
      "install the toolkit that torch.version.cuda names and set CUDA_HOME to it, or install a "
      "torch built for ",
      used.empty() ? "your toolkit" : absl::StrCat("CUDA ", used));
  for (const absl::string_view version : {MajorOf(wanted), absl::string_view(wanted)}) {
    for (const Nvcc& nvcc : scene.toolkits()) {
      if (!version.empty() && nvcc.version != used && VersionsAgree(nvcc.version, version))
        finding.fix = scene.ExportToolkit(nvcc);
    }
  }
  return finding;
}

Explanation ExplainOldToolkit(const Sighting& sighting, Scene& scene) {
  const std::string wanted = sighting.value();
  Finding finding = {.message = absl::StrCat("the project needs CUDA ", wanted,
                                             " or later, and the build found an older nvcc"),
                     .evidence = ListToolkits(scene),
                     .fix = absl::StrCat("install CUDA ", wanted,
                                         " or later, and name it in CUDA_HOME and first on PATH"),
                     .library = std::string(Toolkit().key)};
  const auto fits = absl::c_find_if(
      scene.toolkits(), [&](const Nvcc& nvcc) { return !IsOlder(nvcc.version, wanted); });
  if (fits != scene.toolkits().end()) finding.fix = scene.UseToolkit(*fits);
  return finding;
}

Explanation ExplainFailedTest(const Sighting&, Scene& scene) {
  const Nvcc& nvcc = scene.nvcc();
  Finding finding = {.message =
                         "nvcc failed the configure step's test of it; the usual cause is its host "
                         "compiler or its flags",
                     .evidence = ListToolkits(scene)};
  for (const char* variable : {"CUDACXX", "CUDAHOSTCXX", "CUDAARCHS", "CUDAFLAGS"}) {
    if (const absl::string_view value = scene.env().Get(variable); !value.empty())
      finding.evidence.push_back(absl::StrCat("set here: ", variable, "=", value));
  }
  finding.fix = absl::StrCat("to see nvcc's own message and its cause: cushim explain -- ",
                             ShellQuote(nvcc.found() ? nvcc.file : "nvcc"), " -x cu -c /dev/null");
  return finding;
}

}  // namespace cushim
