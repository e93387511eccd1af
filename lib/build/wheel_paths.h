// Run paths into Python wheels, which must hold in whichever environment an extension is installed
// in.
#pragma once

#include <string>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Whether the link makes a shared library for a Python package, going by its path, its name, or its
// being built for a wheel.
bool IsPythonExtension(const Invocation& invocation);

// The run path entries that lead the link's output to the libraries in `dir`. None of them is in a
// temporary build environment.
Words RunPathsTo(const std::string& dir, const Invocation& invocation, const os::Environment& env);

}  // namespace cushim
