// Changes that a cache can miss. After each, cushim must give what the bare compiler gives.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/cache_fixture.h"

namespace cushim {
namespace {

using ::testing::HasSubstr;

constexpr char kMarkedCompile[] = "-Ifirst -Isecond -MD -MF out/a.d -c a.$X -o out/a.o";

class NeverStale : public EachCompiler {
 protected:
  NeverStale() { Write("second/sub/h.h", "const char* mark = \"mark-second\";\n"); }

  void ExpectNoticed(const std::string& change, const std::string& compile = kMarkedCompile) const {
    CacheTest::ExpectNoticed(change, compile);
  }
};

FOR_EACH_COMPILER(NeverStale);

TEST_P(NeverStale, AHeaderAppearsEarlierOnThePathAndVanishes) {
  WriteSource("#include \"sub/h.h\"\n");
  ExpectNoticed("mkdir -p first/sub; sed s/second/first/ second/sub/h.h >first/sub/h.h");
  ExpectNoticed("mkdir sub; sed s/second/beside/ second/sub/h.h >sub/h.h");
  ExpectNoticed("rm -r sub first/sub/h.h");
}

TEST_P(NeverStale, AHeaderTestGetsAnotherAnswerHoweverItIsWritten) {
  for (const std::string test :
       {"#if __has_include(<new.h>)", "#define HAS(x) __has_include(x)\n#if HAS(\"new.h\")",
        "#define NAME <new.h>\n#if __has_include(NAME)"}) {
    WriteSource(test + "\nconst char* mark = \"mark-new\";\n#endif\n");
    ExpectNoticed("touch second/new.h");
    Passes("rm second/new.h");
  }
}

TEST_P(NeverStale, TheAssemblerReadsAFile) {
  for (const std::string directive : {R"(".incbin \"data\"")", R"(".INC" "LUDE \"data\"")"}) {
    WriteSource(absl::StrCat("#ifndef __CUDA_ARCH__\nasm(", directive, ");\n#endif\n"));
    Write("data", "#\nmark: .asciz \"mark-one\"\n");
    ExpectNoticed("sed -i s/one/two/ data");
  }
}

TEST_P(NeverStale, TheCompilerIsAScriptThatTakesFlagsAndPathsFromVariables) {
  WriteSource("#include <sub/h.h>\n#if V\nconst char* other = \"mark-v\";\n#endif\n");
  Write("third/sub/h.h", "const char* mark = \"mark-third\";\n");
  const std::string name = is_nvcc() ? "script/nvcc" : "script/c++";
  WriteScript(name, absl::StrCat("CPATH=$(cat dir) exec ", env_.Get("CC"), " $(cat flags) \"$@\""));
  env_.Set("CC", Path(name));
  Passes("echo second >dir; echo -DV=0 >flags");
  ExpectNoticed("echo -DV=1 >flags", "-c a.$X -o out/a.o");
  ExpectNoticed("echo third >dir", "-c a.$X -o out/a.o");
}

TEST_P(NeverStale, AFileIsSavedDuringTheCompileAndPutBack) {
  WriteSource("#include <sub/h.h>\n");
  Disturb("cp -p second/sub/h.h saved; sed -i s/second/edited/ second/sub/h.h",
          "cp -p saved second/sub/h.h");
  Passes(absl::StrCat("mkdir out; cushim $CC ", kMarkedCompile,
                      "; strings out/a.o | grep mark-edited"));
  ExpectAsBare(kMarkedCompile);
  EXPECT_TRUE(ExpectAsBare(kMarkedCompile));
}

TEST_P(NeverStale, AFileAppearsDuringTheCompileAndVanishes) {
  WriteSource("#if __has_include(<new.h>)\nconst char* mark = \"mark-new\";\n#endif\n");
  Disturb("touch second/new.h", "rm second/new.h");
  Passes(
      absl::StrCat("mkdir out; cushim $CC ", kMarkedCompile, "; strings out/a.o | grep mark-new"));
  ExpectAsBare(kMarkedCompile);
}

TEST_P(NeverStale, AHardLinkOrAnotherFileDuringTheCompileIsNoChange) {
  WriteSource("#include <sub/h.h>\n#include <stddef.h>\n");
  Disturb("ln second/sub/h.h linked.h", "touch second/other.o");
  Passes(absl::StrCat("mkdir out; cushim $CC ", kMarkedCompile));
  EXPECT_TRUE(ExpectAsBare(kMarkedCompile));
}

TEST_P(NeverStale, AWarningQuotesACommentThatHasChanged) {
  WriteSource("void f() { int unused; }  // One.\n");
  const std::string compile = "$FOR_HOST -Wall -c a.$X -o out/a.o";
  Observe("cushim $CC " + compile);
  Passes("sed -i s/One/Two/ a.$X");
  ExpectAsBare(compile);
  EXPECT_TRUE(ExpectAsBare(compile));
}

TEST_P(NeverStale, TheClockMoves) {
  WriteSource("#define JOIN(a, b) a##b\nconst char* mark = \"mark\" JOIN(__TIME, STAMP__);\n");
  ExpectNoticed("touch -d 2020-01-01 a.$X");
}

class NeverStaleOnTheHost : public NeverStale {};

INSTANTIATE_TEST_SUITE_P(Each, NeverStaleOnTheHost, ::testing::Values("GXX", "CLANG"),
                         [](const auto& info) { return info.param; });

TEST_P(NeverStaleOnTheHost, ColumnsAndUnusedMacrosReachDebugInformation) {
  WriteSource("#define UNUSED 1\nint f() { return 1; }\n");
  ExpectNoticed("sed -i 's/{ return/{   return/' a.cpp", "-g -c a.cpp -o out/a.o");
  ExpectNoticed("sed -i 's/UNUSED 1/UNUSED 2/' a.cpp", "-g3 -gdwarf-5 -c a.cpp -o out/a.o");
}

TEST_P(NeverStaleOnTheHost, EachFileThatAnOptionAsksForIsWrittenTwice) {
  WriteSource("void f(int* a) { for (int i = 0; i < 64; ++i) a[i] += 1; }\n");
  for (const std::string option :
       {"-fopt-info-vec=out/F", "-fsave-optimization-record", "-fcallgraph-info", "-ftime-trace",
        "-gsplit-dwarf -g", "--coverage", "-fstack-usage", "-Wa,-al=out/F", "-save-temps=obj"}) {
    const std::string compile =
        absl::StrCat(" $CC -O3 ", option, " -c a.cpp -o out/a.o 2>&1 | wc -l; ls out");
    const std::string bare = Run("rm -rf out; mkdir out;" + compile).out;
    for (int round = 0; round < 2; ++round)
      EXPECT_EQ(Run("rm -rf out; mkdir out; cushim" + compile).out, bare) << option;
  }
  EXPECT_GE(CacheCount("direct_cache_hit"), 3);
}

TEST_P(NeverStaleOnTheHost, APrecompiledHeaderAndItsUsersAreCachedUntilItChanges) {
  Write("p.h", "#include <stddef.h>\nconstexpr int kValue = 1;\n");
  WriteSource("int f() { return kValue; }\n");
  const bool is_clang = absl::string_view(GetParam()) == "CLANG";
  const std::string make = is_clang ? "cushim $CC -x c++-header -c p.h -o p.pch\n"
                                    : "cushim $CC -x c++-header -c p.h -o p.h.gch\n";
  const std::string use =
      absl::StrCat(is_clang ? "-include-pch p.pch" : "-Winvalid-pch -include p.h",
                   " -MD -MF out/a.d -c a.cpp -o out/a.o");
  Passes(make);
  ExpectAsBare(use);
  Passes("rm p.*ch; ccache -z;" + make);
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  EXPECT_TRUE(ExpectAsBare(use));
  ExpectNoticed("sed -i s/1/2/ p.h;" + make, use);
  // The precompiled header is now out of date.
  Passes("sed -i s/2/33/ p.h");
  ExpectAsBare(use);
}

TEST_P(NeverStaleOnTheHost, ACMakeBuildWithAPrecompiledHeaderIsAllHitsTheSecondTime) {
  WriteSource("int main() { return printf(\"mark\") != 4; }\n");
  Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
      project(p CXX)
      add_executable(a a.cpp)
      target_precompile_headers(a PRIVATE <stdio.h>))");
  Passes(
      "CXX=${CC%% *} cmake -GNinja -B b $HOOK; ninja -C b; ninja -C b clean; ccache -z; ninja -C "
      "b; b/a");
  EXPECT_EQ(CacheCount("direct_cache_hit"), 2);
}

using NeverStaleWithGcc = CacheTest;

TEST_F(NeverStaleWithGcc, ACommentThatDecidesAWarningCounts) {
  UseCompiler("GXX");
  Write("a.cpp",
        "int g();\nint f(int x) {\n  switch (x) {\n  case 1: g();\n  // fall through\n  case 2: "
        "return 1;\n  }\n  return 0;\n}\n");
  const std::string compile = "-Wextra -Werror -c a.cpp -o out/a.o";
  Observe("cushim $CC " + compile);
  Passes("sed -i 's/fall through/and go on/' a.cpp");
  EXPECT_THAT(Observe("cushim $CC " + compile), HasSubstr("status 1"));
}

TEST_F(NeverStaleWithGcc, AModuleChanges) {
  Write("m.cpp", "export module m;\nexport inline constexpr int kValue = 1;\n");
  Write("a.cpp", "import m;\nint main() { return kValue - 2; }\n");
  Passes(R"(for value in 1 2; do
              sed -i "s/= .;/= $value;/" m.cpp; for file in m a; do cushim $GXX -std=c++20 -fmodules-ts -c $file.cpp; done
            done; $GXX a.o m.o; ./a.out)");
}

TEST_F(NeverStaleWithGcc, NativeStandsForThisMachinesProcessor) {
  UseCompiler("GXX");
  Write("a.cpp", "void f(float* a) { for (int i = 0; i < 64; ++i) a[i] *= 3; }\n");
  WriteScript("machine/g++", R"(exec $GXX "${@/#-march=native/-march=$(cat processor)}")");
  env_.Set("CC", Path("machine/g++"));
  for (const char* processor : {"x86-64", "haswell"}) {
    Write("processor", processor);
    EXPECT_FALSE(ExpectAsBare("-O3 -march=native -c a.cpp -o out/a.o"));
  }
}

TEST_F(NeverStaleWithGcc, AnEmbeddedFileChanges) {
  NEED_PACKAGE("new-compilers");
  env_.Set("CC", absl::StrCat(env_.Get("PACKAGES"), "/new-compilers/bin/clang"));
  Write("a.c", "const char text[] = {\n#embed \"data\"\n};\n");
  for (const char* text : {"one", "two"}) {
    Write("data", text);
    EXPECT_FALSE(ExpectAsBare("-std=c23 -c a.c -o out/a.o"));
  }
  EXPECT_THAT(Read("out/a.o"), HasSubstr("two"));
}

}  // namespace
}  // namespace cushim
