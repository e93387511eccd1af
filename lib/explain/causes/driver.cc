#include "lib/explain/causes/driver.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/id.h"
#include "lib/os/environment.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The runtime and the driver give these errors the same numbers. Programs print the number, the
// name or the text.
struct DriverError {
  int code;
  const char* words;  // A pattern for the name and the text.
  absl::string_view message;
  absl::string_view fix;
};

constexpr absl::string_view kUpgrade =
    "upgrade the driver, or build with a toolkit no newer than the CUDA version that nvidia-smi "
    "shows";
constexpr absl::string_view kReboot =
    "reboot after a driver upgrade, and take any compat directory out of LD_LIBRARY_PATH";

constexpr int kNoKernelImage = 209;

constexpr DriverError kDriverErrors[] = {
    {34, "driver is a stub library|stub.?library",
     "the program loaded the toolkit's stub of libcuda, which is only for linking",
     "take the stubs directory out of LD_LIBRARY_PATH and the run path"},
    {35, "driver version is insufficient|insufficient.?driver|driver on your system is too old",
     "the driver is missing, or older than the CUDA that the program was built with", kUpgrade},
    {100, "no CUDA-capable device|no.?device\\b|No CUDA GPUs are available",
     "the program sees no GPU",
     "check that nvidia-smi lists one, that a container has --gpus all, and that "
     "CUDA_VISIBLE_DEVICES does not hide it"},
    {kNoKernelImage,
     "no kernel image|no.?kernel.?image|no.?binary.?for.?gpu|capability sm_\\d+ is not compatible",
     "the program holds no code for this GPU",
     "rebuild with the architecture that `nvidia-smi --query-gpu=compute_cap --format=csv` shows "
     "in CMAKE_CUDA_ARCHITECTURES, TORCH_CUDA_ARCH_LIST or -arch, or install a build that has it"},
    {222, "unsupported toolchain|unsupported.?ptx.?version",
     "the driver is older than the toolkit that made the program's PTX", kUpgrade},
    {802, "system not yet initialized|system.?not.?ready",
     "the GPUs are joined by NVSwitch, and its fabric manager is not running",
     "install and start the nvidia-fabricmanager of the driver's version"},
    {803, "driver combination|system.?driver.?mismatch|Driver/library version mismatch",
     "the driver's libraries and its kernel module are of different versions", kReboot},
    {804, "forward compatibility was attempted|compat.?not.?supported",
     "the program loaded a libcuda that is newer than the kernel's driver, which only data-centre "
     "GPUs allow",
     kReboot},
};

std::string DescribeDriver(Machine& machine) {
  const std::string version =
      FirstMatch(machine.Read("/proc/driver/nvidia/version"), R"( (\d+\.\d+[.\d]*) )");
  if (version.empty()) return "this machine has no NVIDIA kernel driver loaded";
  return absl::StrCat("this machine's kernel driver is ", version);
}

// Whether the matched message names `error`: by its words if the row captured any, else by its
// code.
bool IsNamedBy(const Match& match, const DriverError& error) {
  if (match["words"].empty()) return error.code == LeadingNumber(match["code"]);
  return HasMatch(match["words"], absl::StrCat("(?i)", error.words));
}

Diagnosis DriverReturnsError(const Match& match, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const auto* error = absl::c_find_if(
      kDriverErrors, [&](const DriverError& each) { return IsNamedBy(match, each); });
  if (error == std::end(kDriverErrors)) return std::nullopt;
  Finding finding = {.id = FindingId::kDriver,
                     .message = std::string(error->message),
                     .evidence = {DescribeDriver(machine)},
                     .fix = std::string(error->fix),
                     .stage = Stage::kLoad};
  if (error->code == kNoKernelImage) finding.id = FindingId::kUnsupportedArchitecture;
  for (const std::string& dir : os::SearchPathEntries(context.env().Get("LD_LIBRARY_PATH"))) {
    const Words files = machine.Glob(dir, "libcuda.so*");
    if (!files.empty())
      finding.evidence.push_back(absl::StrCat("LD_LIBRARY_PATH here has ", files[0]));
  }
  return finding;
}

Diagnosis TorchFindsNoDriver(const Match&, DiagnosisContext& context) {
  return DriverNotFound("libcuda.so.1", context);
}

}  // namespace

Finding DriverNotFound(const std::string& name, DiagnosisContext& context) {
  Machine& machine = context.machine();
  Finding finding = {.id = FindingId::kDriver,
                     .message = absl::StrCat(
                         name, " comes with the NVIDIA driver, not the toolkit, and was not found"),
                     .evidence = {DescribeDriver(machine)},
                     .fix = "install the NVIDIA driver, or start the container with --gpus all",
                     .stage = Stage::kLoad};
  for (const char* dir : {"usr/lib/wsl/lib", "usr/local/nvidia/lib64", "run/opengl-driver/lib",
                          "usr/local/cuda*/compat"}) {
    const Words found = machine.Glob("/", JoinPath(dir, name));
    if (found.empty()) continue;
    finding.evidence.push_back(absl::StrCat(Dirname(found[0]), " has it"));
    finding.fix = LoadFrom(Dirname(found[0]));
    break;
  }
  return finding;
}

Family DriverCauses() {
  static constexpr Row kRows[] = {
      {Scope::kFailure,
       R"((?P<words>driver version is insufficient|driver on your system is too old|driver is a stub library|no kernel image|PTX was compiled with an unsupported toolchain|cuda driver combination|Driver/library version mismatch|forward compatibility was attempted|capability sm_\d+ is not compatible))",
       DriverReturnsError},
      {Scope::kInError,
       R"((?P<words>no CUDA-capable device|No CUDA GPUs are available|system not yet initialized|(?:cudaError|CUDA_ERROR_)\w+))",
       DriverReturnsError},
      {Scope::kFailure,
       R"((?i)\bcu(?:da\w*|Init)\b(?: driver| runtime| failed with| returned)?[\s:]+(?:error|failure)(?: code)?[\s:=#(]+(?P<code>34|35|100|209|222|80[234])\b)",
       DriverReturnsError},
      {Scope::kInError, R"(Found no NVIDIA driver)", TorchFindsNoDriver},
  };
  return {kRows};
}

}  // namespace cushim
