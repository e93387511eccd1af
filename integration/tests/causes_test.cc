// Known causes, each met with the real tools and cured by the fix that cushim prints.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "integration/tests/fixes.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using KnownCauses = WithToolkits;
using SlowKnownCauses = WithToolkits;

TEST_F(KnownCauses, AnOldArchitectureIsReplacedByTheNearest) {
  Passes("$N13 -c k.cu " +
         FixFor("cushim $N13 -arch=sm_50 -c k.cu",
                "this nvcc (CUDA 13.0) cannot build for sm_50; it supports 75 to 121"));
}

TEST_F(KnownCauses, ANewArchitectureIsOfferedTheToolkitThatHasIt) {
  const std::string path = "PATH=${N12%/*}:$PATH:${N13%/*}\n";
  Passes(path +
         FixFor(path + "cushim nvcc -arch=sm_120 -c k.cu", "cannot build for sm_120", "CUDA 13.0") +
         "\nnvcc -arch=sm_120 -c k.cu");
}

TEST_F(KnownCauses, AnExtensionIsToldItsArchitectureList) {
  EXPECT_EQ(FixFor("cushim $N13 -DTORCH_EXTENSION_NAME=e -gencode=arch=compute_70,code=sm_70 "
                   "-gencode=arch=compute_86,code=sm_86 -c k.cu",
                   "sm_70"),
            "export TORCH_CUDA_ARCH_LIST=8.6");
}

TEST_F(KnownCauses, CMakeIsToldTheEntryThatHoldsTheArchitecture) {
  WriteProject("project(p CUDA)\nadd_library(k OBJECT k.cu)");
  Passes("CUDACXX=$N13 cmake -B b $HOOK; cmake b '-DCMAKE_CUDA_ARCHITECTURES=50;80'");
  const std::string fix = FixFor("cmake --build b", "cmake -DCMAKE_CUDA_ARCHITECTURES=80 ");
  EXPECT_EQ(Query(Fails("cushim doctor -p b --json").out, "findings/*/id"),
            "unsupported-architecture");
  Passes(fix + "; cmake --build b; cushim doctor -p b");
}

TEST_F(KnownCauses, ACauseIsPrintedOnceForEachRunOfMake) {
  Write("Makefile", "all: a b c\na b c:\n\tcushim $(N13) -arch=sm_50 -c k.cu -o $@\n");
  for (int run = 0; run < 2; ++run) {
    const std::string errors = Fails("make -k -j2").err;
    EXPECT_EQ(Occurrences(errors, "cannot build for sm_50"), 1) << errors;
    EXPECT_THAT(errors, HasSubstr("fix: in the Makefile"));
  }
}

TEST_F(KnownCauses, AFunctionThatTheArchitectureLacks) {
  Write("a.cu", "__global__ void k(double* p) { atomicAdd(p, 1.0); }\n");
  Passes("$N12 -c a.cu " + FixFor("cushim $N12 -arch=sm_52 -c a.cu",
                                  "needs sm_60 or later, and is compiled for sm_52"));
}

TEST_F(KnownCauses, ThrustNeedsANewerStandard) {
  Write("a.cu", "#include <thrust/version.h>\n#include <thrust/detail/config.h>\n");
  Passes("$N13 -E a.cu -o a.ii " +
         FixFor("cushim $N13 -std=c++14 -c a.cu", "needs C++17, and the build uses C++14"));
}

TEST_F(KnownCauses, AStandardThatNvccLacks) {
  Passes("$N12 -E k.cu -o k.ii " +
         FixFor("cushim $N12 -std=c++26 -c k.cu", "accepts c++03, c++11, c++14, c++17, c++20"));
}

TEST_F(KnownCauses, ALinkerOptionGivenToNvcc) {
  Passes("$GXX -c plain.cpp");
  Passes("$N12 plain.o " + FixFor("cushim $N12 plain.o -Wl,-rpath,/mine", "option of the linker") +
         "; readelf -d a.out | grep /mine");
}

TEST_F(KnownCauses, AHostOptionGivenToNvcc) {
  Passes("$N12 -c plain.cpp " +
         FixFor("cushim $N12 -fPIC -c plain.cpp", "option of the host compiler"));
}

