// Failed compiles. Each test meets the failure, applies the printed fix and gets past it.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "integration/tests/fixes.h"
#include "integration/tests/fixture.h"

namespace cushim {
namespace {

TEST_F(AppliedFixes, MakeRunsFewerJobsIfMemoryIsOff) {
  Write("Makefile",
        absl::StrCat("sources = ", absl::StrJoin(SourcesThatExhaustMemory(), " "),
                     "\nall: $(sources:.cpp=.o)\n%.o: %.cpp\n\tcushim g++ -B$(T)/small -c $<\n"));
  Passes("make -j");
  const std::string make = "CUSHIM_MEMORY=off make -B ";
  Passes(make + FixFor(make + "-j", "ran out of memory"));
}

TEST_F(AppliedFixes, CMakeRunsFewerJobsIfMemoryIsOff) {
  WriteProject(
      absl::StrCat("project(p CXX)\nadd_compile_options(-B$ENV{T}/small)\nadd_library(a OBJECT ",
                   absl::StrJoin(SourcesThatExhaustMemory(), " "), ")"));
  Passes("cmake -B b $HOOK");
  const std::string build = "CUSHIM_MEMORY=off cmake --build b --clean-first ";
  Passes(build + FixFor(build + "-j999", "give cmake --build"));
}

TEST_F(AppliedFixes, ASymlinkToNvccGivesWayToItsOwnDirectory) {
  Passes("mkdir bin; ln -s $N12 bin");
  const std::string path = "PATH=$T/bin:$PATH\n";
  const std::string compile = "nvcc -I$(echo $PACKAGES/cuda12/targets/*/include) -c k.cu";
  Passes(path + FixIn(Explained(compile, "not found", path)) + "\n" + compile);
}

TEST_F(AppliedFixes, AToolkitWithAnotherVersionsPtxasIsLeft) {
  Passes(
      "cp -as $PACKAGES/cuda13 tk; cp --remove-destination $N13{,.profile} tk/bin; ln -sf "
      "${N12%/*}/ptxas tk/bin");
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda12 cushim $T/tk/bin/nvcc -c k.cu",
                "a tool of another toolkit") +
         " -c k.cu");
}

TEST_F(AppliedFixes, ARefusedArchitectureGoesAndThePtxOfOthersStays) {
  const std::string flags = FixFor(
      "cushim $N12 -c k.cu -gencode arch=compute_35,code=sm_35 -gencode arch=compute_52,code=sm_52 "
      "-gencode arch=compute_50,code=compute_50",
      "cannot build for sm_35");
  EXPECT_THAT(Passes("$N12 -c k.cu -v " + flags).err, HasAll("kind=elf,sm=52", "kind=ptx,sm=50"));
}

TEST_F(AppliedFixes, CMakesOtherArchitecturesKeepTheirSuffixes) {
  WriteProject("project(p CUDA)\nadd_library(k OBJECT k.cu)");
  Passes("CUDACXX=$N12 cmake -B b $HOOK; cmake b '-DCMAKE_CUDA_ARCHITECTURES=35-real;80-real;90'");
  Passes(FixFor("cmake --build b", "=80-real;90'") + "; cmake --build b");
}

class FindCuda : public AppliedFixes {
 protected:
  static constexpr char kPath[] = "PATH=${N12%/*}:$PATH; unset CUDAFLAGS\n";

  void WriteWith(const std::string& flags) const {
    WriteProject(
        "project(p CXX)\nfind_package(CUDA REQUIRED)\ncuda_add_executable(k k.cu OPTIONS " + flags +
        ")");
  }
};

TEST_F(FindCuda, IsGivenTheNvccBehindCondasLink) {
  WriteWith("-arch=sm_80");
  const std::string path = kPath;
  Passes(path + "cmake -B b $HOOK -DCUDA_TOOLKIT_ROOT_DIR=$(echo $PACKAGES/cuda12/targets/*)");
  const std::string fix =
      FixFor(path + "cmake --build b", "cicc: not found", "-DCUDA_NVCC_EXECUTABLE=");
  EXPECT_EQ(FixFor(path + "cushim doctor -p b"), fix);
  EXPECT_EQ(FixFor(path + "cushim audit -p b"), fix);
  Passes(path + fix + "; cmake --build b; cushim doctor -p b");
}

TEST_F(FindCuda, ThatMissesCondasHeadersFindsThemUnderRun) {
  WriteWith("-arch=sm_80");
  const std::string configure =
      "cmake -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF -DCUDA_TOOLKIT_ROOT_DIR=$PACKAGES/cuda12 -B ";
  const std::string fix = FixIn(Explained(configure + "b", "CUDA_INCLUDE_DIRS", kPath));
  Passes(kPath + absl::StrReplaceAll(fix, {{"COMMAND", configure + "new"}}) +
         "; cmake --build new");
}

