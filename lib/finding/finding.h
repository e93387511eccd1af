// Something wrong that the user should hear of: what happened, the evidence, and what to do.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/finding/id.h"
#include "lib/util/text.h"

namespace cushim {

enum class Severity { kWarning, kError };

// The step of a build, or of running what it built, at which a failure shows.
enum class Stage { kUnknown, kConfigure, kCompile, kLink, kLoad };

struct Finding {
  FindingId id = FindingId::kCommandFails;
  Severity severity = Severity::kWarning;
  std::string message;
  Words evidence;
  std::string fix;

  std::string library;  // The key of a row in the library table.
  std::string target;
  std::string file;
  std::string header;
  Words include_chain;  // "file:line", from the source to the failing include.

  // The launcher prints a warning once for each id, library and occasion.
  std::string occasion;
  Stage stage = Stage::kUnknown;

  bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

absl::string_view Name(Severity severity);
absl::string_view Name(Stage stage);  // Empty if it is unknown.

// One line from the launcher: "cushim: TEXT". Control characters in paths cannot start another.
std::string LauncherLine(absl::string_view text);

// A finding as the launcher prints it, each line marked as cushim's.
std::string LauncherLines(const Finding& finding);

// `text` with control characters escaped, so that it cannot drive the terminal.
std::string Printable(absl::string_view text);

}  // namespace cushim
