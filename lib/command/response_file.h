// Reads the response files of one command, within the limits on their number and size.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {

inline bool MayNameResponseFile(absl::string_view word) { return absl::StartsWith(word, "@"); }

class ResponseFiles {
 public:
  explicit ResponseFiles(const std::string& directory) : directory_(directory) {}

  // The words of one file. Names are relative to the working directory at any depth.
  absl::StatusOr<Words> Read(absl::string_view name, Quoting quoting, int depth);

  // Replaces each "@file" word by the file's words, at any depth.
  absl::StatusOr<Words> Expand(Words words, int depth = 0);

  // A digest of all the files that were read; empty if there were none.
  const std::string& digest() const { return digest_; }

 private:
  const std::string& directory_;
  std::string digest_;
  size_t files_ = 0;
  size_t bytes_ = 0;
};

}  // namespace cushim
