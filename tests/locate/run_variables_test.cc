#include "lib/locate/run_variables.h"

#include <gtest/gtest.h>

#include "lib/os/environment.h"

namespace cushim {
namespace {

// The environment of a build under `run`, for a user who had set only CUDNN_ROOT.
class VariablesSetByRun : public ::testing::Test {
 protected:
  VariablesSetByRun() {
    os::Environment before;
    before.Set("CUDNN_ROOT", "/users");
    env_.Set("CUDNN_ROOT", "/prefix");
    env_.Set("CUDNN_HOME", "/prefix");
    env_.Set(kRunMarkVariable, DescribeRunVariables(before, env_));
    env_.Set(kNamedVariable, "CUDNN_ROOT=/users");
    env_.Set(kSuppliedVariable, "cudnn=/users");
  }

  os::Environment env_;
};

TEST_F(VariablesSetByRun, AreNotTakenForTheUsers) {
  EXPECT_EQ(UsersValue("CUDNN_ROOT", env_), "/users");
  EXPECT_EQ(UsersValue("CUDNN_HOME", env_), "");
}

TEST_F(VariablesSetByRun, GoBackToWhatTheUserHad) {
  UndoRunVariables(env_);
  EXPECT_EQ(env_.Get("CUDNN_ROOT"), "/users");
  EXPECT_FALSE(env_.IsSet("CUDNN_HOME"));
}

TEST_F(VariablesSetByRun, BecomeTheUsersOnceTheyAreChanged) {
  env_.Set("CUDNN_HOME", "/later");
  EXPECT_EQ(UsersValue("CUDNN_HOME", env_), "/later");
  UndoRunVariables(env_);
  EXPECT_EQ(env_.Get("CUDNN_HOME"), "/later");
}

}  // namespace
}  // namespace cushim
