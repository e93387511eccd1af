// Puts cushim in front of the compilers, by every route that build systems take to one.
#pragma once

#include "absl/status/status.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// `defaults` are recorded with each alias, for a later build from a shell that lacks them.
absl::Status InterposeCompilers(const Words& defaults, os::Environment& env);

// Takes the aliases of an earlier set-up off PATH.
void RemoveAliasesFromPath(os::Environment& env);

}  // namespace cushim
