// `explain --log` on single lines, as people paste them.
#include <string>

#include "integration/tests/fixture.h"
#include "lib/finding/id.h"
#include "lib/os/files.h"
#include "lib/repair/causes/table.h"
#include "lib/resolve/resolver.h"
#include "re2/re2.h"

namespace cushim {
namespace {

struct PastedLine {
  const char* text;
  const char* id;
  const char* stage;
};

constexpr PastedLine kPastedLines[] = {
    {"fatal error: cudnn.h: No such file or directory", "missing-header", "compile"},
    {"a.cpp:1:10: fatal error:\n  cudnn.h: No such\n  file or directory", "missing-header",
     "compile"},
    {"a.cpp:1:10:\u00A0fatal\u00A0error:\u00A0cudnn.h:\u00A0No\u00A0such\u00A0file",
     "missing-header", "compile"},
    {"cc1plus: fatal error: cuda_runtime.h: No such file or directory", "missing-header",
     "compile"},
    {"a.cu:3:10: fatal error: THC/THC.h: No such file or directory", "missing-header", "compile"},
    {"a.cpp:3:10: fatal error: Python.h: No such file or directory", "missing-header", "compile"},
    {"cannot find -lcudnn", "missing-library", "link"},
    {"/usr/bin/ld: cannot find -lcuda: No such file or directory", "missing-library", "link"},
    {"a.c:(.text+0x5): undefined reference to `cuInit'", "missing-library", "link"},
    {"-- Could NOT find CUDNN (missing: CUDNN_LIBRARY CUDNN_INCLUDE_DIR)", "configure-missed",
     "configure"},
    {"-- *** cuDNN V5.0 OR GREATER NOT FOUND.  ***", "configure-missed", "configure"},
    {"Library cudnn found: NO", "configure-missed", "configure"},
    {"CMake Error at a.cmake:1 (message):\n  Could NOT find CUDAToolkit: Found unsuitable version "
     "\"11.5.119\", but\n  required is at least \"99.0\"",
     "toolkit-mismatch", "configure"},
    {"ERROR: Compiler sccache nvcc can not compile programs.", "no-nvcc", "configure"},
    {"CUDA_cublas_LIBRARY (ADVANCED)", "configure-missed", "configure"},
    {"No CMAKE_CUDA_COMPILER could be found.", "no-nvcc", "configure"},
    {"#8 1.52 /bin/sh: 1: nvcc: not found", "no-nvcc", "configure"},
    {"OSError: CUDA_HOME environment variable is not set. Please set it", "no-nvcc", "configure"},
    {"error: [Errno 2] No such file or directory: '/opt/none/bin/nvcc'", "no-nvcc", "configure"},
    {"error: [Errno 2] No such file or directory: ':/usr/local/cuda/bin/nvcc'", "bad-install-path",
     "configure"},
    {"The detected CUDA version (11.8) mismatches the version that was used to compile\nPyTorch "
     "(12.1).",
     "toolkit-mismatch", "configure"},
    {"RuntimeError: this is only supported on CUDA 11.6 and above.", "toolkit-mismatch",
     "configure"},
    {"a.stub.c:3:1: error: macro \"__cudaLaunch\" passed 2 arguments, but takes just 1",
     "toolkit-mismatch", "compile"},
    {"ptxas a.ptx, line 9; fatal   : Unsupported .version 8.4; current version is '8.0'",
     "toolkit-mismatch", "compile"},
    {"sh: 1: cicc: not found", "toolkit-mismatch", "compile"},
    {"nvcc fatal   : Unsupported gpu architecture 'compute_20'", "unsupported-architecture",
     "compile"},
    {"ValueError: Unknown CUDA arch (8.9) or GPU not supported", "unsupported-architecture",
     "compile"},
    {"ptxas a.ptx, line 5; error   : Feature 'cp.async' requires .target sm_80 or higher",
     "unsupported-architecture", "compile"},
    {"    arch_list[-1] += '+PTX'", "unsupported-architecture", "configure"},
    {"CUDA error: no kernel image is available for execution on the device",
     "unsupported-architecture", "load"},
    {"ATen.h:4:2: error: #error C++17 or later compatible compiler is required to use ATen.",
     "language-standard", "compile"},
    {"g++: error: unrecognized command-line option \u2018-gencode\u2019", "wrong-option",
     "compile"},
    {"nvcc fatal   : Unknown option '--no-such-option'", "wrong-option", "compile"},
    {"#error -- unsupported GNU version! gcc versions later than 8 are not supported!",
     "host-compiler", "compile"},
    {"/usr/include/c++/11/bits/std_function.h:435:145: error: parameter packs not expanded with "
     "'...':",
     "host-compiler", "compile"},
    {"gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory",
     "host-compiler", "compile"},
    {"/usr/include/bits/mathcalls.h(79): error: exception specification is incompatible with that",
     "glibc-too-new", "compile"},
    {"a.cpp:1:1: error: 'CUDNN_CONVOLUTION_FWD_PREFER_FASTEST' was not declared in this scope",
     "missing-api", "compile"},
    {"a.cu(4): error: texture is not a template", "missing-api", "compile"},
    {"a.cu(4): error: namespace \"cub\" has no member \"Sum\"", "missing-api", "compile"},
    {"undefined reference to `__cudaRegisterLinkedBinary_1_a_cu'", "no-device-link", "link"},
    {"nvlink error   : Undefined reference to '_Z1fv' in 'a.o'", "no-device-link", "compile"},
    {"c++: fatal error: Killed signal terminated program cc1plus", "out-of-memory", "compile"},
    {"ModuleNotFoundError: No module named 'torch'", "build-isolation", "configure"},
    {"\tlibcudnn.so.9 => not found", "not-found-at-load", "load"},
    {"ImportError: libcupti.so.11.7: cannot open shared object file", "not-found-at-load", "load"},
    {"ImportError: libcuda.so.1: cannot open shared object file: No such file", "driver", "load"},
    {"ImportError: libmine.so: cannot open shared object file", "not-found-at-load", "load"},
    {"  Failed to find a working CUDA architecture.", "no-nvcc", "configure"},
    {"-- Check for working CUDA compiler: /opt/tk/bin/nvcc - broken", "no-nvcc", "configure"},
    {"nvcc fatal   : Path to libdevice library not specified", "toolkit-mismatch", "compile"},
    {"ld:/opt/c/libcudnn.so: file format not recognized; treating as linker script",
     "wrong-machine", "link"},
    {"ld: warning: libcuda.so.1, needed by liba.so, not found (try using -rpath)",
     "missing-library", "link"},
    {"a.cpp:1:10: fatal error: nvml.h: No such file or directory", "missing-header", "compile"},
    {"Could not find any cudnn.h matching version '' in any subdirectory:", "configure-missed",
     "configure"},
    {"  Failed to find nvToolsExt", "missing-api", "configure"},
    {"a.cu(9): error: identifier \"AT_CHECK\" is undefined", "missing-api", "compile"},
    {"nvcc fatal   : 'f16c': expected a number", "wrong-option", "compile"},
    {"nvcc fatal   : A single input file is required for a non-link phase", "wrong-option",
     "compile"},
    {"/usr/include/stdlib.h(583): error: attribute \"__malloc__\" does not take arguments",
     "host-compiler", "compile"},
    {"PyTorch requires cuDNN 8.1 and above.", "missing-api", "configure"},
    {"DNN: CUDA backend requires cuDNN.  Please resolve dependency", "configure-missed",
     "configure"},
    {"make: *** No rule to make target `/opt/none/include/cuda.h', needed by `a.o'.  Stop.",
     "stale-cmake-cache", "configure"},
    {"nvrtc: error: failed to open libnvrtc-builtins.so.12.1.", "not-found-at-load", "load"},
    {"a.cu(9): error: namespace \"thrust::cuda\" has no member \"par_nosync\"", "missing-api",
     "compile"},
    {"/env/compiler_compat/ld: /tk/lib64/libcufile.so: undefined reference to `dlerror'",
     "missing-library", "link"},
    {"ImportError: /x/e.so: undefined symbol: __gxx_personality_v0", "linked-as-c", "link"},
    {"CUDA driver is a stub library", "driver", "load"},
    {"CUDA driver version is insufficient for CUDA runtime version", "driver", "load"},
    {"CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH", "mixed-at-load", "load"},
    {"ImportError: /x/libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version "
     "libnvJitLink.so.12",
     "wrong-at-load", "load"},
    {"ImportError: /x/e.so: undefined symbol: cudnnCreate", "wrong-at-load", "load"},
    {"ImportError: /x/libstdc++.so.6: version `GLIBCXX_3.4.29' not found", "wrong-at-load", "load"},
    {"ImportError: libc10.so: cannot open shared object file", "torch-not-loaded", "load"},
    {"ImportError: /x/e.so: undefined symbol: _ZN3c104cuda9SetDeviceEi", "torch-mismatch", "load"},
    {"ImportError: /x/e.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs",
     "cxx-abi-mismatch", "load"},
};

class PastedLines : public Integration {
 protected:
  RunResult Explain(const std::string& text, const std::string& options = "") const {
    Write("log", text + "\n");
    return Run("cushim explain --log log " + options);
  }
};

TEST_F(PastedLines, EachIsGivenItsCauseItsStageAndAFix) {
  for (const PastedLine& line : kPastedLines) {
    SCOPED_TRACE(line.text);
    const std::string json = Explain(line.text, "--json").out;
    EXPECT_EQ(Query(json, "findings/*/id"), line.id);
    EXPECT_EQ(Query(json, "findings/*/stage"), line.stage);
    EXPECT_NE(Query(json, "findings/*/fix"), "");
  }
}

TEST_F(PastedLines, EveryRowOfTheTableIsAValidPattern) {
  for (const Cause& cause : Causes()) {
    EXPECT_TRUE(cause.pattern == nullptr ? cause.predict != nullptr
                                         : RE2(cause.pattern, RE2::Latin1).ok())
        << NameOf(cause.id);
  }
}

TEST_F(PastedLines, AnUnknownFailureShowsItsFirstErrorLine) {
  const RunResult outcome = Explain(
      "-- Could NOT find Doxygen\na.cpp:1:1: warning: unused\na.cpp:2:3: error: expected "
      "';'\nb.cpp:4:5: error: later");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasAll("a.cpp:2:3: error: expected ';'", "does not know"),
                                 Not(HasSubstr("later"))));
}

