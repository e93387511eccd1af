// Every row of the table of causes, with a message that it explains and a near miss that it must
// not.
#include "lib/explain/table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "absl/strings/string_view.h"
#include "lib/explain/log_message.h"
#include "lib/explain/log_reader.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "re2/re2.h"
#include "tests/explain/fake_machine.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

struct Example {
  const char* id;
  const char* stage;
  const char* text;
  const char* near_miss;
};

constexpr Example kExamples[] = {
    {"toolkit-mismatch", "configure",
     "The detected CUDA version (11.8) mismatches the version that was used to compile\nPyTorch "
     "(12.1).",
     "UserWarning: The detected CUDA version (12.4) has a minor version mismatch with PyTorch "
     "(12.1)"},
    {"toolkit-mismatch", "configure",
     "RuntimeError: ('The detected CUDA version (%s) mismatches the version that was used to "
     "compilePyTorch (%s).', '13.0', '12.8')",
     "RuntimeError: The detected version (%s) mismatches"},
    {"toolkit-mismatch", "configure",
     "Exception: Installed CUDA version 11.7 does not match the version torch was compiled with "
     "12.1, unable to compile",
     "Exception: Installed ROCm version 6.0 does not match the version torch was compiled with "
     "6.1"},
    {"toolkit-mismatch", "configure",
     "RuntimeError: Cuda extensions are being compiled with a version of Cuda that does not match "
     "the version used",
     "RuntimeError: Cuda extensions are being compiled twice"},
    {"toolkit-mismatch", "configure",
     "RuntimeError: this is only supported on CUDA 11.6 and above.",
     "RuntimeError: this is only supported on Python 3.10 and above."},
    {"toolkit-mismatch", "configure",
     "CMake Error at a.cmake:1 (message):\n  The project requires CUDA 12.0",
     "-- feature x requires CUDA 11.8 (have 12.4): enabled"},
    {"toolkit-mismatch", "configure",
     "CMake Error at a.cmake:1 (message):\n  Could NOT find CUDAToolkit: Found unsuitable version "
     "\"11.5.119\", but\n  required is at least \"99.0\"",
     "CMake Error at a.cmake:1 (message):\n  Could NOT find Python: Found unsuitable version "
     "\"3.6\", but required is at least \"3.9\""},
    {"toolkit-mismatch", "compile",
     "a.stub.c:3:1: error: macro \"__cudaLaunch\" passed 2 arguments, but takes just 1",
     "a.c:3:1: error: macro \"launch\" passed 2 arguments, but takes just 1"},
    {"toolkit-mismatch", "compile",
     "a.h:1:2: error: #error \"CUDA compiler and CUDA toolkit headers are incompatible, please "
     "check\"",
     "a.h:1:2: error: #error \"headers are incompatible\""},
    {"toolkit-mismatch", "compile",
     "CMake Error at a.cmake:1 (message):\n  Found two conflicting CUDA versions",
     "CMake Error at a.cmake:1 (message):\n  Found two conflicting Boost versions"},
    {"toolkit-mismatch", "compile",
     "/x/crt/host_runtime.h:3:1: error: macro \"__cudaLaunch\" requires 2 arguments",
     "/x/crt.h:3:1: error: expected ';'"},
    {"toolkit-mismatch", "compile", "sh: 1: cicc: not found", "sh: 1: bicc: not found"},
    {"toolkit-mismatch", "compile", "nvcc fatal   : Path to libdevice library not specified",
     "nvcc fatal   : Path to the output not specified"},
    {"toolkit-mismatch", "compile",
     "ptxas a.ptx, line 9; fatal   : Unsupported .version 8.4; current version is '8.0'",
     "ptxas a.ptx, line 9; fatal   : Parsing error"},
    {"toolkit-mismatch", "compile", "ptxas fatal   : Unknown option '-split-compile'",
     "objdump fatal   : Unknown option '-x'"},
    {"toolkit-mismatch", "compile",
     "nvlink fatal   : Input file 'a.o' newer than toolkit (124 vs 118)",
     "nvlink fatal   : Could not open input file 'a.o'"},
    {"host-compiler", "compile",
     "#error -- unsupported GNU version! gcc versions later than 8 are not supported!",
     "#error -- unsupported platform!"},
    {"host-compiler", "compile",
     "#error -- unsupported clang version! clang version must be less than 15",
     "#error -- unsupported version!"},
    {"host-compiler", "compile",
     "RuntimeError: The current installed version of g++ (13.2.0) is greater than the maximum "
     "required version by CUDA 12.1.",
     "RuntimeError: The installed version of pip (1.0) is too old"},
    {"host-compiler", "compile",
     "/usr/include/c++/11/bits/std_function.h:435:145: error: parameter packs not expanded with "
     "'...':",
     "/src/my_function.h:435:145: error: parameter packs not expanded with '...':"},
    {"host-compiler", "compile",
     "/usr/include/stdlib.h(583): error: attribute \"__malloc__\" does not take arguments",
     "/src/stdlib2.h(583): error: attribute \"x\" does not take arguments"},
    {"host-compiler", "compile", "nvcc fatal   : Failed to preprocess host compiler properties.",
     "nvcc fatal   : Failed to open the file"},
    {"host-compiler", "compile",
     "gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory",
     "gcc: fatal error: cannot execute 'f951': execvp"},
    {"glibc-too-new", "compile",
     "/usr/include/bits/mathcalls.h(79): error: exception specification is incompatible with that",
     "/src/calls.h(79): error: exception specification is incompatible with that"},
    {"unsupported-architecture", "compile",
     "nvcc fatal   : Unsupported gpu architecture 'compute_20'",
     "nvcc warning : The 'compute_35' architecture is deprecated"},
    {"unsupported-architecture", "compile",
     "nvcc fatal   : Value 'sm_35' is not defined for option 'gpu-architecture'",
     "nvcc fatal   : Value 'big' is not defined for option 'machine'"},
    {"unsupported-architecture", "compile",
     "ValueError: Unknown CUDA arch (8.9) or GPU not supported", "ValueError: Unknown arch (arm)"},
    {"unsupported-architecture", "compile",
     "ptxas a.ptx, line 5; error   : Feature 'cp.async' requires .target sm_80 or higher",
     "ptxas a.ptx, line 5; error   : Unknown modifier '.x'"},
    {"unsupported-architecture", "compile", "a.cu(3): error: identifier \"__dp4a\" is undefined",
     "a.cu(3): error: identifier \"dp4a\" is undefined"},
    {"unsupported-architecture", "compile",
     "a.cu(3): error: no instance of overloaded function \"atomicAdd\" matches the argument list\n "
     "  argument types are: (double *, double)",
     "a.cu(3): error: no instance of overloaded function \"add\" matches the argument list"},
    {"unsupported-architecture", "compile",
     "nvcc fatal   : Value 'native' is not defined for option 'gpu-architecture'",
     "nvcc fatal   : Value 'mine' is not defined for option 'x'"},
    {"unsupported-architecture", "configure",
     "CMake Error in CMakeLists.txt:\n  CUDA_ARCHITECTURES is empty for target \"k\".",
     "CMake Error in CMakeLists.txt:\n  SOURCES is empty for target \"k\"."},
    {"unsupported-architecture", "configure", "    arch_list[-1] += '+PTX'",
     "    items[-1] += '+PTX'"},
    {"unsupported-architecture", "configure",
     "nvcc fatal   : Unsupported gpu architecture 'compute_'", "nvcc fatal   : Unsupported host"},
    {"language-standard", "compile",
     "a.h:4:2: error: #error CUB requires at least C++17. Define "
     "CCCL_IGNORE_DEPRECATED_CPP_DIALECT",
     "a.cpp:4:2: error: 'if constexpr' requires C++17"},
    {"language-standard", "compile",
     "ATen.h:4:2: error: #error C++17 or later compatible compiler is required to use ATen.",
     "a.h:4:2: error: #error a compiler is required"},
    {"language-standard", "compile", "nvcc fatal   : Value 'c++23' is not defined for option 'std'",
     "nvcc fatal   : Value 'x' is not defined for option 'std'"},
    {"language-standard", "configure",
     "CMake Error in CMakeLists.txt:\n  Target \"k\" requires the language dialect \"CUDA20\"",
     "CMake Error in CMakeLists.txt:\n  Target \"k\" requires the language dialect \"CXX23\""},
    {"wrong-option", "compile", "nvcc fatal   : Unknown option '--no-such-option'",
     "tar fatal   : Unknown option '--no-such-option'"},
    {"wrong-option", "compile", "nvcc fatal   : 'f16c': expected a number",
     "sort fatal   : 'f16c': expected a number"},
    {"wrong-option", "compile",
     "nvcc fatal   : A single input file is required for a non-link phase",
     "nvcc fatal   : No input files specified"},
    {"wrong-option", "compile", "nvcc fatal   : Don't know what to do with 'ON'",
     "nvcc fatal   : Don't know why"},
    {"wrong-option", "compile",
     "a.cu(2): error: no operator \"+\" matches these operands\n  operand types are: __half + "
     "__half",
     "a.cu(2): error: no operator \"+\" matches these operands\n  operand types are: A + B"},
    {"wrong-option", "compile", "g++: error: unrecognized command-line option '-gencode'",
     "g++: error: unrecognized command-line option '-fgencode'"},
    {"wrong-option", "compile", "cc1plus: error: unrecognized debug output level 'encode'",
     "cc1plus: error: unrecognized debug output level '7'"},
    {"missing-header", "compile", "cc1plus: fatal error: cuda_runtime.h: No such file or directory",
     "cc1plus: all warnings being treated as errors"},
    {"missing-header", "compile", "fatal error: cudnn.h: No such file or directory",
     "cat: cudnn.h: Permission denied"},
    {"missing-header", "compile",
     "a.cpp:1:10: fatal error:\n  cudnn.h: No such\n  file or directory",
     "a.cpp:1:10: fatal error: my_cudnn.h: No such file or directory"},
    {"missing-header", "compile",
     "a.cpp:1:10:\u00A0fatal\u00A0error:\u00A0cudnn.h:\u00A0No\u00A0such\u00A0file",
     "a.cpp:1:10: error: #error build with cudnn.h or without"},
    {"missing-header", "compile", "a.cpp:1:10: fatal error: 'nccl.h' file not found",
     "a.cpp:1:10: error: 'nccl.h' is included twice"},
    {"missing-header", "compile",
     "a.cu(1): catastrophic error: cannot open source file \"cudnn.h\"",
     "a.cu(1): catastrophic error: cannot write \"cudnn.h\""},
    {"missing-header", "compile", "a.c:1:10: erreur fatale: cudnn.h : Aucun fichier",
     "a.c:1:10: erreur: attendu cudnn"},
    {"missing-header", "compile", "a.cu:3:10: fatal error: THC/THC.h: No such file or directory",
     "a.cu:3:10: fatal error: TH.h: No such file or directory"},
    {"missing-header", "compile", "a.cpp:3:10: fatal error: Python.h: No such file or directory",
     "a.cpp:3:10: fatal error: zlib.h: No such file or directory"},
    {"missing-header", "compile", "a.cpp:1:10: fatal error: nvml.h: No such file or directory",
     "a.cpp:1:10: fatal error: nvme.h: No such file or directory"},
    {"no-nvcc", "configure", "#8 1.52 /bin/sh: 1: nvcc: not found",
     "#8 1.52 /bin/sh: 1: gcc: not found"},
    {"no-nvcc", "configure", "error: [Errno 2] No such file or directory: '/opt/none/bin/nvcc'",
     "error: [Errno 2] No such file or directory: '/opt/none/bin/hipcc'"},
    {"no-nvcc", "configure", "No CMAKE_CUDA_COMPILER could be found.",
     "No CMAKE_CXX_COMPILER could be found."},
    {"no-nvcc", "configure", "-- Looking for a CUDA compiler - NOTFOUND",
     "-- Looking for a Fortran compiler - NOTFOUND"},
    {"no-nvcc", "configure",
     "CMake Error at a.cmake:1 (message):\n  Could not find nvcc, please set CUDAToolkit_ROOT.",
     "CMake Error at a.cmake:1 (message):\n  Could not find git."},
    {"no-nvcc", "configure", "OSError: CUDA_HOME environment variable is not set. Please set it",
     "OSError: JAVA_HOME environment variable is not set."},
    {"no-nvcc", "configure", "meson.build:1:0: ERROR: Unknown compiler(s): [['nvcc']]",
     "meson.build:1:0: ERROR: Unknown compiler(s): [['rustc']]"},
    {"no-nvcc", "configure", "  Failed to find a working CUDA architecture.",
     "  Failed to find a working architecture."},
    {"no-nvcc", "configure", "-- Check for working CUDA compiler: /opt/tk/bin/nvcc - broken",
     "-- Check for working CUDA compiler: /opt/tk/bin/nvcc - skipped"},
    {"no-nvcc", "configure",
     "CMake Error at a.cmake:1 (message):\n  Compiling the CUDA compiler identification source "
     "file\n  \"CMakeCUDACompilerId.cu\" failed.",
     "Compiling the CUDA compiler identification source file \"CMakeCUDACompilerId.cu\" "
     "succeeded."},
    {"no-nvcc", "configure", "ERROR: Compiler sccache nvcc can not compile programs.",
     "ERROR: Compiler cc can not compile programs."},
    {"no-nvcc", "compile",
     "clang: error: cannot find CUDA installation; provide its path via '--cuda-path'",
     "clang: error: cannot find ROCm device library"},
    {"bad-install-path", "configure",
     "error: [Errno 2] No such file or directory: ':/usr/local/cuda/bin/nvcc'",
     "error: [Errno 2] No such file or directory: ':/usr/bin/gcc'"},
    {"missing-api", "configure", "PyTorch requires cuDNN 8.1 and above.",
     "PyTorch requires patience."},
    {"missing-api", "configure",
     "Error: Could NOT find CUDNN: Found unsuitable version \"8.0\", but required is at least "
     "\"9.0\"",
     "Error: Could NOT find ZLIB: Found version \"1\""},
    {"missing-api", "configure", "  Failed to find nvToolsExt", "  Failed to find ToolsExt"},
    {"stale-cmake-cache", "configure",
     "make: *** No rule to make target `/opt/none/include/cuda.h', needed by `a.o'.  Stop.",
     "make: *** No rule to make target `a.c', needed by `a.o'.  Stop."},
    {"missing-library", "configure",
     "CMake Error at CMakeLists.txt:5 (target_link_libraries):\n  Target \"a\" links to:\n\n    "
     "CUDA::cublas\n\n  but the target was not found.",
     "CMake Error at CMakeLists.txt:5 (target_link_libraries):\n  Target \"a\" links to:\n\n    "
     "ZLIB::ZLIB\n\n  but the target was not found."},
    {"configure-missed", "configure",
     "-- Could NOT find CUDNN (missing: CUDNN_LIBRARY CUDNN_INCLUDE_DIR)",
     "-- Found CUDNN: /opt/cudnn/lib/libcudnn.so"},
    {"configure-missed", "configure",
     "Could not find any cudnn.h matching version '' in any subdirectory:",
     "Could not find any zlib.h in /opt/cudnn/include"},
    {"configure-missed", "configure", "-- *** cuDNN V5.0 OR GREATER NOT FOUND.  ***",
     "-- *** cuDNN V5.0 OR GREATER FOUND.  ***"},
    {"configure-missed", "configure", "Library cudnn found: NO", "Library cudnn found: YES"},
    {"configure-missed", "configure",
     "CMake Error at a.cmake:1 (message):\n  DNN: CUDA backend requires cuDNN.  Please resolve "
     "dependency",
     "CMake Error at a.cmake:1 (message):\n  DNN: CUDA backend uses cuDNN."},
    {"missing-library", "configure",
     "CMake Error: these are set to NOTFOUND:\nCUDA_CUDA_LIBRARY (ADVANCED)",
     "CMake Error: these are set to NOTFOUND:\nCUDA_HELPERS_LIBRARY (ADVANCED)"},
    {"host-compiler", "compile",
     "/l/__clang_cuda_texture_intrinsics.h:696:13: error: no template named 'texture'",
     "/l/my_cuda.h:696:13: error: no template named 'fabric'"},
    {"missing-api", "link", "ld: cannot find -lcublas_device", "ld: cannot find -lblas_device"},
    {"missing-library", "link", "No rule to make target `/opt/none/libnvcuvid.so', needed by `a'",
     "No rule to make target `/opt/none/libvideo.so', needed by `a'"},
    {"no-device-link", "link", "undefined reference to `__fatbinwrap_38_cuda_device_runtime_1'",
     "undefined reference to `fatbin_of_mine'"},
    {"host-compiler", "compile", "ERROR: No supported gcc/g++ host compiler found",
     "ERROR: the host compiler says no"},
    {"configure-missed", "configure", "CUDA_cublas_LIBRARY (ADVANCED)",
     "CUDA_cublas_LIBRARY is /usr/lib/libcublas.so"},
    {"missing-api", "compile", "a.cu(9): error: identifier \"AT_CHECK\" is undefined",
     "a.cu(9): error: identifier \"MY_CHECK\" is undefined"},
    {"missing-api", "compile",
     "a.cpp:1:1: error: cannot convert 'const at::DeprecatedTypeProperties' to 'c10::ScalarType'",
     "a.cpp:1:1: error: cannot convert 'int' to 'c10::ScalarType'"},
    {"missing-api", "compile", "a.cu(4): error: namespace \"cub\" has no member \"Sum\"",
     "a.cu(4): error: namespace \"mine\" has nothing"},
    {"missing-api", "compile",
     "a.cu(9): error: namespace \"thrust::cuda\" has no member \"par_nosync\"",
     "a.cu(9): error: class \"Mine\" has no member \"x\""},
    {"missing-api", "compile", "a.cu(4): error: texture is not a template",
     "a.cu(4): error: mixture is not a template"},
    {"missing-api", "compile",
     "a.cpp:1:1: error: 'CUDNN_CONVOLUTION_FWD_PREFER_FASTEST' was not declared in this scope",
     "a.cpp:1:1: error: 'PREFER_FASTEST' was not declared in this scope"},
    {"missing-api", "compile",
     "a.cpp:2: error: too many arguments to function 'size_t cudnnGetVersion()'",
     "a.cpp:2: error: too many arguments to function 'size_t myVersion()'"},
    {"no-device-link", "compile", "ptxas fatal   : Unresolved extern function '_Z1fv'",
     "ptxas fatal   : Unresolved label"},
    {"no-device-link", "compile", "nvlink error   : Undefined reference to '_Z1fv' in 'a.o'",
     "nvlink error   : Multiple definition of '_Z1fv' in 'a.o'"},
    {"no-device-link", "link", "undefined reference to `__cudaRegisterLinkedBinary_1_a_cu'",
     "undefined reference to `cudaHelper(int)'"},
    {"missing-library", "link",
     "/env/compiler_compat/ld: /tk/lib64/libcufile.so: undefined reference to `dlerror'",
     "/usr/bin/ld: libmine.so: undefined reference to `dlerror'"},
    {"missing-library", "link", "cannot find -lcudnn", "cannot find the file"},
    {"missing-library", "link", "/usr/bin/ld: cannot find -lcuda: No such file or directory",
     "/usr/bin/ld: cannot find -lmine: No such file or directory"},
    {"missing-library", "link",
     "ld: warning: libcuda.so.1, needed by liba.so, not found (try using -rpath)",
     "ld: warning: libcudart.so.11.0, needed by liba.so, may conflict with libcudart.so.12"},
    {"missing-library", "link", "a.c:(.text+0x5): undefined reference to `cuInit'",
     "a.c:(.text+0x5): undefined reference to `cuHelper'"},
    {"wrong-machine", "link",
     "ld:/opt/c/libcudnn.so: file format not recognized; treating as linker script",
     "ld: a.o: file format not recognized"},
    {"linked-as-c", "link", "ImportError: /x/e.so: undefined symbol: __gxx_personality_v0",
     "ImportError: /x/e.so: undefined symbol: helper"},
    {"linked-as-c", "link",
     "/usr/bin/ld: a.o: undefined reference to symbol '_ZdlPvm@@CXXABI_1.3.9'",
     "/usr/bin/ld: a.o: undefined reference to symbol 'cos@@GLIBC_2.2.5'"},
    {"missing-pic", "link",
     "ld: a.o: relocation R_X86_64_PC32 against `n' can not be used; recompile with -fPIC",
     "a.o: relocation truncated to fit: R_X86_64_PC32 against `.bss'"},
    {"out-of-memory", "compile", "c++: fatal error: Killed signal terminated program cc1plus",
     "c++: fatal error: Segmentation fault signal terminated program cc1plus"},
    {"out-of-memory", "compile", "nvcc error   : 'cicc' died due to signal 9 (Kill signal)",
     "nvcc error   : 'cicc' died due to signal 11"},
    {"out-of-memory", "compile", "virtual memory exhausted: Cannot allocate memory",
     "virtual machine exhausted"},
    {"out-of-memory", "compile", "nvcc -c a.cu -o a.o\nKilled", "./train\nKilled it"},
    {"out-of-memory", "compile", "make: *** [Makefile:2: a.o] Error 137",
     "make: *** [Makefile:2: a.o] Error 1"},
    {"driver", "load", "CUDA driver is a stub library", "CUDA driver is loaded"},
    {"driver", "load", "CUDA driver version is insufficient for CUDA runtime version",
     "CUDA driver version is 12.4"},
    {"driver", "load", "RuntimeError: No CUDA GPUs are available",
     "RuntimeError: No TPUs are available"},
    {"driver", "load", "Cuda driver error 804", "Cuda driver error 2"},
    {"driver", "load", "RuntimeError: Found no NVIDIA driver on your system.",
     "RuntimeError: Found no audio driver"},
    {"driver", "load", "ImportError: libcuda.so.1: cannot open shared object file: No such file",
     "ImportError: cannot import name 'cuda'"},
    {"unsupported-architecture", "load",
     "CUDA error: no kernel image is available for execution on the device",
     "CUDA error: an illegal memory access was encountered"},
    {"build-isolation", "configure", "ModuleNotFoundError: No module named 'torch'",
     "ModuleNotFoundError: No module named 'torchvision'"},
    {"torch-mismatch", "load", "AssertionError: Torch not compiled with CUDA enabled",
     "AssertionError: Torch not compiled with XPU enabled"},
    {"torch-mismatch", "load", "ImportError: /x/e.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
     "ImportError: /x/e.so: undefined symbol: mine"},
    {"cxx-abi-mismatch", "load",
     "ImportError: /x/e.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs",
     "ImportError: /x/e.so: undefined symbol: _ZN4mine1fESs"},
    {"cxx-abi-mismatch", "link", "a.o: undefined reference to `c10::Error::Error(std::string)'",
     "a.o: undefined reference to `mine::Error::Error(std::string)'"},
    {"torch-not-loaded", "load", "ImportError: libc10.so: cannot open shared object file",
     "ImportError: libc10.so is fine"},
    {"not-found-at-load", "load", "\tlibcudnn.so.9 => not found",
     "\tlibcudnn.so.9 => /opt/cudnn/lib/libcudnn.so.9"},
    {"not-found-at-load", "load", "ImportError: libcupti.so.11.7: cannot open shared object file",
     "ImportError: data.bin: cannot open"},
    {"not-found-at-load", "load", "nvrtc: error: failed to open libnvrtc-builtins.so.12.1.",
     "nvrtc: error: failed to open kernel.cu"},
    {"not-found-at-load", "load", "Unable to load cuDNN. Is it installed?",
     "Unable to read the model. Is it installed?"},
    {"wrong-at-load", "load",
     "ImportError: /x/libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version "
     "libnvJitLink.so.12",
     "ImportError: /x/libmine.so: no such symbol"},
    {"wrong-at-load", "load", "ImportError: /x/e.so: undefined symbol: cudnnCreate",
     "ImportError: /x/e.so: undefined symbol: create"},
    {"wrong-at-load", "load",
     "/x/libcublas.so.11: symbol cublasLtGetStatusString version libcublasLt.so.11 not defined in "
     "file libcublasLt.so.11",
     "/x/libcublas.so.11: symbol table is fine"},
    {"wrong-at-load", "load", "ImportError: /x/libstdc++.so.6: version `GLIBCXX_3.4.29' not found",
     "ImportError: /x/libstdc++.so.6: no version information available"},
    {"wrong-at-load", "link",
     "ld: /x/libcusparse.so: undefined reference to `__nvJitLinkAddData_12_4@libnvJitLink.so.12'",
     "ld: /x/libmine.so: undefined reference to `add@libother.so.1'"},
    {"mixed-at-load", "load", "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH", "CUDNN_STATUS_BAD_PARAM"},
    {"mixed-at-load", "load",
     "Could not load library libcudnn_cnn_infer.so.8. Error: /x/libcudnn_cnn_infer.so.8: undefined "
     "symbol: _ZN5cudnn1fEv",
     "Error: /x/libmine_cnn.so.8: undefined symbol: f"},
    {"mixed-at-load", "load", "Invalid handle. Cannot load symbol cudnnGetVersion",
     "Invalid handle. Cannot load symbol mine"},
    {"mixed-at-load", "load",
     "RuntimeError: cuDNN version incompatibility: PyTorch was compiled against (9, 1, 0)",
     "RuntimeError: numpy version incompatibility"},
};

