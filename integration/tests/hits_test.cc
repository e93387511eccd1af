// Changes that the compiler cannot see, and directories that do not matter, cost no compile.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "integration/tests/cache_fixture.h"

namespace cushim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Hits : public EachCompiler {
 protected:
  void Project(const std::string& sources, const std::string& headers) const {
    Write(headers + "/h.h",
          "#define TEXT(x) #x\n#define OF(x) TEXT(x)\ninline const char* Header() { return "
          "__FILE__ OF(__FILE__); }\n#warning careful\n");
    WriteSource(
        "#include <h.h>\n// A comment.\nconst char* Both(int i) { return i ? Header() : __FILE__; "
        "}\n",
        sources + "/a");
  }

  // From the directory `build`, with full paths. Returns the messages and the depfile.
  std::string Build(const std::string& launcher, const std::string& sources,
                    const std::string& headers, const std::string& build) const {
    return Passes(absl::StrCat("mkdir -p ", build, "; cd ", build, "; ", launcher,
                               " $CC $FOR_HOST -fPIC -g -I$T/", headers, " -MD -MF a.d -c $T/",
                               sources, "/a.$X -o $PWD/a.o 2>&1; cat a.d"))
        .out;
  }
};

FOR_EACH_COMPILER(Hits);

TEST_P(Hits, AnEditThatTheCompilerCannotSeeAnUnusedFlagAndATouch) {
  Write("inc/h.h", "#define UNUSED 1\n#if 0\nold\n#endif\n");
  WriteSource("#include <h.h>\n// One.\nconst char* mark = \"mark\";  /* one */\n");
  const std::string compile = "-Iinc -MD -MF out/a.d -c a.$X -o out/a.o";
  EXPECT_FALSE(ExpectAsBare(compile));
  Passes("touch a.$X inc/h.h");
  EXPECT_TRUE(ExpectAsBare(compile));
  // Only nvcc's tools are known to read nothing but the preprocessed text.
  for (const char* change : {"sed -i 's/ne/ne more/' a.$X", "echo // More. >>a.$X",
                             "sed -i 's/1/2/; s/old/new/' inc/h.h"}) {
    Passes(change);
    EXPECT_EQ(ExpectAsBare(compile), is_nvcc()) << change;
  }
  EXPECT_TRUE(ExpectAsBare("-DOTHER=1 -Inone -isystem home " + compile));
  EXPECT_EQ(ExpectAsBare("-Iinc -MD -MF out/b.d -c a.$X -o out/other.o"), !is_nvcc());
}

TEST_P(Hits, AnUnchangedCompileRunsNoPreprocessor) {
  WriteSource("#include <stdio.h>\n");
  Passes("cushim $CC -c a.$X; touch a.$X");
  EXPECT_THAT(OpenedByHit("$CC -c a.$X"), Not(HasSubstr("/stdio.h")));
}

TEST_P(Hits, TwinHeadersUnderPragmaOnceAndATouchedHeaderNeedNoPreprocessor) {
  Write("one.h", "#pragma once\n");
  WriteSource("#include \"one.h\"\n#include \"two.h\"\n#include \"other.h\"\n");
  Write("other.h", "int other;\n");
  Passes("cp -p one.h two.h; cushim $CC -c a.$X; touch other.h; sleep 0.05; cushim $CC -c a.$X");
  EXPECT_THAT(OpenedByHit("$CC -c a.$X"),
              AllOf(Not(HasSubstr("one.h")), Not(HasSubstr("other.h"))));
}

TEST_P(Hits, AHeaderWhosePathHasOddCharacters) {
  Write("a:b/c$d e.h", "");
  WriteSource("#include \"a:b/c$d e.h\"\n");
  ExpectAsBare("-MD -MF out/a.d -c a.$X -o out/a.o");
  EXPECT_TRUE(ExpectAsBare("-MD -MF out/a.d -c a.$X -o out/a.o"));
}

TEST_P(Hits, TheTemporaryDirectoriesOfPipAndUv) {
  const std::string hex(31, '0');
  Write("tmp/uv/CACHEDIR.TAG", "");
  const Words layouts[] = {{"pip-req-build-abcd123@", "pip-build-env-abcd123@/overlay/include",
                            "pip-req-build-abcd123@/build"},
                           {"pip-install-abcd123@/pkg_" + hex + "@",
                            "pip-build-env-abcd123@/normal", "tmpabcd123@.build-temp"},
                           {"uv/sdists-v9/.tmpAbCd1@/pkg-1.0", "uv/builds-v0/.tmpAbCd1@/lib",
                            "uv/sdists-v9/.tmpAbCd1@/pkg-1.0/build"},
                           {"build-via-sdist-abcd123@/pkg-1.0", "build-env-abcd123@/lib",
                            "build-via-sdist-abcd123@/pkg-1.0"}};
  for (const Words& layout : layouts) {
    Passes("ccache -z");
    for (const char* round : {"1", "2"}) {
      Words dirs = layout;
      for (std::string& dir : dirs) dir = "tmp/" + absl::StrReplaceAll(dir, {{"@", round}});
      Project(dirs[0], dirs[1]);
      EXPECT_EQ(Build("cushim", dirs[0], dirs[1], dirs[2]), Build("", dirs[0], dirs[1], dirs[2]));
    }
    EXPECT_EQ(CacheCount("direct_cache_hit"), 1) << layout[0];
  }
}

