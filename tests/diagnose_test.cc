#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/diagnose/log.h"
#include "lib/diagnose/need.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

Words Suspects(absl::string_view diagnostics, const Words& command) {
  Words names;
  for (const Need& need :
       SuspectedNeeds(diagnostics, ParseInvocation(command, {}, "/").value(), {})) {
    names.push_back(need.name);
  }
  return names;
}

Words Summaries(absl::string_view log) {
  LogScanner scanner;
  scanner.AddText(log);
  Words lines;
  for (const Failure& f : scanner.failures()) {
    lines.push_back(
        absl::StrCat(f.target, ": ", f.need.name, " ", absl::StrJoin(f.include_chain, " ")));
  }
  return lines;
}

TEST(Diagnostics, AHeadersNameSurvivesTranslationAndColour) {
  for (const char* text : {"a.c:1:10: erreur fatale: cudnn.h\u00A0: Aucun fichier",
                           "a.c:1:10: 致命错误：cudnn.h：没有那个文件",
                           "fatal error: \x1b[0m\x1b[1m'cudnn.h' file not found",
                           "fatal error: \x1b[01;31m\x1b[Kcudnn\x1b[m\x1b[K.h: No"}) {
    EXPECT_THAT(Suspects(text, {"gcc", "-c", "a.c"}), ElementsAre("cudnn.h")) << text;
  }
}

TEST(Diagnostics, LookAlikesAreNoNeed) {
  EXPECT_THAT(
      Suspects("ATen/cudnn/cudnn.h: No such file; cudnn.h:3:1: error; my_cudnn.h; cudnn_frontend.h",
               {"gcc", "-c", "a.c"}),
      IsEmpty());
  EXPECT_THAT(Suspects("undefined reference to `cudnnHelper(int)'; -lcudnn; /x/libcudnn.so.9",
                       {"gcc", "a.o"}),
              IsEmpty());
}

TEST(Diagnostics, EachLinkersWordsAreRead) {
  const Words link = {"gcc", "a.c", "-lcudnn"};
  for (const char* text :
       {"/usr/bin/ld : ne peut pas trouver -lcudnn : Aucun",
        "ld.lld: error: unable to find library -lcudnn", "mold: fatal: library not found: cudnn"}) {
    EXPECT_THAT(Suspects(text, link), ElementsAre("cudnn")) << text;
  }
  EXPECT_THAT(Suspects("ld: x.so: undefined reference to `cudnnCreate@libcudnn.so.8'", link),
              ElementsAre("libcudnn.so.8", "cudnnCreate"));
}

TEST(Log, InterleavedJobsKeepTheirOwnChainsAndTargets) {
  EXPECT_THAT(Summaries(R"([ 10%] Building CXX object CMakeFiles/one.dir/a.cpp.o
[ 20%] Building CXX object CMakeFiles/two.dir/b.cpp.o
In file included from /src/inner.h:2,
[ 30%] Building CXX object CMakeFiles/three.dir/c.cpp.o
                 from /src/a.cpp:1:
/src/c.cpp:9:1: warning: unused
In file included from /src/b.cpp:5:
In file included from /src/my dir/x.h:6:
/src/y.h:7:10: fatal error: 'nccl.h' file not found
/src/wrapper.h:3:10: fatal error: cudnn.h: No such file or directory
make[2]: *** [CMakeFiles/one.dir/build.make:76: CMakeFiles/one.dir/a.cpp.o] Error 1)"),
              ElementsAre("two: nccl.h /src/b.cpp:5 /src/my dir/x.h:6 /src/y.h:7",
                          "one: cudnn.h /src/a.cpp:1 /src/inner.h:2 /src/wrapper.h:3"));
}

TEST(Log, ALinksManySymbolsAreOneFailure) {
  EXPECT_THAT(Summaries(R"(  FAILED: bin/app
  : && c++ CMakeFiles/app.dir/a.o -o bin/app && :
  /src/a.cpp:4: undefined reference to `cudnnCreate'
  a.cpp:(.text+0x5): undefined reference to `cudnnDestroy'
  [2/3] Linking CXX shared library libb.so
  /usr/bin/ld: cannot find -lnccl: No such file or directory
  make[2]: *** [CMakeFiles/b.dir/build.make:9: libb.so] Error 1)"),
              ElementsAre("app: cudnnCreate ", "b: nccl "));
}

TEST(Log, VariablesAndColourCodesWithoutTheirEscapeAreRead) {
  LogScanner scanner;
  scanner.AddText(
      "cmake -DCUDNN_ROOT:PATH=/a -DOTHER_DIR=/b\n  CUDNN_LIB_DIR: /c\n"
      "[01m[Ka.cpp:1:10:[m[K [01;31m[Kfatal error: [m[Kcudnn.h: No such file\n");
  EXPECT_THAT(scanner.variables(),
              ElementsAre(std::pair("CUDNN_LIB_DIR", "/c"), std::pair("CUDNN_ROOT", "/a")));
  EXPECT_EQ(scanner.failures().at(0).source, "a.cpp");
}

}  // namespace
}  // namespace cushim
