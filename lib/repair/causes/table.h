// The table of known causes of failure. To add one, write a row in table.cc and a test.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/repair/causes/scene.h"
#include "lib/util/text.h"

namespace cushim {

// A line that a row's pattern matched, or what that line would have said.
struct Sighting {
  Words values;  // The pattern's groups, less the empty ones.
  std::string line;

  std::string value(size_t index = 0) const { return index < values.size() ? values[index] : ""; }
};

// Checks a sighting against the machine, and gives the message, the evidence and the fix. Empty if
// the machine shows that this is not the cause.
using Explanation = std::optional<Finding>;
using Explainer = Explanation(const Sighting& sighting, Scene& scene);

// What a command, or a set-up, is bound to run into.
using Predictor = std::vector<Sighting>(Scene& scene);

struct Cause {
  FindingId id;
  Stage stage;
  const char* pattern;  // For one line of output; null if no tool reports this cause.
  Explainer* explain;
  Predictor* predict = nullptr;
};

// An earlier row is the deeper cause, where a failure matches several.
absl::Span<const Cause> Causes();

}  // namespace cushim
