// Names the cause of a failure from the table of known causes. The launcher and every report come
// through here, so that they say the same.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// Collects the lines of a tool's output, or of a log, that the table recognises.
class CauseScanner {
 public:
  // `line` is without colour codes.
  void AddLine(absl::string_view line);

  // Each cause that the machine bears out, once, with the deepest first.
  Findings Explain(Scene& scene, size_t at_most = SIZE_MAX) const;

  bool empty() const { return sightings_.empty(); }

 private:
  std::map<size_t, std::vector<Sighting>> sightings_;  // By row.
};

// Why a command failed; empty for an ordinary error in the user's code.
std::optional<Finding> CauseOfFailure(absl::string_view diagnostics, const Invocation& invocation,
                                      Resolver& resolver);

// What a command is bound to fail for, without running it. Its compiler must be located. This may
// ask nvcc and the host compiler about themselves, once for each process.
Findings PredictCauses(const Invocation& invocation, Resolver& resolver);

// The same for the set-up as a whole: its toolkits, and what the configure step found.
Findings PredictCauses(Resolver& resolver);

// The cause that one line of a tool's output would be given on this machine.
std::optional<Finding> CauseOfLine(absl::string_view line, Resolver& resolver);

}  // namespace cushim
