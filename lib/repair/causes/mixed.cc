// Causes where parts of two toolkits meet in one build.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The runtime headers that an nvcc command gets, if they are not of nvcc's version.
std::optional<std::pair<SearchDir, Headers>> ForeignHeaders(Scene& scene) {
  if (!scene.runs_nvcc() || !scene.invocation()->preprocesses()) return std::nullopt;
  const std::optional<SearchDir> dir =
      CommandLookup(scene.resolver(), *scene.invocation()).ReachedHeaders(Toolkit());
  if (!dir || !scene.nvcc().found()) return std::nullopt;
  Headers headers = HeadersIn(Toolkit(), dir->path);
  if (VersionsAgree(headers.version, scene.nvcc().version)) return std::nullopt;
  return std::pair(*dir, std::move(headers));
}

// The fix for a mixture whose parts the log does not name.
std::string UseOneToolkit(Scene& scene) {
  return scene.nvcc().found()
             ? scene.UseToolkit(scene.nvcc())
             : "make PATH, CUDA_HOME and every -I name one toolkit, and rebuild from clean";
}

// The version of the wheel `name` in the environment that `nvcc` is a wheel of; empty if none.
std::string WheelVersion(const Nvcc& nvcc, absl::string_view name) {
  const std::string site = nvcc.found() ? SiteOf(nvcc.root) : "";
  const Words found = site.empty() ? Words() : os::Glob(site, absl::StrCat(name, "-*.dist-info"));
  return found.empty() ? "" : FirstMatch(Basename(found[0]), R"(-([\d.]+)\.)");
}

}  // namespace

Explanation ExplainDisagreement(const Sighting&, Scene& scene) {
  Finding finding = {.message = "the tools are set to use different CUDA toolkits",
                     .library = std::string(Toolkit().key)};
  for (const Nvcc& nvcc : scene.toolkits()) {
    if (!nvcc.named_by.empty()) finding.evidence.push_back(Describe(nvcc));
  }
  const Nvcc& first = scene.toolkits()[0];
  const Nvcc cached_root = NvccUnder(scene.build().Entry("CUDA_TOOLKIT_ROOT_DIR"), scene.env());
  finding.fix = cached_root.found() && cached_root.version != first.version
                    ? scene.UseToolkit(first)
                    : scene.ExportToolkit(first);
  return finding;
}

std::vector<Sighting> PredictDisagreement(Scene& scene) {
  if (scene.invocation() != nullptr) return {};
  Words versions;
  for (const Nvcc& nvcc : scene.toolkits()) {
    if (!nvcc.named_by.empty()) AddOnce(versions, nvcc.version);
  }
  return std::vector<Sighting>(versions.size() > 1 ? 1 : 0);
}

Explanation ExplainForeignHeaders(const Sighting& sighting, Scene& scene) {
  Finding finding = {.library = std::string(Toolkit().key)};
  const auto foreign = ForeignHeaders(scene);
  if (!foreign) {
    // An error inside a toolkit header has many other causes.
    const bool is_telling =
        sighting.values.empty() || HasMatch(sighting.line, "__cudaLaunch|are incompatible");
    if (scene.log() == nullptr || !is_telling) return std::nullopt;
    finding.message = "nvcc and the CUDA headers are from different toolkits";
    finding.evidence = ListToolkits(scene);
    finding.fix = UseOneToolkit(scene);
    return finding;
  }
  const auto& [dir, headers] = *foreign;
  finding.message = absl::StrCat("nvcc is CUDA ", scene.nvcc().version,
                                 ", but it gets the headers of CUDA ", headers.version);
  finding.evidence = {absl::StrCat("nvcc: ", Describe(scene.nvcc())),
                      absl::StrCat("headers: ", dir.path, " (", Describe(dir.via), ")")};
  const std::string& version = headers.version;
  if (const Nvcc* other = scene.OtherToolkit(
          [&](const Nvcc& nvcc) { return VersionsAgree(nvcc.version, version); })) {
    finding.fix = scene.UseToolkit(*other);
  } else if (dir.via == Via::kToolkit) {
    finding.fix = absl::StrCat("install the runtime headers of CUDA ", scene.nvcc().version,
                               " beside that nvcc");
  } else {
    finding.fix =
        scene.Phrase({.flags = absl::StrCat("take off the include path: ", ShellQuote(dir.path))});
  }
  return finding;
}

