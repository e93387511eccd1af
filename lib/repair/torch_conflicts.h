// Where a build would not agree with what its PyTorch loads.
#pragma once

#include <optional>

#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/resolution.h"
#include "lib/locate/torch.h"

namespace cushim {

// A conflict if the user has `named` another install than the one that PyTorch loads.
std::optional<Finding> OtherThanTorchs(const Torch& torch, const Resolution& named);

// A conflict if the toolkit is of another CUDA major than PyTorch was built for.
std::optional<Finding> OtherCudaThanTorchs(const Torch& torch, const Install& toolkit);

}  // namespace cushim
