// Something wrong that the user should hear of: what happened, the evidence, and what to do.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/finding/id.h"
#include "lib/util/text.h"

namespace cushim {

enum class Severity { kWarning, kError };

// The point at which a failure shows, from configuring a build to loading what it built.
enum class Stage { kUnknown, kConfigure, kCompile, kLink, kLoad };

// A fix for a CMake target, in the pieces that a patch is made from.
struct CMakeFix {
  Words finds;              // The commands that must come first, such as find_package.
  std::string include_dir;  // A CMake argument.
  Words libraries;          // CMake arguments.
  Words replaces;           // The link names that `libraries` take the place of.
  std::string setting;      // "NAME=PATH", if `finds` read a variable that the user has yet to set.
  bool is_found_by_name = false;  // Adding the libraries' directory would make `replaces` link.
  std::string build_dir;          // The target's build directory.

  bool empty() const { return finds.empty() && is_for_project(); }
  // Whether the fix is only `finds`, and adds nothing to a target. Those commands must then come
  // before the project's own search for the library.
  bool is_for_project() const { return include_dir.empty() && libraries.empty(); }
  bool operator==(const CMakeFix&) const = default;
};

// The part of a build that a finding is about. Any of these may be empty.
struct FindingPlace {
  std::string target;
  std::string file;
  std::string header;
  Words include_chain;  // "file:line", from the source to the failing include.

  bool operator==(const FindingPlace&) const = default;
};

// A header, library or symbol for which a repair found no install.
struct UnmetNeed {
  std::string name;
  Words passed_over;  // The places of the installs that were turned down.

  bool operator==(const UnmetNeed&) const = default;
};

struct Finding {
  FindingId id = FindingId::kCommandFails;
  Severity severity = Severity::kWarning;
  std::string message;
  Words evidence;
  std::string fix;
  std::string library;  // The key of a row in the library table.
  FindingPlace place;
  UnmetNeed unmet;
  // The launcher prints a warning once for each id, library and key.
  std::string warn_once_key;
  Stage stage = Stage::kUnknown;
  CMakeFix cmake;

  bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

absl::string_view Name(Severity severity);
absl::string_view Name(Stage stage);  // Empty for kUnknown.

// One line from the launcher: "cushim: TEXT". A newline in `text`, as in a path, is escaped.
std::string LauncherLine(absl::string_view text);

// Splits a fix into its lines. There are several only if the fix takes several CMake commands.
Words FixLines(absl::string_view fix);

// A finding as the launcher prints it, each line marked as cushim's.
std::string LauncherLines(const Finding& finding);

// `text` with control characters escaped, so that it cannot drive the terminal.
std::string Printable(absl::string_view text);

}  // namespace cushim
