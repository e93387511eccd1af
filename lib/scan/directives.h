// Picks the preprocessor lines out of one source file, without evaluating them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/scan/symbols.h"
#include "lib/util/text.h"

namespace cushim {

struct Directive {
  enum class Kind : uint8_t {
    kInclude,
    kIncludeNext,
    kDefine,
    kUndef,
    kPushMacro,
    kPopMacro,
    kMayPopMacro,  // A _Pragma in the file can pop the macro, at a point that is not known.
    kOnce,
    kIf,
    kIfdef,
    kIfndef,
    kElse,
    kEndif,
    kUnsupported,  // #error, or anything else that only the compiler can answer for.
  };
  Kind kind = Kind::kUnsupported;
  bool is_later_branch = false;  // An #elif or #else, which ends the branch before it.
  bool quoted = false;
  int line = 0;
  Symbol name = 0;    // Of the macro or header; 0 for an include whose name is computed.
  uint32_t next = 0;  // For a branch, the index of the #elif, #else or #endif that ends it.
  uint32_t slot = 0;  // The directive's number among the file's includes, or among its kIf.
  // The header's name, the expression, or what follows the macro's name in a definition.
  std::string text;
};

struct Directives {
  std::vector<Directive> all;  // A lone kUnsupported if the conditionals do not balance.
  uint32_t includes = 0;
  uint32_t conditions = 0;
};

Directives ScanDirectives(absl::string_view source, SymbolTable& symbols);

// What follows the "#" of each directive, as one line without comments.
Words DirectiveLines(absl::string_view source);

// Removes any blanks and then the identifier from the start of `text`, and returns the identifier.
absl::string_view TakeIdentifier(absl::string_view& text);

}  // namespace cushim