TEST_P(Hits, ATemporaryDirectoryThatIsDataStillCounts) {
  WriteSource("const char* mark = \"mark\" DIR;\n");
  Passes("mkdir tmp/pip-req-build-abcd123{1,2}");
  for (const std::string dir : {"pip-req-build-abcd1231", "pip-req-build-abcd1232"})
    EXPECT_FALSE(
        ExpectAsBare(absl::StrCat(R"($FOR_HOST -fPIC -I$TMPDIR/)", dir, R"( -DDIR=\"$TMPDIR/)", dir,
                                  R"(/data\" -c a.$X -o out/a.o)")));
}

TEST_P(Hits, AnotherCheckoutHasItsOwnPathsUnlessBaseDirIsSet) {
  for (const std::string tree : {"one", "two"}) {
    Project(tree, tree + "/inc");
    Build("cushim", tree, tree + "/inc", tree + "/build");
  }
  EXPECT_THAT(Read("two/build/a.o"),
              AllOf(HasSubstr(Path("two/inc/h.h")), Not(HasSubstr(Path("one")))));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 0);
  env_.Set("CCACHE_BASEDIR", Path(""));
  Build("cushim", "one", "one/inc", "one/build");
  EXPECT_EQ(Build("cushim", "two", "two/inc", "two/build"),
            Build("", "two", "two/inc", "two/build"));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
}

TEST_P(Hits, HashDirOrAPrefixMapDecidesWhetherDebugInformationIsShared) {
  WriteSource("int x;\n");
  const std::string twice =
      "for d in one two; do mkdir -p $d; (cd $d; cushim $CC -g -c ../a.$X); done";
  Passes(twice);
  EXPECT_EQ(CacheCount("direct_cache_hit"), 0);
  Passes("export CCACHE_NOHASHDIR=1;" + twice);
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  if (is_nvcc()) return;
  const std::string mapped = "-g -fdebug-prefix-map=$PWD=/src -c ../a.cpp -o out/a.o";
  EXPECT_FALSE(ExpectAsBare(mapped, "one"));
  EXPECT_TRUE(ExpectAsBare(mapped, "two"));
}

using HitsWithGcc = CacheTest;

TEST_F(HitsWithGcc, ThousandsOfHeadersWithTestsNeedNoPreprocessor) {
  std::string source;
  for (int i = 0; i < 5000; ++i) {
    Write(absl::StrCat("inc", i % 100, "/h", i, ".h"),
          absl::StrCat("#if __has_include(<new", i, ".h>)\n#error appeared\n#endif\n"));
    absl::StrAppend(&source, "#include <h", i, ".h>\n");
  }
  Write("a.cpp", source);
  const std::string compile = "$GXX -Iinc{0..99} -c a.cpp";
  Passes("sleep 0.05; cushim " + compile);
  EXPECT_THAT(OpenedByHit(compile), Not(HasSubstr("/h1.h")));
  FailsWith("appeared", "touch inc7/new4321.h; cushim " + compile);
}

TEST_F(HitsWithGcc, AUserOfAPrecompiledHeaderNeedsNoPreprocessor) {
  Write("p.h", "#include <stdio.h>\n");
  const std::string compile = "$GXX -include p.h -c plain.cpp";
  Passes("cushim $GXX -x c++-header -c p.h; sleep 0.05; cushim " + compile);
  EXPECT_THAT(OpenedByHit(compile), Not(HasSubstr("p.h")));
}

TEST_F(HitsWithGcc, ASecondVenvAndScikitBuildsDirectoryHitUnderBaseDir) {
  env_.Set("CCACHE_BASEDIR", Path("work"));
  for (const std::string n : {"1", "2"}) {
    Write("work/tree" + n + "/pyproject.toml", "");
    Write("work/tree" + n + "/src/a.cpp", "#include <h.h>\nconst char* file = __FILE__;\n");
    Write("work/venv" + n + "/lib/python3.11/site-packages/include/h.h",
          "const char* h = __FILE__;\n");
    Passes("n=" + n +
           R"(; mkdir -p tmp/tmpabcd123$n/{build,wheel/platlib}; cd tmp/tmpabcd123$n/build
        cushim $GXX -g -fPIC -isystem $T/work/venv$n/lib/python3.11/site-packages/include -c $T/work/tree$n/src/a.cpp)");
  }
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
}

using ClangCuda = CacheTest;

TEST_F(ClangCuda, IsCachedAndSeesBothSides) {
  for (const char* package : {"cuda12", "new-compilers"}) NEED_PACKAGE(package);
  Passes("mkdir tk; ln -s $PACKAGES/cuda12/{bin,nvvm,targets/*/{include,lib}} tk");
  Write("device.h", "");
  const std::string compile =
      "cushim $PACKAGES/new-compilers/bin/clang++ --cuda-path=tk --cuda-gpu-arch=sm_80 -nocudainc "
      "-MD -c k.cu\n";
  Write("k.cu", "#ifdef __CUDA_ARCH__\n#include \"device.h\"\n#endif\n");
  Passes(compile + compile);
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  FailsWith("undeclared", "echo 'int x = undeclared;' >device.h;" + compile);
}

}  // namespace
}  // namespace cushim
