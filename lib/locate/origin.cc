#include "lib/locate/origin.h"

#include "absl/strings/str_cat.h"

namespace cushim {

std::string Origin::Text() const {
  const absl::string_view earlier = is_earlier ? "this build's earlier use of " : "";
  switch (kind) {
    case Kind::kCommandLine:
      return absl::StrCat(earlier, name, "= on the command line");
    case Kind::kCMakeCache:
      return absl::StrCat(earlier, name, " in CMakeCache.txt");
    case Kind::kTorch:
      return absl::StrCat(earlier, "torch ", name);
    default:
      return absl::StrCat(earlier, name);
  }
}

}  // namespace cushim
