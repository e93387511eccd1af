// `run` with toolkits in every form, with variables that change, and with nowhere to keep its
// files.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class RunWithToolkit : public Integration {
 protected:
  void SetUp() override {
    NEED_PACKAGE("cuda12");
    NameCudnn();
  }

  void PutOnPath(const std::string& dir) {
    env_.Set("PATH", absl::StrCat(dir, ":", env_.Get("PATH")));
  }

  // As PyTorch works it out.
  std::string CudaVersionUnderRun() const {
    return Passes(
               R"sh(cushim run -- sh -c 'cd "${CUDA_HOME:-$(dirname $(which nvcc))/..}"; grep -rh "define CUDART_VERSION" targets/*/include/cuda_runtime_api.h')sh")
        .out;
  }
};

TEST_F(RunWithToolkit, TheToolkitIsAroundTheLinkToNvcc) {
  PutOnPath(absl::StrCat(env_.Get("PACKAGES"), "/cuda12/bin"));
  EXPECT_THAT(Passes(R"sh(cushim run -- sh -ec '$(dirname $(which nvcc))/ptxas --version
      ls $(dirname $(readlink -f $(which nvcc)))/../include/cuda.h $(dirname $(which nvcc))/../lib64/libcudart.so')sh")
                  .out,
              HasSubstr("release 12.4"));
}

TEST_F(RunWithToolkit, AWrapperScriptLeadsToTheRealToolkit) {
  WriteScript("wrap/bin/nvcc", "exec $PACKAGES/cuda12/bin/nvcc \"$@\"");
  PutOnPath(Path("wrap/bin"));
  EXPECT_THAT(CudaVersionUnderRun(), HasSubstr("12040"));
}

TEST_F(RunWithToolkit, CcachesLinkLeadsToTheRealToolkit) {
  Passes("mkdir -p wrap/bin; ln -s $(command -v ccache) wrap/bin/nvcc");
  PutOnPath(absl::StrCat(Path("wrap/bin:"), env_.Get("PACKAGES"), "/cuda12/bin"));
  EXPECT_THAT(CudaVersionUnderRun(), HasSubstr("12040"));
}

TEST_F(RunWithToolkit, ACopyInTheToolkitBehindAWrapperIsAConflict) {
  Cudnn(CopyToolkit("tk") + "/targets/x86_64-linux", "8.1.0");
  WriteScript("wrap/bin/nvcc", "exec $T/tk/bin/nvcc \"$@\"");
  EXPECT_THAT(Passes("cushim wrap/bin/nvcc $CUDAFLAGS -c use.cpp").err,
              HasSubstr("(cuDNN 8.1.0) comes before"));
}

TEST_F(RunWithToolkit, ACopyInClangsCudaPathIsAConflict) {
  Cudnn("tk", "8.1.0");
  Passes("mkdir -p tk/bin tk/nvvm/libdevice");
  WriteScript("fake/clang++", "");
  EXPECT_THAT(
      Passes("cushim cache=off fake/clang++ $CXXFLAGS -x cuda --cuda-path=tk -c use.cpp").err,
      HasSubstr("(cuDNN 8.1.0) comes before"));
}

TEST_F(RunWithToolkit, FindCudaInACxxProjectBuildsLaterAndIsCached) {
  env_.Set("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
  Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
      project(p CXX)
      find_package(CUDA REQUIRED)
      cuda_add_executable(use use.cu OPTIONS -Xcompiler $ENV{CXXFLAGS}))");
  // conda's nvcc needs its tools on PATH.
  PutOnPath(
      absl::StrCat(env_.Get("PACKAGES"), "/cuda12/bin:", env_.Get("PACKAGES"), "/cuda12/nvvm/bin"));
  Passes("cp use.cpp use.cu; cushim run -- cmake -B b");
  EXPECT_THAT(Passes("unset ${!CUDNN_@}; make -C b; b/use; ccache -z; make -C b clean all").out,
              HasSubstr(kRuns897));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
}

TEST_F(RunWithToolkit, CMakeByItsFullPathInAScriptStillHasItsCudaLinksRepaired) {
  PutOnPath(absl::StrCat(env_.Get("PACKAGES"), "/cuda12/bin"));
  Write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p CUDA)\nadd_executable(use "
        "use.cu)\ntarget_link_options(use PRIVATE $ENV{CXXFLAGS})\n");
  Passes("cp use.cpp use.cu; cushim run -- sh -c '/usr/bin/cmake -B b'");
  EXPECT_THAT(Passes("unset ${!CUDNN_@}; make -C b; b/use").out, HasSubstr(kRuns897));
}

using Running = Integration;

TEST_F(Running, CMakeAndACompilerByTheirFullPathsAreCovered) {
  NameCudnn();
  Passes("cushim run -- /usr/bin/cmake -S $EXAMPLE -B b -DCMAKE_CXX_COMPILER=/usr/bin/g++");
  EXPECT_THAT(Passes("make -C b; b/engine_test").out, HasSubstr(kRuns897));
}

