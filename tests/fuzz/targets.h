// One entry point for each parser that is written here. libFuzzer drives them, and the unit tests
// replay the inputs in corpus/.
#pragma once

#include <span>

#include "absl/strings/string_view.h"

namespace cushim {

struct FuzzTarget {
  absl::string_view name;
  void (*run)(absl::string_view input);  // Aborts if the parser breaks one of its promises.
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace cushim
