// Looks any header or library up in a toolkit, by what its directories hold and not by a list of
// names.
#pragma once

#include <string>

#include "lib/locate/install.h"
#include "lib/util/text.h"

namespace cushim {

// The install of RestOfToolkit() that has `header`. Not found if the toolkit of `runtime` lacks it.
Install ToolkitHeader(const Install& runtime, const std::string& header);

// The toolkit's shared libraries and archives that no row of the table claims. Stubs come last.
Words OtherToolkitLibraries(const Install& runtime);

// A stub stands for the driver when linking, and must never be loaded.
bool IsStub(const std::string& file);

}  // namespace cushim
