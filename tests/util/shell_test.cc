#include "lib/util/shell.h"

#include <gtest/gtest.h>

#include "lib/util/text.h"

namespace cushim {
namespace {

TEST(ShellWords, ABackslashInSingleQuotesEscapesOnlyInAResponseFile) {
  EXPECT_EQ(SplitWords(R"('a\b')", Quoting::kShell).value(), Words{R"(a\b)"});
  EXPECT_EQ(SplitWords(R"('a\b')", Quoting::kGnuFile).value(), Words{"ab"});
}

TEST(ShellWords, AnApostropheIsOrdinaryOnlyForNvcc) {
  EXPECT_EQ(SplitWords("it's", Quoting::kNvccFile).value(), Words{"it's"});
  EXPECT_FALSE(SplitWords("it's", Quoting::kGnuFile).ok());
}

TEST(ShellWords, AContinuedLineAddsNoWord) {
  EXPECT_EQ(SplitWords("a \\\n b ''", Quoting::kShell).value(), (Words{"a", "b", ""}));
}

TEST(ShellWords, QuotedWordsAreReadBackUnchanged) {
  const Words words = {"", "a b", "it's", "\"$x\"", "back\\slash", "=ls", "-DA=1"};
  EXPECT_EQ(SplitWords(ShellJoin(words), Quoting::kShell).value(), words);
  EXPECT_EQ(SplitWords(ResponseFileText(words), Quoting::kGnuFile).value(), words);
}

TEST(ShellWords, TextIsLiteralUnlessTheShellWouldActOnIt) {
  for (const char* text : {"a '$b'", "\"a;b*\"", "\\$a", "a~ b#", "\"it's\""})
    EXPECT_TRUE(IsLiteralForShell(text)) << text;
  for (const char* text : {"a $b", "\"$b\"", "\"`b`\"", "a;b", "a*", "a ~", "#a"})
    EXPECT_FALSE(IsLiteralForShell(text)) << text;
}

}  // namespace
}  // namespace cushim
