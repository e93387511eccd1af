// Evaluates the expression of an #if, once its macros are expanded.
#pragma once

#include <optional>
#include <span>

#include "lib/scan/tokens.h"

namespace cushim {

// Empty if it is malformed, divides by zero, or has a value that depends on the compiler.
// `has_booleans` says that the language makes `true` and `and` keywords, as C++ does.
std::optional<bool> EvaluateCondition(std::span<const PpToken> tokens, bool has_booleans);

}  // namespace cushim
