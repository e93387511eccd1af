#include "lib/util/encoding.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// Not iconv, which loads its converters as shared libraries.
absl::StatusOr<std::string> FromUtf16(absl::string_view bytes) {
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), units.size() * 2);
  if (units[0] != 0xFEFF) swab(bytes.data(), units.data(), static_cast<ssize_t>(units.size() * 2));
  try {
    return std::filesystem::path(units.substr(1)).string();
  } catch (const std::filesystem::filesystem_error&) {
    return absl::InvalidArgumentError("not text: it starts as UTF-16 does, and is not UTF-16");
  }
}

}  // namespace

absl::StatusOr<std::string> DecodeText(absl::string_view bytes) {
  const bool wide = absl::StartsWith(bytes, "\xFF\xFE") || absl::StartsWith(bytes, "\xFE\xFF");
  ASSIGN_OR_RETURN(std::string text, wide ? FromUtf16(bytes) : std::string(WithoutBom(bytes)));
  if (const size_t nul = text.find('\0'); nul != std::string::npos) {
    return absl::InvalidArgumentError(absl::StrCat("not text: byte ", nul, " is a NUL"));
  }
  return text;
}

}  // namespace cushim