TEST_F(KnownCauses, AVersionedLibraryGivenToNvcc) {
  Cudnn("c", "9.1.0");
  Passes("$GXX -c plain.cpp");
  Passes("$N12 plain.o " + FixFor("cushim $N12 plain.o c/lib/libcudnn.so.9", "ends in a version"));
}

TEST_F(KnownCauses, ThePermanentFixOfAnNvccLinkSuitsNvcc) {
  NameCudnn();
  Passes("$GXX -Inamed/include -c use.cpp");
  const std::string words = FirstMatch(Passes("cushim $NVCC use.o").err, "end the link with (.*)");
  EXPECT_THAT(Passes("rm a.out; $NVCC use.o " + words + "; ./a.out").out, HasSubstr(kRuns897));
}

TEST_F(KnownCauses, ANewGccIsOfferedTheInstalledOneThatFits) {
  NEED_PACKAGE("gcc14");
  Passes("$N12 -c k.cu " + FixFor("cushim $N12 -ccbin $PACKAGES/gcc14/bin/*-g++ -c k.cu",
                                  "gcc 14 is too new", "accepts gcc up to 13", "from -ccbin"));
}

TEST_F(KnownCauses, CMakesCompilerTestIsExplainedByTheHostCompiler) {
  NEED_PACKAGE("gcc14");
  WriteProject("project(p CUDA)");
  const std::string set_up =
      "export CUDACXX=$N12 CUDAFLAGS= CUDAHOSTCXX=$(echo $PACKAGES/gcc14/bin/*-g++)\n";
  FailsWith("unsupported GNU version", set_up + "cmake -B b 2>&1 | tee log");
  EXPECT_EQ(Query(Fails(set_up + "cushim explain --json --log log").out, "findings/*/id"),
            "host-compiler");
  EXPECT_THAT(Fails(set_up + "cushim doctor").out, HasSubstr("gcc 14 is too new"));
  Passes(set_up + FixFor(set_up + "cushim explain --log log", "from CUDAHOSTCXX") +
         "; cmake -B new");
}

TEST_F(KnownCauses, AHostCompilerThatIsNotThere) {
  Passes("$N12 -c plain.cpp " +
         FixFor("cushim $N12 -ccbin g++-1 -c plain.cpp", "g++-1 (from -ccbin) is not there"));
}

TEST_F(KnownCauses, AnotherToolkitsHeadersOnTheIncludePath) {
  const std::string rest = " -I$(echo $PACKAGES/cuda13/targets/*/include) -c k.cu";
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda13 cushim $N12" + rest,
                "nvcc is CUDA 12.4, but it gets the headers of CUDA 13.0") +
         rest);
}

TEST_F(KnownCauses, AMemberThatThisCudaDropped) {
  Write("a.cu", "int f(cudaDeviceProp p) { return p.kernelExecTimeoutEnabled; }\n");
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda12 cushim $N13 -c a.cu",
                "CUDA 13.0 does not declare cudaDeviceProp::kernelExecTimeoutEnabled",
                "CUDA 12.4") +
         " -c a.cu");
}

TEST_F(KnownCauses, AFunctionThatOnlyAnotherCudnnHas) {
  for (const char* package : {"cudnn8", "cudnn9"}) NEED_PACKAGE(package);
  Write("a.cpp", "#include <cudnn.h>\nauto f = cudnnRNNForwardInference;\n");
  const std::string set_up = "export CUDA_HOME=$PACKAGES/cuda13 CUDNN_ROOT=$PACKAGES/cudnn9\n";
  const std::string fix =
      FixFor(set_up + "cushim $GXX -c a.cpp",
             "cuDNN 9.20.0 does not declare cudnnRNNForwardInference", "cuDNN 8.9.7");
  Passes(set_up + absl::StrReplaceAll(fix, {{"COMMAND", "$GXX -c a.cpp"}}));
}

TEST_F(KnownCauses, AHeaderThatTheToolkitLacksIsShownInAnother) {
  Write("a.cu", "#include <curand.h>\n");
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda12 cushim $N13 -Xcompiler $CFLAGS -c a.cu", "curand.h",
                "cuda12") +
         " -E a.cu -o a.ii");
}

