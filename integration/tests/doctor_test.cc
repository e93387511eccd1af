// `doctor` on the toolchain as a whole, and on what a configure step found.
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "integration/tests/fixes.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "tests/support/packages.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using DoctorToolchain = WithToolkits;

TEST_F(DoctorToolchain, SaysWhoTakesWhichNvccAndHowToAgree) {
  NameCudnn();
  const std::string set_up = "export CUDA_HOME=$PACKAGES/cuda12 PATH=${N13%/*}:$PATH\n";
  const std::string fix = FixFor(set_up + "cushim doctor", "from CUDA_HOME): taken by PyTorch",
                                 "from PATH): taken by CMake, Make", "different CUDA toolkits");
  EXPECT_THAT(Passes(set_up + fix + "; cushim doctor").out,
              HasAll("taken by CMake, PyTorch, Make", "the toolkit accepts up to 13"));
}

TEST_F(DoctorToolchain, SeesThroughAWrapperScript) {
  NameCudnn();
  WriteScript("bin/nvcc", R"(exec "$N12" "$@")");
  const std::string json =
      Passes("CUDA_HOME=$PACKAGES/cuda12 PATH=$T/bin:$PATH cushim doctor --json").out;
  EXPECT_EQ(Query(json, "nvcc/*/named_by/*"), "CUDA_HOME,PATH");
}

TEST_F(DoctorToolchain, SomebodyWithOnlyNcclGetsNoErrorAboutCudnn) {
  NEED_PACKAGE("wheels");
  env_.Set("CUDA_HOME", JoinPath(PackagesDir(), "cuda12"));
  if (MachineHas("cudnn*.h")) GTEST_SKIP() << "needs a machine with no cuDNN in a default place";
  EXPECT_THAT(Fails("cushim doctor").out, HasAll("cuDNN: none", "no usable cuDNN"));
  Passes("NCCL_ROOT=$PACKAGES/wheels/nvidia/nccl cushim doctor");
}

TEST_F(DoctorToolchain, AFailedConfigureStepGetsNoPlainAllClear) {
  // The second fails only when CMake generates the build files.
  for (const std::string mistake :
       {"stop()", "add_executable(a plain.cpp)\ntarget_link_libraries(a stop::stop)"}) {
    WriteProject("project(p CXX)\n" + mistake);
    FailsWith("stop", "rm -rf b; cmake -B b");
    FailsWith("did not finish", "cushim doctor -p b");
  }
}

TEST_F(DoctorToolchain, CudaHomeThatIsAList) {
  NameCudnn();
  const std::string set_up = "export CUDA_HOME=:$PACKAGES/cuda12\n";
  Passes(set_up + FixFor(set_up + "cushim doctor", "must be one directory") +
         "; $CUDA_HOME/bin/nvcc --version; cushim doctor");
}

TEST_F(DoctorToolchain, CMakeThatFoundNoNvcc) {
  WriteProject("project(p CUDA)");
  const std::string home = "export CUDA_HOME=$PACKAGES/cuda12\n";
  FailsWith("CUDA", "cmake -B b 2>&1 | tee log");
  EXPECT_EQ(Query(Fails(home + "cushim explain --json --log log").out, "findings/*/id"), "no-nvcc");
  Passes(FixFor(home + "cushim doctor -p b", "no working nvcc", "no nvcc is on PATH"));
}

TEST_F(DoctorToolchain, MakeThatFoundNoNvcc) {
  Write("Makefile", "all:\n\tnvcc --version\n");
  FailsWith("nvcc", "make 2>&1 | tee log");
  Passes(FixFor("CUDA_HOME=$PACKAGES/cuda12 cushim explain --log log", "no working nvcc") +
         "; make");
}

TEST_F(DoctorToolchain, CMakeThatMissedAnInstalledLibrary) {
  WriteProject(R"(project(p CXX)
find_path(cudnn_include cudnn.h)
find_library(cudnn cudnn)
option(P_USE_CUDA "" ON)
if(NOT cudnn)
  set(P_USE_CUDA OFF CACHE BOOL "" FORCE)
endif()
if(P_USE_CUDA)
  add_executable(use use.cpp)
  target_include_directories(use PRIVATE ${cudnn_include})
  target_link_libraries(use ${cudnn})
endif())");
  Passes(
      "cmake -B b $HOOK -DCMAKE_FIND_ROOT_PATH=$T/sysroot "
      "-DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY");
  NameCudnn();
  const std::string fix = FixFor("cushim doctor -p b", "did not find cuDNN",
                                 "NOTFOUND in CMakeCache.txt: cudnn, cudnn_include");
  EXPECT_THAT(Passes(fix + "; cmake --build b; cushim doctor -p b; b/use").out,
              HasSubstr(kRuns897));
}

