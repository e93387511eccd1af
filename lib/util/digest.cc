#include "lib/util/digest.h"

#include <xxhash.h>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace cushim {

std::string Digest(const Words& parts) {
  XXH64_hash_t hash = 0;
  for (const std::string& part : parts) hash = XXH64(part.data(), part.size(), hash);
  std::string digits = absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
  absl::c_reverse(digits);  // The least significant digit comes first.
  return digits;
}

}  // namespace cushim
