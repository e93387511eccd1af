// Where Python imports from, found without starting it.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Set by `run` to the environment whose interpreter its command names by path.
inline constexpr absl::string_view kPythonPrefixVariable = "CUSHIM_PYTHON_PREFIX";

// Whether `path` is in an environment that pip, uv or build made for one build, and will delete.
bool IsInBuildEnvironment(const std::string& path);

// The site-packages directories of the temporary build environment, if the command runs in one.
Words BuildSitePackages(const os::Environment& env);

// The site-packages directories of the active environment, which outlasts the build.
Words SitePackages(const os::Environment& env);

// The site-packages directory that holds `path`; empty if there is none.
std::string SiteOf(const std::string& path);

}  // namespace cushim
