// Inputs that a compiler sees and its preprocessed text does not show. After each change, a warm
// cache must give what the bare compiler gives.
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "integration/tests/cache_fixture.h"

namespace cushim {
namespace {

constexpr char kCompileC[] = "-O2 -x c -c a.c -o out/a.o";
constexpr char kCompileCxx[] = "-c a.cpp -o out/a.o";

class ExactWithGcc : public CacheTest {
 protected:
  ExactWithGcc() { UseCompiler("GXX"); }
};

class ExactWithClang : public CacheTest {
 protected:
  ExactWithClang() { UseCompiler("CLANG"); }
};

class ExactWithNvcc : public CacheTest {
 protected:
  void SetUp() override {
    NEED_PACKAGE("cuda12");
    UseCompiler("NVCC");
  }
};

TEST_F(ExactWithClang, AMacroInAPragmaCounts) {
  const char* loop = "\nfor (int i = 0; i < n; ++i) a[i] *= 3; }";
  for (const std::string& use :
       {std::string(
            "#pragma pack(push, N)\nstruct S { char c; long l; }; int size = sizeof(struct S);"),
        absl::StrCat("void f(int* a, int n) {\n#pragma unroll N", loop),
        absl::StrCat("void f(int* a, int n) {\n_Pragma(\"clang loop vectorize_width(N)\")", loop),
        absl::StrCat(
            "#define JOIN(a, b) a##b\nvoid f(int* a, int n) {\n#pragma unroll JOIN(TIM, ES)",
            loop)}) {
    Write("a.c", "#include \"n.h\"\n" + use + "\n");
    Write("n.h", "#define N TIMES\n");
    Write("flags", "-DTIMES=2");
    ExpectNoticed("echo -DTIMES=4 >flags", absl::StrCat("@flags ", kCompileC));
    if (!absl::StrContains(use, "JOIN"))
      ExpectNoticed("echo '#define N 8' >n.h", absl::StrCat("@flags ", kCompileC));
  }
  Write("a.c", "#include \"n.h\"\n#pragma redefine_extname f N\nvoid f(void) {}\n");
  Write("n.h", "#define N one\n");
  ExpectNoticed("sed -i s/one/two/ n.h", kCompileC);
}

TEST_F(ExactWithGcc, CodeUnderAMacroThatAPragmaDefinesCounts) {
  NEED("$CC -mavx2 -c plain.cpp", "needs a compiler for x86");
  Write("a.c",
        "#pragma GCC target(\"avx2\")\n#ifdef __AVX2__\nint a = 1;\n#include <simd.h>\n#endif\n");
  Write("sys/simd.h", "int b = 1;\n");
  for (const char* depfile : {"", "-MD", "-MMD"}) {
    const std::string compile = absl::StrCat("-isystem sys ", depfile, " ", kCompileC);
    ExpectNoticed("sed -i 's/;/ + 1;/' a.c", compile);
    ExpectNoticed("sed -i 's/;/ + 1;/' sys/simd.h", compile);
  }
}

TEST_F(ExactWithNvcc, ARawStringThatLooksLikeALineMarkerCounts) {
  Write("a.cu", "const char* text = R\"(\n# 1. Run \"make\" first\n)\";\n");
  EXPECT_THAT(
      Passes("cushim $CC -c a.cu; sed -i s/Run/Type/ a.cu; cushim $CC -c a.cu; strings a.o").out,
      HasSubstr("# 1. Type"));
}

TEST_F(ExactWithGcc, TheClockCountsBehindAPrecompiledHeader) {
  Write("p.h", "#include <stddef.h>\n");
  Passes("cushim $CC -x c++-header -c p.h -o p.h.gch");
  for (const char* macro : {"__DATE__", "__TIME__"}) {
    Write("a.cpp", absl::StrCat("const char* now = ", macro, ";\n"));
    for (const char* epoch : {"1000000000", "1100000001"}) {
      env_.Set("SOURCE_DATE_EPOCH", epoch);
      ExpectAsBare(absl::StrCat("-Winvalid-pch -include p.h ", kCompileCxx));
    }
  }
}

TEST_F(ExactWithGcc, AHeaderTestCountsThoughAPrecompiledHeaderHidesIt) {
  Write("p.h", "#define HAS(x) __has_include(x)\n");
  Write("a.cpp", "#if HAS(<new.h>)\nint has_new;\n#endif\n");
  for (const char* launcher : {"cushim", ""}) {
    Passes(
        absl::StrCat("rm -rf inc; mkdir inc; ", launcher, " $CC -x c++-header -c p.h -o p.h.gch"));
    ExpectNoticed("touch inc/new.h",
                  absl::StrCat("-Iinc -Winvalid-pch -include p.h ", kCompileCxx));
  }
}

TEST_F(ExactWithGcc, TheRealPathOfASystemHeaderCounts) {
  for (const std::string version : {"8", "9"}) {
    Write(version + "/cudnn.h", "#include \"cudnn_version.h\"\n");
    Write(version + "/cudnn_version.h", "#define CUDNN_VERSION " + version + "\n");
  }
  Write("a.cpp", "#include <cudnn.h>\nint version = CUDNN_VERSION;\n");
  Passes("mkdir includes; ln -s $T/8/* includes");
  ExpectNoticed("ln -sf $T/9/* includes", absl::StrCat("-isystem $T/includes ", kCompileCxx));
}

TEST_F(ExactWithGcc, ASymlinkThatIsFlippedDuringTheCompileAndBackLeavesNoEntry) {
  Write("one/h.h", "const char* mark = \"mark-one\";\n");
  Write("two/h.h", "const char* mark = \"mark-two\";\n");
  Write("a.cpp", "#include \"h.h\"\n");
  Passes("mkdir out; ln -s one/h.h .");
  Disturb("ln -sf two/h.h .", "ln -sf one/h.h .");
  Passes(absl::StrCat("cushim $CC ", kCompileCxx, "; strings out/a.o | grep mark-two"));
  ExpectAsBare(kCompileCxx);
}

TEST_F(ExactWithNvcc, ACommentCountsUnderLineinfoAndDeviceDebug) {
  Write("a.cu", "__global__ void k() {}\n");
  for (const std::string option : {"-lineinfo", "-G"}) {
    EXPECT_FALSE(ExpectAsBare(option + " -c a.cu -o out/a.o"));
    EXPECT_TRUE(ExpectAsBare(option + " -c a.cu -o out/a.o"));
    Passes("echo // More. >>a.cu");
    EXPECT_FALSE(ExpectAsBare(option + " -c a.cu -o out/a.o"));
  }
}

TEST_F(ExactWithNvcc, TwoObjectsOfOneLinkNeverShareAnEntry) {
  for (const char* dir : {".", "a", "b"})
    Write(absl::StrCat(dir, "/k.cu"), "namespace { __global__ void k() {} }\n");
  Passes(R"(export CCACHE_BASEDIR=$T
    for round in 1 2; do
      ccache -z
      for v in 1 2; do cushim $CC -w -Xcompiler -fPIC -DV=$v -c k.cu -o $v.o; done
      for dir in a b; do (cd $dir; cushim $CC -w -Xcompiler -fPIC -c k.cu); done
      $GXX -shared 1.o 2.o a/k.o b/k.o -o libk.so
    done)");
  EXPECT_EQ(CacheCount("cache_miss"), 0);
}

TEST_F(ExactWithGcc, AGeneratorThatPipBuildsSeesItsOwnFile) {
  Write("gen.cpp", R"(#include <stdio.h>
int main() { return fopen(__FILE__, "r") == nullptr; }
)");
  Passes(R"(for name in aaaa1111 bbbb2222; do
      dir=$TMPDIR/pip-req-build-$name; mkdir $dir; cp gen.cpp $dir
      (cd $dir; cushim $CC -fPIC -c $dir/gen.cpp; $CC gen.o; ./a.out); rm -r $dir
    done)");
}

TEST_F(ExactWithGcc, ACommentThatMovesCanDecideAWarning) {
  const std::string compile = absl::StrCat("-Wall -Wextra -Werror ", kCompileCxx);
  Write("a.cpp",
        "int g();\nint f(int x) {\n  switch (x) {\n  case 1: g();\n  // fall through\n\n  case 2: "
        "return 1;\n  }\n  return 0;\n}\n");
  ExpectNoticed("sed -i '6s/.*/#define BETWEEN/' a.cpp", compile);
  Write("a.cpp", "void g();\nvoid f(int x) {\n  if (x)\n    g();\n// Note.\n    g();\n}\n");
  ExpectNoticed("sed -i '5s/^/    /' a.cpp", compile);
}

TEST_F(ExactWithClang, WarningsComeInThisCommandsColours) {
  Write("a.cpp", "void f() { int unused; }\n");
  for (const char* colour : {"-fcolor-diagnostics", "", "-fcolor-diagnostics"})
    ExpectAsBare(absl::StrCat("-Wall ", colour, " ", kCompileCxx));
}

TEST_F(ExactWithClang, MakingAKeyWritesNoFile) {
  Write("a.c", "int a;\n");
  Write("a.ll", "mine");
  Write("m.cppm", "export module m;\n");
  Run("cushim $CC -x c -flto -S a.c -o x; cushim $CC -std=c++20 -c m.cppm");
  EXPECT_EQ(Read("a.ll"), "mine");
  EXPECT_EQ(Passes("ls -d x m.*; ls tmp").out, "m.cppm\nm.o\nx\n");
}

TEST_F(ExactWithGcc, APipeIsReadByTheRealCompileAlone) {
  Write("a.cpp", "#ifdef HEADER\n#include HEADER\n#endif\n#ifdef V\nint v = V;\n#endif\n");
  for (const char* options :
       {"-include <(echo '#define V 5')", "-DHEADER='\"/dev/fd/7\"' 7< <(echo '#define V 5')"})
    ExpectAsBare(absl::StrCat(options, " ", kCompileCxx));
}

TEST_F(ExactWithGcc, AScriptThatEditsTheObjectAfterwards) {
  Write("a.cpp", "int a;\n");
  const std::string edit =
      "$GXX \"$@\" || exit\n[[ ! -s data || ! -f out/a.o ]] || cat data >>out/a.o";
  env_.Set("CC", Path("script/g++"));
  WriteScript("script/g++", edit);
  ExpectNoticed("echo one >data", kCompileCxx);
  WriteScript("script/g++", R"([[ " $* " =~ \ (-E|-###)\  ]] && exec $GXX "$@"; )" + edit);
  ExpectNoticed("echo two >data", kCompileCxx);
}

TEST_F(ExactWithGcc, AScriptThatPutsItsOwnAssemblerOnPath) {
  Write("a.cpp", "int a;\n");
  WriteScript("tools/as", "exec /usr/bin/as --defsym mark=$(cat data) \"$@\"");
  WriteScript("script/g++", "PATH=$T/tools:$PATH exec $GXX \"$@\"");
  env_.Set("CC", Path("script/g++"));
  Write("data", "1");
  ExpectNoticed("echo 2 >data", kCompileCxx);
}

TEST_F(ExactWithGcc, ASignalWhileTheKeyIsMadeLeavesNothingBehind) {
  // The preprocessor waits for ever for this header.
  Write("a.cpp", "#include \"pipe\"\n");
  for (const char* signal : {"TERM", "HUP", "INT"}) {
    const RunResult outcome = Run(absl::StrCat(R"(set -m; rm -f pipe; mkfifo pipe
        cushim $CC -c $T/a.cpp & exec 3>pipe; kill -)",
                                               signal, R"( $!; wait $!; kill -l $?; ls tmp
        for try in {1..50}; do (echo >&3) 2>/dev/null || exit 0; sleep 0.1; done; echo it still reads)"));
    EXPECT_EQ(outcome.out, absl::StrCat(signal, "\n"));
  }
}

}  // namespace
}  // namespace cushim
