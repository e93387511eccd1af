#include "lib/locate/library.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

constexpr Library kLibraries[] = {
    {.key = "cudnn",
     .name = "cuDNN",
     .prefix = "CUDNN",
     .other_roots = {"EBROOTCUDNN", "cudnn_ROOT", "cuDNN_ROOT", "CUDNN_INSTALL_PATH"},
     // Not cudnn*.h: many a project's own headers start that way.
     .headers = {"cudnn.h", "cudnn_version.h", "cudnn_backend.h", "cudnn_graph.h", "cudnn_ops.h",
                 "cudnn_adv.h", "cudnn_cnn.h", "cudnn_*_infer.h", "cudnn_*_train.h",
                 "cudnn_gnn_ops.h", "cudnn_subquadratic_ops.h"},
     .version_headers = {"cudnn_version.h", "cudnn.h"},
     .version_macros = {"CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"},
     .libraries = {"cudnn", "cudnn_static*", "cudnn_ops*", "cudnn_adv*", "cudnn_cnn*",
                   "cudnn_graph*", "cudnn_engines*", "cudnn_heuristic*", "cudnn_ext"},
     .symbols = {"cudnn"},
     .wheels = {"nvidia/cudnn"},
     .cuda_witnesses = {"cudnn_engines_precompiled", "cudnn_ops_infer"},
     .opens_parts = true,
     .optional_parts = {"cudnn_engines_tensor_ir", "cudnn_ext"},
     .last_major_before_cuda_11 = 7},
    {.key = "cudnn_frontend",
     .name = "cudnn-frontend",
     .prefix = "CUDNN_FRONTEND",
     .other_roots = {"cudnn_frontend_ROOT"},
     .headers = {"cudnn_frontend.h", "cudnn_frontend_*.h", "cudnn_backend_base.h"},
     .header_dirs = {"cudnn_frontend"},
     .version_headers = {"cudnn_frontend_version.h", "cudnn_frontend.h"},
     .version_macros = {"CUDNN_FRONTEND_MAJOR_VERSION", "CUDNN_FRONTEND_MINOR_VERSION",
                        "CUDNN_FRONTEND_PATCH_VERSION"},
     .wheels = {"include"}},
    {.key = "nccl",
     .name = "NCCL",
     .prefix = "NCCL",
     .other_roots = {"EBROOTNCCL"},
     .headers = {"nccl.h", "nccl_net.h", "nccl_device*.h"},
     .header_dirs = {"nccl_device"},
     .version_headers = {"nccl.h"},
     .version_macros = {"NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"},
     .libraries = {"nccl", "nccl_static"},
     .symbols = {"nccl"},
     .wheels = {"nvidia/nccl"}},
    {.key = "cusparselt",
     .name = "cuSPARSELt",
     .prefix = "CUSPARSELT",
     .other_roots = {"EBROOTCUSPARSELT"},
     .headers = {"cusparseLt.h"},
     .version_headers = {"cusparseLt.h"},
     .version_macros = {"CUSPARSELT_VER_MAJOR", "CUSPARSELT_VER_MINOR", "CUSPARSELT_VER_PATCH"},
     .libraries = {"cusparseLt", "cusparseLt_static"},
     .symbols = {"cusparseLt"},
     .wheels = {"nvidia/cusparselt", "nvidia/cu13", "cusparselt"}},
    {.key = "cudss",
     .name = "cuDSS",
     .prefix = "CUDSS",
     .other_roots = {"EBROOTCUDSS", "cudss_ROOT", "cudss_DIR"},
     .headers = {"cudss.h", "cudss_*_interface.h", "cudss_data_types.h"},
     .version_headers = {"cudss.h"},
     .version_macros = {"CUDSS_VERSION_MAJOR", "CUDSS_VERSION_MINOR", "CUDSS_VERSION_PATCH"},
     .libraries = {"cudss", "cudss_static", "cudss_commlayer*", "cudss_mtlayer*"},
     .symbols = {"cudss"},
     .wheels = {"nvidia/cu13", "nvidia/cu12"}},
    {.key = "cutensor",
     .name = "cuTENSOR",
     .prefix = "CUTENSOR",
     .other_roots = {"EBROOTCUTENSOR"},
     .headers = {"cutensor.h", "cutensorMg.h", "cutensorMp.h"},
     .header_dirs = {"cutensor", "cutensorMp"},
     .version_headers = {"cutensor.h"},
     .version_macros = {"CUTENSOR_MAJOR", "CUTENSOR_MINOR", "CUTENSOR_PATCH"},
     .libraries = {"cutensor", "cutensor_static", "cutensorM*"},
     .symbols = {"cutensor"},
     .wheels = {"cutensor"}},
    {.key = "tensorrt",
     .name = "TensorRT",
     .prefix = "TENSORRT",
     .other_roots = {"EBROOTTENSORRT", "TRT_ROOT", "TRT_LIBPATH", "TensorRT_ROOT"},
     .headers = {"NvInfer.h", "NvInfer*.h", "NvOnnx*.h", "NvUff*.h", "NvCaffeParser.h",
                 "NvUtils.h"},
     .header_dirs = {"impl"},
     .version_headers = {"NvInferVersion.h"},
     .version_macros = {"NV_TENSORRT_MAJOR", "NV_TENSORRT_MINOR", "NV_TENSORRT_PATCH"},
     .libraries = {"nvinfer", "nvinfer_*", "nvonnxparser*", "nvparsers*", "nvcaffe_parser"},
     .symbols = {"createInferBuilder_", "createInferRuntime_", "createInferRefitter_",
                 "createNvOnnxParser_", "getInferLib", "initLibNvInfer", "getPluginRegistry$"},
     .wheels = {"tensorrt_libs"}},
    {.key = "nvshmem",
     .name = "NVSHMEM",
     .prefix = "NVSHMEM",
     .other_roots = {"EBROOTNVSHMEM", "NVSHMEM_PREFIX"},
     .headers = {"nvshmem.h", "nvshmemx.h", "nvshmem_host.h"},
     .header_dirs = {"bootstrap_device_host", "device", "device_host", "device_host_transport",
                     "host", "non_abi"},
     .version_headers = {"non_abi/nvshmem_version.h", "nvshmem_version.h", "nvshmem.h"},
     .version_macros = {"NVSHMEM_VENDOR_MAJOR_VERSION", "NVSHMEM_VENDOR_MINOR_VERSION",
                        "NVSHMEM_VENDOR_PATCH_VERSION"},
     .libraries = {"nvshmem_host", "nvshmem_device", "nvshmem"},
     .symbols = {"nvshmem_", "nvshmemx_", "nvshmemi_", "nvshmemid_"},
     .wheels = {"nvidia/nvshmem"}},
    {.key = "cuda",
     .name = "CUDA",
     .kind = LibraryKind::kToolkit,
     .other_roots = {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT", "CUDA_ROOT", "EBROOTCUDA",
                     "CUDACXX"},
     .cache_roots = {"CMAKE_CUDA_COMPILER", "CUDAToolkit_BIN_DIR", "CUDA_TOOLKIT_ROOT_DIR"},
     .headers = {"cuda_runtime_api.h", "cuda_runtime.h", "cuda.h", "cuda_fp*.h", "cuda_bf16.h",
                 "cuComplex.h", "cuda_profiler_api.h", "cooperative_groups.h",
                 "device_launch_parameters.h", "driver_types.h", "library_types.h",
                 "vector_types.h", "builtin_types.h"},
     .version_headers = {"cuda_runtime_api.h", "cuda.h"},
     .version_macros = {"CUDART_VERSION", "CUDA_VERSION"},
     .libraries = {"cudart", "cudart_static", "cudadevrt", "culibos"},
     .symbols = {"cuda", "__cuda"},
     .wheels = {"nvidia/cu13", "nvidia/cuda_runtime"}},
    {.key = "cuda_crt",
     .name = "CUDA compiler headers",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"crt/host_defines.h", "crt/host_config.h"},
     .wheels = {"nvidia/cuda_nvcc"}},
    {.key = "cccl",
     .name = "CCCL",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"thrust/version.h", "nv/target", "thrust/*", "cub/*", "cuda/std/*", "cuda/atomic",
                 "cuda/barrier", "cuda/functional", "cuda/pipeline", "cuda/semaphore",
                 "cuda/stream_ref", "cuda/version", "cuda/memory_resource"},
     .wheels = {"nvidia/cuda_cccl"}},
    {.key = "cublas",
     .name = "cuBLAS",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"cublas_v2.h", "cublas.h", "cublas_api.h", "cublasLt.h", "cublasXt.h"},
     .version_headers = {"cublas_api.h"},
     .version_macros = {"CUBLAS_VER_MAJOR", "CUBLAS_VER_MINOR", "CUBLAS_VER_PATCH"},
     .libraries = {"cublas", "cublas_static", "cublasLt", "cublasLt_static"},
     .symbols = {"cublas"},
     .wheels = {"nvidia/cublas"}},
    {.key = "cusparse",
     .name = "cuSPARSE",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"cusparse.h", "cusparse_v2.h"},
     .version_headers = {"cusparse.h"},
     .version_macros = {"CUSPARSE_VER_MAJOR", "CUSPARSE_VER_MINOR", "CUSPARSE_VER_PATCH"},
     .libraries = {"cusparse", "cusparse_static"},
     .symbols = {"cusparse"},
     .wheels = {"nvidia/cusparse"}},
    {.key = "cusolver",
     .name = "cuSOLVER",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"cusolverDn.h", "cusolverSp*.h", "cusolverRf.h", "cusolverMg.h",
                 "cusolver_common.h"},
     .version_headers = {"cusolver_common.h"},
     .version_macros = {"CUSOLVER_VER_MAJOR", "CUSOLVER_VER_MINOR", "CUSOLVER_VER_PATCH"},
     .libraries = {"cusolver", "cusolver_static", "cusolverMg"},
     .symbols = {"cusolver"},
     .wheels = {"nvidia/cusolver"}},
    {.key = "cufft",
     .name = "cuFFT",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"cufft.h", "cufftXt.h", "cufftw.h"},
     .version_headers = {"cufft.h"},
     .version_macros = {"CUFFT_VER_MAJOR", "CUFFT_VER_MINOR", "CUFFT_VER_PATCH"},
     .libraries = {"cufft", "cufft_static*", "cufftw*"},
     .symbols = {"cufft"},
     .wheels = {"nvidia/cufft"}},
    {.key = "curand",
     .name = "cuRAND",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"curand.h", "curand_kernel.h", "curand_philox4x32_x.h"},
     .version_headers = {"curand.h"},
     .version_macros = {"CURAND_VER_MAJOR", "CURAND_VER_MINOR", "CURAND_VER_PATCH"},
     .libraries = {"curand", "curand_static"},
     .symbols = {"curand"},
     .wheels = {"nvidia/curand"}},
    {.key = "nvrtc",
     .name = "NVRTC",
     .kind = LibraryKind::kToolkitPart,
     .headers = {"nvrtc.h"},
     .libraries = {"nvrtc", "nvrtc_static", "nvrtc-builtins*"},
     .symbols = {"nvrtc"},
     .wheels = {"nvidia/cuda_nvrtc"}},
};

