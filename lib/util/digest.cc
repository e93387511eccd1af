#include "lib/util/digest.h"

#include <xxhash.h>

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace cushim {

std::string Digest(const Words& parts) {
  // Each part's hash is the seed of the next, so ("ab", "c") and ("a", "bc") differ.
  XXH64_hash_t hash = 0;
  for (const std::string& part : parts) hash = XXH64(part.data(), part.size(), hash);
  std::string digits = absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
  absl::c_reverse(digits);  // The least significant digit comes first.
  return digits;
}

Hasher::Hasher() : state_(XXH3_createState(), XXH3_freeState) { XXH3_128bits_reset(state_.get()); }

void Hasher::Add(absl::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

void Hasher::AddWord(absl::string_view word) {
  const uint64_t size = word.size();
  Add({reinterpret_cast<const char*>(&size), sizeof size});
  Add(word);
}

void Hasher::AddWords(const Words& words) {
  Add(absl::StrCat(words.size(), ";"));
  for (const std::string& word : words) AddWord(word);
}

std::string Hasher::Finish() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

std::string DigestOfBytes(absl::string_view bytes) {
  Hasher hasher;
  hasher.Add(bytes);
  return hasher.Finish();
}

}  // namespace cushim
