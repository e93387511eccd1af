#include "lib/build/project_options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "lib/build/build_system.h"
#include "lib/locate/layout.h"
#include "tests/support/fake_install.h"

namespace cushim {
namespace {

class ProjectsOptions : public WithFakeInstalls {
 protected:
  // The command for a project with this list file and these cache entries.
  std::string CommandFor(const std::string& list_file, const std::string& cache) {
    Write("p/CMakeLists.txt", list_file);
    Write("b/CMakeCache.txt",
          absl::StrCat("CMAKE_HOME_DIRECTORY:INTERNAL=", Path("p"), "\n", cache));
    const Build build = OpenBuild(Path("b"));
    return CommandToTake(InstallAt(PrimaryLibrary(), root_),
                         CMakeSystem().OptionsAbout(PrimaryLibrary(), build), build);
  }

  std::string root_ = FakeCudnn("dnn", "9.1.0");
};

TEST_F(ProjectsOptions, AConfigureStepThatStoppedAtTheHeaderGoesOnUnderRun) {
  EXPECT_THAT(CommandFor("", "CUDNN_INCLUDE_DIR:PATH=CUDNN_INCLUDE_DIR-NOTFOUND\n"),
              HasAll("cushim cudnn=" + root_ + " run -- cmake",
                     "-DCUDNN_INCLUDE_DIR=" + root_ + "/include"));
}

TEST_F(ProjectsOptions, TheResultOfASearchCountsWhateverItsName) {
  EXPECT_THAT(CommandFor("find_library(DNN NAMES cudnn)", "DNN:FILEPATH=DNN-NOTFOUND\n"),
              HasSubstr("-DDNN=" + root_ + "/lib/libcudnn.so.9"));
}

TEST_F(ProjectsOptions, OnlyAVariableThatTheProjectReadsAndNeverSetsIsItsOwn) {
  EXPECT_THAT(CommandFor("include_directories(${MY_CUDNN_INCLUDES})", ""),
              HasSubstr("-DMY_CUDNN_INCLUDES=" + root_ + "/include"));
  EXPECT_EQ(CommandFor("set(CUDNN_ROOT /x)\nif(CUDNN_ROOT)\nendif()", ""), "");
  EXPECT_EQ(CommandFor("message($ENV{CUDNN_ROOT} ${CUDNN_FOUND} ${CUDNN_FRONTEND_ROOT})", ""), "");
}

TEST_F(ProjectsOptions, AnOptionThatHoldsTheInstallAlreadyIsNotSetAgain) {
  EXPECT_EQ(CommandFor("if(CUDNN_ROOT)\nendif()", "CUDNN_ROOT:PATH=" + root_), "");
}

TEST_F(ProjectsOptions, NotEveryBooleanWithTheNameIsASwitch) {
  EXPECT_THAT(CommandFor("", "P_USE_CUDNN:BOOL=OFF\n"), HasSubstr("-DP_USE_CUDNN=ON"));
  EXPECT_EQ(CommandFor("", "CUDNN_STATIC:BOOL=OFF\nUSE_STATIC_CUDNN:BOOL=OFF\nNO_CUDNN:BOOL=OFF\n"),
            "");
}

}  // namespace
}  // namespace cushim
