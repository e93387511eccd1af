#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/command/compiler_link.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/plan.h"
#include "lib/repair/view_store.h"
#include "lib/state/build_state.h"
#include "lib/state/choices.h"
#include "lib/state/directories.h"
#include "lib/state/last_run.h"
#include "lib/state/output_records.h"
#include "lib/state/repairs.h"
#include "lib/state/snapshot.h"
#include "lib/state/views.h"
#include "lib/util/digest.h"
#include "lib/util/record.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using State = Sandbox;

TEST(Records, AnyDamageOrAnotherVersionReadsAsNothing) {
  const Record record = {{"a", "line\nbreak \\n = x"}, {"a", ""}};
  const std::string text = Serialize("thing 1", record);
  EXPECT_EQ(Deserialize("thing 1", text), record);
  EXPECT_FALSE(Deserialize("thing 2", text));
  for (size_t i = 0; i < text.size(); ++i) {
    std::string damaged = text;
    damaged[i] ^= 1;
    EXPECT_FALSE(Deserialize("thing 1", damaged)) << i;
    EXPECT_FALSE(Deserialize("thing 1", text.substr(0, i))) << i;
  }
}

// tests/stored/ holds files as each released format wrote them. They must stay readable.
TEST_F(State, Version1OfEachFormatOpensWhole) {
  Passes("cp -r --no-preserve=mode $SRC/tests/stored/1 .cushim");
  const BuildState state({root(), true}, env_);
  const Choices choices = LoadChoices(state);
  const Choice* choice = FindChoice(choices, PrimaryLibrary());
  ASSERT_NE(choice, nullptr);
  EXPECT_EQ(choice->use, Use::kAddedByRepair);
  EXPECT_EQ(choice->resolution.level, Level::kCMake);
  EXPECT_EQ(choice->resolution.install.origin,
            (Origin{Origin::Kind::kCMakeCache, "CUDNN_INCLUDE_PATH"}));
  EXPECT_EQ(choice->resolution.install.headers.dir, "/tmp/example/cudnn/include");
  EXPECT_EQ(choice->resolution.install.binaries.version, "8.9.7");
  const std::vector<Repair> repairs = OutputRecords(state, env_).LoadAllRepairs();
  ASSERT_EQ(repairs.size(), 1);
  EXPECT_EQ(repairs[0].target, "engine_test");
  EXPECT_EQ(repairs[0].items.at(0).need, (Need{&PrimaryLibrary(), Need::Kind::kHeader, "cudnn.h"}));
  Passes("mkdir .cushim/bin");
  const CompilerLink alias =
      ReadCompilerLink(Path(".cushim/bin/c++"), env_).value_or(CompilerLink());
  EXPECT_THAT(alias.command, ElementsAre("/usr/bin/c++"));
  EXPECT_TRUE(absl::c_linear_search(alias.defaults, "CUSHIM_PROBES=repair"));
}

TEST_F(State, AChoiceComesBackAsItWasSaved) {
  Choice choice = {.resolution = {.level = Level::kEnvironment, .naming = "n"},
                   .use = Use::kReached,
                   .changes = 2};
  Install& install = choice.resolution.install;
  install = {&PrimaryLibrary(),
             {"/i", "_v9", "9.1.0", {}, "/s"},
             {"/l", "so", "9", "arm", 12, "/t"},
             FromVariable("A"),
             FromSearch("B")};
  choice.resolution.conflicts = {{.id = FindingId::kMixedInstall,
                                  .message = "m",
                                  .evidence = {"1", "2"},
                                  .fix = "f",
                                  .library = "cudnn"}};
  BuildState state({root(), true}, env_);
  StoreChoices({choice}, {}, false, state);
  const Choice loaded = LoadChoices(state).at(0);
  EXPECT_EQ(loaded.resolution.install.headers, install.headers);
  EXPECT_EQ(loaded.resolution.install.binaries, install.binaries);
  EXPECT_EQ(loaded.resolution.install.binaries_origin, install.binaries_origin);
  EXPECT_EQ(loaded.resolution.conflicts, choice.resolution.conflicts);
  EXPECT_EQ(loaded.changes, 2);
}

TEST_F(State, ChoicesStoredAtOnceAreAllKept) {
  const auto libraries = Libraries();
  os::ForEachInParallel(libraries.size(), libraries.size(), 1, [&](size_t, size_t i) {
    BuildState state({root(), true}, env_);
    StoreChoices({{.resolution = {.level = Level::kSetting, .install = {&libraries[i]}}}}, {},
                 false, state);
  });
  EXPECT_EQ(LoadChoices(BuildState({root(), true}, env_)).size(), libraries.size());
}

