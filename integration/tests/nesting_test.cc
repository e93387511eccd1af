// cushim never starts itself without end, and works with the toolkit that Debian packages.
#include <string>

#include "integration/tests/fixture.h"

namespace cushim {
namespace {

using Nesting = Integration;

TEST_F(Nesting, AWrapperThatCallsCushimAgainEndsWithAMessage) {
  for (const char* body : {"exec cushim g++ \"$@\"", "cushim g++ \"$@\" || exit"}) {
    WriteScript("loop/g++", body);
    for (const char* arguments : {"-c plain.cpp", "--version"}) {
      const RunResult outcome = Run(absl::StrCat("PATH=$T/loop:$PATH timeout 60 g++ ", arguments));
      EXPECT_EQ(outcome.status, 126) << body << arguments;
      EXPECT_THAT(outcome.err, HasSubstr("g++ leads back to cushim in a loop"));
    }
  }
}

TEST_F(Nesting, AQuestionGoesToTheRealProgramInTheQuietEnvironment) {
  WriteScript("bin/nvcc", "echo $LC_ALL $CUSHIM_ACTIVE $(command -v g++) >>$T/asked");
  Passes("PATH=$T/bin:$PATH cushim run -- sh -c 'rm $T/asked; LC_ALL=de cushim doctor || true'");
  EXPECT_EQ(Passes("sort -u asked").out, "C 1 /usr/bin/g++\n");
}

// As in Debian's package, bin/nvcc is a script, the headers are among the system's, and nvcc's
// profile puts a gcc of its own first on PATH. That one claims to be older than the system's.
class DebianLayout : public Integration {
 protected:
  void SetUp() override {
    NEED_PACKAGE("cuda12");
    NameCudnn();
    Passes(R"sh(usr=$T/sysroot/usr; own=$usr/lib-nvidia-cuda-toolkit; from=$PACKAGES/cuda12
        mkdir -p $own/bin $usr/bin; include=$(readlink $usr/include); rm $usr/include
        mkdir $usr/include; ln -s $include/* $usr/include
        cp -asn $from/targets/*/include/* $usr/include
        rm $usr/include/crt/host_config.h
        sed 's/later than 13/later than 5/' $from/targets/*/include/crt/host_config.h \
            >$usr/include/crt/host_config.h
        cp $from/bin/nvcc $own/bin; ln -s $from/nvvm/bin/cicc $from/bin/crt $own/bin
        ln -s $from/bin/{ptxas,fatbinary,cudafe++,nvlink} $usr/bin
        printf 'NVVMIR_LIBRARY_DIR = %s\nPATH += %s:\nLIBRARIES =+ -L%s\n' \
            $from/nvvm/libdevice $own/bin $from/targets/*/lib >$own/bin/nvcc.profile
        printf '#!/bin/sh\nexec %s "$@"\n' $own/bin/nvcc >$usr/bin/nvcc; chmod +x $usr/bin/nvcc)sh");
    WriteScript(
        "sysroot/usr/lib-nvidia-cuda-toolkit/bin/gcc",
        R"([ "$1" = --version ] && echo "gcc (Debian) 5.5.0 Free Software Foundation" && exit
                   exec /usr/bin/gcc "$@")");
    env_.Set("PATH", absl::StrCat(Path("sysroot/usr/bin"), ":", env_.Get("PATH")));
    env_.Set("CUDACXX", Path("sysroot/usr/bin/nvcc"));
  }
};

TEST_F(DebianLayout, ACompileUnderRunEnds) {
  Passes("timeout 60 cushim run -- c++ $CXXFLAGS -c use.cpp");
}

TEST_F(DebianLayout, ACudaProjectIsBuiltAndCachedAndItsReportsAreClean) {
  Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
      project(p CXX CUDA)
      add_executable(use use.cu)
      target_link_options(use PRIVATE $ENV{CXXFLAGS}))");
  Passes("cp use.cpp use.cu; timeout 200 cushim run -- cmake -GNinja -B b; ninja -C b");
  EXPECT_THAT(Passes("ninja -C b clean; ccache -z; ninja -C b; b/use").out, HasSubstr(kRuns897));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  EXPECT_EQ(Query(Passes("cushim doctor -p b --json").out, "host_compiler/major"), "5");
  EXPECT_EQ(Query(Fails("cushim audit -p b --json").out, "findings/*/id"), "missing-header");
}

// Debian's own packages, laid over /usr in a namespace that ends with the command.
using SlowDebianToolkit = Integration;

TEST_F(SlowDebianToolkit, RunTheHookTheCacheAndTheReportsWork) {
  NEED_PACKAGE("debian-toolkit");
  NEED_NAMESPACES();
  env_.Set("CUDNN_ROOT", Cudnn("named", "8.9.7"));
  Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
      project(p CXX CUDA)
      find_package(CUDAToolkit REQUIRED)
      add_executable(use use.cu other.cpp)
      target_link_libraries(use CUDA::cudart))");
  Write("other.cpp", "#include <cstdlib>\n#include <cuda_runtime.h>\n");
  WriteScript("steps",
              R"(set -e; mount -t overlay overlay -o lowerdir=$PACKAGES/debian-toolkit/usr:/usr /usr
      mount -t tmpfs none /usr/local
      unset CFLAGS CXXFLAGS CUDAFLAGS; cp use.cpp use.cu
      CUDACXX=/usr/bin/nvcc cushim run -- c++ -c use.cpp
      cushim doctor --json >doctor.json
      cushim run -- cmake -B run; make -C run; run/use
      cmake -B hook $HOOK; make -C hook; ccache -z; make -C hook clean all; hook/use
      cushim doctor -p run; cushim audit -p run --json >audit.json || true)");
  EXPECT_EQ(
      Occurrences(Passes("timeout -s KILL 600 unshare -rmpf --mount-proc --kill-child ./steps").out,
                  kRuns897),
      2);
  EXPECT_EQ(CacheCount("direct_cache_hit"), 2);
  EXPECT_EQ(Query(Read("doctor.json"), "nvcc/*/file"), "/usr/bin/nvcc");
  EXPECT_EQ(Query(Read("audit.json"), "findings/*/id"), "missing-header");
}

}  // namespace
}  // namespace cushim
