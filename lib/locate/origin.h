// Records where a value came from: a setting, a variable, CMake's cache or a search.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace cushim {

struct Origin {
  // Stored in build state by number.
  enum class Kind {
    kNone = 0,
    kCommandLine = 1,  // `name` is a setting's key.
    kVariable = 2,
    kConfigFile = 3,  // `name` is "FILE:LINE".
    kCMakeCache = 4,
    kSearch = 5,  // `name` says where the search looked: "a Python wheel".
    kTorch = 6,   // `name` is the version of the PyTorch that loads the library.
  };

  Kind kind = Kind::kNone;
  std::string name;
  bool is_earlier = false;  // The value was stored by an earlier command of the build.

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
