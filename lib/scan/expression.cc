#include "lib/scan/expression.h"

#include <charconv>
#include <cstdint>
#include <iterator>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"  // IWYU pragma: keep
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace cushim {
namespace {

struct PpValue {
  uint64_t bits = 0;
  bool is_unsigned = false;
};

PpValue Truth(bool holds) { return {holds ? 1U : 0U}; }

struct BinaryOperator {
  absl::string_view text;
  absl::string_view keyword;
  int precedence;
};
constexpr BinaryOperator kBinaryOperators[] = {
    {"||", "or", 1}, {"&&", "and", 2},    {"|", "bitor", 3}, {"^", "xor", 4}, {"&", "bitand", 5},
    {"==", "", 6},   {"!=", "not_eq", 6}, {"<", "", 7},      {">", "", 7},    {"<=", "", 7},
    {">=", "", 7},   {"<<", "", 8},       {">>", "", 8},     {"+", "", 9},    {"-", "", 9},
    {"*", "", 10},   {"/", "", 10},       {"%", "", 10}};

class ExpressionParser {
 public:
  ExpressionParser(std::span<const PpToken> tokens, ExpressionRules rules)
      : rest_(tokens), rules_(rules) {}

  std::optional<bool> Parse() {
    const PpValue value = Choice(true);
    return failed_ || !rest_.empty() ? std::nullopt : std::optional(value.bits != 0);
  }

 private:
  static constexpr int kDeepest = 256;

  bool Sees(absl::string_view text, absl::string_view keyword) const {
    return !rest_.empty() &&
           (rest_[0].text == text || (rules_.has_booleans && rest_[0].text == keyword));
  }

  bool Take(absl::string_view text, absl::string_view keyword = "") {
    if (!Sees(text, keyword)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  PpValue Fail() {
    failed_ = true;
    rest_ = {};
    return {};
  }

  // `live` is false in an operand that is not evaluated, where a division by zero is no error.
  PpValue Choice(bool live) {
    const absl::Cleanup leave = [this] { --depth_; };
    if (++depth_ > kDeepest) return Fail();
    const PpValue test = Binary(1, live);
    if (!Take("?")) return test;
    const PpValue yes = Choice(live && test.bits != 0);
    if (!Take(":")) return Fail();
    const PpValue no = Choice(live && test.bits == 0);
    return {test.bits != 0 ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
  }

  PpValue Binary(int lowest, bool live) {
    PpValue left = Unary(live);
    while (true) {
      const BinaryOperator* op = absl::c_find_if(
          kBinaryOperators, [&](const BinaryOperator& row) { return Sees(row.text, row.keyword); });
      if (op == std::end(kBinaryOperators) || op->precedence < lowest) return left;
      rest_ = rest_.subspan(1);
      const bool decided = op->text == (left.bits != 0 ? "||" : "&&");
      const PpValue right = Binary(op->precedence + 1, live && !decided);
      left = Apply(op->text, left, right, live);
    }
  }

  PpValue Apply(absl::string_view op, PpValue left, PpValue right, bool live) {
    const bool is_unsigned = left.is_unsigned || right.is_unsigned;
    const uint64_t a = left.bits;
    const uint64_t b = right.bits;
    const auto signed_a = static_cast<int64_t>(a);
    const auto signed_b = static_cast<int64_t>(b);
    const bool less = is_unsigned ? a < b : signed_a < signed_b;
    if (op == "||") return Truth(a != 0 || b != 0);
    if (op == "&&") return Truth(a != 0 && b != 0);
    if (op == "==") return Truth(a == b);
    if (op == "!=") return Truth(a != b);
    if (op == "<") return Truth(less);
    if (op == ">=") return Truth(!less);
    if (op == "<=") return Truth(less || a == b);
    if (op == ">") return Truth(!less && a != b);
    if (op == "|") return {a | b, is_unsigned};
    if (op == "^") return {a ^ b, is_unsigned};
    if (op == "&") return {a & b, is_unsigned};
    if (op == "+") return {a + b, is_unsigned};
    if (op == "-") return {a - b, is_unsigned};
    if (op == "*") return {a * b, is_unsigned};
    if (op == "<<" || op == ">>") {
      if (b >= 64) return live ? Fail() : left;
      if (op == "<<") return {a << b, left.is_unsigned};
      return {left.is_unsigned ? a >> b : static_cast<uint64_t>(signed_a >> b), left.is_unsigned};
    }
    if (b == 0) return live ? Fail() : PpValue{0, is_unsigned};
    if (is_unsigned) return {op == "/" ? a / b : a % b, true};
    if (signed_b == -1) return {op == "/" ? -a : 0};  // The lowest number would overflow.
    return {static_cast<uint64_t>(op == "/" ? signed_a / signed_b : signed_a % signed_b)};
  }

  PpValue Unary(bool live) {
    const absl::Cleanup leave = [this] { --depth_; };
    if (++depth_ > kDeepest || rest_.empty()) return Fail();
    if (Take("!", "not")) return Truth(Unary(live).bits == 0);
    if (Take("+")) return Unary(live);
    if (const bool negates = Take("-"); negates || Take("~", "compl")) {
      const PpValue value = Unary(live);
      return {negates ? -value.bits : ~value.bits, value.is_unsigned};
    }
    if (Take("(")) {
      const PpValue value = Choice(live);
      return Take(")") ? value : Fail();
    }
    const PpToken& token = rest_[0];
    rest_ = rest_.subspan(1);
    if (token.kind == PpToken::Kind::kNumber) return Number(token.text);
    if (token.kind == PpToken::Kind::kCharacter) return Character(token.text);
    if (token.kind != PpToken::Kind::kName) return Fail();
    if (token.text == "L" && !rest_.empty() && rest_[0].kind == PpToken::Kind::kCharacter) {
      return {Unary(live).bits, rules_.has_unsigned_wchar};
    }
    return Truth(rules_.has_booleans && token.text == "true");
  }

  PpValue Number(absl::string_view written) {
    const std::string lower = absl::StrReplaceAll(absl::AsciiStrToLower(written), {{"'", ""}});
    absl::string_view text = lower;
    int base = text[0] == '0' ? 8 : 10;
    if (absl::ConsumePrefix(&text, "0x")) {
      base = 16;
    } else if (absl::ConsumePrefix(&text, "0b")) {
      base = 2;
    }
    uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits, base);
    const absl::string_view suffix = text.substr(end - text.data());
    if (error != std::errc() || suffix.find_first_not_of("ulz") != absl::string_view::npos)
      return Fail();
    return {bits, absl::StrContains(suffix, "u") || static_cast<int64_t>(bits) < 0};
  }

  // Only plain ASCII has the same value everywhere.
  PpValue Character(absl::string_view text) {
    std::string value;
    if (text.size() < 3 || !absl::CUnescape(text.substr(1, text.size() - 2), &value) ||
        value.size() != 1 || static_cast<unsigned char>(value[0]) >= 0x80) {
      return Fail();
    }
    return {static_cast<uint64_t>(value[0])};
  }

  std::span<const PpToken> rest_;
  ExpressionRules rules_;
  bool failed_ = false;
  int depth_ = 0;
};

}  // namespace

std::optional<bool> EvaluateCondition(std::span<const PpToken> tokens, ExpressionRules rules) {
  return ExpressionParser(tokens, rules).Parse();
}

}  // namespace cushim
