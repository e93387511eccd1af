// The install that a setting, CMake's cache or the environment names.
#pragma once

#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"

namespace cushim {

// What the values of one `level` of the `naming` lead to. Undecided if they name nothing.
Resolution ResolveLevel(const Library& library, const Naming& naming, Level level,
                        const Preference& preference = {});

// Records in the `winner` that a `lower` level names some other install. If CMake's cache has won
// over the environment for a standalone library, that is also a conflict.
void NoteLowerLevel(const Resolution& lower, const Naming& naming, Resolution& winner);

}  // namespace cushim
