// Causes that keep a PyTorch extension from building or importing.
#pragma once

#include <string>

#include "lib/explain/context.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"

namespace cushim {

// For one of torch's own libraries, `name`, that the loader did not find for an extension: torch
// was not imported first, has no CUDA, or is of a version without that library.
Finding TorchLibraryNotFound(const std::string& name, DiagnosisContext& context);

// For an undefined `symbol` at import, which means another C++ ABI or another version of torch.
// Empty unless the mangled name is in one of torch's namespaces.
Diagnosis TorchSymbolNotFound(const std::string& symbol, DiagnosisContext& context);

}  // namespace cushim