TEST_F(State, WhatVersion01KeptInTheCacheDirectoryIsFound) {
  Passes(
      absl::StrCat("mkdir -p home/.cache/cushim/builds; cp -r --no-preserve=mode "
                   "$SRC/tests/stored/1 home/.cache/cushim/builds/",
                   Digest({root()})));
  EXPECT_EQ(LoadChoices(BuildState({root()}, env_)).size(), 1);
}

TEST_F(State, TheLastRunThatVersion04StoredIsRead) {
  Passes(
      absl::StrCat("mkdir -p home/.cache/cushim/builds; cp -r --no-preserve=mode "
                   "$SRC/tests/stored/1 home/.cache/cushim/builds/",
                   Digest({root()})));
  const LastRun run = LoadLastRun(root(), env_);
  EXPECT_EQ(run.compiles, 1);
  ASSERT_EQ(run.repairs.size(), 1);
  EXPECT_EQ(run.repairs[0].directory, "/tmp/example-0.4/build");
}

TEST_F(State, OutsideCMakeNothingIsWrittenIntoTheDirectory) {
  BuildState state({Path("tmp")}, env_);
  EXPECT_TRUE(state.MarkPrinted({"topic"}));
  EXPECT_FALSE(BuildState({Path("tmp")}, env_).MarkPrinted({"topic"}));
  EXPECT_THAT(os::List(Path("tmp")), IsEmpty());
}

TEST_F(State, ManyCanMakeAndMendOneViewAtOnce) {
  const View view = MakeView(Path("views"), {{"a.h", ViewEntry::Type::kFile, "text"},
                                             {"bin/b", ViewEntry::Type::kSymlink, "/target"}});
  for (const char* damage :
       {"true", "cd views/v1-*; echo other >a.h; rm bin/b; touch extra bin/extra"}) {
    Passes(damage);
    os::ForEachInParallel(32, 8, 1,
                          [&](size_t, size_t) { EXPECT_EQ(EnsureView(view), absl::OkStatus()); });
    EXPECT_EQ(Passes("cd views/*; find . -mindepth 1 | sort; cat a.h; readlink bin/b").out,
              "./a.h\n./bin\n./bin/b\ntext/target\n");
  }
}

TEST_F(State, AViewsScriptThatLostItsModeIsMended) {
  const View view = MakeView(Path("views"), {{"cc", ViewEntry::Type::kScript, "#!/bin/sh\n"}});
  ASSERT_EQ(EnsureView(view), absl::OkStatus());
  Passes("chmod -x views/*/cc");
  ASSERT_EQ(EnsureView(view), absl::OkStatus());
  Passes("views/*/cc");
}

TEST_F(State, PruningRemovesTheOldest) {
  Passes("mkdir d; for n in 1 2 3 4 5; do touch -d \"$((9 - n)) days ago\" d/$n; done");
  Prune(Path("d"), 5);
  EXPECT_EQ(os::List(Path("d")).size(), 5);
  Prune(Path("d"), 4);
  EXPECT_THAT(os::List(Path("d")), ElementsAre("3", "4", "5"));
}

TEST_F(State, ViewsDoNotPileUp) {
  const Build build;
  ViewStore store(build, env_, ViewStore::Lifetime::kBuild);
  for (int i = 0; i < 300; ++i) {
    const Remedy remedy = {.need = {&PrimaryLibrary()},
                           .contents = {{{"a.h", ViewEntry::Type::kFile, std::to_string(i)}}}};
    ASSERT_TRUE(store.Realize({}, {remedy}, {}).ok());
  }
  EXPECT_LT(os::List(Path("home/.cache/cushim/views")).size(), 260);
}

TEST_F(State, ASnapshotHoldsUntilAFileChangesOrAppears) {
  Write("a.h", "one");
  Snapshot snapshot;
  snapshot.Add(Path("a.h"));
  snapshot.Add(Path("b.h"));
  Passes("touch a.h");
  EXPECT_TRUE(snapshot.Holds());
  Write("a.h", "two");
  EXPECT_FALSE(snapshot.Holds());
  Passes("sleep 0.05; printf one >a.h");
  EXPECT_TRUE(snapshot.Holds());
  EXPECT_FALSE(snapshot.IsUntouched());
  Write("b.h", "");
  EXPECT_FALSE(snapshot.Holds());
}

}  // namespace
}  // namespace cushim