TEST_F(FindCuda, IsMovedToAnotherCondaToolkit) {
  WriteWith("-arch=sm_100");
  const std::string path = std::string(kPath) + "PATH=$PATH:${N13%/*}\n";
  Passes(path +
         "CUDA_INC_PATH=$(echo $PACKAGES/cuda12/targets/*) cmake -B b $HOOK "
         "-DCUDA_TOOLKIT_ROOT_DIR=$PACKAGES/cuda12");
  Passes(path + FixFor(path + "cmake --build b", "cannot build for sm_100") + "; cmake --build b");
  EXPECT_THAT(Read("b/CMakeCache.txt"), HasSubstr("cuda13/targets/x86_64-linux/include"));
}

TEST_F(FindCuda, IsNotToldToSetAVariableThatItIgnores) {
  WriteWith("-arch=sm_35");
  const std::string text = Explained(
      "CUDA_INC_PATH=$(echo $PACKAGES/cuda12/targets/*) cmake -B b "
      "-DCUDA_TOOLKIT_ROOT_DIR=$PACKAGES/cuda12; cmake --build b",
      "'sm_35' is not defined", kPath);
  EXPECT_EQ(FixIn(text), "-arch=sm_50");
  Replace("CMakeLists.txt", "-arch=sm_35", FixIn(text));
  Passes(std::string(kPath) + "cmake --build b");
}

TEST_F(AppliedFixes, AnOptionOfANewerNvcc) {
  const std::string rest = " --compress-mode=size -E k.cu -o k.ii";
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda13 cushim $N12" + rest, "does not know --compress-mode") +
         rest);
}

TEST_F(AppliedFixes, HeadersThatNvccCannotParse) {
  NEED_PACKAGE("gcc14");
  Write("a.cu", "#include <type_traits>\n#include <string>\n");
  Passes("$N12 -c a.cu " +
         FixFor("cushim $N12 -allow-unsupported-compiler -ccbin $PACKAGES/gcc14/bin/*-g++ -c a.cu",
                "cannot parse the headers of gcc 14"));
}

TEST_F(AppliedFixes, AHostCompilerFromCudahostcxx) {
  NEED_PACKAGE("gcc14");
  const std::string compile = "$N12 -ccbin $CUDAHOSTCXX -E k.cu -o k.ii";
  Passes(FixFor("export CUDAHOSTCXX=$(echo $PACKAGES/gcc14/bin/*-g++); cushim " + compile,
                "export CUDAHOSTCXX=") +
         "; " + compile);
}

TEST_F(AppliedFixes, TextureReferencesBecomeObjects) {
  Write("a.cu", "texture<float> t;\n__global__ void k(float* p) { *p = tex1Dfetch(t, 0); }\n");
  FailsWith("texture references were removed", "cushim $N12 -c a.cu");
  Write("a.cu",
        "__global__ void k(cudaTextureObject_t t, float* p) { *p = tex1Dfetch<float>(t, 0); }\n");
  Passes("$N12 -c a.cu");
}

TEST_F(AppliedFixes, AToolkitHeaderIsAddedToAHostCompile) {
  Write("a.cpp", "#include <math_constants.h>\n");
  Passes("$GXX -c a.cpp " +
         FixIn(Explained("$GXX -c a.cpp", "No such file", "export CUDA_HOME=$PACKAGES/cuda12\n")));
}

TEST_F(AppliedFixes, TheSystemDirectoryIsTakenOffTheCommand) {
  Write("a.cpp", "#include <cstdlib>\n");
  const std::string compile = "g++ -isystem /usr/include -c a.cpp";
  Passes(absl::StrReplaceAll(compile, {{FixIn(Explained(compile, "stdlib.h: No such file")), ""}}));
}

TEST_F(AppliedFixes, AnOptionThatNeedsANumberGetsOne) {
  FailsWith("'ON' as the value of --threads, which takes a number",
            "cushim $N12 --threads ON -E k.cu -o k.ii");
  Passes("$N12 --threads 1 -E k.cu -o k.ii");
}

TEST_F(AppliedFixes, AnOptimisationLevelOfTheHostCompilerIsPassedOn) {
  Passes("$N12 -c k.cu " + FixFor("cushim $N12 -Ofast -c k.cu", "does not know -Ofast"));
}

TEST_F(AppliedFixes, AStrayWordIsRemoved) {
  for (const std::string word : {"''", "B"}) {
    const std::string compile =
        "$N12 -Xlinker -z -Xlinker now -D A " + word + " -x cu -c k.cu -o k.o";
    const std::string stray = FixFor("cushim " + compile, "for an input file", "comes after A");
    const std::string explain = FixIn(Explained(compile, "single input file"));
    EXPECT_EQ(FixFor(absl::StrReplaceAll(explain, {{"COMMAND", compile}})), stray);
    Passes(absl::StrReplaceAll(compile, {{stray, ""}}));
  }
}

TEST_F(AppliedFixes, HalfOperatorsAreTurnedOnAgain) {
  Write("a.cu", "#include <cuda_fp16.h>\n__global__ void k(half* p) { p[0] = p[1] + p[2]; }\n");
  const std::string compile =
      "$N12 -arch=sm_80 -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -c a.cu ";
  Passes(compile + FixFor("cushim " + compile, "are turned off"));
  Passes(compile + FixIn(Explained(compile, "no operator")));
}

