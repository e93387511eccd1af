#include "lib/reports/doctor/torch.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/discovery.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/torch.h"
#include "lib/locate/wheels.h"
#include "lib/os/environment.h"
#include "lib/repair/torch_conflicts.h"
#include "lib/reports/check/loader.h"
#include "lib/reports/check/unresolved.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void ExamineWheels(const os::Environment& env, const std::string& cuda_version, Report& report) {
  for (const std::string& site : SitePackages(env)) {
    for (const WheelClash& clash : WheelClashesIn(site)) {
      Words names;
      for (const Wheel& wheel : clash.wheels)
        names.push_back(absl::StrCat(wheel.name, " ", wheel.version));
      AddOnce(
          report.findings,
          {.id = FindingId::kOverwrittenWheel,
           .message = absl::StrCat(absl::StrJoin(names, " and "), " have overwritten each other"),
           .evidence = {absl::StrCat(
               "each installs ", clash.file,
               clash.on_disk.name.empty()
                   ? ""
                   : absl::StrCat(", which is now that of ", clash.on_disk.name))},
           .fix = ClashFix(clash, cuda_version),
           .stage = Stage::kLoad});
    }
  }
}

// The same as `check` of torch's CUDA library, less the driver, which a machine for building need
// not have.
void ExamineLoading(const Torch& torch, Resolver& resolver, Report& report) {
  const std::string file = JoinPath(torch.root, "lib/libtorch_cuda.so");
  Loader loader(resolver.env());
  if (!loader.Load(file, {JoinPath(torch.root, absl::StrCat("lib/", kTorchGlobals))}).ok()) return;
  Report checked;
  ReportUnresolved("torch", loader, resolver, checked, /*only_nvidias=*/true);
  for (const Finding& finding : checked.findings) {
    if (finding.id != FindingId::kDriver) report.findings.push_back(finding);
  }
}

}  // namespace

void ExamineTorch(Resolver& resolver, Report& report) {
  const std::optional<Torch> torch = ActiveTorch(resolver.env());
  ExamineWheels(resolver.env(), torch ? torch->cuda_version : "", report);
  if (!torch) return;
  ExamineLoading(*torch, resolver, report);
  const std::optional<bool> cxx11 = torch->UsesCxx11Abi();
  const std::string abi = !cxx11 ? "" : (*cxx11 ? "cxx11" : "pre-cxx11");
  report.objects["torch"] = {{"version", torch->version},
                             {"directory", torch->root},
                             {"cuda", torch->cuda_version},
                             {"abi", abi}};
  report.lists["torch_loads"];

  // PyTorch's own build replaces the installed one, and need not agree with it.
  const Build& build = resolver.build();
  const bool builds_torch =
      IsInTorchSource(build.is_cmake ? build.Entry("CMAKE_HOME_DIRECTORY") : build.path);
  Words titles;
  for (const Library& library : Libraries()) {
    const Install install = torch->InstallOf(library);
    if (!install.found()) continue;
    report.lists["torch_loads"].push_back({{"library", std::string(library.key)},
                                           {"version", install.version()},
                                           {"path", install.binaries.file}});
    if (library.is_of_toolkit()) continue;
    titles.push_back(Title(library, install.version()));
    const std::optional<Finding> other = OtherThanTorchs(*torch, resolver.Resolve(library));
    if (other && !builds_torch) AddOnce(report.findings, *other);
  }
  const std::optional<Finding> other = OtherCudaThanTorchs(
      *torch, resolver.Resolve(Toolkit(), {{.headers = true}, SearchHints()}).install);
  if (other && !builds_torch) AddOnce(report.findings, *other);

  Report::Section section = {
      absl::StrCat("torch ", torch->version),
      {absl::StrCat("in       ", torch->root),
       absl::StrCat(
           "built    ",
           torch->cuda_version.empty() ? "without CUDA" : "for CUDA " + torch->cuda_version,
           abi.empty() ? "" : absl::StrCat(", with the ", abi, " ABI"))}};
  if (!titles.empty())
    section.lines.push_back(absl::StrCat("loads    ", absl::StrJoin(titles, ", ")));
  report.sections.push_back(std::move(section));
}

}  // namespace cushim
