// The part of `doctor` on the active PyTorch.
#pragma once

#include "lib/finding/report.h"
#include "lib/resolve/resolver.h"

namespace cushim {

void ExamineTorch(Resolver& resolver, Report& report);

}  // namespace cushim
