#include "lib/reports/repairs/list_file_editor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "lib/build/cmake/project.h"
#include "lib/finding/finding.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class PatchedListFile : public ::testing::Test {
 protected:
  // The diff that gives the target "app" its `fix`.
  std::string Diff(const std::string& text, const CMakeFix& fix) {
    ListFileEditor editor(text, project_);
    left_ = editor.Apply("app", "cudnn", {fix}, /*at_end=*/false);
    return editor.edits().Diff("CMakeLists.txt");
  }

  CMakeProject project_;
  Words left_;
};

TEST_F(PatchedListFile, AnIncludeDirectoryFollowsTheTargetsLastCommand) {
  EXPECT_THAT(Diff("add_executable(app a.cc)\ntarget_sources(app PRIVATE b.cc)\nmessage(done)\n",
                   {.include_dir = "/inc"}),
              HasSubstr(" target_sources(app PRIVATE b.cc)\n"
                        "+target_include_directories(app SYSTEM PRIVATE /inc)\n"
                        " message(done)\n"));
}

TEST_F(PatchedListFile, APatchThatWasAppliedIsNotOfferedAgain) {
  EXPECT_EQ(Diff("add_executable(app a.cc)\ntarget_include_directories(app SYSTEM PRIVATE /inc)\n",
                 {.include_dir = "/inc"}),
            "");
}

TEST_F(PatchedListFile, ALibraryIsLinkedInTheFormThatTheTargetUses) {
  const std::string made = "add_executable(app a.cc)\n";
  const CMakeFix fix = {.libraries = {"dnn"}};
  EXPECT_THAT(Diff(made + "target_link_libraries(app PUBLIC m)\n", fix),
              HasSubstr("+target_link_libraries(app PRIVATE dnn)\n"));
  EXPECT_THAT(Diff(made + "target_link_libraries(app m)\n", fix),
              HasSubstr("+target_link_libraries(app dnn)\n"));
  EXPECT_THAT(Diff(made, fix),
              HasSubstr("+set_property(TARGET app APPEND PROPERTY LINK_LIBRARIES dnn)\n"));
}

TEST_F(PatchedListFile, AnOptionalLibraryStaysOptional) {
  EXPECT_THAT(Diff("add_executable(app a.cc)\n",
                   {.finds = {"find_path(INC cudnn.h REQUIRED)"}, .include_dir = "${INC}"}),
              HasSubstr("+find_path(INC cudnn.h)\n"
                        "+if(INC)\n"
                        "+  target_include_directories(app SYSTEM PRIVATE ${INC})\n"
                        "+endif()\n"));
}

TEST_F(PatchedListFile, ATargetThatAFunctionMakesIsPatchedOnlyIfItExists) {
  EXPECT_THAT(Diff("add_example(app)\n", {.include_dir = "/inc"}), HasSubstr("+if(TARGET app)\n"));
}

TEST_F(PatchedListFile, ABareLinkNameIsReplacedButALongerOneIsNot) {
  EXPECT_THAT(Diff("add_executable(app a.cc)\ntarget_link_libraries(app cudnn_ops -lcudnn m)\n",
                   {.libraries = {"${DNN}"}, .replaces = {"cudnn"}}),
              HasSubstr("+target_link_libraries(app cudnn_ops ${DNN} m)\n"));
  EXPECT_THAT(left_, IsEmpty());
}

TEST_F(PatchedListFile, ALinkNameInAVariableGetsItsDirectory) {
  EXPECT_THAT(Diff("add_executable(app a.cc)\ntarget_link_libraries(app ${LIBS})\n",
                   {.libraries = {"${DNN}"}, .replaces = {"cudnn"}, .is_found_by_name = true}),
              HasAll("+get_filename_component(CUDNN_LINK_DIR \"${DNN}\" DIRECTORY)\n",
                     "+  target_link_directories(app PRIVATE ${CUDNN_LINK_DIR})\n"));
}

TEST_F(PatchedListFile, ALinkNameThatNoDirectoryWouldSatisfyIsLeftToTheUser) {
  EXPECT_EQ(Diff("add_executable(app a.cc)\ntarget_link_libraries(app ${LIBS})\n",
                 {.libraries = {"${DNN}"}, .replaces = {"cudnn"}}),
            "");
  EXPECT_THAT(left_, ElementsAre("cudnn"));
}

}  // namespace
}  // namespace cushim
