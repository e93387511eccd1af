#include "lib/repair/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_join.h"
#include "lib/command/invocation.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Planning : public ::testing::Test {
 protected:
  Planning() {
    remedy_.need = {&PrimaryLibrary(), Need::Kind::kLinkName, "cudnn"};
    remedy_.install = {.library = &PrimaryLibrary(),
                       .headers = {.dir = "/c/include"},
                       .binaries = {.file = "/c/lib/libcudnn.so.9"}};
    remedy_.contents.real_dir_will_do = true;
  }

  Plan PlanFor(const Words& command) const {
    return MakePlan(ParseInvocation(command, {}, "/").value(), {remedy_}, options_);
  }

  std::string Planned(const Words& command) const {
    return absl::StrJoin(ApplyPlan(PlanFor(command), command), " ");
  }

  Remedy remedy_;
  PlanOptions options_ = {.views_dir = "/views"};
};

TEST_F(Planning, ANewRunPathKeepsTheEntriesOfLdRunPath) {
  remedy_.run_paths = {"/c/lib"};
  options_.ld_run_path = "/own";
  EXPECT_EQ(Planned({"gcc", "a.o"}), "gcc -L/c/lib -Xlinker -rpath -Xlinker /c/lib:/own a.o");
  remedy_.run_path_last = true;
  EXPECT_EQ(Planned({"gcc", "a.o"}), "gcc -L/c/lib a.o -Xlinker -rpath -Xlinker /own:/c/lib");
}

TEST_F(Planning, LdRunPathStaysIgnoredByALinkWithARunPathOfItsOwn) {
  remedy_.run_paths = {"/c/lib"};
  options_.ld_run_path = "/own";
  EXPECT_EQ(Planned({"gcc", "a.o", "-Wl,-rpath,/x"}),
            "gcc -L/c/lib -Xlinker -rpath -Xlinker /c/lib a.o -Wl,-rpath,/x");
}

TEST_F(Planning, AStaticLinkGetsNoRunPath) {
  remedy_.run_paths = {"/c/lib"};
  EXPECT_EQ(Planned({"gcc", "-static", "a.o"}), "gcc -L/c/lib -static a.o");
}

TEST_F(Planning, ARunPathThatTheLoaderWouldMisreadIsLeftOutWithACaveat) {
  remedy_.run_paths = {"/a:b", "/${LIB}/x", "$ORIGIN/../lib"};
  const Addition addition = PlanFor({"gcc", "a.o"}).additions[0];
  EXPECT_THAT(addition.run_paths, ElementsAre("$ORIGIN/../lib"));
  EXPECT_THAT(
      addition.caveats,
      ElementsAre("no run path was added, because one cannot hold the \":\" in /a:b",
                  "no run path was added, because one cannot hold the \"$LIB\" in /${LIB}/x"));
}

TEST_F(Planning, AnEntryIsReplacedInRunPathsAndNowhereElse) {
  remedy_.need.kind = Need::Kind::kRunPath;
  remedy_.run_paths = {"/c/lib"};
  remedy_.replaced_run_path = "/p";
  EXPECT_EQ(Planned({"gcc", "a.o", "-Wl,-rpath,/x:/p:/p2", "-Wl,-rpath=/p", "-L", "/p"}),
            "gcc a.o -Wl,-rpath,/x:/c/lib:/p2 -Wl,-rpath=/c/lib -L /p");
}

TEST_F(Planning, ArchivesAreGroupedExceptForNvcc) {
  remedy_.install.binaries.file = "/c/lib/liba.a";
  remedy_.files = {"/c/lib/liba.a", "/c/lib/libb.a"};
  EXPECT_EQ(Planned({"gcc", "a.o"}),
            "gcc -L/c/lib a.o -Wl,--start-group -l:liba.a -l:libb.a -Wl,--end-group");
  EXPECT_EQ(Planned({"nvcc", "a.o"}), "nvcc -L/c/lib a.o -la -lb");
}

TEST_F(Planning, OnlyNvccNeedsAViewOfADirectoryWithAComma) {
  remedy_.need.kind = Need::Kind::kHeader;
  remedy_.install.headers.dir = "/a,b";
  EXPECT_EQ(Planned({"gcc", "-c", "a.c"}), "gcc -isystem /a,b -c a.c");
  EXPECT_THAT(Planned({"nvcc", "-c", "a.cu"}), HasSubstr("nvcc -isystem /views/"));
}

}  // namespace
}  // namespace cushim
