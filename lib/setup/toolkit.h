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

// Changes `env` so that builds find the right nvcc. That is the one of the `cuda` setting, if it is
// given, or a wheel's, if the machine has no other toolkit. Returns true only for a wheel's.
bool SelectToolkit(Resolver& resolver, os::Environment& env);

// Sets CUDA_HOME and the like where a build would otherwise miss the toolkit. `nvcc` is the real
// one on PATH, and `link` is the compiler link that now hides it; both are empty if there is none.
// `from_wheel` is the result of SelectToolkit.
void NameToolkit(const std::string& nvcc, const std::string& link, bool from_wheel,
                 os::Environment& env);

}  // namespace cushim