TEST_F(KnownCauses, AHeaderThatAPartLacksDoesNotMakeThePartMissing) {
  Write("a.cu", "#include <cub/no_such.cuh>\n");
  EXPECT_THAT(Fails("cushim $N13 -c a.cu").err, HasAll("cuda13/", "has no such header"));
}

TEST_F(KnownCauses, NoDeviceLink) {
  Passes("$N12 -dc k.cu");
  const std::string errors = Fails("CUDA_HOME=$PACKAGES/cuda12 cushim $GXX k.o 2>&1 | tee log").out;
  EXPECT_THAT(errors, HasSubstr("without a device link"));
  Passes(absl::StrReplaceAll(FirstMatch(errors, "run `(.*)`"),
                             {{"nvcc", "$N12"}, {"OBJECTS", "k.o"}}) +
         "; $GXX k.o dlink.o -L$PACKAGES/cuda12/lib -lcudart");
  EXPECT_EQ(Query(Fails("cushim explain --json --log log").out, "findings/*/id"), "no-device-link");
}

TEST_F(KnownCauses, DeviceCodeInAnotherFile) {
  Write("a.cu", "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\n");
  Passes("$N12 -c a.cu " + FixFor("cushim $N12 -c a.cu", "needs relocatable device code"));
}

TEST_F(KnownCauses, CudaObjectsLinkedAsC) {
  Write("a.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); return *new int(0); }\n");
  Passes("$N12 -c a.cu");
  const std::string link = "gcc a.o -L$PACKAGES/cuda12/lib -lcudart ";
  Passes(link + FixFor("cushim " + link, "a.o is linked by gcc"));
}

TEST_F(KnownCauses, AnObjectWithoutPic) {
  Write("a.cu", "int n;\n__global__ void k() {}\nvoid f() { k<<<n, 1>>>(); }\n");
  Passes("$N12 -c a.cu");
  Passes("$N12 -c a.cu " + FixFor("cushim $GXX -shared a.o", "not position-independent") +
         "; $GXX -shared a.o");
}

TEST_F(KnownCauses, AKilledCompilerIsToldAJobCountIfMemoryIsOff) {
  WriteScript("bin/cc1plus", "kill -9 $$");
  EXPECT_THAT(Fails("cushim memory=off $GXX -B bin -c plain.cpp").err,
              HasAll("ran out of memory", " GiB for ", "make or ninja: -j"));
}

TEST_F(KnownCauses, ATildeIsWrittenOut) {
  Write("home/inc/mine.h", "");
  Write("a.cpp", "#include <mine.h>\n");
  Passes("$GXX -c a.cpp -I" + FixFor("cushim $GXX -I~/inc -c a.cpp", "nothing expands"));
}

TEST_F(KnownCauses, ASampleHeaderIsFoundInTheSamples) {
  Write("home/cuda-samples/Common/helper_cuda.h", "");
  Write("a.cpp", "#include <helper_cuda.h>\n");
  Passes("$GXX -c a.cpp " + FixFor("cushim $GXX -c a.cpp", "NVIDIA's samples"));
}

TEST_F(KnownCauses, ADamagedLibraryIsOfferedAWholeInstall) {
  const std::string whole = Cudnn("cudnn-whole", "8.9.7");
  Write("copy/libcudnn.so", "libcudnn.so.8\n");
  const std::string output =
      Fails("CONDA_PREFIX=$T/cudnn-whole cushim $GXX plain.cpp copy/libcudnn.so").err;
  EXPECT_THAT(output, HasAll("is damaged", "it is not an ELF file"));
  Passes(absl::StrReplaceAll(FixIn(output), {{"COMMAND", "$GXX use.cpp -lcudnn"}}));
}

TEST_F(KnownCauses, ALogsMissingToolkitLibraryIsLinkedFromHere) {
  Write("a.c", "int cuInit(int); int main() { return cuInit(0); }\n");
  Passes(R"(mkdir -p tk/lib/stubs; ln -s $PACKAGES/cuda12/targets/*/include tk
            echo 'int cuInit() { return 0; }' | cc -xc - -shared -o tk/lib/stubs/libcuda.so)");
  FailsWith("cuInit", "gcc a.c 2>&1 | tee log");
  Passes("gcc a.c " + FixFor("CUDA_HOME=$T/tk cushim explain --log log", "the toolkit has a stub"));
}