std::vector<Sighting> PredictForeignHeaders(Scene& scene) {
  // Another minor version often compiles.
  const auto foreign = ForeignHeaders(scene);
  return std::vector<Sighting>(
      foreign && MajorOf(foreign->second.version) != MajorOf(scene.nvcc().version) ? 1 : 0);
}

Explanation ExplainMixedTools(const Sighting& sighting, Scene& scene) {
  Finding finding = {.evidence = ListToolkits(scene), .library = std::string(Toolkit().key)};
  const std::string of_nvcc = WheelVersion(scene.nvcc(), "nvidia_cuda_nvcc");
  const std::string of_nvvm = WheelVersion(scene.nvcc(), "nvidia_nvvm");
  const bool is_in_place =
      scene.runs_nvcc() && os::Exists(scene.invocation()->compiler.file + ".profile");
  if (!of_nvcc.empty() && !of_nvvm.empty() && of_nvcc != of_nvvm &&
      HasMatch(sighting.line, R"(cicc|\.version)")) {
    finding.message = absl::StrCat("nvcc's wheel is version ", of_nvcc,
                                   ", but nvidia-nvvm, which holds its cicc, is ", of_nvvm);
    finding.evidence = {absl::StrCat("nvcc: ", Describe(scene.nvcc()))};
    finding.fix = absl::StrCat("in that environment: pip install nvidia-nvvm==", of_nvcc);
  } else if (HasMatch(sighting.line, "not found|libdevice") && is_in_place) {
    finding.message = "nvcc's toolkit lacks one of its tools";
    finding.fix = absl::StrCat("reinstall the toolkit in ", scene.nvcc().root,
                               " with every part of one version");
  } else if (HasMatch(sighting.line, "not found|libdevice")) {
    finding.message =
        "nvcc cannot find the rest of its toolkit, which it looks for beside the path that it is "
        "run by";
    finding.fix = scene.nvcc().found()
                      ? scene.UseToolkit(scene.nvcc())
                      : "run nvcc in the toolkit's own bin directory, not a copy or a symlink";
    if (scene.nvcc().found() && scene.uses_find_cuda()) {
      finding.fix =
          scene.Phrase({.cmake = {absl::StrCat("-DCUDA_NVCC_EXECUTABLE=", scene.nvcc().file)}});
    }
    if (scene.runs_nvcc())
      finding.evidence = {absl::StrCat("it is run as ", scene.invocation()->compiler.file)};
  } else if (HasMatch(sighting.line, "newer than toolkit|Uncompress failed")) {
    const Nvcc* newer = scene.OtherToolkit(
        [&](const Nvcc& nvcc) { return IsOlder(scene.nvcc().version, nvcc.version); });
    finding.message =
        "an object on the link was built by a newer toolkit than the one that links it";
    finding.fix =
        newer != nullptr ? scene.UseToolkit(*newer) : "rebuild every object with one toolkit";
  } else {
    finding.message = "nvcc ran a tool of another toolkit";
    finding.fix = UseOneToolkit(scene);
    // nvcc prefers the tools beside it, so naming the same nvcc again would change nothing.
    if (scene.runs_nvcc() && scene.nvcc().found()) {
      const Nvcc* other = scene.OtherToolkit([](const Nvcc&) { return true; });
      finding.fix = other != nullptr ? scene.UseToolkit(*other)
                                     : absl::StrCat("reinstall the toolkit in ", scene.nvcc().root,
                                                    " with every part of one version");
    }
  }
  return finding;
}

std::vector<Sighting> PredictMixedTools(Scene& scene) {
  if (!scene.runs_nvcc() || !scene.invocation()->is_cuda) return {};
  const std::string& file = scene.invocation()->compiler.file;
  const bool is_stranded = !os::Exists(file + ".profile") &&
                           os::Exists(os::RealPath(file) + ".profile") &&
                           scene.env().FindProgram("cicc").empty();
  if (is_stranded) return {Sighting{.line = "cicc: not found"}};
  // nvcc's wheel takes any version of this one, and its ptxas refuses what a newer cicc writes.
  const std::string of_nvvm =
      FirstMatch(WheelVersion(scene.nvcc(), "nvidia_nvvm"), R"(^(\d+\.\d+))");
  if (!of_nvvm.empty() && IsOlder(scene.nvcc().version, of_nvvm))
    return {Sighting{.line = "Unsupported .version"}};
  return {};
}

}  // namespace cushim