TEST_F(PastedLines, EachToolsWayToSayErrorIsSeen) {
  for (const char* line : {"nvcc error   : 'cicc' died due to signal 11", "#error \"too old\"",
                           "a.o: relocation truncated to fit: R_X86_64_PC32 against `.bss'"}) {
    EXPECT_THAT(Explain(line).out, HasAll(line, "does not know"));
  }
}

TEST_F(PastedLines, AnOldNvccsOwnOptionIsNotTakenForTheHostCompilers) {
  EXPECT_THAT(Explain("nvcc fatal   : Unknown option '-generate-dependencies-with-compile'").out,
              AllOf(HasSubstr("nvcc does not know"), Not(HasSubstr("is an option of the host"))));
}

TEST_F(PastedLines, ALineThatOnlyOneToolPrintsGetsThatToolsFix) {
  EXPECT_THAT(Explain("    arch_list[-1] += '+PTX'").out, HasSubstr("TORCH_CUDA_ARCH_LIST="));
  EXPECT_THAT(Explain("CUDA_ARCHITECTURES is empty for target \"k\".").out,
              HasSubstr("-DCMAKE_CUDA_ARCHITECTURES="));
}

TEST_F(PastedLines, AnotherMachinesToolkitIsNotChecked) {
  EXPECT_THAT(Explain("/usr/local/cuda-9.2/bin/nvcc -c a.cu\nnvcc fatal   : Unsupported gpu "
                      "architecture 'compute_86'")
                  .out,
              HasSubstr("not checked: the log's toolkit (CUDA 9.2)"));
}

TEST_F(PastedLines, AnNvccThatTheLogNamesIsNotRun) {
  WriteScript("tk/bin/nvcc", "touch $T/ran");
  EXPECT_EQ(
      Explain(Path("tk/bin/nvcc -c a.cu\nnvcc fatal   : Unsupported gpu architecture 'compute_86'"))
          .status,
      1);
  EXPECT_FALSE(os::Exists(Path("ran")));
}

}  // namespace
}  // namespace cushim