TEST_F(KnownCauses, MesonsPermanentFixesAreInItsLanguage) {
  NameCudnn();
  Write("meson.build", "project('p', 'cpp')\nexecutable('use', 'use.cpp')\n");
  const std::string notes =
      Passes("CXX='cushim g++' LDFLAGS=$CXXFLAGS meson setup b; ninja -C b").out;
  const Words dependencies = AllMatches(notes, R"((declare_dependency\(.*))");
  ASSERT_EQ(dependencies.size(), 2) << notes;
  Write("meson.build", "project('p', 'cpp')\nexecutable('use', 'use.cpp', dependencies: [" +
                           absl::StrJoin(dependencies, ", ") + "])\n");
  EXPECT_THAT(Passes("CXX=g++ meson setup bare; ninja -C bare; bare/use").out, HasSubstr(kRuns897));
}

TEST_F(KnownCauses, OrdinaryErrorsGetNothing) {
  Write("a.cu", R"(#include <vector>
__global__ void k() { int x = y; }
void f(cudaDeviceProp p, int* q) { cudaMaloc(0, 0); cudaMemcpy(q, q, 1, cudaMemcpyHostToDevic); cudaHelper(); p.nam; }
int g() { return "Unsupported gpu architecture 'sm_50'" + undeclared; }
)");
  Write("b.cpp", "int missing(); int* p = new int; int main() { return missing(); }\n");
  Write("c.cpp", "#include <no_such.h>\n");
  Passes("$GXX -c b.cpp");
  for (const char* command :
       {"$N12 -c a.cu", "gcc b.o", "$GXX -shared b.o -Wl,-z,defs", "$GXX -c c.cpp"}) {
    EXPECT_THAT(Fails(absl::StrCat("cushim ", command)).err,
                AllOf(HasSubstr("error"), Not(HasSubstr("cushim:"))))
        << command;
  }
}

TEST_F(KnownCauses, ExplainNamesTheCauseOfACommand) {
  EXPECT_EQ(Query(Fails("cushim explain --json -- $N13 -arch=sm_50 -c k.cu").out, "findings/*/id"),
            "unsupported-architecture");
}

TEST_F(SlowKnownCauses, CMakeChangesToolkitAndKeepsItsOptions) {
  WriteProject(
      "project(p CUDA)\nfind_package(CUDAToolkit REQUIRED)\nadd_executable(k "
      "k.cu)\ntarget_link_libraries(k CUDA::cudart)");
  Passes("CUDACXX=$N12 cmake -B b $HOOK -DMINE=1; cmake b -DCMAKE_CUDA_ARCHITECTURES=120");
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda13 cmake --build b", "cannot build for sm_120") +
         "; cmake --build b; grep MINE b/CMakeCache.txt");
  EXPECT_THAT(Read("b/CMakeCache.txt"), Not(HasSubstr("cuda12")));
}

