// What `run` and the reports say is true, and an all-clear covers only what was checked.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixes.h"
#include "integration/tests/fixture.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

constexpr char kNotTaken[] = "the project did not ";

class Uptake : public Integration {
 protected:
  void WriteProject(const std::string& condition, const std::string& before = "") const {
    Write("CMakeLists.txt",
          absl::StrCat("cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\n", before,
                       "\nadd_executable(plain plain.cpp)\nif(", condition,
                       R"cmake()
        find_path(HEADERS cudnn.h HINTS ${CUDNN_ROOT}/include)
        find_library(DNN cudnn HINTS ${CUDNN_ROOT}/lib)
        add_executable(use use.cpp)
        target_include_directories(use PRIVATE ${HEADERS})
        target_link_libraries(use ${DNN})
      endif())cmake"));
  }

  void UseWheel() {
    CudnnWheel("site-packages", "8.9.7");
    env_.Set("PYTHONPATH", Path("site-packages"));
  }

  void ExpectFixWorks(const std::string& output, const std::string& build) const {
    EXPECT_THAT(output, AllOf(HasSubstr(kNotTaken), Not(HasSubstr("supplied"))));
    EXPECT_THAT(Passes(FixIn(output) + "; " + build + "; b/use").out, HasSubstr(kRuns897));
    EXPECT_THAT(Run("cushim doctor -p b").out, Not(HasSubstr(kNotTaken)));
  }
};

TEST_F(Uptake, AProjectThatNeedsItsOwnVariableIsToldOfByRunAndDoctor) {
  env_.Set("CUDNN_ROOT", Cudnn("my dnn", "8.9.7"));
  WriteProject("CUDNN_ROOT");
  const std::string output = Passes("cushim run -- cmake -B b").err;
  EXPECT_EQ(FixIn(Fails("cushim doctor -p b").out), FixIn(output));
  ExpectFixWorks(output, "cmake --build b");
}

TEST_F(Uptake, ASwitchThatIsOffIsTheFixUnlessTheUserGaveIt) {
  NameCudnn();
  WriteProject("WITH_CUDNN", "option(WITH_CUDNN \"\" OFF)");
  EXPECT_EQ(Passes("cushim run -- cmake -B off -DWITH_CUDNN=OFF").err, "");
  ExpectFixWorks(Passes("cushim run -- cmake -B b").err, "cmake --build b");
}

TEST_F(Uptake, OnlyWhatTheCommandsUseIsSaidToBeSupplied) {
  UseWheel();
  WriteProject("FALSE");
  EXPECT_EQ(Passes("cushim run -- cmake -B unused").err, "");
  WriteProject("TRUE");
  EXPECT_THAT(Passes("cushim run -- cmake -B b").err, HasSubstr("supplied cuDNN 8.9.7"));
}

TEST_F(Uptake, AProjectThatNeverMentionsTheLibraryIsLeftAlone) {
  NameCudnn();
  Write("CMakeLists.txt", "project(p CXX)\nadd_executable(plain plain.cpp)\n");
  EXPECT_THAT(Passes("cushim run -- cmake -B b").err, Not(HasSubstr("cushim:")));
}

TEST_F(Uptake, MesonsListKeepsItsEntriesAndGetsADirectoryWithTheNameToLink) {
  UseWheel();
  Write("meson_options.txt", R"(option('cudnn', type: 'boolean', value: false)
option('cudnn_libdirs', type: 'array', value: ['/opt/blas lib', '/opt/cuda/lib64/']))");
  Write("meson.build", R"(project('p', 'cpp')
dnn = meson.get_compiler('cpp').find_library('cudnn', dirs: get_option('cudnn_libdirs'), required: false)
executable('plain', 'plain.cpp')
if get_option('cudnn') and dnn.found()
  executable('use', 'use.cpp', dependencies: dnn)
endif)");
  env_.Set("LDFLAGS", env_.Get("CXXFLAGS"));
  EXPECT_EQ(Passes("cushim run -- meson setup off").err, "");
  ExpectFixWorks(Passes("cushim run -- meson setup b -Dcudnn=true").err, "ninja -C b");
  EXPECT_THAT(Run("cushim doctor -p b").out, Not(HasSubstr("that are gone")));
  EXPECT_THAT(Read("b/meson-info/intro-buildoptions.json"),
              HasAll("\"/opt/blas lib\"", "/opt/cuda/lib64/"));
}

using Claims = AppliedFixes;

TEST_F(Claims, ATarballNeedsOnlyItsDirectoryOnTheLink) {
  const std::string root = NameCudnn();
  const std::string note = Passes("cushim $NVCC -c use.cpp; cushim $NVCC use.o -lcudnn").err;
  const std::string words = FirstMatch(note, "for good: end the link with (.*)");
  EXPECT_THAT(words, ::testing::StartsWith("-L" + root)) << note;
  EXPECT_THAT(Passes("$NVCC use.o -lcudnn " + words + "; ./a.out").out, HasSubstr(kRuns897));
}

TEST_F(Claims, ATrialThatCouldNotRunIsNoPass) {
  NameCudnn();
  EXPECT_THAT(Fails("CUDA_HOME=$PACKAGES/cuda12 TMPDIR=/proc cushim doctor").out,
              AllOf(HasSubstr("could not be tried"), Not(HasSubstr("compiles and links"))));
}

TEST_F(Claims, ABuildWhoseCommandsWereNotReadGetsNoAllClear) {
  NameCudnn();
  WriteProject("project(p CXX)\nadd_executable(plain plain.cpp)");
  FailsWith("was configured as " + Path("b"),
            "cmake -B b $HOOK -G 'Unix Makefiles'; mv b moved; cushim doctor -p moved");
  EXPECT_THAT(Passes("mkdir empty; cushim doctor -p empty").out,
              AllOf(HasSubstr("the build was not checked"), Not(HasSubstr("no problems"))));
}

TEST_F(Claims, AuditSeesAnIncludeThatDependsOnAPragmaOperator) {
  NameCudnn();
  for (const char* pop : {R"x(_Pragma("pop_macro(\"DNN\")"))x",
                          "#define DO(x) _Pragma(#x)\n#define POP DO(pop_macro(\"DNN\"))\nPOP"}) {
    Write("a.cpp", absl::StrCat("#define DNN\n#pragma push_macro(\"DNN\")\n#undef DNN\n", pop,
                                "\n#ifdef DNN\n#include <cudnn.h>\n#endif\n"));
    WriteProject("project(p CXX)\nadd_library(a OBJECT a.cpp)");
    FailsWith("cannot find cudnn.h", "cmake -B b; cushim audit -p b");
  }
}

TEST_F(Claims, AnNvccWheelIsAlignedWithTheRuntimesWheel) {
  NameCudnn();
  Passes(
      "mkdir -p site-packages/{nvidia,nvidia_cuda_nvcc-13.5.1.dist-info,nvidia_cuda_runtime-13.2."
      "86.dist-info,cuda_toolkit-13.2.2.dist-info}");
  CopyToolkit("site-packages/nvidia/cu13");
  EXPECT_EQ(FixFor("PYTHONPATH=$T/site-packages cushim doctor", "nvidia-cuda-nvcc 13.5.1"),
            "pip install 'cuda-toolkit[nvcc,cccl]==13.2.2'");
}

}  // namespace
}  // namespace cushim
