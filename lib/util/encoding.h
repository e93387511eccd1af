// Turns a text file into UTF-8, whichever way an editor or a Windows shell saved it.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace cushim {

// Takes UTF-8, with or without a byte-order mark, and UTF-16 with one. Fails on binary data.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

inline absl::string_view WithoutBom(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

}  // namespace cushim
