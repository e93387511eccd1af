// The include scanner, against the compilers whose preprocessors it follows.
#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/repair/dry_run.h"
#include "lib/reports/dry_runner.h"
#include "lib/scan/compiler_facts.h"
#include "lib/scan/include_scan.h"
#include "lib/scan/source_cache.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Scan : public Sandbox {
 protected:
  ScanResult Of(absl::string_view text, const Words& flags = {},
                const std::string& compiler = "g++") {
    const std::string file = absl::StrCat("source", ++sources_, ".cpp");
    Write(file, text);
    Words command = {compiler, "-c", file, "-Iinc"};
    Append(command, flags);
    return Of(ParseAndLocate(command, env_, root()).value());
  }

  ScanResult Of(const Invocation& invocation) {
    const SearchOrder order = HeaderSearchOrder(invocation, env_, AskBuiltInDirs(invocation, env_));
    return scanner_.Scan(invocation, order,
                         *cache_.File(JoinPath(invocation.directory, invocation.sources[0])));
  }

  static Words Missing(const ScanResult& result) {
    EXPECT_FALSE(result.inexact);
    Words headers;
    for (const ScanResult::Mention& missing : result.missing) headers.push_back(missing.header);
    return headers;
  }

  // Whether the scanner, and then the compiler, take the branch under `condition`.
  void ExpectBranch(bool taken, absl::string_view prelude, absl::string_view condition,
                    const std::string& compiler) {
    const std::string text =
        absl::StrCat(prelude, "\n#if ", condition, "\n#include <taken.h>\n#endif\n");
    EXPECT_EQ(Missing(Of(text, {"-std=c++20"}, compiler)).size(), taken ? 1 : 0) << text;
    Write("branch.cpp", text);
    EXPECT_EQ(
        absl::StrContains(Passes(compiler + " -std=c++20 -w -M -MG branch.cpp").out, "taken.h"),
        taken)
        << text;
  }

  // The scanner must enter the very files that the compiler lists, or stop where that stops.
  void ExpectTheCompilersFiles(const Invocation& invocation) {
    SCOPED_TRACE(invocation.sources[0]);
    const ScanResult scan = Of(invocation);
    const os::Captured run = DryRun(invocation, {}, false, env_).value();
    if (!scan.missing.empty()) {
      ++stopped_;
      EXPECT_FALSE(run.succeeded);
      EXPECT_THAT(run.errors, HasSubstr(scan.missing[0].header));
      return;
    }
    if (scan.inexact) {
      ++left_to_compiler_;
      return;
    }
    ASSERT_TRUE(run.succeeded) << run.errors;
    std::set<std::string> listed;
    for (const std::string& word : SplitWords(run.output, Quoting::kShell).value_or(Words())) {
      const std::string path = JoinPath(invocation.directory, word);
      if (os::IsFile(path)) listed.insert(os::RealPath(path));
    }
    std::set<const SourceFile*> files;
    for (const ScanResult::Inclusion& inclusion : scan.inclusions) files.insert(inclusion.file);
    std::set<std::string> entered;
    for (const SourceFile* file : files) entered.insert(os::RealPath(file->path));
    Words differences;
    std::set_symmetric_difference(listed.begin(), listed.end(), entered.begin(), entered.end(),
                                  std::back_inserter(differences));
    // g++ reads this one unasked, and its macros are among the predefined ones.
    std::erase_if(differences,
                  [](const std::string& path) { return Basename(path) == "stdc-predef.h"; });
    EXPECT_THAT(differences, IsEmpty());
    headers_ += listed.size();
  }

  int sources_ = 0;
  size_t headers_ = 0;
  size_t stopped_ = 0;
  size_t left_to_compiler_ = 0;
  SourceCache cache_;
  CompilerFacts facts_{env_, cache_};
  IncludeScanner scanner_{cache_, facts_};
};

TEST_F(Scan, FindsDirectivesAmongCommentsLiteralsAndLineEndings) {
  for (const char* text :
       {"\xEF\xBB\xBF#include <a.h>", "/* a */ # /* b */ include \\\r\n <a.h>",
        "auto s = \"/*\";\n#include <a.h>\n// */", "int n = 1'000; /* '\n#if 0 */\n#include <a.h>",
        "auto s = R\"(\n#if 0\n)\";\n#include <a.h>", "#warning don't\r#include <a.h>",
        "// \\ \n#include <no.h>\n%:include <a.h>", "x /*\n*/ #include <no.h>\n#include <a.h> // b",
        "char c = '\"';\n#include <a.h>"}) {
    EXPECT_THAT(Missing(Of(text)), ElementsAre("a.h")) << text;
  }
}

TEST_F(Scan, TakesOneBranchOfEachConditional) {
  EXPECT_THAT(
      Missing(Of("#if 0\n#if 1\n#include <a>\n#else\n#include <b>\n#endif\n#elif 1\n#include <c>\n"
                 "#elif 1/0\n#include <d>\n#else\n#include <e>\n#endif\n"
                 "#ifndef __linux__\n#else\n#include <f>\n#endif")),
      ElementsAre("c", "f"));
}

