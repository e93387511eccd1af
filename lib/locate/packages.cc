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

// Whether a package has the toolkit's version number, or one of its own.
enum class Versioning { kAsCuda, kOwn };

struct ToolkitPackage {
  const char* files;        // A pattern for the start of their names, less any "lib".
  absl::string_view wheel;  // After "nvidia-".
  absl::string_view name;   // In conda-forge, and before the version in NVIDIA's apt repository.
  Versioning versioning;
};

// The first that matches holds the file.
constexpr ToolkitPackage kToolkitPackages[] = {
    {"crt/", "cuda-crt", "cuda-crt", Versioning::kAsCuda},
    {"thrust/|cub/|cuda/|nv/", "cuda-cccl", "cuda-cccl", Versioning::kAsCuda},
    {"cublas", "cublas", "libcublas-dev", Versioning::kOwn},
    {"cusparse[^L]", "cusparse", "libcusparse-dev", Versioning::kOwn},
    {"cusolver", "cusolver", "libcusolver-dev", Versioning::kOwn},
    {"cufft", "cufft", "libcufft-dev", Versioning::kOwn},
    {"curand", "curand", "libcurand-dev", Versioning::kOwn},
    {"cufile", "cufile", "libcufile-dev", Versioning::kOwn},
    {"npp", "npp", "libnpp-dev", Versioning::kOwn},
    {"nvjpeg", "nvjpeg", "libnvjpeg-dev", Versioning::kOwn},
    {"nvJitLink", "nvjitlink", "libnvjitlink-dev", Versioning::kAsCuda},
    {"nvrtc", "cuda-nvrtc", "cuda-nvrtc-dev", Versioning::kAsCuda},
    {"nvtx3|nvToolsExt", "nvtx", "cuda-nvtx-dev", Versioning::kAsCuda},
    {"cupti", "cuda-cupti", "cuda-cupti-dev", Versioning::kAsCuda},
    {"nvml|nvidia-ml", "nvml-dev", "cuda-nvml-dev", Versioning::kAsCuda},
    {"cuda_profiler_api", "cuda-profiler-api", "cuda-profiler-api", Versioning::kAsCuda},
    {R"(cuda\.so)", "", "cuda-driver-dev", Versioning::kAsCuda},
    {R"(cuda(?:rt|devrt|_|\.h)|cuComplex|cooperative_groups|\w+_types\.h|math_constants)",
     "cuda-runtime", "cuda-cudart-dev", Versioning::kAsCuda},
};

const ToolkitPackage* PackageHolding(absl::string_view file) {
  for (const ToolkitPackage& package : kToolkitPackages) {
    if (HasMatch(absl::StripPrefix(file, "lib"), absl::StrCat("^(?:", package.files, ")"))) {
      return &package;
    }
  }
  return nullptr;
}

bool IsCondaPrefix(const std::string& root) {
  // A root that a log names may not be on this machine, and then only its name can tell.
  if (os::IsDirectory(root)) return os::Exists(JoinPath(root, "conda-meta"));
  return HasMatch(root, "conda|mamba|miniforge|/envs/");
}

}  // namespace

std::string WheelHolding(absl::string_view file, absl::string_view cuda_version) {
  const absl::string_view major = MajorOf(cuda_version);
  if (major.empty()) return "";
  const Library* library = LibraryOfFile(file);
  if (library != nullptr && library->is_standalone()) {
    if (!absl::StartsWith(FirstName(library->wheels), "nvidia/")) return "";
    return absl::StrCat("nvidia-", library->key, "-cu", major);
  }
  const ToolkitPackage* package = PackageHolding(file);
  if (package == nullptr || package->wheel.empty()) return "";
  // From CUDA 13 the names have no suffix, and the compiler's headers have a wheel of their own.
  if (LeadingNumber(major) >= 13) return absl::StrCat("nvidia-", package->wheel);
  if (package->wheel == "cuda-crt") return absl::StrCat("nvidia-cuda-nvcc-cu", major);
  return absl::StrCat("nvidia-", package->wheel, "-cu", major);
}

std::string InstallPartFix(absl::string_view file, const std::string& root,
                           absl::string_view cuda_version) {
  const ToolkitPackage* package = PackageHolding(file);
  const std::string prefix = AboveTargets(root);
  const bool has_minor = absl::StrContains(cuda_version, ".");
  // A toolkit in /usr is Debian's or Ubuntu's, where one package brings in all the parts.
  if (prefix == "/usr") return "install it: sudo apt-get install nvidia-cuda-dev";
  if (package == nullptr) return "install the package that has it into that toolkit";
  if (!SiteOf(prefix).empty()) {
    const std::string wheel = WheelHolding(file, cuda_version);
    if (wheel.empty()) {
      return "no wheel has it; use a toolkit from conda or from NVIDIA's installer";
    }
    std::string fix = absl::StrCat("in that environment: pip install ", wheel);
    const bool is_pinned = package->versioning == Versioning::kAsCuda && has_minor;
    if (is_pinned) absl::StrAppend(&fix, "~=", cuda_version, ".0");
    return fix;
  }
  if (IsCondaPrefix(prefix)) {
    std::string fix = absl::StrCat("add it to that toolkit: conda install -p ", ShellQuote(prefix),
                                   " -c conda-forge ", package->name);
    if (has_minor) absl::StrAppend(&fix, " cuda-version=", cuda_version);
    return fix;
  }
  if (!has_minor) return absl::StrCat("install the package ", package->name, " into that toolkit");
  // Only conda has the headers of NVTX in a package of their own.
  const absl::string_view name = package->wheel == "nvtx" ? "cuda-nvtx" : package->name;
  return absl::StrCat(
      "add it with the toolkit's installer; or, from NVIDIA's repository: sudo apt-get install ",
      name, "-", absl::StrReplaceAll(cuda_version, {{".", "-"}}));
}

}  // namespace cushim
