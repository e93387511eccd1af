// Looks for an install in the usual places when nothing names one.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Place {
  std::string path;
  Origin origin;
  bool searched_by_builds = false;  // Configure steps look here unasked.
};

// What is known of the build, beyond the environment.
struct SearchHints {
  std::vector<Place> first;  // Where the command already takes the library's other half from.
  Install toolkit;           // Not found if the build has none.
  std::string sysroot;
  std::string cmake_prefix_path;  // From the cache.
};

// Where the library's wheel would be in each of the site-packages directories.
std::vector<Place> WheelsIn(const Library& library, const Words& sites);

// Where to look, in order.
std::vector<Place> PlacesToSearch(const Library& library, const os::Environment& env,
                                  const SearchHints& hints);

// Every place where an install may lie: those of PlacesToSearch, beside the ones that are `named`,
// in /opt, and in other conda environments. An install that only these reveal is offered to the
// user, and never added to a command.
Words RootsInSight(const Library& library, Words named, const os::Environment& env,
                   const std::string& sysroot = "");

// What an install must be and have to be chosen.
struct Wanted {
  Preference preference;
  bool headers = false;
  bool binaries = false;
  std::string header;  // The one that is missing, if that is known.
};

// The first suitable install. All others are listed as passed over, with the reason.
Resolution Discover(const Library& library, const std::vector<Place>& places, const Wanted& wanted);

}  // namespace cushim
