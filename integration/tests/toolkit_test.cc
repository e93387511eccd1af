// Whatever a toolkit holds can be supplied, and the libraries are found in more layouts.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

struct ToolkitFile {
  const char* name;
  const char* header;
  const char* symbol;
  const char* link_name;
};

constexpr ToolkitFile kToolkitFiles[] = {
    {"driver", "cudaTypedefs.h", "cuInit", "cuda"},
    {"nvml", "nvml.h", "nvmlShutdown", "nvidia-ml"},
    {"nvtx", "nvToolsExt.h", "nvtxMarkA", "nvToolsExt"},
    {"cupti", "cupti.h", "cuptiGetVersion", "cupti"},
    {"nvjitlink", "nvJitLink.h", "nvJitLinkVersion", "nvJitLink"},
    {"npp", "npp.h", "nppGetLibVersion", "nppc"}};

class WholeToolkit : public Integration, public ::testing::WithParamInterface<ToolkitFile> {};

INSTANTIATE_TEST_SUITE_P(Each, WholeToolkit, ::testing::ValuesIn(kToolkitFiles),
                         [](const auto& info) { return info.param.name; });

TEST_P(WholeToolkit, AHeaderAndLibraryWithNoRowAreSuppliedAndAStubIsOnNoRunPath) {
  NEED_PACKAGE("extras");
  const ToolkitFile& file = GetParam();
  env_.Set("CUDA_HOME", absl::StrCat(env_.Get("PACKAGES"), "/extras"));
  Write("a.cpp", absl::StrCat("#include <", file.header, ">\nvoid* volatile address = (void*)&",
                              file.symbol, ";\nint main() { return !address; }\n"));
  FailsWith(file.header, "$GXX -c a.cpp");
  Passes("cushim $GXX -c a.cpp");
  const bool is_stub = IsOneOf(file.name, {"driver", "nvml"});
  for (const std::string& library : {std::string(), absl::StrCat(" -l", file.link_name)}) {
    FailsWith(library.empty() ? file.symbol : "cannot find -l", "$GXX a.o" + library);
    EXPECT_THAT(
        Passes("cushim $GXX a.o" + library + "; readelf -d a.out").out,
        AllOf(HasSubstr(absl::StrCat("[lib", file.link_name, ".so")), Not(HasSubstr("stubs"))));
    if (!is_stub) Passes("./a.out");
  }
}

using Toolkits = Integration;

TEST_F(Toolkits, HeadersThatNoListHas) {
  NEED_PACKAGE("cuda12");
  env_.Set("CUDA_HOME", absl::StrCat(env_.Get("PACKAGES"), "/cuda12"));
  for (const char* header : {"math_constants.h", "cooperative_groups/reduce.h"}) {
    Write("a.cpp", absl::StrCat("#include <", header, ">\n"));
    FailsWith(header, "$GXX -M a.cpp");
    EXPECT_THAT(Passes("cushim $GXX -M a.cpp").out, HasSubstr(absl::StrCat("include/", header)));
  }
}

TEST_F(Toolkits, AProjectsMissingHeaderIsNotTakenFromTheToolkitsInternals) {
  NEED_PACKAGE("cuda12");
  env_.Set("CUDA_HOME", absl::StrCat(env_.Get("PACKAGES"), "/cuda12"));
  Write("a.cpp", "#include \"math_functions.h\"\n");
  EXPECT_EQ(Fails("cushim $GXX -c a.cpp").err, Fails("$GXX -c a.cpp").err);
}

TEST_F(Toolkits, InjectAlwaysGivesARunPathToToolkitLibraries) {
  NEED_PACKAGE("extras");
  Write("a.cpp",
        "extern \"C\" void cudaDriverGetVersion(), nppGetLibVersion();\nint main(int n, char**) { "
        "if (n > 1) cudaDriverGetVersion(), nppGetLibVersion(); }\n");
  const std::string link =
      " $GXX a.cpp -L$PACKAGES/extras/targets/x86_64-linux/lib -lcudart -lnppc; "
      "/lib64/ld-linux-x86-64.so.2 --inhibit-cache ./a.out";
  FailsWith("cannot open shared object", "cushim" + link);
  Passes("cushim inject=always" + link);
}

TEST_F(Toolkits, TheHpcSdkKeepsItsMathLibrariesBesideTheToolkit) {
  Write("sdk/cuda/12.4/targets/x86_64-linux/include/cuda_runtime_api.h",
        "#define CUDART_VERSION 12040\n");
  Write("sdk/math_libs/12.4/targets/x86_64-linux/include/cublas_v2.h", "");
  Write("a.cpp", "#include <cublas_v2.h>\n");
  EXPECT_THAT(Passes("cushim $GXX -Isdk/cuda/12.4/targets/x86_64-linux/include -c a.cpp").err,
              HasSubstr("math_libs/12.4"));
}

TEST_F(Toolkits, CudnnFrontendComesWithCudnnAndTheToolkit) {
  for (const char* package : {"frontend", "cudnn9", "cuda12"}) NEED_PACKAGE(package);
  Write("a.cpp", "#include <cudnn_frontend.h>\n");
  EXPECT_THAT(Passes("PYTHONPATH=$PACKAGES/frontend CUDNN_ROOT=$PACKAGES/cudnn9 "
                     "CUDA_HOME=$PACKAGES/cuda12 cushim $GXX -std=c++17 -M a.cpp >a.d")
                  .err,
              HasAll("cudnn-frontend 1.35.1", "cuDNN 9.20.0"));
}

