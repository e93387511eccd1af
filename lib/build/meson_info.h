// Reads what Meson has recorded about a build directory.
#pragma once

#include <string>
#include <vector>

#include "lib/util/text.h"

namespace cushim {

// One of the project's own options.
struct MesonOption {
  std::string name;
  std::string type;  // "boolean", "feature", "string" or "array".
  Words values;      // A boolean is "true" or "false".
  bool is_set_by_user = false;
};

// Whether Meson has begun to set the directory up, even if that has failed.
bool HasMesonLog(const std::string& build_dir);

// Each is empty if the directory has not been set up.
std::string MesonSourceDirectory(const std::string& build_dir);
std::vector<MesonOption> MesonOptions(const std::string& build_dir);
std::string MesonLog(const std::string& build_dir);

}  // namespace cushim
