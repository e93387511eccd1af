// `--patch`: the fixes of a report as a diff of the project's CMake files. It changes no file.
#pragma once

#include <string>

#include "lib/finding/finding.h"
#include "lib/util/text.h"

namespace cushim {

struct ProjectPatch {
  std::string diff;  // To be applied in the source directory.
  Words left_out;    // A message for each finding that is not in it, and for what else it needs.
};

ProjectPatch PatchFor(const Findings& findings, const std::string& build_dir);

}  // namespace cushim
