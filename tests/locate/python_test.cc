#include "lib/locate/python.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "lib/os/environment.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class PythonSites : public Sandbox {
 protected:
  PythonSites() {
    Write("base/lib/python3.12/site-packages/x", "");
    Write("venv/lib/python3.12/site-packages/x", "");
    venv_.Set("VIRTUAL_ENV", Path("venv"));
  }

  os::Environment venv_;
};

TEST_F(PythonSites, AVenvSeesItsBaseOnlyIfItSaysSo) {
  const std::string home = "home = " + Path("base/bin") + "\n";
  Write("venv/pyvenv.cfg", home + "include-system-site-packages = false\n");
  EXPECT_THAT(SitePackages(venv_), ElementsAre(Path("venv/lib/python3.12/site-packages")));
  Write("venv/pyvenv.cfg", home + "include-system-site-packages = true\n");
  EXPECT_THAT(SitePackages(venv_), ElementsAre(Path("venv/lib/python3.12/site-packages"),
                                               Path("base/lib/python3.12/site-packages")));
}

TEST_F(PythonSites, WithoutAVenvTheFirstPythonOnPathCounts) {
  WriteScript("base/bin/python3", "");
  WriteScript("venv/bin/python3", "");
  const os::Environment env({"PATH=" + Path("base/bin") + ":" + Path("venv/bin")});
  EXPECT_THAT(SitePackages(env), ElementsAre(Path("base/lib/python3.12/site-packages")));
}

TEST_F(PythonSites, ATargetDirectoryIsASiteOnlyWithPipsRecords) {
  EXPECT_EQ(SiteOf(Path("deps/nvidia/cudnn/lib")), "");
  Write("deps/nvidia_cudnn_cu12-9.1.0.dist-info/RECORD", "");
  EXPECT_EQ(SiteOf(Path("deps/nvidia/cudnn/lib")), Path("deps"));
}

TEST(BuildEnvironments, AreKnownByTheNamesThatPipAndUvGiveThem) {
  EXPECT_TRUE(IsInBuildEnvironment("/tmp/pip-build-env-ab_d1234/overlay/bin"));
  EXPECT_TRUE(IsInBuildEnvironment("/home/u/.cache/uv/builds-v0/.tmpAbC/bin"));
  EXPECT_FALSE(IsInBuildEnvironment("/home/u/build-env-mine/bin"));
}

}  // namespace
}  // namespace cushim