TEST_F(DoctorToolchain, ALibraryThatIsSwitchedOffIsNotMissed) {
  WriteProject(
      "project(p NONE)\noption(USE_CUDNN \"\" OFF)\nset(CUDNN_LIBRARY CUDNN_LIBRARY-NOTFOUND CACHE "
      "FILEPATH \"\")");
  NameCudnn();
  EXPECT_THAT(Passes("cmake -B b; cushim doctor -p b").out, HasSubstr("USE_CUDNN is off"));
}

TEST_F(DoctorToolchain, MesonThatMissedALibraryIsToldTheProjectsOption) {
  Write("meson_options.txt", "option('cudnn_libdirs', type: 'array', value: ['/nowhere'])\n");
  Write("meson.build",
        "project('p', 'cpp')\nmeson.get_compiler('cpp').find_library('cudnn', dirs: "
        "get_option('cudnn_libdirs'), required: false)\n");
  EXPECT_THAT(Passes("CXX=g++ LDFLAGS=$CXXFLAGS meson setup b").out, HasSubstr("cudnn found: NO"));
  NameCudnn();
  EXPECT_THAT(Passes(FixFor("cushim doctor -p b", "did not find cuDNN") + "; ninja -C b").out,
              HasSubstr("cudnn found: YES"));
  EXPECT_THAT(Read("b/meson-info/intro-buildoptions.json"), HasSubstr("/nowhere"));
}

TEST_F(DoctorToolchain, MesonThatMissedALibraryIsSetUpAgain) {
  Write("meson.build",
        "project('p', 'cpp')\nmeson.get_compiler('cpp').find_library('cudnn', required: false)\n");
  env_.Set("LDFLAGS", env_.Get("CXXFLAGS"));
  EXPECT_THAT(Passes("meson setup b").out, HasSubstr("cudnn found: NO"));
  NameCudnn();
  EXPECT_THAT(Passes(FixFor("cushim doctor -p b", "did not find cuDNN")).out,
              HasSubstr("cudnn found: YES"));
}

TEST_F(DoctorToolchain, MesonsCustomNvccCommandIsAuditedAndItsFixCoversIt) {
  NameCudnn();
  Write("c.cu", "#include <cudnn.h>\n");
  const auto write = [&](const char* launcher) {
    Write("meson.build",
          absl::StrCat(
              "project('p', 'cpp')\nexecutable('plain', 'plain.cpp')\n"
              "custom_target('c', input: 'c.cu', output: 'c.o', build_by_default: true, command: [",
              launcher, "'", env_.Get("N12"), "', '-Xcompiler=", env_.Get("CXXFLAGS"),
              "', '-c', '@INPUT@', '-o', '@OUTPUT@'])\n"));
  };
  write("");
  Passes("CXX='cushim g++' meson setup b");
  FailsWith(kNoHeader, "ninja -C b");
  EXPECT_EQ(Query(Fails("cushim audit -p b --json").out, "findings/*/file"), Path("b/../c.cu"));
  EXPECT_THAT(Fails("cushim doctor -p b").out,
              HasAll("the compiles of c.o", "put cushim in front of nvcc"));
  write("'cushim', ");
  Passes("ninja -C b; cushim doctor -p b");
}

TEST_F(DoctorToolchain, CMakesCustomNvccCommandIsAudited) {
  NameCudnn();
  Write("c.cu", "#include <cudnn.h>\n");
  WriteProject(R"(project(p CXX)
add_custom_command(OUTPUT c.o COMMAND $ENV{N12} -Xcompiler=$ENV{CXXFLAGS} -c ${CMAKE_SOURCE_DIR}/c.cu -o c.o DEPENDS c.cu)
add_executable(a plain.cpp c.o))");
  for (const std::string generator : {"Ninja", "Unix Makefiles"}) {
    Passes("rm -rf b; cmake -B b -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -G '" + generator + "'");
    EXPECT_THAT(Fails("cushim audit -p b").out, HasAll("cannot find cudnn.h", "judged 2 files"));
  }
}

