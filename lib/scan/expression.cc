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

PpValue Truth(bool holds) { return {static_cast<uint64_t>(holds)}; }

int64_t AsSigned(PpValue value) { return static_cast<int64_t>(value.bits); }

// An operation is unsigned if either operand is.
bool EitherIsUnsigned(PpValue left, PpValue right) { return left.is_unsigned || right.is_unsigned; }

bool IsLess(PpValue left, PpValue right) {
  if (EitherIsUnsigned(left, right)) return left.bits < right.bits;
  return AsSigned(left) < AsSigned(right);
}

PpValue ShiftRight(PpValue value, uint64_t count) {
  if (value.is_unsigned) return {.bits = value.bits >> count, .is_unsigned = true};
  return {static_cast<uint64_t>(AsSigned(value) >> count)};
}

// In Quotient and Remainder, -1 is a case of its own, because dividing the lowest number by it
// would overflow.
PpValue Quotient(PpValue left, PpValue right) {
  if (EitherIsUnsigned(left, right)) return {.bits = left.bits / right.bits, .is_unsigned = true};
  if (AsSigned(right) == -1) return {-left.bits};
  return {static_cast<uint64_t>(AsSigned(left) / AsSigned(right))};
}

PpValue Remainder(PpValue left, PpValue right) {
  if (EitherIsUnsigned(left, right)) return {.bits = left.bits % right.bits, .is_unsigned = true};
  if (AsSigned(right) == -1) return {0};
  return {static_cast<uint64_t>(AsSigned(left) % AsSigned(right))};
}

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

// Evaluates while it parses, by recursive descent. After an error no tokens are left, so every
// level returns at once.
class ExpressionParser {
 public:
  ExpressionParser(std::span<const PpToken> tokens, ExpressionRules rules)
      : rest_(tokens), rules_(rules) {}

  std::optional<bool> Parse() {
    const PpValue value = Choice(/*live=*/true);
    if (failed_ || !rest_.empty()) return std::nullopt;
    return value.bits != 0;
  }

 private:
  static constexpr int kDeepest = 256;

  bool Sees(absl::string_view text, absl::string_view keyword) const {
    if (rest_.empty()) return false;
    return rest_[0].text == text || (rules_.has_booleans && rest_[0].text == keyword);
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

  // The result of an operation that has no value, such as a division by zero.
  PpValue FailIfLive(bool live, PpValue otherwise) {
    if (live) return Fail();
    return otherwise;
  }

  // Parses a whole expression, with any `?:`. `live` is false in an operand that is not evaluated,
  // where a division by zero is no error.
  PpValue Choice(bool live) {
    const absl::Cleanup leave = [this] { --depth_; };
    if (++depth_ > kDeepest) return Fail();
    const PpValue test = Binary(/*lowest=*/1, live);
    if (!Take("?")) return test;
    const PpValue yes = Choice(live && test.bits != 0);
    if (!Take(":")) return Fail();
    const PpValue no = Choice(live && test.bits == 0);
    const uint64_t bits = test.bits != 0 ? yes.bits : no.bits;
    return {bits, EitherIsUnsigned(yes, no)};
  }

  // Parses the operators whose precedence is at least `lowest`.
  PpValue Binary(int lowest, bool live) {
    PpValue left = Unary(live);
    while (true) {
      const BinaryOperator* op = absl::c_find_if(
          kBinaryOperators, [&](const BinaryOperator& row) { return Sees(row.text, row.keyword); });
      if (op == std::end(kBinaryOperators) || op->precedence < lowest) return left;
      rest_ = rest_.subspan(1);
      const bool short_circuits =
          (left.bits != 0 && op->text == "||") || (left.bits == 0 && op->text == "&&");
      const PpValue right = Binary(op->precedence + 1, live && !short_circuits);
      left = Apply(op->text, left, right, live);
    }
  }

  PpValue Apply(absl::string_view op, PpValue left, PpValue right, bool live) {
    const bool is_unsigned = EitherIsUnsigned(left, right);
    const uint64_t a = left.bits;
    const uint64_t b = right.bits;
    const bool less = IsLess(left, right);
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
      if (b >= 64) return FailIfLive(live, left);
      if (op == "<<") return {a << b, left.is_unsigned};
      return ShiftRight(left, b);
    }
    if (b == 0) return FailIfLive(live, {0, is_unsigned});
    if (op == "/") return Quotient(left, right);
    return Remainder(left, right);
  }

  PpValue Unary(bool live) {
    const absl::Cleanup leave = [this] { --depth_; };
    if (++depth_ > kDeepest || rest_.empty()) return Fail();
    if (Take("!", "not")) return Truth(Unary(live).bits == 0);
    if (Take("+")) return Unary(live);
    if (Take("-")) {
      const PpValue value = Unary(live);
      return {-value.bits, value.is_unsigned};
    }
    if (Take("~", "compl")) {
      const PpValue value = Unary(live);
      return {~value.bits, value.is_unsigned};
    }
    if (Take("(")) {
      const PpValue value = Choice(live);
      if (!Take(")")) return Fail();
      return value;
    }
    return Operand(live);
  }

  PpValue Operand(bool live) {
    const PpToken& token = rest_[0];
    rest_ = rest_.subspan(1);
    if (token.kind == PpToken::Kind::kNumber) return Number(token.text);
    if (token.kind == PpToken::Kind::kCharacter) return Character(token.text);
    if (token.kind != PpToken::Kind::kName) return Fail();
    const bool is_wide_character =
        token.text == "L" && !rest_.empty() && rest_[0].kind == PpToken::Kind::kCharacter;
    if (is_wide_character) return {Unary(live).bits, rules_.has_unsigned_wchar};
    // A name that is no macro counts as 0.
    return Truth(rules_.has_booleans && token.text == "true");
  }

  PpValue Number(absl::string_view written) {
    const std::string lower = absl::StrReplaceAll(absl::AsciiStrToLower(written), {{"'", ""}});
    absl::string_view text = lower;
    int base = 10;
    if (absl::ConsumePrefix(&text, "0x")) {
      base = 16;
    } else if (absl::ConsumePrefix(&text, "0b")) {
      base = 2;
    } else if (text[0] == '0') {
      base = 8;
    }
    uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits, base);
    const absl::string_view suffix = text.substr(end - text.data());
    const bool has_known_suffix = suffix.find_first_not_of("ulz") == absl::string_view::npos;
    if (error != std::errc() || !has_known_suffix) return Fail();
    const bool is_too_large_for_signed = static_cast<int64_t>(bits) < 0;
    return {bits, absl::StrContains(suffix, "u") || is_too_large_for_signed};
  }

  // The value of a literal such as 'a', with its quotes. Fails unless it is one ASCII character,
  // since only those have the same value under every compiler.
  PpValue Character(absl::string_view text) {
    if (text.size() < 3) return Fail();
    std::string value;
    if (!absl::CUnescape(text.substr(1, text.size() - 2), &value)) return Fail();
    const bool is_one_ascii = value.size() == 1 && static_cast<unsigned char>(value[0]) < 0x80;
    if (!is_one_ascii) return Fail();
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
