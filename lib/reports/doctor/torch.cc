// The part of `doctor` on the active PyTorch: whether it loads, and whether a build agrees with it.
#include "lib/locate/torch.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/locate/discovery.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/wheels.h"
#include "lib/os/environment.h"
#include "lib/repair/torch_conflicts.h"
#include "lib/reports/check/loader.h"
#include "lib/reports/check/unresolved.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Reports wheels that install the same file, and so have overwritten each other.
void ExamineWheels(const os::Environment& env, const std::string& cuda_version, Report& report) {
  for (const std::string& site : SitePackages(env)) {
    for (const WheelClash& clash : WheelClashesIn(site)) {
      Words names;
      for (const Wheel& wheel : clash.wheels)
        names.push_back(absl::StrCat(wheel.name, " ", wheel.version));
      std::string evidence = absl::StrCat("each installs ", clash.file);
      if (!clash.on_disk.name.empty())
        absl::StrAppend(&evidence, ", which is now that of ", clash.on_disk.name);
      AddOnce(report.findings, {.id = FindingId::kOverwrittenWheel,
                                .message = absl::StrCat(absl::StrJoin(names, " and "),
                                                        " have overwritten each other"),
                                .evidence = {evidence},
                                .fix = ClashFix(clash, cuda_version),
                                .stage = Stage::kLoad});
    }
  }
}

// Does what `cushim check` would for torch's CUDA library. A missing driver is not reported, since
// a machine that only builds needs none.
void ExamineLoading(const Torch& torch, Resolver& resolver, Report& report) {
  const std::string file = JoinPath(torch.root, "lib/libtorch_cuda.so");
  Loader loader(resolver.env());
  const std::string globals = JoinPath(torch.root, absl::StrCat("lib/", kTorchGlobals));
  if (!loader.Load(file, {globals}).ok()) return;
  const Unresolved unresolved =
      FindUnresolved({.path = file, .name = "torch"}, loader, SymbolsToCheck::kNvidias, resolver);
  for (const Finding& finding : unresolved.findings) {
    if (finding.id != FindingId::kDriver) report.findings.push_back(finding);
  }
}

// Empty if it is not known.
std::string AbiOf(const Torch& torch) {
  const std::optional<bool> is_cxx11 = torch.UsesCxx11Abi();
  if (!is_cxx11) return "";
  return *is_cxx11 ? "cxx11" : "pre-cxx11";
}

// "for CUDA 12.4, with the cxx11 ABI".
std::string HowBuilt(const Torch& torch, const std::string& abi) {
  std::string text = "without CUDA";
  if (!torch.cuda_version.empty()) text = absl::StrCat("for CUDA ", torch.cuda_version);
  if (!abi.empty()) absl::StrAppend(&text, ", with the ", abi, " ABI");
  return text;
}

bool BuildsTorch(const Build& build) {
  if (build.is_cmake) return IsInTorchSource(build.Entry("CMAKE_HOME_DIRECTORY"));
  return IsInTorchSource(build.path);
}

}  // namespace

void ExamineTorch(Resolver& resolver, Report& report) {
  const std::optional<Torch> torch = ActiveTorch(resolver.env());
  if (!torch) {
    ExamineWheels(resolver.env(), /*cuda_version=*/"", report);
    return;
  }
  ExamineWheels(resolver.env(), torch->cuda_version, report);
  ExamineLoading(*torch, resolver, report);
  const std::string abi = AbiOf(*torch);
  report.objects["torch"] = {{"version", torch->version},
                             {"directory", torch->root},
                             {"cuda", torch->cuda_version},
                             {"abi", abi}};
  std::vector<Fields>& loads = report.lists["torch_loads"];

  // PyTorch's own build replaces the installed one, and need not agree with it.
  const bool builds_torch = BuildsTorch(resolver.build());
  Words titles;
  for (const Library& library : Libraries()) {
    const Install install = torch->InstallOf(library);
    if (!install.found()) continue;
    loads.push_back({{"library", std::string(library.key)},
                     {"version", install.version()},
                     {"path", install.binaries.file}});
    if (library.is_of_toolkit()) continue;
    titles.push_back(Title(library, install.version()));
    const std::optional<Finding> other = OtherThanTorchs(*torch, resolver.Resolve(library));
    if (other && !builds_torch) AddOnce(report.findings, *other);
  }
  const Install toolkit = resolver.Resolve(Toolkit(), {{.headers = true}, SearchHints()}).install;
  const std::optional<Finding> other = OtherCudaThanTorchs(*torch, toolkit);
  if (other && !builds_torch) AddOnce(report.findings, *other);

  Report::Section section = {absl::StrCat("torch ", torch->version)};
  section.lines.push_back(absl::StrCat("in       ", torch->root));
  section.lines.push_back(absl::StrCat("built    ", HowBuilt(*torch, abi)));
  if (!titles.empty())
    section.lines.push_back(absl::StrCat("loads    ", absl::StrJoin(titles, ", ")));
  report.sections.push_back(std::move(section));
}

}  // namespace cushim
