// Picks the preprocessor lines out of one source file, without evaluating them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/util/text.h"

namespace cushim {

// A condition that can only hold if one of these macros is defined. Empty for "#if 0".
struct Guard {
  Words any_of;
  int enclosing = -1;  // The index of the next guard outwards.
};

struct Directive {
  enum class Kind : uint8_t {
    kInclude,
    kIncludeNext,
    kComputed,  // #include MACRO; `name` is the macro.
    kTest,      // __has_include
  };
  Kind kind = Kind::kInclude;
  bool quoted = false;
  int line = 0;
  int guard = -1;  // The innermost one.
  std::string name;
};

struct Directives {
  std::vector<Directive> includes;
  std::vector<Guard> guards;
  std::vector<size_t> defined;  // MacroKey of each macro that the file may define.
  std::string definitions;      // A digest of all its #define and #undef lines.
};

Directives ScanDirectives(absl::string_view source);

size_t MacroKey(absl::string_view name);

}  // namespace cushim
