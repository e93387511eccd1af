#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lib/build/build.h"
#include "lib/build/cmake/project.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class WholeProject : public Sandbox {
 protected:
  CMakeProject Configured(const std::string& inputs) {
    Write("b/CMakeCache.txt",
          "CMAKE_HOME_DIRECTORY:INTERNAL=" + Path("p") + "\nCMAKE_ROOT:INTERNAL=/cmake\n");
    Write("b/CMakeFiles/Makefile.cmake", "set(CMAKE_MAKEFILE_DEPENDS " + inputs + ")");
    return CMakeProject(OpenBuild(Path("b")));
  }
};

TEST_F(WholeProject, KnowsWhichDirectoriesComeAfterASearch) {
  Write("p/CMakeLists.txt",
        "add_subdirectory(a)\ninclude(${CMAKE_CURRENT_LIST_DIR}/cmake/"
        "all.cmake)\nadd_subdirectory(b)\nadd_subdirectory(${c})\n");
  Write("p/cmake/all.cmake", "find_package(X)\n");
  Write("p/cmake/FindX.cmake", "set(HINT $ENV{X_HOME})\nfind_path(X_DIR x.h HINTS ${HINT})\n");
  for (const char* file : {"p/a/CMakeLists.txt", "p/b/CMakeLists.txt", "p/c/CMakeLists.txt"})
    Write(file, "add_library(t t.c)\n");
  const CMakeProject project = Configured(
      "../p/a/CMakeLists.txt ../p/b/CMakeLists.txt ../p/c/CMakeLists.txt ../p/cmake/all.cmake "
      "../p/cmake/FindX.cmake");
  EXPECT_FALSE(project.IsSetBefore("X_DIR", Path("p/a/CMakeLists.txt"), 0));
  EXPECT_TRUE(project.IsSetBefore("X_DIR", Path("p/b/CMakeLists.txt"), 0));
  EXPECT_FALSE(project.IsSetBefore("X_DIR", Path("p/c/CMakeLists.txt"), 0));
  EXPECT_EQ(project.SettersOf("HINT").size(), 1);
  EXPECT_EQ(project.SettersOf("X_HOME").size(), 0);
}

TEST_F(WholeProject, ASearchInAFunctionHasNoKnownPlace) {
  Write("p/CMakeLists.txt",
        "function(look name)\n  find_path(${name}_DIR x.h)\nendfunction()\nadd_library(t "
        "t.c)\nlook(X)\n");
  EXPECT_FALSE(Configured("").IsSetBefore("X_DIR", Path("p/CMakeLists.txt"), 3));
}

}  // namespace
}  // namespace cushim
