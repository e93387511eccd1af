// One message of a tool, and the rows of the table of causes that it matches.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/util/text.h"

namespace cushim {

// One row's pattern, as it matched a message.
struct Match {
  size_t row = 0;
  std::map<std::string, std::string> captures;

  // Empty if the pattern has no such capture, or it took no part in the match.
  std::string operator[](const std::string& name) const {
    const auto found = captures.find(name);
    if (found == captures.end()) return "";
    return found->second;
  }
};

struct LogMessage {
  // A relay only passes on the failure of another program, as "ninja: build stopped" does. A status
  // line or a miss that stands in for an error gets that level too.
  enum class Level { kStatus, kWarning, kRelay, kError };

  Level level = Level::kStatus;
  Stage stage = Stage::kUnknown;
  std::string text;                  // The whole message, with its wrapped lines joined.
  std::string heading;               // The start of the text, enough to show what it is about.
  std::string file;                  // The file that a compiler's message points into.
  Words include_chain;               // "file:line", from the source to that place.
  std::string quoted_source;         // The line of code that the compiler shows below the message.
  bool is_in_instantiation = false;  // The compiler was expanding a template for other code.
  bool follows_other = false;        // The job has had an error, or a warning in its source file.
  bool was_passed = false;           // The build went on to other work after it.
  std::string command;               // Empty if the log does not show it.
  std::string output;                // The file that the command was to make.
  std::string target;
  std::vector<Match> matches;

  // The file that was being compiled; empty if that does not show.
  std::string source() const {
    if (include_chain.empty()) return "";
    const std::string& place = include_chain[0];
    return place.substr(0, place.rfind(':'));
  }
};

}  // namespace cushim
