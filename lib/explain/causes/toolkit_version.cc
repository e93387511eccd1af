// Causes where the build has a toolkit of a version that will not do.

#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/torch.h"
#include "lib/locate/version.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The first toolkit of the `wanted` version that works, and is not of the `refused` one; or null.
const Nvcc* WorkingToolkitOf(absl::string_view wanted, const std::string& refused,
                             DiagnosisContext& context) {
  for (const Nvcc& nvcc : context.machine().Nvccs()) {
    const bool fits = nvcc.version != refused && VersionsAgree(nvcc.version, wanted);
    if (fits && context.Works(nvcc)) return &nvcc;
  }
  return nullptr;
}

// For a build whose toolkit has the version `used`, while PyTorch was built for `wanted`. Each is
// empty if the message does not state it. The fix offers a toolkit of the wanted version or, unless
// `must_be_exact`, of its major version.
Finding NotTorchsToolkit(const std::string& used, std::string wanted, bool must_be_exact,
                         DiagnosisContext& context) {
  Machine& machine = context.machine();
  if (wanted.empty()) wanted = context.log().torch_cuda_version;
  if (wanted.empty()) wanted = machine.ActiveTorch().value_or(Torch()).cuda_version;

  std::string message = "the toolkit";
  std::string used_toolkit = "your toolkit";
  if (!used.empty()) {
    used_toolkit = "CUDA " + used;
    absl::StrAppend(&message, ", ", used_toolkit, ",");
  }
  message += " is not the one that PyTorch was built for";
  std::string wanted_toolkit = "the toolkit that torch.version.cuda names";
  if (!wanted.empty()) {
    wanted_toolkit = "CUDA " + wanted;
    absl::StrAppend(&message, ", ", wanted_toolkit);
  }
  Finding finding = {
      .id = FindingId::kToolkitMismatch,
      .message = message,
      .evidence = ListToolkits(machine),
      .fix = absl::StrCat("install ", wanted_toolkit,
                          " and set CUDA_HOME to it, or install a torch built for ", used_toolkit),
      .library = std::string(Toolkit().key),
      .stage = Stage::kConfigure};
  finding.evidence.push_back(DescribeTorchHere(machine));
  if (wanted.empty()) return finding;

  const Nvcc* other = WorkingToolkitOf(wanted, used, context);
  if (other == nullptr && !must_be_exact) other = WorkingToolkitOf(MajorOf(wanted), used, context);
  if (other != nullptr) finding.fix = ExportToolkit(*other, context);
  return finding;
}

// PyTorch itself accepts any toolkit of the same major version.
Diagnosis TorchRefusesToolkit(const Match& match, DiagnosisContext& context) {
  return NotTorchsToolkit(match["used"], match["wanted"], /*must_be_exact=*/false, context);
}

Diagnosis ProjectWantsTorchsToolkit(const Match& match, DiagnosisContext& context) {
  std::string used = match["used"];
  if (used.empty()) used = context.log().cuda_version;
  return NotTorchsToolkit(used, match["wanted"], /*must_be_exact=*/true, context);
}

// For a project that demands a newer CUDA. Empty if the log shows a toolkit that is new enough; an
// unknown version counts as too old.
Diagnosis OldToolkit(const Match& match, DiagnosisContext& context) {
  const std::string wanted = match["wanted"];
  if (!IsOlder(context.log().cuda_version, wanted)) return std::nullopt;
  Finding finding = {.id = FindingId::kToolkitMismatch,
                     .message = absl::StrCat("the project needs CUDA ", wanted,
                                             " or later, and the build found an older one or none"),
                     .evidence = ListToolkits(context.machine()),
                     .fix = absl::StrCat("install CUDA ", wanted,
                                         " or later, and name it in CUDA_HOME and first on PATH"),
                     .library = std::string(Toolkit().key),
                     .stage = Stage::kConfigure};
  for (const Nvcc& nvcc : context.machine().Nvccs()) {
    if (IsOlder(nvcc.version, wanted) || !context.Works(nvcc)) continue;
    finding.fix = UseToolkit(nvcc, context);
    break;
  }
  return finding;
}

// Reports that PATH, the variables and CMake's cache name toolkits of different versions. The fix
// makes them all name the first. It reconfigures if FindCUDA has cached another, which no variable
// would change.
Findings PredictDisagreement(DiagnosisContext& context) {
  Machine& machine = context.machine();
  Words versions;
  Words evidence;
  for (const Nvcc& nvcc : machine.Nvccs()) {
    if (nvcc.named_by.empty()) continue;
    AddOnce(versions, nvcc.version);
    evidence.push_back(Describe(nvcc));
  }
  if (versions.size() < 2) return {};
  const Nvcc& first = machine.Nvccs()[0];
  const std::string cached_root(context.build().Entry("CUDA_TOOLKIT_ROOT_DIR"));
  const Nvcc cached = machine.NvccAt(JoinPath(cached_root, "bin/nvcc"));
  const bool cache_disagrees =
      !cached_root.empty() && cached.found() && cached.version != first.version;
  const std::string fix =
      cache_disagrees ? UseToolkit(first, context) : ExportToolkit(first, context);
  return {{.id = FindingId::kToolkitMismatch,
           .message = "the tools are set to use different CUDA toolkits",
           .evidence = evidence,
           .fix = fix,
           .library = std::string(Toolkit().key),
           .stage = Stage::kConfigure}};
}

}  // namespace

Family ToolkitVersionCauses() {
  static constexpr Row kRows[] = {
      {Scope::kFailure, R"(detected CUDA version \((?P<used>[\d.]+)\) mismatches)",
       TorchRefusesToolkit},
      {Scope::kInError,
       R"(detected CUDA version \(%s\) mismatches.*'(?P<used>[\d.]+)', '(?P<wanted>[\d.]+)')",
       TorchRefusesToolkit},
      {Scope::kInError,
       R"(CUDA version (?P<used>[\d.]+) does not match .* compiled with (?P<wanted>\d+\.\d+))",
       ProjectWantsTorchsToolkit},
      {Scope::kInError, R"(being compiled with a version of Cuda that does not match)",
       ProjectWantsTorchsToolkit},
      {Scope::kInError,
       R"((?i)\bCUDA(?: toolkit)? (?:version )?(?P<wanted>\d\d(?:\.\d+)?) (?:or|and) (?:higher|later|newer|above))",
       OldToolkit, kNoCheck},
      {Scope::kInError,
       R"((?i)(?:requires|needs)(?: at least)? CUDA (?:>= ?)?(?P<wanted>\d+\.\d+)\+?(?:[.,]? [^(]|\.?$))",
       OldToolkit, kNoCheck},
      {Scope::kInError,
       R"(CUDA\w*: Found unsuitable version "[\d.]+", but required is at least "(?P<wanted>[\d.]+))",
       OldToolkit, kNoCheck},
  };
  return {.rows = kRows, .predict_setup = PredictDisagreement};
}

}  // namespace cushim
