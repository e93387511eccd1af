// Reads what each statement of a build.ninja makes, and from what.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "lib/util/text.h"

namespace cushim {

struct NinjaEdge {
  std::string rule;
  Words outputs;
  Words inputs;  // Without those that only set an order.
};

// Follows `include` and `subninja`. Paths are as written, with variables expanded.
void ReadNinjaFile(const std::string& build_dir, absl::FunctionRef<void(NinjaEdge)> take);

}  // namespace cushim
