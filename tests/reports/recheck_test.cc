#include "lib/reports/repairs/recheck.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "lib/build/build.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/state/repairs.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class SuppliedPathOnRecord : public Sandbox {
 protected:
  // Whether `repairs` still lists the path, once the build makes `output` with `flag`.
  bool IsListed(const std::string& output, const std::string& flag) {
    const Repair repair = {.directory = root(),
                           .output = "CMakeFiles/a.o",
                           .command = {"c++", "-I" + Path("prefix/include"), "-c", "a.cc"},
                           .items = {{.supplied_path = Path("prefix/include")}}};
    const CallsByOutput calls = {{Path(output), {root(), {}, {"c++", flag, "-c", "a.cc"}}}};
    Resolver resolver(LoadSettings({}, env_), env_, OpenBuild(root()));
    return !ItemsStillNeeded(repair, calls, resolver).empty();
  }
};

TEST_F(SuppliedPathOnRecord, IsListedWhileTheCommandHasIt) {
  EXPECT_TRUE(IsListed("CMakeFiles/a.o", "-I" + Path("prefix/include")));
  EXPECT_TRUE(IsListed("CMakeFiles/a.o", "-Iprefix/include"));
  EXPECT_FALSE(IsListed("CMakeFiles/a.o", "-I/opt/cudnn/include"));
}

TEST_F(SuppliedPathOnRecord, IsDroppedOnceTheBuildNoLongerMakesTheObject) {
  EXPECT_FALSE(IsListed("CMakeFiles/other.o", "-I" + Path("prefix/include")));
}

}  // namespace
}  // namespace cushim
