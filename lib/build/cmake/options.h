// Finds the cache entries and options through which a CMake project takes a library.
#pragma once

#include "lib/build/build.h"
#include "lib/build/project_options.h"
#include "lib/locate/library.h"

namespace cushim {

ProjectOptions CMakeOptionsAbout(const Library& library, const Build& build);

}  // namespace cushim