TEST_F(SlowKnownCauses, CMakeChangesItsHostCompiler) {
  const std::string toolkit = CopyToolkit("tk");
  WriteProject("project(p CUDA)\nadd_library(k OBJECT k.cu)");
  Passes(R"(CUDACXX=$T/tk/bin/nvcc CUDAHOSTCXX=clang++ cmake -B b $HOOK
            sed -i 's/__clang_major__ >= 18/1/; s/less than 18/less than 4/' tk/targets/*/include/crt/host_config.h)");
  Passes(FixFor("cmake --build b", "accepts clang up to 3") + "; cmake --build b");
}

TEST_F(SlowKnownCauses, CMakeIsToldItsStandard) {
  Write("a.cu", "#include <thrust/detail/config.h>\n");
  WriteProject("project(p CUDA)\nadd_library(a OBJECT a.cu)");
  Passes("CUDACXX=$N13 cmake -B b $HOOK -DCMAKE_CUDA_STANDARD=14");
  Passes(FixFor("cmake --build b", "CMAKE_CUDA_STANDARD=17") + "; cmake --build b");
}

TEST_F(SlowKnownCauses, CMakeIsToldToLinkDeviceCode) {
  WriteProject(
      "project(p CXX CUDA)\nadd_executable(k k.cu)\ntarget_compile_options(k PRIVATE -rdc=true)");
  Passes("CUDACXX=$N12 cmake -B b $HOOK");
  Write("CMakeLists.txt",
        Read("CMakeLists.txt") + FixFor("cmake --build b", "without a device link"));
  Passes("cmake --build b");
}

TEST_F(SlowKnownCauses, CMakeIsToldToCompileWithPic) {
  Write("a.cu", "int n;\n__global__ void k() {}\nvoid f() { k<<<n, 1>>>(); }\n");
  Write("s.cpp", "void f(); void g() { f(); }\n");
  WriteProject(
      "project(p CXX CUDA)\nadd_library(a STATIC a.cu)\nadd_library(s SHARED "
      "s.cpp)\ntarget_link_libraries(s a)");
  Passes("CUDACXX=$N12 cmake -B b $HOOK");
  Passes(FixFor("cmake --build b", "not position-independent") + "; cmake --build b");
}

TEST_F(SlowKnownCauses, MesonIsToldItsStandard) {
  Write("a.cu", "#include <thrust/detail/config.h>\nint main() {}\n");
  Write("meson.build", "project('p', 'cuda')\nexecutable('a', 'a.cu')\n");
  const std::string path = "PATH=${N13%/*}:$PATH; unset CUDAFLAGS\n";
  Passes(path + "cushim run -- meson setup b -Dcuda_std=c++14");
  Passes(path + FixFor(path + "cushim run -- ninja -C b", "meson configure -Dcuda_std=c++17") +
         "; ninja -C b a.p/a.cu.o");
}

TEST_F(SlowKnownCauses, SetuptoolsPermanentFixesAreInItsLanguage) {
  NEED_PACKAGE("torch");
  NameCudnn();
  const auto write_setup = [&](const std::string& more) {
    Write(
        "setup.py",
        "from setuptools import *\nsetup(ext_modules=[Extension('e', ['use.cpp'], libraries=[], " +
            more + ")])\n");
  };
  const std::string build = "$PACKAGES/torch/bin/python setup.py build_ext -fi";
  env_.Set("LDFLAGS", absl::StrCat(env_.Get("CXXFLAGS"), " -Wl,-z,defs"));
  write_setup("");
  const Words settings = AllMatches(Passes("CC='cushim gcc' CXX='cushim g++' " + build).all(),
                                    R"(setup\.py: (\w+=\[.*))");
  ASSERT_EQ(settings.size(), 2);
  write_setup(absl::StrJoin(settings, ", "));
  Passes(build + "; cushim check e.*.so");
}

TEST_F(SlowKnownCauses, PipIsToldToBuildInTheEnvironmentThatHasTorch) {
  NEED_PACKAGE("torch");
  Write("p/pyproject.toml",
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n");
  Write("p/backend.py", "import torch\nraise SystemExit('imported torch')\n");
  const std::string set_up = "source $PACKAGES/torch/bin/activate; export PIP_NO_INDEX=1; cd p\n";
  FailsWith("No module named 'torch'", set_up + "pip install . 2>&1 | tee log");
  FailsWith("imported torch",
            set_up + FixFor(set_up + "cushim explain --log log", "on this machine: torch 2.10"));
}

TEST_F(SlowKnownCauses, AnExtensionOfTheRealTorchIsToldToImportItFirst) {
  NEED_PACKAGE("torch");
  const std::string set_up = "source $PACKAGES/torch/bin/activate\n";
  Passes(
      "$GXX -shared -fPIC plain.cpp -o e.so -Wl,--no-as-needed -L$(echo "
      "$PACKAGES/torch/lib/*/site-packages/torch/lib) -lc10 -ltorch_cuda");
  const std::string load = "import ctypes; ctypes.CDLL(\"./e.so\")'";
  FailsWith("libc10.so", set_up + "python -c '" + load + " 2>&1 | tee log");
  Passes(set_up + "python -c '" +
         FixFor(set_up + "cushim explain --log log", "loaded before torch") + "; " + load);
  EXPECT_THAT(Passes(set_up + "cushim check e.so").out, HasAll("not shown", "imported first"));
  EXPECT_THAT(Passes(set_up + "cushim check --json e.so").out,
              HasSubstr("nvidia/cudnn/lib/libcudnn.so.9"));
}

}  // namespace
}  // namespace cushim
