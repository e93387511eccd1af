// Short names for contents. They are stored, so the function must never change.
#pragma once

#include <string>

#include "lib/util/text.h"

namespace cushim {

// 16 hexadecimal digits that identify the sequence `parts`.
std::string Digest(const Words& parts);

}  // namespace cushim