std::set<size_t> RowsMatching(absl::string_view log) {
  std::set<size_t> rows;
  for (const LogMessage& error : ReadLog(log).errors) {
    for (const Match& match : error.matches) rows.insert(match.row);
  }
  return rows;
}

TEST(Table, EachExampleGetsItsCauseItsStageAndAFix) {
  for (const Example& example : kExamples) {
    SCOPED_TRACE(example.text);
    const Findings findings = FakeMachine().Explain(example.text);
    EXPECT_EQ(findings.size(), 1);
    if (findings.empty()) continue;
    EXPECT_EQ(NameOf(findings[0].id), example.id);
    EXPECT_EQ(Name(findings[0].stage), example.stage);
    EXPECT_NE(findings[0].fix, "");
  }
}

TEST(Table, NoNearMissGetsAFinding) {
  for (const Example& example : kExamples)
    EXPECT_EQ(FakeMachine().Say(example.near_miss), "") << example.near_miss;
}

TEST(Table, EachRowHasAnExampleWhoseNearMissItDoesNotMatch) {
  std::set<size_t> covered;
  for (const Example& example : kExamples) {
    const std::set<size_t> too_wide = RowsMatching(example.near_miss);
    for (const size_t row : RowsMatching(example.text)) {
      if (!too_wide.contains(row)) covered.insert(row);
    }
  }
  for (size_t row = 0; row < Rows().size(); ++row)
    EXPECT_TRUE(covered.contains(row)) << "no example for " << Rows()[row].pattern;
}

// One bad pattern would shift the numbers of all that follow.
TEST(Table, EachPatternIsValidAndNamesItsCaptures) {
  for (const Row& row : Rows()) {
    const RE2 pattern(row.pattern, RE2::Latin1);
    ASSERT_TRUE(pattern.ok()) << row.pattern;
    EXPECT_EQ(pattern.NumberOfCapturingGroups(), pattern.NamedCapturingGroups().size())
        << row.pattern;
  }
}

}  // namespace
}  // namespace cushim
