// What the loader will not be able to resolve for a file: libraries, their versions, and symbols.
#pragma once

#include "lib/finding/finding.h"
#include "lib/reports/check/checked_file.h"
#include "lib/reports/check/loader.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

// Looking up only the symbols of NVIDIA's libraries is much faster than looking up all.
enum class SymbolsToCheck { kAll, kNvidias };

struct Unresolved {
  Findings findings;
  Words hints;
};

// The `loader` must have loaded the `file`.
Unresolved FindUnresolved(const CheckedFile& file, const Loader& loader, SymbolsToCheck symbols,
                          Resolver& resolver);

}  // namespace cushim