TEST_F(Toolkits, CusparseLtInTheCuda13Wheel) {
  NEED_PACKAGE("wheels13");
  EXPECT_EQ(Query(Run("PYTHONPATH=$PACKAGES/wheels13 cushim doctor --json").out,
                  "libraries/cusparselt/version"),
            "0.10.0");
}

TEST_F(Toolkits, CusparseLtInADirectoryForItsCudaMajor) {
  Write("usr/include/libcusparseLt/13/cusparseLt.h", "#define CUSPARSELT_VER_MAJOR 0\n");
  Write("a.cpp", "#include <cusparseLt.h>\n");
  Passes("CUSPARSELT_ROOT=$T/usr cushim $GXX -c a.cpp");
}

TEST_F(Toolkits, CudssConfigFileInADirectoryForItsCudaMajorIsFoundUnderRun) {
  Write("usr/include/libcudss/12/cudss.h", "#define CUDSS_VERSION_MAJOR 0\n");
  Write("usr/lib64/libcudss/12/cmake/cudss/cudss-config.cmake", "");
  Write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nfind_package(cudss REQUIRED)\n");
  Passes("cc -shared -xc /dev/null -o usr/lib64/libcudss/12/libcudss.so");
  env_.Set("CUDSS_ROOT", Path("usr"));
  FailsWith("cudss-config.cmake", "cmake -B bare");
  Passes("cushim run -- cmake -B b");
  EXPECT_THAT(
      Query(Run("env -u CUDSS_ROOT cushim doctor -p b --json").out, "libraries/cudss/library"),
      HasSubstr("libcudss/12"));
}

TEST_F(Toolkits, TensorRtsOldParserHeaderUnderItsCMakeVariable) {
  Write("trt/include/NvInfer.h", "");
  Write("trt/include/NvUffParser.h", "");
  Write("a.cpp", "#include <NvUffParser.h>\n");
  Passes("TensorRT_ROOT=$T/trt cushim $GXX -c a.cpp");
}

TEST_F(Toolkits, MoreVariablesNameCudnnAfterTheKnownOnes) {
  Cudnn("a", "8.9.7");
  Cudnn("b", "9.1.0");
  for (const std::string variable :
       {"cudnn_ROOT", "cuDNN_ROOT", "CUDNN_DIR", "CUDNN_INSTALL_PATH"}) {
    EXPECT_EQ(Query(Run(variable + "=$T/a cushim doctor --json").out, "libraries/cudnn/origin"),
              variable);
    EXPECT_EQ(Query(Run(variable + "=$T/a CUDNN_PATH=$T/b cushim doctor --json").out,
                    "libraries/cudnn/version"),
              "9.1.0");
  }
}

TEST_F(Toolkits, CudacxxNamesTheToolkit) {
  NEED_PACKAGE("cuda12");
  const std::string json = Run("CUDACXX=$PACKAGES/cuda12/bin/nvcc cushim doctor --json").out;
  EXPECT_EQ(Query(json, "libraries/cuda/origin"), "CUDACXX");
  EXPECT_EQ(Query(json, "libraries/cuda/version"), "12.4");
}

TEST_F(Toolkits, ALibraryThatNeedsAnotherMajorsCublasIsAMismatch) {
  Write("tk/include/cuda_runtime_api.h", "#define CUDART_VERSION 13000\n");
  Write("dss/include/cudss.h", "#define CUDSS_VERSION_MAJOR 0\n");
  Passes(
      "mkdir dss/lib; cc -shared -xc /dev/null -o libcublas.so.12; cc -shared -o "
      "dss/lib/libcudss.so -Wl,--no-as-needed -L. -l:libcublas.so.12");
  EXPECT_THAT(Passes("CUDSS_ROOT=$T/dss cushim $GXX -Itk/include -Idss/include -c plain.cpp").err,
              HasSubstr("is built for CUDA 12, but the toolkit is CUDA 13.0"));
}

TEST_F(Toolkits, Cudnn7IsAMismatchForAnyRecentCuda) {
  NameCudnn("7.6.5");
  Write("tk/include/cuda_runtime_api.h", "#define CUDART_VERSION 13000\n");
  EXPECT_THAT(Passes("cushim $GXX -Itk/include -c use.cpp").err,
              HasSubstr("is built for CUDA 10 or earlier"));
}

TEST_F(Toolkits, AuditAndCompdbKnowAHeaderThatNoListHas) {
  NEED_PACKAGE("cuda12");
  env_.Set("CUDA_HOME", absl::StrCat(env_.Get("PACKAGES"), "/cuda12"));
  Write("a.cpp", "#include <math_constants.h>\n");
  Write("compile_commands.json",
        absl::StrCat(R"([{"directory": ".", "file": "a.cpp", "command": ")", env_.Get("GXX"),
                     R"( -c a.cpp"}])"));
  EXPECT_EQ(Query(Fails("cushim audit --json").out, "findings/*/header"), "math_constants.h");
  EXPECT_THAT(Passes("cushim compdb -o fixed.json").out, HasSubstr("1 repaired"));
}

}  // namespace
}  // namespace cushim
