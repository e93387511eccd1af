// One entry point for each parser that is written here. libFuzzer drives them, and the unit tests
// replay the inputs in corpus/.
#pragma once

#include <span>
#include <string_view>

namespace cushim {

struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view input);  // Aborts if the parser breaks one of its promises.
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace cushim
