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
  ASSERT_TRUE(SupplyInstall(install, Path("data"), env_).ok());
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

}  // namespace
}  // namespace cushim
