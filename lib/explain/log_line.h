// Undoes what terminals, browsers, CI services and wrappers do to the lines of a log.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace cushim {

// Removes colour codes, also those whose escape character a browser dropped, and turns no-break
// spaces into plain ones.
std::string WithoutDecoration(absl::string_view line);

// Whether a message of a known form starts at the start of `line`.
bool StartsMessage(absl::string_view line);

// Removes what stands before each line, such as Docker's "#8 12.3 ". No list of such prefixes is
// needed: whatever comes before the start of a message is one, and the following lines lose it too.
class PrefixRemover {
 public:
  absl::string_view Remove(absl::string_view line);

 private:
  std::string prefix_;
  std::string previous_;  // The start of the last line.
};

}  // namespace cushim
