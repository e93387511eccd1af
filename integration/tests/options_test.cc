// Compiles twice with the options that the compilers' own help lists. The second must be a hit.
#include <map>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "integration/tests/cache_fixture.h"
#include "lib/util/pattern.h"
#include "re2/re2.h"

namespace cushim {
namespace {

class CompilerOptions : public CacheTest {
 protected:
  // "hit", or else what the launcher has said.
  std::string SecondCompile(const std::string& arguments) const {
    const std::string compile = "cushim verbosity=trace $CC " + arguments;
    const std::string said = Run(absl::StrCat(compile, " 2>first;", compile)).err;
    return absl::StrContains(said, "found in the cache") ? "hit" : said;
  }
};

// The options that are not cached, by their long names, and what the launcher says of each.
const std::map<std::string, std::string>& NvccRefusals() {
  constexpr char kOtherFiles[] = "cannot account for the option";
  constexpr char kNoCompile[] = "running";
  static const auto& refusals = *new std::map<std::string, std::string>{
      // These write other files, or print what differs on every run.
      {"keep", kOtherFiles},
      {"save-temps", kOtherFiles},
      {"objdir-as-tempdir", kOtherFiles},
      {"time", kOtherFiles},
      {"fdevice-time-trace", kOtherFiles},
      {"verbose", kOtherFiles},
      // These compile nothing, or also link.
      {"preprocess", kNoCompile},
      {"generate-dependencies", kNoCompile},
      {"generate-nonsystem-dependencies", kNoCompile},
      {"link", kNoCompile},
      {"run", kNoCompile},
      {"device-link", kNoCompile},
      {"lib", kNoCompile},
      {"dryrun", kNoCompile},
      {"clean-targets", kNoCompile},
      {"help", kNoCompile},
      {"version", kNoCompile},
      {"list-gpu-code", kNoCompile},
      {"list-gpu-arch", kNoCompile},
      // nvcc itself refuses these for a kernel on Linux, or cannot find its tools with them.
      {"compile-as-tools-patch", "it failed"},
      {"dont-use-profile", "it failed"},
      {"qpp-config", "it failed"}};
  return refusals;
}

// What follows the option. `placeholder` is what the help has there.
std::string ValueFor(const std::string& name, const std::string& placeholder) {
  static const auto& values =
      *new std::map<std::string, std::string>{{"output-file", "b.o"},
                                              {"pre-include", "empty.h"},
                                              {"options-file", "empty.h"},
                                              {"define-macro", "A"},
                                              {"undefine-macro", "A"},
                                              {"output-directory", "home"},
                                              {"compiler-bindir", "/usr/bin/g++"},
                                              {"target-directory", "x86_64-linux"},
                                              {"optimization-info", "inline"},
                                              {"Ofast-compile", "max"},
                                              {"dopt", "on"},
                                              {"x", "cu"},
                                              {"std", "c++17"},
                                              {"compiler-options", "-fPIC"},
                                              {"ptxas-options", "-O1"},
                                              {"dependency-output", "a.d -MD"},
                                              {"gpu-architecture", "sm_80"},
                                              {"gpu-code", "sm_80 -arch=compute_80"},
                                              {"generate-code", "arch=compute_80,code=sm_80"},
                                              {"entries", "k"},
                                              {"maxrregcount", "32"},
                                              {"ftemplate-depth", "900"},
                                              {"Werror", "reorder"},
                                              {"compress-mode", "size"},
                                              {"sanitize", "memcheck"},
                                              {"diag-error", "177"},
                                              {"diag-suppress", "177"},
                                              {"diag-warn", "177"},
                                              {"gen-opt-lto", "-dlto"},
                                              {"ltoir", "-dlto"},
                                              {"relocatable-ptx", "-rdc=true"}};
  if (values.contains(name)) return values.at(name);
  if (placeholder.starts_with("{")) return FirstMatch(placeholder, R"(\{([^|}]+))");
  return placeholder.empty() ? "" : "1";
}

class NvccOptionsInHelp : public CompilerOptions, public ::testing::WithParamInterface<int> {};

constexpr int kShards = 2;

INSTANTIATE_TEST_SUITE_P(Shard, NvccOptionsInHelp, ::testing::Range(0, kShards));

TEST_P(NvccOptionsInHelp, EachIsAHitInItsLongAndShortFormOrIsRefusedForAReason) {
  NEED_PACKAGE("cuda13");
  env_.Set("CC", absl::StrCat(env_.Get("PACKAGES"), "/cuda13/bin/nvcc"));
  Write("a.cu", "extern \"C\" __global__ void k() {}\n");
  Write("empty.h", "");
  const std::string help = Passes("$CC --help").out;
  // The options of the first section choose what is made.
  const std::string phases = help.substr(0, help.find("--output-file"));
  int count = 0;
  for (const absl::string_view line : absl::StrSplit(help, '\n')) {
    std::string name;
    std::string placeholder;
    std::string short_form;
    if (!RE2::FullMatch(std::string(line), R"(--([-\w]+) *(.*?) *(?:\((-\S+)\))? *)", &name,
                        &placeholder, &short_form) ||
        ++count % kShards != GetParam() || placeholder.starts_with("--"))
      continue;
    const bool is_phase =
        absl::StrContains(phases, line) && !HasMatch(name, "with-compile|dependency-");
    const auto refusal = NvccRefusals().find(name);
    for (const std::string& form : {"--" + name, short_form}) {
      const std::string said = SecondCompile(
          absl::StrCat(form, " ", ValueFor(name, placeholder), is_phase ? "" : " -c", " a.cu"));
      EXPECT_THAT(said, HasSubstr(refusal == NvccRefusals().end() ? "hit" : refusal->second))
          << form;
    }
  }
  EXPECT_GT(count, 100);
}

TEST_F(CompilerOptions, ThreadsInAnySpellingFindTheEntryThatWasMadeWithout) {
  Write("a.cu", "__global__ void k() {}\n");
  Write("options", "--threads 3");
  env_.Unset("CC");
  for (const char* toolkit : {"cuda12", "cuda13"}) {
    NEED_PACKAGE(toolkit);
    const std::string compile = absl::StrCat("cushim $PACKAGES/", toolkit,
                                             "/bin/nvcc -gencode arch=compute_80,code=sm_80 "
                                             "-gencode arch=compute_90,code=sm_90 -MD -c a.cu ");
    Passes(compile + "; ccache -z");
    for (const char* threads :
         {"--threads 4", "--threads=2", "-t4", "-t 0", "-t=2", "-optf options"})
      Passes(compile + threads);
    Passes("NVCC_APPEND_FLAGS='--threads 4' " + compile + "; NVCC_PREPEND_FLAGS=-t2 " + compile);
    EXPECT_EQ(CacheCount("direct_cache_hit"), 8) << toolkit;
    EXPECT_EQ(
        SecondCompile(absl::StrCat("$PACKAGES/", toolkit, "/bin/nvcc -t2 -arch=all-major -c a.cu")),
        "hit");
  }
}

TEST_F(CompilerOptions, NvccsOptionsThatItsHelpLeavesOut) {
  NEED_PACKAGE("cuda12");
  UseCompiler("NVCC");
  Write("a.cu", "__global__ void k() {}\n");
  for (const std::string option : {"--fatbin-options -compress-all", "-Xcicc -O1",
                                   "-Xcudafe --diag_suppress=177", "-Xptxas -warn-spills,-v"})
    EXPECT_EQ(SecondCompile(option + " -c a.cu"), "hit") << option;
}

TEST_F(CompilerOptions, EachOptimizationThatGccListsIsAHitUnlessItUsesAFile) {
  UseCompiler("GXX");
  const Words options = AllMatches(Passes("g++ --help=optimizers").out, R"(\n  (-f[-\w]+)\s)");
  ASSERT_GT(options.size(), 150);
  Words refused;
  for (const std::string& option : options) {
    const std::string said = SecondCompile(option + " -c plain.cpp");
    if (said != "hit" && !absl::StrContains(said, "it failed")) refused.push_back(option);
  }
  EXPECT_THAT(refused,
              ElementsAre("-fbranch-probabilities", "-fopt-info", "-fsave-optimization-record"));
}

TEST_F(CompilerOptions, WhatPlainCcacheCachesForGccAndClang) {
  Write("m.h", "#define M 1\n");
  Write("a.cpp", "#ifdef M\nint m = M;\n#endif\nint f() { return 1; }\n");
  for (const std::string compiler : {"GXX", "CLANG"}) {
    UseCompiler(compiler);
    Words options = {"-finput-charset=UTF-8", "-frecord-gcc-switches", "-imacros m.h",
                     "--include m.h", "-fuse-ld=lld"};
    if (compiler == "CLANG")
      Append(options, {"-mllvm -inline-threshold=9", "-g -ffile-compilation-dir=."});
    for (const std::string& option : options) {
      ExpectAsBare(option + " -c a.cpp -o out/a.o");
      EXPECT_TRUE(ExpectAsBare(option + " -c a.cpp -o out/a.o")) << compiler << " " << option;
    }
    Write("a.S", ".byte 1\n");
    ExpectNoticed("echo .byte 2 >>a.S", "-c a.S -o out/a.o");
    EXPECT_TRUE(ExpectAsBare("-c a.S -o out/a.o")) << compiler;
    ExpectNoticed("echo '#define M 2+'$RANDOM >m.h", "-imacros m.h -c a.cpp -o out/a.o");
  }
}

TEST_F(CompilerOptions, AFileThatAnUnlistedOptionReadsOrWritesIsAccountedFor) {
  UseCompiler("CLANG");
  Write("a.cpp", "int f(int a, int b) { return a + b; }\n");
  Write("list", "");
  ExpectNoticed("echo 'fun:*' >list",
                "-fsanitize=undefined -fsanitize-ignorelist=list -c a.cpp -o out/a.o");
  for (int round = 0; round < 2; ++round)
    ExpectAsBare("-Xclang -dependency-dot -Xclang out/graph -c a.cpp -o out/a.o");
}

}  // namespace
}  // namespace cushim
