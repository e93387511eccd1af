#include "lib/util/encoding.h"

#include <cstdint>

#include "lib/util/text.h"

namespace cushim {
namespace {

void AppendUtf8(uint32_t code, std::string& text) {
  const int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr uint32_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLead[extra] | code >> 6 * extra);
  for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

// By hand, because iconv loads its converters as shared libraries.
std::string FromUtf16(std::string_view bytes) {
  const int high = bytes[0] == '\xFE' ? 0 : 1;
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + high]) << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
  };
  std::string text;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendUtf8(code, text);
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(std::string_view bytes) {
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text = wide ? FromUtf16(bytes) : std::string(WithoutBom(bytes));
  if (const size_t nul = text.find('\0'); nul != std::string::npos) {
    return absl::InvalidArgumentError(Cat("not text: byte ", std::to_string(nul), " is a NUL"));
  }
  return text;
}

}  // namespace cushim
