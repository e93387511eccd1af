// Which install of each library a build uses. It spares each command the search, lets a build go
// on in a shell that has none of the variables, and shows when the install has changed.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/state/build_state.h"

namespace cushim {

// Stored by number.
enum class Use { kUnused, kReached, kSupplied };

struct Choice {
  Resolution resolution;    // Its level, install and conflicts.
  std::string naming;       // The fingerprint of the values that led to it.
  std::string fingerprint;  // Of the install's files.
  Use use = Use::kUnused;
  int changes = 0;  // How often the build has switched installs.
};

struct Choices {
  std::vector<Choice> choices;

  // What matters of CMakeCache.txt, which is too large to read for each command.
  std::string cache_stamp;
  CacheEntries cache_entries;

  Choice* Find(const Library& library);
};

Choices LoadChoices(const BuildState& state);
void SaveChoices(const Choices& choices, BuildState& state);

}  // namespace cushim
