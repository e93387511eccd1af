// Finds where a command would use another copy of a library than the one that is named.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/resolve/command_lookup.h"
#include "lib/state/choices.h"

namespace cushim {

// Another copy of a library that the command would take in place of the named install.
struct Shadow {
  Finding finding;
  std::optional<Need> override_need;  // Empty if no addition could make the named install win.
  // If set, the shadow matters only if the depfile lists this header. Most PyTorch extensions use
  // no cuDNN, so it does no harm that they could reach another copy than PyTorch's.
  std::string only_if_included;
  // The build took the other copy from a variable that `run` set before the command's own Python
  // environment existed. cushim caused such a shadow, so it is overridden whatever the setting.
  bool is_from_run = false;
};

struct Conflicts {
  Findings of_install;  // True of every command of the build.
  std::vector<Shadow> shadows;
  Choices uses;  // Each named install, and whether the command reaches it.
};

// Compares what the command would take with each named install. An install also counts as named if
// the command's PyTorch loads it, if it is a wheel in the build environment, or if a repair has
// added it. For any other library, a link is only compared with its objects' headers. This function
// runs for every command, so it starts no process and does not search the machine.
Conflicts FindConflicts(CommandLookup& lookup);

// A conflict if the library was built for another CUDA major than `toolkit` is.
std::optional<Finding> CudaMismatch(const Install& install, const Install& toolkit);

// An error if the install's library is built for another processor than `machine`.
std::optional<Finding> WrongMachine(const Install& install, const std::string& machine);

// A copy whose main header is there without its siblings.
Finding IncompleteCopy(const Library& library, const Headers& copy, const Install& named);

}  // namespace cushim
