// Short names for contents. Digests are stored, so the way they are computed must never change.
#pragma once

#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/util/text.h"

struct XXH3_state_s;

namespace cushim {

// 16 hexadecimal digits that identify the sequence `parts`.
std::string Digest(const Words& parts);

// Makes a digest of 32 hexadecimal digits, for texts of any size that must never be confused. A
// copy of a Hasher shares its state with the original.
class Hasher {
 public:
  Hasher();

  void Add(absl::string_view bytes);
  // As Add, but so that ("ab", "c") and ("a", "bc") differ.
  void AddWord(absl::string_view word);
  void AddWords(const Words& words);

  std::string Finish() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

// The digest that a new Hasher gives after Add(bytes).
std::string DigestOfBytes(absl::string_view bytes);

}  // namespace cushim
