// Finding options among the words of a failed command.
#include "lib/explain/command_words.h"

#include <gtest/gtest.h>

#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

CommandWords CommandWordsOf(absl::string_view command) {
  CommandWords words;
  words.Add(command);
  return words;
}

TEST(CommandWords, AValueIsJoinedToItsOptionOrFollowsIt) {
  EXPECT_EQ(CommandWordsOf("nvcc -DA -D B -DA x-DC").ValuesOf("-D"), (Words{"A", "B", "A"}));
}

TEST(CommandWords, ALongerOptionIsNotTakenForAShorterOne) {
  EXPECT_EQ(CommandWordsOf("nvcc -archive a -arch=b -arch c").ValuesOf("-arch(?:=|$)"),
            (Words{"b", "c"}));
}

TEST(CommandWords, AnOptionAtTheEndHasNoValue) {
  EXPECT_EQ(CommandWordsOf("nvcc -D").ValuesOf("-D"), Words());
}

TEST(CommandWords, APatternDoesNotMatchAcrossWords) {
  EXPECT_TRUE(CommandWordsOf("nvcc -std=c++17").HasMatch("^-std="));
  EXPECT_FALSE(CommandWordsOf("nvcc -std=c++17").HasMatch("nvcc.*std"));
}

}  // namespace
}  // namespace cushim
