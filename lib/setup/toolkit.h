// Supplies a CUDA toolkit to builds that derive its place from nvcc, whatever its layout.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// Symlinks that make a directory whose `bin` holds a link to nvcc look like the toolkit at `root`.
std::vector<ViewEntry> MirrorToolkit(const std::string& root);

// With the `cuda` setting, makes that toolkit's nvcc the one to find. With no toolkit but a wheel,
// makes it the wheel's. Returns whether it is the wheel's.
bool SelectToolkit(Resolver& resolver, os::Environment& env);

// Sets the variables without which a build would miss the toolkit of the nvcc on PATH, given that
// it finds `link` in that nvcc's place.
void NameToolkit(const std::string& nvcc, const std::string& link, bool from_wheel,
                 os::Environment& env);

}  // namespace cushim