TEST_F(Scan, DoesArithmeticAsTheCompilerDoes) {
  for (const char* condition :
       {"1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 3 == -1", "-1 < 0 && -1 > 0u", "(1 ? -1 : 0u) > 0",
        "0x1F == 31 && 010 == 8 && 0b11 == 3 && 1'000ULL == 1000", "-8 >> 1 == -4 && 1 << 40",
        "1 || 1 / 0", "!(0 && 1 % 0)", "true and not false", "'a' == 97 && '\\n' == 10",
        "(6 & 3 | 8 ^ 1) == 11 && ~0 == -1", "UNKNOWN == 0 && 2 <= 2 && 3 >= 2 && 1 != 2"}) {
    ExpectBranch(true, "", condition, "g++");
  }
  ExpectBranch(false, "", "0 ? 1 : 2 - 2", "g++");
}

TEST_F(Scan, ExpandsMacrosAsTheCompilerDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"#define A B + 1\n#define B A + 1", "A == 2"},
      {"#define CAT(a, b) a##b\n#define X12 5",
       "CAT(X, 12) == 5 && CAT(, 3) == 3 && CAT(4, ) == 4"},
      {"#define N 2\n#define C(a) V##a\n#define D(a) C(a)\n#define V2 7", "D(N) == 7 && !C(N)"},
      {"#define F(x) x + 1\n#define G F", "G(2) == 3 && !F"},
      {"#define NTH(a, b, c, ...) c\n#define N(...) NTH(__VA_ARGS__, 2, 1)", "N(a, (b, c)) == 2"},
      {"#define S(a, b, ...) b\n#define F(x, r...) S(x, ##r, 9)", "F(0) == 9 && F(0, 4) == 4"},
      {"#define F(...) 1 __VA_OPT__(+ 1)", "F() == 1 && F(x) == 2"},
      {"#define ON\n#define HAS defined(ON)", "HAS && defined ON && !defined OFF"},
      {"#define Z() 3", "Z() == 3"},
      {"#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#pragma pop_macro(\"A\")", "A"}};
  for (const auto& [prelude, condition] : cases) ExpectBranch(true, prelude, condition, "g++");
}

TEST_F(Scan, AsksEachCompilerWhatItHas) {
  for (const std::string compiler : {"g++", "clang++"}) {
    ExpectBranch(compiler == "clang++", "", "defined __clang__", compiler);
    ExpectBranch(true, "", "__has_builtin(__builtin_trap) && !__has_builtin(__builtin_none)",
                 compiler);
    ExpectBranch(true, "#define A nodiscard", "__has_cpp_attribute(A) >= 201603", compiler);
    ExpectBranch(true, "#define H <vector>", "__has_include(H) && !__has_include(\"no.h\")",
                 compiler);
  }
}

TEST_F(Scan, HeedsTheOrderOfMacroOptionsAndTheFlagsThatPredefine) {
  const char* text = "#if A == 2\n#include <a>\n#endif\n#ifdef __OPTIMIZE__\n#include <o>\n#endif";
  EXPECT_THAT(Missing(Of(text, {"-DA=2", "-UA", "-O2"})), ElementsAre("o"));
  EXPECT_THAT(Missing(Of(text, {"-UA", "-DA=2"})), ElementsAre("a"));
  EXPECT_THAT(Missing(Of(text, {"-UA", "-Wp,-DA=2"})), ElementsAre("a"));
}

TEST_F(Scan, JudgesASharedHeaderAnewUnderOtherMacros) {
  Write("inc/shared.h", "#if LEVEL > 1\n#include <deep.h>\n#endif\n");
  EXPECT_THAT(Missing(Of("#include <shared.h>", {"-DLEVEL=N", "-DN=1"})), IsEmpty());
  EXPECT_THAT(Missing(Of("#include <shared.h>", {"-DLEVEL=N", "-DN=2"})), ElementsAre("deep.h"));
}

TEST_F(Scan, FollowsComputedIncludes) {
  EXPECT_THAT(
      Missing(Of(
          "#define S(x) #x\n#define H(x) <x##nn.h>\n#include S(a/b.h)\n#include H(a)\n#include P",
          {"-DP=<p.h>"})),
      ElementsAre("a/b.h", "ann.h", "p.h"));
}

TEST_F(Scan, IncludeNextPassesOverADirectoryThatIsGivenTwice) {
  Write("inc/wrap.h", "#pragma once\n#include_next <wrap.h>\n");
  Write("last/wrap.h", "#include <end.h>\n");
  EXPECT_THAT(Missing(Of("#include <wrap.h>", {"-I./inc/", "-Ilast"})), ElementsAre("end.h"));
}

TEST_F(Scan, ReadsAPragmaOnceFileOnceUnderAnyName) {
  Write("inc/a.h", "#pragma once\n#ifdef SEEN\n#include <twice.h>\n#endif\n#define SEEN\n");
  Passes("ln -s a.h inc/b.h");
  EXPECT_THAT(Missing(Of("#include <a.h>\n#include <b.h>")), IsEmpty());
}

