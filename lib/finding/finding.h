// Something wrong that the user should hear of: what happened, the evidence, and what to do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/util/text.h"

namespace cushim {

enum class Severity { kWarning, kError };

struct Finding {
  std::string id;  // Stable: scripts match on it. docs/commands.md lists them all.
  Severity severity = Severity::kWarning;
  std::string message;
  Words evidence;
  std::string fix;

  std::string library;  // The key of a row in the library table.
  std::string target;
  std::string file;
  std::string header;
  Words include_chain;  // "file:line", from the source to the failing include.

  // The launcher tells a warning once. Where the same words can be news again, this differs.
  std::string occasion;

  bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

std::string_view Name(Severity severity);

// One line from the launcher: "cushim: TEXT". Control characters in paths cannot start another.
std::string LauncherLine(std::string_view text);

// A finding as the launcher prints it, each line marked as cushim's.
std::string LauncherLines(const Finding& finding);

// `text` with control characters escaped, so that it cannot drive the terminal.
std::string Printable(std::string_view text);

}  // namespace cushim
