// The most memory that one thread of each file's compile took last time.
#pragma once

#include <cstdint>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"

namespace cushim {

// 0 if the file is new. `compile` must have a source.
int64_t LoadPeak(const Invocation& compile, const os::Environment& env);
void SavePeak(const Invocation& compile, int64_t bytes, const os::Environment& env);

}  // namespace cushim
