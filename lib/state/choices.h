// Which install of each library a build uses. The record spares each command the search, lets a
// build go on in a shell that has none of the variables, and shows when the install has changed.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/library.h"
#include "lib/locate/resolution.h"
#include "lib/state/build_state.h"

namespace cushim {

// How far the build has used an install. The numbers are stored, so they must not change.
enum class Use { kUnused = 0, kReached = 1, kAddedByRepair = 2 };

struct Choice {
  Resolution resolution;  // Its level, naming, install and conflicts.
  Use use = Use::kUnused;
  std::string fingerprint;  // Of the install's files.
  int changes = 0;          // How often the build has switched installs.
};

using Choices = std::vector<Choice>;

// Null if the build has made no choice for the library.
const Choice* FindChoice(const Choices& choices, const Library& library);

// Whether objects built with the `earlier` choice should not be mixed with ones built with `now`.
bool IsChange(const Choice& earlier, const Resolution& now);

Choices LoadChoices(const BuildState& state);

// Adds what one command used to what is stored. Safe against other commands doing the same. With
// `keep_earlier`, a change of install is left for a later command to report. If it adds nothing to
// `loaded`, which the command read at its start, the state is not touched.
void StoreChoices(const Choices& used, const Choices& loaded, bool keep_earlier, BuildState& state);

}  // namespace cushim
