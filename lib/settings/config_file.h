// The syntax of the config file: "key = value" lines, as any editor saves them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace cushim {

inline constexpr size_t kMaxConfigBytes = size_t{1} << 20;

struct ConfigLine {
  int number = 0;
  std::string key;  // In lower case.
  std::string value;
};

// Fails, naming the line, on one that is neither a setting nor a comment.
absl::StatusOr<std::vector<ConfigLine>> ParseConfig(absl::string_view bytes);

}  // namespace cushim
