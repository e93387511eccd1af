// Why a compile is not cached. The reason is the message of a status, and completes the sentence
// "It is not cached, because ...".
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace cushim {

template <typename... Parts>
absl::Status Uncached(const Parts&... reason) {
  return absl::FailedPreconditionError(absl::StrCat(reason...));
}

// `word` may have a "=VALUE", which the reason leaves out.
inline absl::Status RefusedOption(absl::string_view word) {
  return Uncached("cushim cannot account for the option ", word.substr(0, word.find('=')));
}

// Any other error is a fault of the cache and not of the compile, and the user is warned of it.
inline bool IsCacheFault(const absl::Status& status) {
  return !status.ok() && !absl::IsFailedPrecondition(status);
}

inline std::string ReasonIn(const absl::Status& status) {
  if (IsCacheFault(status)) return absl::StrCat("the cache does not work: ", status.message());
  return std::string(status.message());
}

}  // namespace cushim
