// Keeps cushim from running itself when it also stands on PATH under a compiler's name.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/command/chain.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The words that the link at `file` stands for. Gives `env` the link's defaults, and moves its
// directory to the end of PATH, so that a cache which looks the compiler up finds the real one.
absl::StatusOr<Words> ExpandCompilerLink(const std::string& file, os::Environment& env);

// Expands each link in the chain. Returns whether there was one.
bool ExpandCompilerLinks(Chain& chain);

}  // namespace cushim
