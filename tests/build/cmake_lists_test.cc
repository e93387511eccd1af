#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <tuple>
#include <vector>

#include "lib/build/cmake/lists.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

TEST(CMakeCommands, AreFoundPastCommentsStringsAndBrackets) {
  const std::vector<CMakeCommand> commands = ParseCMakeCommands(R"cmake(#[[ no(1)
no(2) ]] IF((A) AND B) # no(3)
  message("a ) # b" [=[ ) ]] ]=]
    last)
endif()
end_of_mine(x))cmake");
  ASSERT_EQ(commands.size(), 4);
  EXPECT_EQ(commands[0].name, "if");
  const CMakeCommand& message = commands[1];
  EXPECT_EQ(std::tuple(message.first_line, message.last_line, message.depth), std::tuple(2, 3, 1));
  ASSERT_EQ(message.arguments.size(), 3);
  EXPECT_EQ(message.arguments[0].text, "a ) # b");
  EXPECT_EQ(message.arguments[2].column, 4);
  EXPECT_EQ(commands[3].depth, 0);
}

}  // namespace
}  // namespace cushim
