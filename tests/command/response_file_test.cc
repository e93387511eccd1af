#include "lib/command/response_file.h"

#include "absl/status/status.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using ResponseFileExpansion = Sandbox;

TEST_F(ResponseFileExpansion, PutsNestedWordsInPlace) {
  Write("outer", "b @inner d");
  Write("inner", "c");
  EXPECT_THAT(ResponseFiles(root()).Expand({"a", "@outer", "e"}).value(),
              ElementsAre("a", "b", "c", "d", "e"));
}

TEST_F(ResponseFileExpansion, LeavesAWordThatNamesNoFile) {
  ResponseFiles files(root());
  EXPECT_THAT(files.Expand({"@absent"}).value(), ElementsAre("@absent"));
  EXPECT_EQ(files.digest(), "");
}

TEST_F(ResponseFileExpansion, NamesTheFileWithAnOpenQuote) {
  Write("outer", "@broken");
  Write("broken", "'a");
  const absl::Status status = ResponseFiles(root()).Expand({"@outer"}).status();
  EXPECT_EQ(status.message(), Path("broken") + ": a quote is never closed");
}

}  // namespace
}  // namespace cushim
