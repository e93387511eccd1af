// The answer to "which install?", with how it was reached.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/locate/half.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"

namespace cushim {

// The first level that names an install decides. Stored in build state by number.
enum class Level {
  kSetting = 0,
  kCMake = 1,
  kEnvironment = 2,
  kPrevious = 3,  // The build's stored choice.
  kDiscovery = 4,
  kNone = 5
};

// An install that was named or found, and not chosen.
struct PassedOver {
  std::string what;
  Origin origin;
  std::string reason;
  std::string place;
  std::string version;     // Set only for an install that a search found.
  bool disagrees = false;  // The user named it at the deciding level, and another value won.
};

struct Resolution {
  Level level = Level::kNone;
  Install install;
  Install toolkit;  // For the toolkit or a part of it: the toolkit that was searched.

  // Why a half that was named is not there. No other install takes its place.
  std::optional<Finding> headers_problem;
  std::optional<Finding> binaries_problem;

  Findings conflicts;
  std::vector<PassedOver> passed_over;
  bool found_where_builds_look = false;  // Discovered in the toolkit or a system directory.
  bool is_named = false;                 // Another copy of the library counts as a conflict.
  bool is_change = false;                // The build has used another install.
  bool is_stored = false;                // The build has stored this answer, which still holds.
  std::string naming;                    // The fingerprint of the Naming and the machine.

  static Resolution Undecided(const Library& library) { return {.install = {.library = &library}}; }

  bool decided() const { return level != Level::kNone; }
  // Whether a setting, CMake's cache or a variable decided.
  bool is_by_user() const {
    return level == Level::kSetting || level == Level::kCMake || level == Level::kEnvironment;
  }
  bool has_problem() const { return headers_problem || binaries_problem; }
  const std::optional<Finding>& ProblemOf(Half half) const {
    return half == Half::kHeaders ? headers_problem : binaries_problem;
  }
};

}  // namespace cushim