TEST_F(DoctorToolchain, AWheelOfANewerCiccIsNamed) {
  NameCudnn();
  // The toolkit of CUDA 12 with the cicc of 13, laid out as wheels are.
  Passes(
      "mkdir -p "
      "site-packages/{nvidia,nvidia_cuda_nvcc-12.4.131.dist-info,nvidia_nvvm-13.0.88.dist-info}");
  const std::string root = CopyToolkit("site-packages/nvidia/cu12");
  UseNewerCicc(root);
  const std::string fix = "pip install nvidia-nvvm==12.4.131";
  EXPECT_EQ(FixFor("cushim " + root + "/bin/nvcc -arch=sm_80 -c k.cu", "Unsupported .version"),
            fix);
  EXPECT_EQ(FixFor("CUDA_HOME=" + root + " cushim doctor"), fix);
}

TEST_F(DoctorToolchain, AMesonBuildsReportsUseTheInstallThatItWasSetUpWith) {
  Write("meson.build", "project('p', 'cpp')\nexecutable('use', 'use.cpp')\n");
  const std::string pinned = Cudnn("pinned", "8.9.7");
  Passes("cushim cudnn=" + pinned + " run -- meson setup b");
  env_.Set("CUDNN_ROOT", Cudnn("other", "9.1.0"));
  for (const std::string report : {"doctor", "audit"}) {
    EXPECT_EQ(Query(Run("cushim " + report + " -p b --json").out, "libraries/cudnn/version"),
              "8.9.7");
  }
}

TEST_F(DoctorToolchain, ReadsTheCommandsOfAMesonBuild) {
  Write("meson.build", "project('p', 'cpp')\nexecutable('plain', 'plain.cpp')\n");
  EXPECT_THAT(Passes("CXX='cushim g++' meson setup b; cushim doctor -p b").out,
              HasSubstr("cushim is in 1 of 1 compile command"));
}

TEST_F(DoctorToolchain, ABuildWithoutCudnnGetsNoErrorAboutIt) {
  WriteProject("project(p CXX)\nadd_executable(plain plain.cpp)");
  // The only cuDNN is a library without its headers.
  Cudnn("conda", "8.9.7");
  env_.Set("CONDA_PREFIX", Path("conda"));
  EXPECT_THAT(Passes("rm -r conda/include; cmake -B b $HOOK; cushim doctor -p b").out,
              HasSubstr("no problems found"));
}

TEST_F(DoctorToolchain, HealthySetUpsGiveNoFindingOnOneScreen) {
  for (const char* package : {"cudnn8", "cudnn9", "wheels"}) NEED_PACKAGE(package);
  for (const char* set_up :
       {"CUDA_HOME=$PACKAGES/cuda12 CUDNN_ROOT=$PACKAGES/cudnn8 PATH=${N12%/*}:$PATH",
        "CONDA_PREFIX=$PACKAGES/cudnn9 NVCC_PREPEND_FLAGS=' -ccbin=/usr/bin/g++' "
        "PATH=${N13%/*}:$PATH",
        "PYTHONPATH=$PACKAGES/wheels PATH=${N12%/*}:$PATH"}) {
    const std::string text = Passes(absl::StrCat(set_up, " cushim doctor")).out;
    EXPECT_LE(Occurrences(text, "\n"), 24) << text;
  }
}

TEST_F(DoctorToolchain, ShortObjectDirectoriesStillGiveTheTargetsName) {
  Write("b/CMakeCache.txt", "");
  Write("b/build.ninja",
        "\n# Object build statements for EXECUTABLE target mine\n\nbuild .o/0a1b2c3d/4e5f.o: "
        "CXX_COMPILER\n");
  NameCudnn();
  EXPECT_THAT(
      Passes("cd b; mkdir -p .o/0a1b2c3d; cushim $GXX -c ../use.cpp -o .o/0a1b2c3d/4e5f.o").err,
      HasSubstr("target_include_directories(mine "));
}

}  // namespace
}  // namespace cushim
