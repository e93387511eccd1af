#include "lib/locate/packages.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

struct ToolkitPackage {
  const char* files;        // A pattern for the start of their names, less any "lib".
  absl::string_view wheel;  // After "nvidia-".
  absl::string_view name;   // In conda-forge, and before the version in NVIDIA's apt repository.
  bool has_cuda_version;    // Its version is that of the toolkit.
};

// The first that matches holds the file.
constexpr ToolkitPackage kToolkitPackages[] = {
    {"crt/", "cuda-crt", "cuda-crt", true},
    {"thrust/|cub/|cuda/|nv/", "cuda-cccl", "cuda-cccl", true},
    {"cublas", "cublas", "libcublas-dev", false},
    {"cusparse[^L]", "cusparse", "libcusparse-dev", false},
    {"cusolver", "cusolver", "libcusolver-dev", false},
    {"cufft", "cufft", "libcufft-dev", false},
    {"curand", "curand", "libcurand-dev", false},
    {"cufile", "cufile", "libcufile-dev", false},
    {"npp", "npp", "libnpp-dev", false},
    {"nvjpeg", "nvjpeg", "libnvjpeg-dev", false},
    {"nvJitLink", "nvjitlink", "libnvjitlink-dev", true},
    {"nvrtc", "cuda-nvrtc", "cuda-nvrtc-dev", true},
    {"nvtx3|nvToolsExt", "nvtx", "cuda-nvtx-dev", true},
    {"cupti", "cuda-cupti", "cuda-cupti-dev", true},
    {"nvml|nvidia-ml", "nvml-dev", "cuda-nvml-dev", true},
    {"cuda_profiler_api", "cuda-profiler-api", "cuda-profiler-api", true},
    {R"(cuda\.so)", "", "cuda-driver-dev", true},
    {R"(cuda(?:rt|devrt|_|\.h)|cuComplex|cooperative_groups|\w+_types\.h|math_constants)",
     "cuda-runtime", "cuda-cudart-dev", true},
};

const ToolkitPackage* PackageHolding(absl::string_view file) {
  for (const ToolkitPackage& package : kToolkitPackages) {
    if (HasMatch(absl::StripPrefix(file, "lib"), absl::StrCat("^(?:", package.files, ")")))
      return &package;
  }
  return nullptr;
}

bool IsCondaPrefix(const std::string& root) {
  if (os::IsDirectory(root)) return os::Exists(JoinPath(root, "conda-meta"));
  return HasMatch(root, "conda|mamba|miniforge|/envs/");
}

}  // namespace

std::string WheelHolding(absl::string_view file, absl::string_view cuda_version) {
  const absl::string_view major = MajorOf(cuda_version);
  if (major.empty()) return "";
  const Library* library = LibraryOfFile(file);
  if (library != nullptr && library->is_standalone()) {
    const bool is_nvidias =
        !std::empty(library->wheels) && absl::StartsWith(*library->wheels.begin(), "nvidia/");
    return is_nvidias ? absl::StrCat("nvidia-", library->key, "-cu", major) : "";
  }
  const ToolkitPackage* package = PackageHolding(file);
  if (package == nullptr || package->wheel.empty()) return "";
  // From CUDA 13 the names have no suffix, and the compiler's headers have a wheel of their own.
  if (LeadingNumber(major) >= 13) return absl::StrCat("nvidia-", package->wheel);
  return absl::StrCat("nvidia-", package->wheel == "cuda-crt" ? "cuda-nvcc" : package->wheel, "-cu",
                      major);
}

std::string InstallPartFix(absl::string_view file, const std::string& root,
                           absl::string_view cuda_version) {
  const ToolkitPackage* package = PackageHolding(file);
  const std::string prefix = AboveTargets(root);
  const bool has_minor = absl::StrContains(cuda_version, ".");
  if (prefix == "/usr") return "install it: sudo apt-get install nvidia-cuda-dev";
  if (package == nullptr) return "install the package that has it into that toolkit";
  if (!SiteOf(prefix).empty()) {
    const std::string wheel = WheelHolding(file, cuda_version);
    if (wheel.empty())
      return "no wheel has it; use a toolkit from conda or from NVIDIA's installer";
    const bool is_pinned = package->has_cuda_version && has_minor;
    return absl::StrCat("in that environment: pip install ", wheel,
                        is_pinned ? absl::StrCat("~=", cuda_version, ".0") : "");
  }
  if (IsCondaPrefix(prefix)) {
    return absl::StrCat("add it to that toolkit: conda install -p ", ShellQuote(prefix),
                        " -c conda-forge ", package->name,
                        has_minor ? absl::StrCat(" cuda-version=", cuda_version) : "");
  }
  if (!has_minor) return absl::StrCat("install the package ", package->name, " into that toolkit");
  // Only conda has the headers of NVTX in a package of their own.
  const absl::string_view name = package->wheel == "nvtx" ? "cuda-nvtx" : package->name;
  return absl::StrCat(
      "add it with the toolkit's installer; or, from NVIDIA's repository: sudo apt-get install ",
      name, "-", absl::StrReplaceAll(cuda_version, {{".", "-"}}));
}

}  // namespace cushim
