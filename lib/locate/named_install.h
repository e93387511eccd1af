// Levels 1 to 3: the install that a setting, CMake's cache or the environment names.
#pragma once

#include <string>

#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/util/text.h"

namespace cushim {

struct Naming {
  NamedValues setting;
  NamedValues cmake;
  NamedValues environment;

  std::string home;
  std::string relative_to;  // Empty where a relative path has no one meaning, and is refused.
  Words nearby;             // Where a refused path may have been meant from.
  std::string build_dir;    // For the command in a fix.

  bool empty() const { return setting.empty() && cmake.empty() && environment.empty(); }

  // Changes when any value does, or what it points to.
  std::string Fingerprint() const;
};

Resolution ResolveNamed(const Library& library, const Naming& naming,
                        const Preference& preference = {});

}  // namespace cushim
