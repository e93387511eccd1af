// `run` harms no build that works without it, and says when a build mixes installs.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class OptionalFeature : public Integration {
 protected:
  void SetUp() override {
    NEED_PACKAGE("cuda12");
    NEED_PACKAGE("extras");
    env_.Set("TK", CopyToolkit("sysroot/usr/local/cuda"));
    Passes("cp $PACKAGES/extras/targets/*/lib/stubs/libcuda.so $TK/targets/*/lib/stubs");
    Write("CMakeLists.txt", R"cmake(cmake_minimum_required(VERSION 3.21)
      project(p C)
      include(CheckIncludeFile)
      include(CheckLibraryExists)
      check_include_file(cuda.h HEADER)
      check_library_exists(cuda cuInit "" DRIVER)
      message(STATUS "header=${HEADER} driver=${DRIVER}."))cmake");
  }
};

TEST_F(OptionalFeature, AToolkitThatWasMerelyFoundDoesNotSwitchItOn) {
  EXPECT_THAT(Passes("cushim run -- cmake -B b").out, HasSubstr("header= driver=."));
  EXPECT_THAT(Passes("LD_LIBRARY_PATH=$TK/lib cushim run -- cmake -B c").out,
              HasSubstr("header= driver=."));
  Write("a.c", "#include <cuda.h>\n");
  Passes("cushim run -- gcc $CFLAGS -c a.c");
}

TEST_F(OptionalFeature, OneThatIsNamedOrOnPathOrActiveDoes) {
  for (const char* naming : {"CUDA_HOME=$TK", "PATH=$PATH:$TK/bin", "CONDA_PREFIX=$TK"}) {
    EXPECT_THAT(Passes(absl::StrCat("rm -rf b; ", naming, " cushim run -- cmake -B b")).out,
                HasSubstr("header=1 driver=1."))
        << naming;
  }
}

using Harm = Integration;

TEST_F(Harm, AWorkingLinkGetsTheToolkitsRunPath) {
  NEED_PACKAGE("cuda12");
  Passes("$GXX -c plain.cpp");
  for (const char* link : {"$GXX plain.o -L$PACKAGES/cuda12/lib -lcudart", "$NVCC plain.o -lcublas",
                           "$NVCC plain.o -cudart shared"}) {
    EXPECT_THAT(Passes(absl::StrCat("PATH=$PACKAGES/cuda12/bin:$PATH; set -- ", link,
                                    "; cushim run -- ${1##*/} ${@:2}; readelf -d a.out"))
                    .out,
                ::testing::ContainsRegex("RUNPATH.*cuda12"))
        << link;
  }
}

TEST_F(Harm, StateOutsideTheBuildIsClosedToOthers) {
  NameCudnn();
  env_.Unset("XDG_CACHE_HOME");
  env_.Unset("XDG_DATA_HOME");
  const std::string compile = "cushim run -- $GXX -DKEY=secret -c use.cpp; ";
  EXPECT_EQ(Passes("export HOME=/dev/null; " + compile + "stat -c %a $TMPDIR/cushim-$UID").out,
            "700\n");
  // An earlier version has left this one open.
  EXPECT_EQ(Passes("mkdir -p ~/.cache/cushim; " + compile + "stat -c %a ~/.cache/cushim").out,
            "700\n");
}

TEST_F(Harm, ALibraryVariableThatNamesADirectoryArrivesAsTheFile) {
  const std::string root = Cudnn("dnn", "8.9.7");
  Write("CMakeLists.txt", R"cmake(cmake_minimum_required(VERSION 3.21)
    project(p CXX)
    add_library(dnn SHARED IMPORTED)
    set_target_properties(dnn PROPERTIES IMPORTED_LOCATION $ENV{CUDNN_LIBRARY})
    find_library(SEARCHED cudnn PATHS ENV CUDNN_LIBRARY REQUIRED)
    add_executable(use use.cpp)
    target_link_libraries(use dnn))cmake");
  env_.Set("CUDNN_LIBRARY", root + "/lib/");
  const std::string build = "rm -rf b; cushim run -- cmake -B b; cmake --build b; b/use";
  EXPECT_THAT(Passes(build).out, HasSubstr(kRuns897));
  Write("dnn/lib/libother.so", "");
  EXPECT_THAT(Passes(build).out, HasSubstr(kRuns897));
}

