// Where a value came from. It is turned into words only for output.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"

namespace cushim {

struct Origin {
  // Stored in build state by number: add new kinds at the end.
  enum class Kind {
    kNone,
    kCommandLine,  // `name` is a setting's key.
    kVariable,
    kConfigFile,  // `name` is "FILE:LINE".
    kCMakeCache,
    kSearch,  // `name` says where the search looked: "a Python wheel".
    kTorch,   // `name` is the version of the PyTorch that loads the library.
  };

  Kind kind = Kind::kNone;
  std::string name;
  bool is_earlier = false;  // It said so to an earlier command of the build.

  bool empty() const { return kind == Kind::kNone; }
  std::string Text() const;
  bool operator==(const Origin&) const = default;
};

inline Origin FromVariable(absl::string_view name) {
  return {Origin::Kind::kVariable, std::string(name)};
}
inline Origin FromSearch(absl::string_view place) {
  return {Origin::Kind::kSearch, std::string(place)};
}

}  // namespace cushim