TEST_F(Running, WithNowhereToKeepTheSetUpItSaysSoAndRepairs) {
  NameCudnn();
  for (const char* before :
       {"unset HOME", "chmod 777 home", "mkdir -p 'a:b'; export XDG_DATA_HOME=$T/a:b"}) {
    EXPECT_THAT(
        Passes(absl::StrCat(before, "; cushim run -- $GXX use.cpp; ./a.out; rm a.out")).all(),
        HasAll("warning: the set-up is in the temporary directory " + Path("tmp"), kRuns897))
        << before;
  }
}

TEST_F(Running, TheOriginIsTheVariableThatTheUserSet) {
  env_.Set("CUDNN_ROOT", Cudnn("a", "8.9.7"));
  EXPECT_THAT(Passes("cushim run -- $GXX -c use.cpp").err, HasSubstr("from CUDNN_ROOT)"));
}

TEST_F(Running, AVariableThatTheCommandChangesCounts) {
  env_.Set("CUDNN_ROOT", Cudnn("a", "8.1.0"));
  Cudnn("b", "8.9.7");
  EXPECT_THAT(Passes("cushim run -- sh -c 'export CUDNN_ROOT=$T/b; $GXX use.cpp'; ./a.out").out,
              HasSubstr(kRuns897));
}

TEST_F(Running, ALinkThroughThePresentedPrefixStarts) {
  env_.Set("PYTHONPATH", Path("site"));
  CudnnWheel("site", "8.9.7");
  Write("Makefile",
        "use:\n\t$(CXX) $(CXXFLAGS) use.cpp -I$(CUDNN_HOME)/include -L$(CUDNN_HOME)/lib -lcudnn -o "
        "use\n");
  EXPECT_THAT(Passes("cushim run -- make -s; ./use").all(),
              AllOf(HasSubstr(kRuns897), Not(HasSubstr("repaired"))));
}

TEST_F(Running, ABuildWhoseCushimIsGoneSaysSo) {
  NameCudnn();
  Passes(
      "mkdir env; cp $BUILD/bin/cushim env; env/cushim run -- cmake -S $EXAMPLE -B b; rm -r env");
  EXPECT_THAT(Fails("make -C b").err, HasAll(Path("env/cushim no longer exists"), kNoHeader));
}

TEST_F(Running, ItDiesOfTheSignalThatKilledTheCommand) {
  EXPECT_EQ(
      Passes(
          R"(python3 -c 'import subprocess; print(subprocess.run(["cushim", "run", "--", "sh", "-c", "kill -TERM $$"]).returncode)'; ls tmp)")
          .all(),
      "-15\n");
}

TEST_F(Running, ASignalReachesTheCommand) {
  EXPECT_EQ(
      Run(R"(cushim run -- bash -c 'trap "exit 9" TERM; touch started; for i in {1..300}; do sleep 0.1; done' &
                   until [ -e started ]; do sleep 0.05; done; kill $!; wait $!)")
          .status,
      9);
}

TEST_F(Running, WhatPythonHidIsPrintedAtTheEnd) {
  NameCudnn();
  Cudnn("old", "8.1.0");
  Write("hide.py",
        "import subprocess\nfor flags in ('', '-Iold/include'):\n    subprocess.run('$GXX -c "
        "use.cpp ' + flags, shell=True, capture_output=True)\n");
  EXPECT_THAT(
      Passes("cushim run -- python3 hide.py").err,
      HasAll("(cuDNN 8.1.0) comes before", "cushim: repaired 1 command with cuDNN 8.9.7\n"));
}

TEST_F(Running, NothingIsPrintedIfNothingHappened) {
  NameCudnn();
  EXPECT_EQ(Passes("$GXX -c plain.cpp; cushim run -- $GXX plain.o").all(), "");
}

TEST_F(Running, ACompileThatAlsoLinksIsCounted) {
  EXPECT_THAT(Passes("cushim run -- $GXX plain.cpp").err, HasSubstr("1 compile: 1 not cached"));
}

using MesonsNvcc = Integration;

TEST_F(MesonsNvcc, ACustomTargetIsStillCachedAfterMesonRegeneratesInAnotherShell) {
  NEED_PACKAGE("cuda12");
  env_.Set("PATH", absl::StrCat(env_.Get("PATH"), ":", env_.Get("PACKAGES"), "/cuda12/bin"));
  Write("k.cu", "__global__ void k() {}\n");
  Write("meson.build", R"(project('p', 'cpp')
custom_target('k', input: 'k.cu', output: 'k.o', build_by_default: true,
              command: [find_program('nvcc'), '-c', '@INPUT@', '-o', '@OUTPUT@'])
)");
  EXPECT_THAT(Passes("cushim run -- meson setup b >/dev/null; ninja -C b").out,
              Not(HasSubstr("Regenerating")));
  EXPECT_THAT(Passes("touch meson.build; rm b/k.o; ninja -C b").out, HasSubstr("Regenerating"));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
}

}  // namespace
}  // namespace cushim
