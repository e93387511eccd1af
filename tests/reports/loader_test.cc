// glibc's search rules. The integration tests compare them with ldd.
#include "lib/reports/check/loader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/strip.h"
#include "lib/util/path.h"
#include "lib/util/text.h"
#include "tests/support/fake_install.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class LoaderRules : public WithFakeInstalls {
 protected:
  // Where `name` comes from when ext.so is loaded, relative to the sandbox.
  std::string FileOf(const std::string& name, const Words& earlier = {}) {
    Loader loader(env_);
    EXPECT_TRUE(loader.Load(Path("ext.so"), earlier).ok());
    for (const Loaded& object : loader.loaded()) {
      if (object.name == name || object.elf.soname == name)
        return std::string(absl::StripPrefix(object.file, root() + "/"));
    }
    return "not asked for";
  }
};

TEST_F(LoaderRules, TheVariableComesAfterRpathAndBeforeRunpath) {
  for (const char* dir : {"own", "variable"}) WriteLibrary(JoinPath(dir, "libx.so.1"), {});
  env_.Set("LD_LIBRARY_PATH", Path("variable"));
  WriteLibrary("ext.so", {.needed = {"libx.so.1"}, .rpath = Path("own")});
  EXPECT_EQ(FileOf("libx.so.1"), "own/libx.so.1");
  WriteLibrary("ext.so", {.needed = {"libx.so.1"}, .runpath = Path("own")});
  EXPECT_EQ(FileOf("libx.so.1"), "variable/libx.so.1");
}

TEST_F(LoaderRules, ARunPathIsNotTakenForAVariableWhateverItsOwnerIsCalled) {
  WriteLibrary("own/liba.so", {});
  WriteLibrary("variable/libb.so", {});
  env_.Set("LD_LIBRARY_PATH", Path("variable"));
  const std::string file =
      WriteLibrary("LD_ext.so", {.needed = {"liba.so", "libb.so"}, .runpath = Path("own")});
  Loader loader(env_);
  ASSERT_TRUE(loader.Load(file).ok());
  const Loaded& checked = loader.loaded().front();
  ASSERT_EQ(checked.needs.size(), 2);
  EXPECT_FALSE(checked.needs[0]->is_from_variable);
  EXPECT_TRUE(checked.needs[1]->is_from_variable);
}

TEST_F(LoaderRules, OnlyRpathServesADependencysNeeds) {
  WriteLibrary("lib/liba.so", {.needed = {"libb.so"}});
  WriteLibrary("lib/libb.so", {});
  WriteLibrary("ext.so", {.needed = {"liba.so"}, .rpath = "$ORIGIN/lib"});
  EXPECT_EQ(FileOf("libb.so"), "lib/libb.so");
  WriteLibrary("ext.so", {.needed = {"liba.so"}, .runpath = "${ORIGIN}/lib"});
  EXPECT_EQ(FileOf("liba.so"), "lib/liba.so");
  EXPECT_EQ(FileOf("libb.so"), "");
}

TEST_F(LoaderRules, WhatIsLoadedAlreadyWins) {
  WriteLibrary("own/libx.so.1", {});
  WriteLibrary("ext.so", {.needed = {"libx.so.1"}, .runpath = Path("own")});
  EXPECT_EQ(FileOf("libx.so.1", {WriteLibrary("early/libx.so.1", {})}), "early/libx.so.1");
}

TEST_F(LoaderRules, LibrariesThatNeedEachOtherAreLoadedOnce) {
  WriteLibrary("liba.so", {.needed = {"ext.so"}, .runpath = "$ORIGIN"});
  Loader loader(env_);
  ASSERT_TRUE(
      loader.Load(WriteLibrary("ext.so", {.needed = {"liba.so"}, .runpath = "$ORIGIN"})).ok());
  EXPECT_EQ(loader.loaded().size(), 2);
}

}  // namespace
}  // namespace cushim