class TwoVersions : public Integration {
 protected:
  TwoVersions() {
    Cudnn("old", "8.9.7");
    env_.Set("CUDNN_ROOT", Cudnn("new", "9.1.0"));
  }
};

TEST_F(TwoVersions, AMixIsInTheAccountOfEveryRunUntilItIsMended) {
  const std::string rule =
      "use: use.o\n\t$(CXX) $(CXXFLAGS) use.o -L$(CUDNN_LIB_DIR) -lcudnn -o use\n";
  Write("Makefile", "CPPFLAGS = -Iold/include\n" + rule);
  for (const char* make : {"make", "make -B", "make"})
    EXPECT_THAT(Passes(absl::StrCat("cushim run -- ", make)).err,
                HasSubstr("use.o was compiled with cuDNN 8.9.7"));
  Write("Makefile", "CPPFLAGS = -Inew/include\n" + rule);
  for (const char* make : {"make -B", "make"})
    EXPECT_THAT(Passes(absl::StrCat("cushim run -- ", make)).err, Not(HasSubstr("8.9.7")));
}

TEST_F(TwoVersions, ARepairedLinkOfAForeignObjectSaysThatItsHeadersAreUnknown) {
  const std::string unknown = "the version of its cuDNN headers is unknown";
  EXPECT_THAT(Passes("$GXX -Iold/include -c use.cpp; cushim $GXX use.o -lcudnn").err,
              HasAll("use.o", unknown));
  EXPECT_THAT(Passes("cushim run -- sh -c '$GXX use.o -lcudnn 2>log'").err, HasSubstr(unknown));
  EXPECT_THAT(Passes("cushim $GXX -c use.cpp; cushim $GXX use.o -lcudnn -o other").err,
              Not(HasSubstr(unknown)));
}

class TwoCopies : public Integration {
 protected:
  TwoCopies() {
    Write("conda/include/nccl.h", "#define NCCL_MAJOR 1\n");
    Write("vendor/nccl.h", "#define NCCL_MAJOR 2\nint Newer();\n");
  }

  std::string ErrorsOf(const std::string& source, const std::string& flags) const {
    Write("a.cpp", source);
    return Fails("cushim $GXX -c a.cpp " + flags).err;
  }
};

TEST_F(TwoCopies, AFailedCompileNamesBothAndTheFlagThatMadeOneWin) {
  for (const char* use : {"int a = Newer();", "#if NCCL_MAJOR < 2\n#error too old\n#endif"}) {
    EXPECT_THAT(
        ErrorsOf(absl::StrCat("#include <nccl.h>\n", use), "-Iconda/include -isystem vendor"),
        HasAll("it took:  " + Path("conda/include/nccl.h"), "through -I " + Path("conda"),
               "it hides: " + Path("vendor/nccl.h")));
  }
  Passes("$GXX -c a.cpp -I" + Path("vendor") + " -Iconda/include");
}

TEST_F(TwoCopies, NothingIsSaidOfAHeaderThatIsUnusedOrTheSameOrWrapped) {
  const std::string flags = "-Iconda/include -Ivendor";
  EXPECT_THAT(ErrorsOf("oops", flags), Not(HasSubstr("cushim:")));
  for (const char* text : {"#define NCCL_MAJOR 2\nint Newer();\n", "#include_next <nccl.h>\n"}) {
    Write("conda/include/nccl.h", text);
    EXPECT_THAT(ErrorsOf("#include <nccl.h>\noops", flags), Not(HasSubstr("cushim:")));
  }
}

}  // namespace
}  // namespace cushim
