#include "lib/setup/keep.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/store.h"
#include "lib/util/path.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class KeptSetups : public Sandbox {
 protected:
  KeptSetups() { env_.Set(kSetupVariable, hooks_); }

  std::string StoreFileIn(const std::string& group) const {
    return Store(Path("data"), group, {{"file", ViewEntry::Type::kFile, group}}).value();
  }

  const std::string hooks_ = StoreFileIn("hooks");
  const std::string copy_ = JoinPath(Path("b/.cushim/hooks"), Basename(hooks_));
};

TEST_F(KeptSetups, OnlyWhatAVariableNamesIsCopied) {
  StoreFileIn("prefixes");
  const KeptSetup kept = KeepSetupIn(Path("b"), /*takes_blanks=*/false, env_).value();
  EXPECT_EQ(kept.env.Get(kSetupVariable), copy_);
  EXPECT_EQ(os::ReadFile(copy_ + "/file").value_or(""), "hooks");
  EXPECT_FALSE(os::Exists(Path("b/.cushim/prefixes")));
}

TEST_F(KeptSetups, ConfigureIsToldOfTheCopy) {
  EXPECT_THAT(KeepingCommands("sh", Path("b"), env_).value(),
              HasSubstr(absl::StrCat("CUSHIM_SETUP=", copy_, "\n")));
}

TEST_F(KeptSetups, CMakeKeepsAPathThatItHasRecorded) {
  EXPECT_THAT(KeepingCommands("cmake", Path("b"), env_).value(), HasSubstr("_cushim_move("));
  Write("b/CMakeCache.txt", "A:PATH=" + hooks_);
  EXPECT_THAT(KeepingCommands("cmake", Path("b"), env_).value(), Not(HasSubstr("_cushim_move(")));
}

TEST_F(KeptSetups, OnlyCMakeTakesABlankAndNoToolTakesAColon) {
  EXPECT_TRUE(KeepingCommands("cmake", Path("a b"), env_).ok());
  EXPECT_THAT(KeepingCommands("sh", Path("a b"), env_).status().message(),
              HasSubstr("the \" \" in"));
  EXPECT_THAT(KeepingCommands("cmake", Path("a:b"), env_).status().message(),
              HasSubstr("the \":\" in"));
}

}  // namespace
}  // namespace cushim