TEST_F(Scan, TakesACopyOfAPragmaOnceFileForTheSameFileOnlyIfTheCompilerDoes) {
  Write("a.h", "#pragma once\n#ifdef SEEN\n#define TWICE 1\n#endif\n#define SEEN\n");
  Passes("cp -p a.h b.h");
  for (const std::string compiler : {"g++", "clang++"}) {
    ExpectBranch(compiler == "clang++", "#include \"a.h\"\n#include \"b.h\"", "TWICE", compiler);
  }
}

TEST_F(Scan, GoesOnAfterAMissingHeaderAndGivesTheChain) {
  Write("inc/x/a.h", "#include <generated.h>\n#include \"../x/b.h\"\n");
  Write("inc/x/b.h", "\n\n#include <later.h>\n");
  const ScanResult result = Of("#include <x/a.h>");
  ASSERT_THAT(Missing(result), ElementsAre("generated.h", "later.h"));
  EXPECT_THAT(result.ChainTo(result.missing[1]),
              ElementsAre(Path("source1.cpp:1"), Path("inc/x/a.h:2"), Path("inc/x/b.h:3")));
}

TEST_F(Scan, LeavesToTheCompilerWhatItCannotDecide) {
  Write("inc/loop.h", "#include <loop.h>\n#include <loop.h>\n");
  std::string doubling = "#define M0 1\n";
  for (int i = 1; i <= 40; ++i)
    absl::StrAppend(&doubling, "#define M", i, " M", i - 1, "+M", i - 1, "\n");
  for (const std::string& text :
       Words{"#error no", "#if 1", "#endif", "#if 1 +\n#endif", "#if __LINE__\n#endif",
             "#include NOTHING", "#include <loop.h>", doubling + "#if M40\n#endif",
             "#if " + std::string(100000, '(') + "\n#endif"}) {
    EXPECT_TRUE(Of(text).inexact) << text.substr(0, 100);
  }
  EXPECT_TRUE(Of("", {"-iwithprefix", "x"}).inexact);
  EXPECT_TRUE(Of("", {"--no-such-option"}).inexact);
}

TEST_F(Scan, EntersTheFilesThatTheCompilerListsForTheWholeStandardLibrary) {
  Write("all.cpp", "#include <bits/stdc++.h>\n#include <sys/socket.h>\n");
  for (const char* compiler : {"g++", "clang++"}) {
    for (const char* standard : {"-std=c++11", "-std=gnu++20"}) {
      ExpectTheCompilersFiles(
          ParseAndLocate({compiler, standard, "-O2", "-c", "all.cpp"}, env_, root()).value());
    }
  }
  EXPECT_GT(headers_, 1000);
  EXPECT_EQ(left_to_compiler_, 0);
}

// The slow tests set CUSHIM_TEST_BUILD to PyTorch's build directory. Any other build will do.
TEST_F(Scan, EntersTheFilesThatTheCompilerListsForASampleOfARealBuild) {
  const os::Environment outer = os::Environment::Inherited();
  if (!outer.IsSet("CUSHIM_TEST_BUILD"))
    GTEST_SKIP() << "needs a configured build: name one in CUSHIM_TEST_BUILD";
  const BuildCommands commands =
      GeneratedCompiles(OpenBuild(std::string(outer.Get("CUSHIM_TEST_BUILD"))), outer).value();
  size_t compared = 0;
  for (size_t i = 0; i < commands.size();
       i += std::max(LeadingNumber(outer.Get("CUSHIM_TEST_STRIDE")), 1)) {
    const CompilerCall call = ParseCompilerCall(commands[i]).value();
    const Invocation invocation = ParseAndLocate(call.command, env_, call.directory).value();
    if (!os::IsFile(JoinPath(call.directory, invocation.sources[0]))) continue;
    ExpectTheCompilersFiles(invocation);
    ++compared;
  }
  EXPECT_GT(headers_, 0);
  std::cout << compared << " commands, " << stopped_ << " stopped by a missing header, "
            << left_to_compiler_ << " left to the compiler, " << headers_ << " dependencies\n";
}

TEST_F(Scan, GivesUpOnWorkThatDoublesAtEachStep) {
  Write("inc/self.h", "#include <self.h>\n#include <self.h>\n");
  for (int i = 0; i < 40; ++i)
    Write(absl::StrCat("inc/", i, ".h"),
          absl::StrCat("#include <", i + 1, ".h>\n#include <", i + 1, ".h>\n"));
  EXPECT_TRUE(Of("#include <self.h>\n").is_endless);
  EXPECT_TRUE(Of("#include <0.h>\n").is_endless);
  for (const char* body : {"x x", "PASTE(x, x)", "TEXT(x x)"}) {
    std::string nested = "a";
    for (int i = 0; i < 40; ++i) nested = absl::StrCat("TWICE(", nested, ")");
    EXPECT_TRUE(Of(absl::StrCat("#define PASTE(a, b) a##b\n#define TEXT(a) #a\n#define TWICE(x) ",
                                body, "\n#if ", nested, "\n#endif\n"))
                    .inexact);
  }
}

}  // namespace
}  // namespace cushim
