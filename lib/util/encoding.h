// Turns a text file into UTF-8, whichever way an editor or a Windows shell saved it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cushim {

// Takes UTF-8, with or without a byte-order mark, and UTF-16 with one. Fails on binary data.
absl::StatusOr<std::string> DecodeText(std::string_view bytes);

}  // namespace cushim
