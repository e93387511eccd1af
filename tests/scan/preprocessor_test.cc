// The scanner's lexer, macro expander and #if arithmetic, without a compiler.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/scan/directives.h"
#include "lib/scan/expression.h"
#include "lib/scan/macros.h"
#include "lib/scan/symbols.h"
#include "lib/scan/tokens.h"

namespace cushim {
namespace {

using ::testing::ElementsAre;

// `text` after expansion with the #define lines in `definitions`, or "failed".
std::string MacroExpansionOf(absl::string_view definitions, absl::string_view text) {
  SymbolTable symbols;
  const Directives directives = ScanDirectives(definitions, symbols);
  MacroTable table;
  for (const Directive& directive : directives.all) table.Set(directive.name, &directive);
  MacroExpander expander(table, symbols);
  const std::optional<PpTokens> tokens = expander.Expand(
      text, [](absl::string_view, const PpTokens&) { return std::optional<int64_t>(); });
  if (!tokens) return "failed";
  return Spell(*tokens);
}

std::optional<bool> ValueOfIfLine(absl::string_view text, ExpressionRules rules = {}) {
  SymbolTable symbols;
  return EvaluateCondition(Tokenize(text, symbols), rules);
}

TEST(MacroExpansion, AMacroThatNamesItselfIsExpandedOnce) {
  EXPECT_EQ(MacroExpansionOf("#define A B + 1\n#define B A", "A"), "A + 1");
}

TEST(MacroExpansion, AFunctionLikeMacroWithoutParenthesesStaysAName) {
  EXPECT_EQ(MacroExpansionOf("#define F(x) x", "F + F(1)"), "F + 1");
}

TEST(MacroExpansion, AWrongNumberOfArgumentsFails) {
  EXPECT_EQ(MacroExpansionOf("#define F(x) x", "F(1, 2)"), "failed");
  EXPECT_EQ(MacroExpansionOf("#define F(x) x", "F((1, 2))"), "(1, 2)");
}

TEST(MacroExpansion, PastedArgumentsAreNotExpandedFirst) {
  constexpr char kMacros[] = "#define A 1\n#define CAT(x, y) x ## y";
  EXPECT_EQ(MacroExpansionOf(kMacros, "CAT(A, B)"), "AB");
  EXPECT_EQ(MacroExpansionOf(kMacros, "CAT(A, )"), "1");
  EXPECT_EQ(MacroExpansionOf(kMacros, "CAT(A, +)"), "failed");
}

TEST(MacroExpansion, StringizingEscapesQuotes) {
  EXPECT_EQ(MacroExpansionOf("#define S(x) #x", R"(S(a   "b"))"), R"("a \"b\"")");
}

TEST(MacroExpansion, ACommaBeforeMissingVariableArgumentsIsDropped) {
  constexpr char kMacro[] = "#define F(x, ...) x, ## __VA_ARGS__";
  EXPECT_EQ(MacroExpansionOf(kMacro, "F(1)"), "1");
  EXPECT_EQ(MacroExpansionOf(kMacro, "F(1, 2)"), "1,2");
  EXPECT_EQ(MacroExpansionOf("#define F(...) 1, ## __VA_ARGS__", "F()"), "failed");
}

TEST(MacroExpansion, VaOptGivesItsTextOnlyWithVariableArguments) {
  constexpr char kMacro[] = "#define F(...) 1 __VA_OPT__(+ __VA_ARGS__)";
  EXPECT_EQ(MacroExpansionOf(kMacro, "F()"), "1");
  EXPECT_EQ(MacroExpansionOf(kMacro, "F(2)"), "1 + 2");
  EXPECT_EQ(MacroExpansionOf("#define F(...) __VA_OPT__", "F(2)"), "failed");
}

TEST(MacroExpansion, DefinedTakesOneName) {
  EXPECT_EQ(MacroExpansionOf("#define A 7", "defined A"), "1");
  EXPECT_EQ(MacroExpansionOf("#define A 7", "defined(B)"), "0");
  EXPECT_EQ(MacroExpansionOf("#define A 7", "defined(A"), "failed");
  EXPECT_EQ(MacroExpansionOf("#define A 7", "defined 3"), "failed");
}

TEST(IfLine, DividingByZeroIsAnErrorOnlyWhereItIsEvaluated) {
  EXPECT_EQ(ValueOfIfLine("1 / 0"), std::nullopt);
  EXPECT_EQ(ValueOfIfLine("1 && 1 % 0"), std::nullopt);
  EXPECT_EQ(ValueOfIfLine("0 && 1 / 0"), false);
  EXPECT_EQ(ValueOfIfLine("1 || 1 / 0"), true);
  EXPECT_EQ(ValueOfIfLine("1 ? 2 : 1 / 0"), true);
}

TEST(IfLine, OneUnsignedOperandMakesTheOperationUnsigned) {
  EXPECT_EQ(ValueOfIfLine("-1 < 0"), true);
  EXPECT_EQ(ValueOfIfLine("-1 < 0u"), false);
  EXPECT_EQ(ValueOfIfLine("-8 >> 1 == -4 && -7 / 2 == -3 && -7 % 2 == -1"), true);
  EXPECT_EQ(ValueOfIfLine("-8 / 2u == -4"), false);
}

TEST(IfLine, TheLowestNumberCanBeDividedByMinusOne) {
  EXPECT_EQ(ValueOfIfLine("(1 << 63) / -1 < 0"), true);
  EXPECT_EQ(ValueOfIfLine("(1 << 63) % -1"), false);
}

TEST(IfLine, IntegersAreReadInEachBase) {
  EXPECT_EQ(ValueOfIfLine("010 == 8 && 0x10 == 16 && 0b10 == 2 && 1'000UL == 1000"), true);
  EXPECT_EQ(ValueOfIfLine("08"), std::nullopt);
  EXPECT_EQ(ValueOfIfLine("1.5"), std::nullopt);
}

TEST(IfLine, TrueIsAKeywordOnlyInCxx) {
  EXPECT_EQ(ValueOfIfLine("true"), false);
  EXPECT_EQ(ValueOfIfLine("true and not false", {.has_booleans = true}), true);
}

TEST(DirectiveLexer, ARawStringHidesDirectives) {
  EXPECT_THAT(DirectiveLines("auto s = R\"x(\n#hidden\n)x\";\n#seen\n"), ElementsAre("seen"));
}

TEST(DirectiveLexer, TwoSlashesStartACommentExceptInAHeaderName) {
  EXPECT_THAT(DirectiveLines("#include <a//b.h>\n#if a//b\n"),
              ElementsAre("include <a//b.h>", "if a "));
}

TEST(DirectiveLexer, ContinuedLinesAreJoined) {
  EXPECT_THAT(DirectiveLines("%:define A\\ \r\nB\n"), ElementsAre("define AB"));
}

}  // namespace
}  // namespace cushim