constexpr Library kRestOfToolkit = {
    .key = "cuda_other", .name = "CUDA", .kind = LibraryKind::kToolkitPart};

constexpr absl::string_view kOtherLinkNames[] = {"cuda",  "nvidia-ml", "cupti*",     "cufile*",
                                                 "npp*",  "nvjpeg*",   "nvJitLink*", "nvToolsExt",
                                                 "nvtx*", "nvvm",      "nvfatbin*",  "nvblas"};

bool MatchesGlob(absl::string_view pattern, absl::string_view word) {
  // Most words are ruled out here, which counts when a source has thousands of headers.
  if (word.empty() || (pattern[0] != word[0] && pattern[0] != '*')) return false;
  const size_t star = pattern.find('*');
  if (star == absl::string_view::npos) return pattern == word;
  return word.size() >= pattern.size() - 1 && absl::StartsWith(word, pattern.substr(0, star)) &&
         absl::EndsWith(word, pattern.substr(star + 1));
}

bool MatchesAnyGlob(std::span<const absl::string_view> patterns, absl::string_view word) {
  return absl::c_any_of(patterns,
                        [&](absl::string_view pattern) { return MatchesGlob(pattern, word); });
}

// `pattern` is an entry of Library::symbols.
bool MatchesSymbol(absl::string_view pattern, absl::string_view symbol) {
  if (absl::EndsWith(pattern, "$")) return symbol == pattern.substr(0, pattern.size() - 1);
  if (symbol.size() <= pattern.size() || !absl::StartsWith(symbol, pattern)) return false;
  return absl::EndsWith(pattern, "_") || absl::ascii_isupper(symbol[pattern.size()]);
}

