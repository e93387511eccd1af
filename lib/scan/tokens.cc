#include "lib/scan/tokens.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool IsNameChar(char c) {
  return IsWordChar(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

size_t NumberSize(absl::string_view text) {
  size_t size = 1;
  for (; size < text.size(); ++size) {
    const char c = text[size];
    const bool is_sign = (c == '+' || c == '-') && absl::StrContains("eEpP", text[size - 1]);
    if (!IsNameChar(c) && c != '.' && c != '\'' && !is_sign) break;
  }
  return size;
}

size_t LiteralSize(absl::string_view text) {
  const char quote = text[0];
  size_t size = 1;
  while (size < text.size() && text[size] != quote) {
    if (text[size] == '\\') ++size;
    ++size;
  }
  return size + 1;
}

PpToken FirstToken(absl::string_view text) {
  using enum PpToken::Kind;
  const char c = text[0];
  if (absl::ascii_isdigit(c)) return {.kind = kNumber, .text = text.substr(0, NumberSize(text))};
  if (IsNameChar(c)) {
    return {.kind = kName,
            .text = text.substr(0, absl::c_find_if_not(text, IsNameChar) - text.begin())};
  }
  if (c == '"') return {.kind = kString, .text = text.substr(0, LiteralSize(text))};
  if (c == '\'') return {.kind = kCharacter, .text = text.substr(0, LiteralSize(text))};
  if (absl::StartsWith(text, "...")) return {.text = text.substr(0, 3)};
  const bool is_pair =
      IsOneOf(text.substr(0, 2), {"&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "##", "::"});
  if (is_pair) return {.text = text.substr(0, 2)};
  return {.text = text.substr(0, 1)};
}

}  // namespace

PpTokens Tokenize(absl::string_view text, SymbolTable& symbols) {
  PpTokens tokens;
  while (true) {
    const absl::string_view rest = absl::StripLeadingAsciiWhitespace(text);
    if (rest.empty()) return tokens;
    PpToken& token = tokens.emplace_back(FirstToken(rest));
    token.after_space = rest.size() != text.size();
    if (token.kind == PpToken::Kind::kName) token.name = symbols.Intern(token.text);
    text = rest.substr(token.text.size());
  }
}

std::string Spell(std::span<const PpToken> tokens) {
  std::string text;
  for (const PpToken& token : tokens) {
    if (token.after_space && !text.empty()) text += ' ';
    absl::StrAppend(&text, token.text);
  }
  return text;
}

}  // namespace cushim
