#include "lib/setup/setup.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/existing_build.h"
#include "lib/setup/hook.h"
#include "lib/setup/meson.h"
#include "lib/setup/supply_install.h"
#include "tests/support/fake_install.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using SetUpParts = WithFakeInstalls;

TEST_F(SetUpParts, ShellCommandsKeepValuesAsText) {
  const std::string value = "a b 'c' \"d\" $(touch made) `touch made` \\\n;";
  const os::Environment before({"GONE=1", "SAME=1"});
  const os::Environment after({"SAME=1", "NEW=" + value});
  Write("commands", ShellCommands(before, after));
  EXPECT_EQ(Passes(R"(GONE=1; . ./commands; printf %s "${GONE-}$NEW")").out, value);
  EXPECT_THAT(Read("commands"), Not(HasSubstr("SAME")));
  EXPECT_FALSE(os::Exists(Path("made")));
}

TEST_F(SetUpParts, AnInstallIsExportedUnderEachNameThatProjectsRead) {
  const Install install = InstallAt(*LibraryOfLinkName("cudnn"), FakeCudnn("a", "9.1.0"));
  const absl::StatusOr<os::Environment> supplied = SupplyInstall(install, Path("data"), env_);
  ASSERT_TRUE(supplied.ok());
  env_ = *supplied;
  EXPECT_EQ(env_.Get("CUDNN_ROOT"), Path("a"));
  EXPECT_EQ(env_.Get("CUDNN_INCLUDE_DIR"), Path("a/include"));
  EXPECT_EQ(env_.Get("CUDNN_LIB_DIR"), Path("a/lib"));
  EXPECT_FALSE(env_.IsSet("CPATH"));
}

TEST(BuildTools, OnlyAConfigureStepIsAdapted) {
  EXPECT_TRUE(IsCMakeConfigure({"cmake", "-S", ".", "-B", "b"}));
  EXPECT_TRUE(IsCMakeConfigure({"/usr/bin/cmake", ".."}));
  for (const char* mode : {"--build", "--install", "-E", "-P", "--version"})
    EXPECT_FALSE(IsCMakeConfigure({"cmake", mode, "x"})) << mode;
  EXPECT_EQ(MesonBuildDirectory({"meson", "compile", "-C", "out"}), "");
}

TEST(BuildTools, ACommandShowsWhereItBuilds) {
  EXPECT_THAT(BuildDirectoriesOf({"cmake", "-S", ".", "-Bout"}), ElementsAre("out"));
  EXPECT_THAT(BuildDirectoriesOf({"cmake", "--build", "out"}), ElementsAre("out"));
  EXPECT_THAT(BuildDirectoriesOf({"cmake3", "-B", "out"}), ElementsAre("out"));
  EXPECT_THAT(BuildDirectoriesOf({"cmake", "-DA=b", "out"}), ElementsAre("out", "."));
  EXPECT_THAT(BuildDirectoriesOf({"ninja", "-C", "out"}), ElementsAre("out"));
  EXPECT_THAT(BuildDirectoriesOf({"make", "-B", "all"}), ElementsAre("."));
  EXPECT_THAT(BuildDirectoriesOf({"pip3", "install", "."}), ElementsAre("build"));
  EXPECT_THAT(BuildDirectoriesOf({"./build.sh", "-C", "out"}), IsEmpty());
}

TEST_F(SetUpParts, OnlyMesonConfiguresAMesonBuild) {
  Write("meson.build", "");
  EXPECT_EQ(DirectoryConfiguredBy({"meson", "setup", Path("b"), root()}, 0), Path("b"));
  EXPECT_EQ(DirectoryConfiguredBy({"cp", Path("b"), root()}, 0), "");
}

TEST_F(SetUpParts, MesonBuildsInTheDirectoryWithoutAMesonBuild) {
  Write("src/meson.build", "");
  EXPECT_EQ(MesonBuildDirectory({"meson", "setup", Path("src"), Path("out")}), Path("out"));
  EXPECT_EQ(MesonBuildDirectory({"meson", "--prefix", "/p", Path("out"), Path("src")}),
            Path("out"));
  EXPECT_EQ(MesonBuildDirectory({"meson", "setup", Path("one"), Path("other")}), "");
}

TEST_F(SetUpParts, ACachedInstallIsNoConflictIfTheCommandMayUnsetIt) {
  const Install supplied = InstallAt(PrimaryLibrary(), FakeCudnn("new", "9.1.0"));
  Write("b/CMakeCache.txt", "CUDNN_INCLUDE_DIR:PATH=" + FakeCudnn("old", "8.9.7") + "/include");
  const Findings findings = CheckExistingBuild({"cmake", "-B", Path("b")}, {supplied}, env_);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0].message, HasSubstr("keeps another cuDNN than cuDNN 9.1.0"));
  EXPECT_THAT(CheckExistingBuild({"cmake", "-UCUDNN*", "-B", Path("b")}, {supplied}, env_),
              IsEmpty());
}

TEST(CMakeLiterals, CannotBeEndedByTheirText) {
  EXPECT_EQ(CMakeLiteral("${a}"), "[=[${a}]=]");
  EXPECT_EQ(CMakeLiteral("a]=]b"), "[==[a]=]b]==]");
}

}  // namespace
}  // namespace cushim