template <typename Predicate>
const Library* FindRow(Predicate predicate) {
  for (const Library& row : kLibraries) {
    if (predicate(row)) return &row;
  }
  return nullptr;
}

}  // namespace

const Library& Library::owner() const { return is_standalone() ? *this : Toolkit(); }

bool Library::HasHeader(absl::string_view header) const { return MatchesAnyGlob(headers, header); }

bool Library::HasLinkName(absl::string_view link_name) const {
  return MatchesAnyGlob(libraries, link_name);
}

bool Library::HasSymbol(absl::string_view symbol) const {
  return absl::c_any_of(symbols,
                        [&](absl::string_view pattern) { return MatchesSymbol(pattern, symbol); });
}

std::span<const Library> Libraries() { return kLibraries; }

// The table has the standalone rows before the toolkit's.
std::span<const Library> StandaloneLibraries() { return {kLibraries, &Toolkit()}; }

const Library& PrimaryLibrary() { return kLibraries[0]; }

const Library& Toolkit() {
  return *FindRow([](const Library& row) { return row.kind == LibraryKind::kToolkit; });
}

const Library& RestOfToolkit() { return kRestOfToolkit; }

const Library* LibraryByKey(absl::string_view key) {
  if (key == kRestOfToolkit.key) return &kRestOfToolkit;
  return FindRow([&](const Library& row) { return row.key == key; });
}

