// A release configures and builds, and then this version takes its place.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"

namespace cushim {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class SlowUpgrade : public Integration, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    Passes(absl::StrCat("unset CFLAGS CXXFLAGS; git clone -q $SRC old; git -C old checkout -q ",
                        GetParam(), R"(
        cmake -GNinja -S old -B old/build -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None
        ninja -C old/build; cmake --install old/build --prefix $T/prefix)"));
    env_.Set("PATH", absl::StrCat(Path("prefix/bin"), ":/usr/bin:/bin"));
    env_.Set("WHEEL", CudnnWheel("site", "8.9.7"));
    Write("p/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_executable(use ../use.cpp)\n");
    Write("m/meson.build", "project('m', 'cpp')\nexecutable('use', '../use.cpp')\n");
    Passes(R"(export CUDNN_ROOT=$WHEEL
        cushim run -- cmake -GNinja -S p -B run; cushim run -- meson setup m meson
        cmake -GNinja -S p -B hook -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=$(cushim cmake-hook)
        for b in run meson hook; do ninja -C $b; cp $b/use $b.old; done
        mkdir make; cd make; cushim $GXX -c ../use.cpp)");
    Passes("cmake --install $BUILD --prefix $T/prefix; touch p/CMakeLists.txt; echo >>use.cpp");
  }
};

INSTANTIATE_TEST_SUITE_P(Slow, SlowUpgrade, ::testing::Values("f2b5df1", "353adf3", "1c9e704"),
                         [](const auto& info) { return std::string("From") + info.param; });

TEST_P(SlowUpgrade, ItsProgramsRunAndItsDirectoriesBuildOrCanBeRecovered) {
  const RunResult rebuilt = Passes(R"(
      for b in run meson hook; do ./$b.old; ninja -C $b; $b/use; done
      cd make; cushim $GXX ../use.cpp; ./a.out)");
  EXPECT_EQ(Occurrences(rebuilt.out, kRuns897), 7);
  EXPECT_THAT(rebuilt.all(), Not(HasSubstr("warning")));
  Cudnn("next", "9.1.0");
  EXPECT_THAT(Passes("touch use.cpp; CUDNN_ROOT=$T/next ninja -C hook").out,
              HasSubstr("was built with cuDNN 8.9.7"));

  Passes("rm -r home/.local; echo >>use.cpp");
  // Since 0.3, a build directory has its own copy of what it needs.
  const bool needs_data_directory = std::string(GetParam()) != "1c9e704";
  for (const std::string dir : {"run", "meson"}) {
    if (needs_data_directory) {
      const std::string report = Fails("CUDNN_ROOT=$WHEEL cushim doctor --json -p " + dir).out;
      ASSERT_EQ(Query(report, "findings/*/id"), "setup-gone");
      Write("fix", Query(report, "findings/*/fix").substr(sizeof "reconfigure:"));
      Passes("CUDNN_ROOT=$WHEEL sh fix");
    }
    EXPECT_THAT(Passes(absl::StrCat("ninja -C ", dir, "; ", dir, "/use")).out, HasSubstr(kRuns897));
  }
}

}  // namespace
}  // namespace cushim
