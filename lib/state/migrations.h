// Reads the state that earlier versions stored. tests/stored/ has samples of it. Their compiler
// links need no migration: a link's record may be in a file beside it, as that of `cmake` still is.
#pragma once

#include <string>

#include "lib/locate/origin.h"

namespace cushim {

// Version 0.1 stored an origin as a sentence, with no kind. Turns such an origin into a kind and a
// name, and leaves any other alone.
void MigrateOrigin(Origin& origin);

// Version 0.1 named the state of a directory for its path alone. `place` is that name, and this
// tells whether it holds the state of the directory that was made at `birth`.
bool HoldsStateOfVersion01(const std::string& place, int64_t birth);

}  // namespace cushim