const Library* LibraryOfHeader(absl::string_view header) {
  return FindRow([&](const Library& row) { return row.HasHeader(header); });
}

const Library* LibraryOfLinkName(absl::string_view link_name) {
  return FindRow([&](const Library& row) { return row.HasLinkName(link_name); });
}

const Library* LibraryOfLinkOption(absl::string_view value) {
  if (absl::StartsWith(value, ":")) return LibraryOfFile(value.substr(1));
  return LibraryOfLinkName(value);
}

const Library* LibraryOfFile(absl::string_view path) {
  const absl::string_view link_name = LinkNameOf(path);
  if (link_name.empty()) return nullptr;
  return LibraryOfLinkName(link_name);
}

// The standalone rows come first, so cusparseLtInit is not taken for cuSPARSE's.
const Library* LibraryOfSymbol(absl::string_view symbol) {
  return FindRow([&](const Library& row) { return row.HasSymbol(symbol); });
}

bool IsOtherNvidiaLibrary(absl::string_view link_name) {
  return MatchesAnyGlob(kOtherLinkNames, link_name);
}

bool IsNvidiaFile(absl::string_view path) {
  return LibraryOfFile(path) != nullptr || IsOtherNvidiaLibrary(LinkNameOf(path));
}

bool IsNvidiaSymbol(absl::string_view symbol) {
  return LibraryOfSymbol(symbol) != nullptr ||
         HasMatch(symbol, "^_*(?:cu|nv|npp)[A-Z]|^_*nv(?:ml|tx|jpeg)");
}

bool StartsLikeNvidiaName(absl::string_view name) {
  return absl::StartsWith(name, "cu") || absl::StartsWith(name, "nv") ||
         absl::StartsWith(name, "npp") || absl::StartsWith(name, "nccl");
}

absl::string_view LinkNameOf(absl::string_view path) {
  const absl::string_view name = Basename(path);
  const size_t dot = name.find('.');
  if (!absl::StartsWith(name, "lib") || dot == absl::string_view::npos) return {};
  const absl::string_view ending = name.substr(dot);
  const bool is_library = ending == ".a" || ending == ".so" || absl::StartsWith(ending, ".so.");
  if (!is_library) return {};
  return name.substr(3, dot - 3);
}

absl::string_view CudaMajorMarker() { return "libcublasLt.so."; }

}  // namespace cushim
