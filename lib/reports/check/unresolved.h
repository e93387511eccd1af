// What the loader will not be able to resolve for a file: libraries, their versions, and symbols.
#pragma once

#include <string>

#include "lib/finding/report.h"
#include "lib/reports/check/loader.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// `name` is the checked file, as the user knows it.
void ReportUnresolved(const std::string& name, const Loader& loader, Resolver& resolver,
                      Report& report);

}  // namespace cushim