TEST_F(AppliedFixes, AMistakeWithAHalfIsAnOrdinaryError) {
  Write("a.cu", "#include <cuda_fp16.h>\n__global__ void k(half* p) { p[0] += p; }\n");
  EXPECT_THAT(Fails("cushim $N12 -arch=sm_80 -c a.cu").err,
              AllOf(HasSubstr("operand types are"), Not(HasSubstr("cushim:"))));
}

TEST_F(AppliedFixes, ClangIsToldWhereTheToolkitIs) {
  NEED_PACKAGE("new-compilers");
  const std::string compile =
      "$PACKAGES/new-compilers/bin/clang++ --cuda-path=/nowhere --cuda-gpu-arch=sm_80 -M k.cu ";
  Passes(compile + FixIn(Explained(compile, "cannot find CUDA installation",
                                   "export CUDA_HOME=$PACKAGES/cuda12\n")));
}

class NvccOptionInCMake : public AppliedFixes, public ::testing::WithParamInterface<const char*> {};

TEST_P(NvccOptionInCMake, IsKeptFromTheHostCompilerWithItsValue) {
  const std::string option = GetParam();
  WriteProject("project(p CXX)\nadd_compile_options(" + option +
               ")\nadd_library(a OBJECT plain.cpp)");
  Passes("cmake -B b $HOOK");
  const std::string fix = FixFor("cmake --build b", "is an option of nvcc");
  EXPECT_THAT(fix, HasSubstr(option + ">"));
  Replace("CMakeLists.txt", option, fix);
  Passes("cmake --build b");
}

INSTANTIATE_TEST_SUITE_P(Spellings, NvccOptionInCMake,
                         ::testing::Values("--expt-relaxed-constexpr", "-rdc=true",
                                           "-gencode arch=compute_80,code=sm_80"));

TEST_F(AppliedFixes, CMakeThatSetsItsOwnStandard) {
  Write("a.cpp",
        "#if __cplusplus < 201703L\n#error C++17 or later compatible compiler is required to use "
        "ATen.\n#endif\n");
  WriteProject("project(p CXX)\nset(CMAKE_CXX_STANDARD 14)\nadd_library(a OBJECT a.cpp)");
  Passes("cmake -B b $HOOK");
  Replace("CMakeLists.txt", "set(CMAKE_CXX_STANDARD 14)",
          FixFor("cmake --build b", "ATen needs C++17"));
  Passes("cmake --build b");
}

TEST_F(AppliedFixes, HeadersOfAToolkitThatIsNotInstalledAreTakenOffThePath) {
  Write("old/cuda_runtime_api.h", "#define CUDART_VERSION 9020\n");
  Write("old/cuda_runtime.h", "#error CUDA compiler and CUDA toolkit headers are incompatible\n");
  const std::string compile = "$N12 -E k.cu -o k.ii -I" + Path("old");
  Passes(absl::StrReplaceAll(
      compile, {{"-I" + FixFor("cushim " + compile, "take off the include path"), ""}}));
}

TEST_F(AppliedFixes, AMemberOfCubGetsItsHeader) {
  const std::string code =
      "#include <cub/version.cuh>\nnamespace cub {}\nusing Reduce = cub::WarpReduce<int>;\n";
  Write("a.cu", code);
  EXPECT_THAT(Explained("$N13 -c a.cu", "has no member"),
              HasSubstr("fix: include the header that declares it"));
  Write("a.cu", "#include <cub/warp/warp_reduce.cuh>\n" + code);
  Passes("$N13 -c a.cu");
}

class NewGlibc : public AppliedFixes {
 protected:
  // Makes the sysroot's math.h declare `function` as a newer glibc does, and compiles with CUDA 12.
  std::string FailureWith(const std::string& function) const {
    Write("sysroot/usr/local/include/features.h",
          "#include_next <features.h>\n#define __GLIBC_USE_ISOC23 1\n");
    Write("sysroot/usr/local/include/bits/mathcalls.h",
          "#include_next <bits/mathcalls.h>\n#ifdef __cplusplus\nextern double " + function +
              "(double) noexcept(true);\n#endif\n");
    std::string errors = Fails("CUDA_HOME=$PACKAGES/cuda13 cushim $NVCC -c k.cu").err;
    EXPECT_THAT(errors, HasSubstr("C library's headers are newer"));
    return errors;
  }
};

TEST_F(NewGlibc, IsOfferedTheToolkitThatCompilesIt) {
  Passes(FixIn(FailureWith("cospi")) + " $CUDAFLAGS -c k.cu");
}

TEST_F(NewGlibc, IsNotOfferedAToolkitThatFailsToo) {
  EXPECT_THAT(FailureWith("rsqrt"), HasSubstr("fix: use a newer toolkit, or a host compiler"));
  FailsWith("exception specification", "$N13 $CUDAFLAGS -c k.cu");
}

}  // namespace
}  // namespace cushim
