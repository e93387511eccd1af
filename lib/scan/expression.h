// Evaluates the expression of an #if, once its macros are expanded.
#pragma once

#include <optional>
#include <span>

#include "lib/scan/tokens.h"

namespace cushim {

// What the names that are left in an expression mean.
struct ExpressionRules {
  bool has_booleans = false;  // `true` and `and` are keywords, as in C++.
  bool has_unsigned_wchar = false;
};

// Empty if the expression is malformed, divides by zero, or has a value that depends on the
// compiler.
std::optional<bool> EvaluateCondition(std::span<const PpToken> tokens, ExpressionRules rules);

}  // namespace cushim
