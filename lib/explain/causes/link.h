// Causes that show when CUDA objects are linked.
#pragma once

#include <string>

#include "lib/explain/context.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"

namespace cushim {

// For relocatable device code that went into a link without `nvcc -dlink`.
Finding NoDeviceLink(const DiagnosisContext& context);

// For a library of the toolkit or the driver that the library table does not have. Empty for any
// other name, which may be the project's own. `cache_entry` is where CMake wants its path, if
// known.
Diagnosis MissingNvidiaLibrary(const std::string& link_name, DiagnosisContext& context,
                               const std::string& cache_entry = "");

}  // namespace cushim
