// `--patch`: the fixes of a report as a diff of the project's CMake files. It changes no file.
#pragma once

#include <string>

#include "lib/finding/finding.h"
#include "lib/util/text.h"

namespace cushim {

struct ProjectPatch {
  std::string diff;  // To be applied in the root of the repository, or else of the sources.
  Words left_out;    // Lines about each finding that is not in it, and about what else it needs.
};

ProjectPatch PatchFor(const Findings& findings);

}  // namespace cushim
