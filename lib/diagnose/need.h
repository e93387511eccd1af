// Something from the library table that a command lacks.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/library.h"

namespace cushim {

struct Need {
  // Stored in build state by number: add new kinds at the end.
  enum class Kind {
    kHeader,           // `name` cannot be found.
    kUndeclared,       // The compiler speaks of `name`, one of the library's identifiers.
    kLinkName,         // -l`name` cannot be found.
    kSoname,           // A library on the link needs the file `name`.
    kSymbol,           // `name` is undefined.
    kHeaderAlways,     // inject=always: the command cannot reach the header `name`.
    kLinkAlways,       // inject=always: the link names the library as `name`.
    kHeaderOverride,   // conflict=override: the directory `name` has another copy.
    kLibraryOverride,  // conflict=override: the link would take the file `name`.
    kRunPath,  // Under `run`: the link takes the file `name` from where the loader would not look.
  };

  const Library* library = nullptr;
  Kind kind = Kind::kHeader;
  std::string name;

  bool is_for_headers() const {
    return kind == Kind::kHeader || kind == Kind::kUndeclared || kind == Kind::kHeaderAlways ||
           kind == Kind::kHeaderOverride;
  }
  bool came_from_failure() const { return kind <= Kind::kSymbol; }
  // Whether only `run` can have brought it about, given whether the user has asked for `overrides`.
  bool completes_run(bool overrides) const {
    return kind == Kind::kRunPath ||
           (!overrides && (kind == Kind::kHeaderOverride || kind == Kind::kLibraryOverride));
  }
  bool operator==(const Need&) const = default;
};

using Needs = std::vector<Need>;

}  // namespace cushim
