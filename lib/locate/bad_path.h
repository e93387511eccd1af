// Explains why a path that the user or CMake named holds no usable install.
#pragma once

#include <string>

#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"

namespace cushim {

// `found` is whatever the value did lead to, such as headers without their siblings.
Finding BadPath(const NamedValue& named, const Install& found, const Naming& naming, Level level);

// How to make CMake forget what it cached for `library`, and take `root` instead.
std::string ReconfigureFix(const Library& library, const Naming& naming, const std::string& root);

}  // namespace cushim
