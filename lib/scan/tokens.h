// Splits the text of a directive into preprocessing tokens.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/scan/symbols.h"

namespace cushim {

struct PpToken {
  enum class Kind : uint8_t { kName, kNumber, kString, kCharacter, kPunctuator };
  Kind kind = Kind::kPunctuator;
  bool after_space = false;
  // A macro's name within that macro's own expansion is never expanded, as in `#define A A`.
  bool never_expands = false;
  Symbol name = 0;  // 0 unless the token is a name.
  absl::string_view text;
};
using PpTokens = std::vector<PpToken>;

// The tokens point into `text`.
PpTokens Tokenize(absl::string_view text, SymbolTable& symbols);

// The tokens as text, with one blank wherever there was space between two.
std::string Spell(std::span<const PpToken> tokens);

}  // namespace cushim
