// Finds how a link already uses one library, which limits the installs that may be added.
#pragma once

#include <string>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/locate/need.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/text.h"

namespace cushim {

struct LinkSurvey {
  // Another library on the link that needs this one.
  struct Dependent {
    std::string file;  // Empty if only the linker's message tells of it.
    std::string soname;
  };

  Words held;  // Files of the library that the link already takes.
  std::vector<Dependent> dependents;
};

// `needs` are all for one library, and there is at least one.
LinkSurvey SurveyLink(const CommandLookup& lookup, const Needs& needs);

// Whether the link names the library `file` by its path, and does not find it through -l.
bool IsLinkedByPath(const Invocation& link, const std::string& file);

}  // namespace cushim
