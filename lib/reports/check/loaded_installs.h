// Which install of each library a file will load, and whether that is the one that was meant.
#pragma once

#include "lib/finding/report.h"
#include "lib/reports/check/checked_file.h"
#include "lib/reports/check/loader.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// The `loader` must have loaded the `file`.
Report CheckLoadedInstalls(const CheckedFile& file, const Loader& loader, Resolver& resolver);

}  // namespace cushim
