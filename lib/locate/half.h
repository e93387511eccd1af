// The two halves of an install: the headers for a compile, and the binaries for a link.
#pragma once

#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"

namespace cushim {

enum class Half { kHeaders, kBinaries };

// How messages and findings speak of one half.
struct HalfTerms {
  absl::string_view noun;
  absl::string_view variable_suffix;  // PREFIX and this make the variable that names the half.
  FindingId missing_id;
  Stage stage;
};

constexpr HalfTerms TermsOf(Half half) {
  if (half == Half::kHeaders) {
    return {"headers", "_INCLUDE_DIR", FindingId::kMissingHeader, Stage::kCompile};
  }
  return {"library", "_LIBRARY", FindingId::kMissingLibrary, Stage::kLink};
}

}  // namespace cushim
