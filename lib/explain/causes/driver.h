// Causes that lie in the NVIDIA driver, or in what it can run.
#pragma once

#include <string>

#include "lib/explain/context.h"
#include "lib/finding/finding.h"

namespace cushim {

// For one of the driver's libraries, `name`, that the loader did not find. Looks for it where WSL,
// containers, NixOS and the toolkit's compat package keep it.
Finding DriverNotFound(const std::string& name, DiagnosisContext& context);

}  // namespace cushim
