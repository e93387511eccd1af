// The key of a compile: a digest of all that its result depends on.
#pragma once

#include <string>

#include "lib/cache/inputs.h"

namespace cushim {

// Looks at nothing but `inputs`.
std::string KeyOf(const CompileInputs& inputs);

// A name for the output that no other object of a link has. The next build gets the same name.
std::string PlaceOfOutput(const KeyRequest& request);

}  // namespace cushim
