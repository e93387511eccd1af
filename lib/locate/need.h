// Something from the library table that a command lacks.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/half.h"
#include "lib/locate/library.h"

namespace cushim {

struct Need {
  // Stored in build state by number.
  enum class Kind {
    kHeader = 0,           // `name` cannot be found.
    kUndeclared = 1,       // The compiler speaks of `name`, one of the library's identifiers.
    kLinkName = 2,         // -l`name` cannot be found.
    kSoname = 3,           // A library on the link needs the file `name`.
    kSymbol = 4,           // `name` is undefined.
    kHeaderAlways = 5,     // inject=always: the command cannot reach the header `name`.
    kLinkAlways = 6,       // inject=always: the link names the library as `name`.
    kHeaderOverride = 7,   // conflict=override: the directory `name` has another copy.
    kLibraryOverride = 8,  // conflict=override: the link would take the file `name`.
    kRunPath = 9,          // The link takes the file `name` from where the loader would not look.
  };

  const Library* library = nullptr;
  Kind kind = Kind::kHeader;
  std::string name;

  bool is_for_headers() const {
    return kind == Kind::kHeader || kind == Kind::kUndeclared || kind == Kind::kHeaderAlways ||
           kind == Kind::kHeaderOverride;
  }
  Half half() const { return is_for_headers() ? Half::kHeaders : Half::kBinaries; }
  bool came_from_failure() const {
    return kind == Kind::kHeader || kind == Kind::kUndeclared || kind == Kind::kLinkName ||
           kind == Kind::kSoname || kind == Kind::kSymbol;
  }
  bool is_override() const {
    return kind == Kind::kHeaderOverride || kind == Kind::kLibraryOverride;
  }
  bool operator==(const Need&) const = default;
};

using Needs = std::vector<Need>;

}  // namespace cushim
