// The answer to "which install?", with how it was reached.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/origin.h"

namespace cushim {

// The first level that names an install decides.
enum class Level { kSetting, kCMake, kEnvironment, kPrevious, kDiscovery, kNone };

struct PassedOver {
  std::string what;
  Origin origin;
  std::string reason;
  bool disagrees = false;  // The user set it at the deciding level, and it lost.
};

struct Resolution {
  Level level = Level::kNone;
  Install install;

  // Why a half that was named is not there. No other install takes its place.
  std::optional<Finding> headers_problem;
  std::optional<Finding> binaries_problem;

  Findings conflicts;
  std::vector<PassedOver> passed_over;
  bool found_where_builds_look = false;  // Discovered in the toolkit or a system directory.
  bool is_named = false;                 // Another copy of the library counts as a conflict.
  bool is_change = false;                // The build has used another install.
  bool is_stored = false;  // It is the answer that the build has stored, and still holds.
  std::string naming;      // The fingerprint of the values that led to it.

  bool decided() const { return level != Level::kNone; }
  bool has_problem() const { return headers_problem || binaries_problem; }
};

}  // namespace cushim
