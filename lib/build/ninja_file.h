// All that cushim reads from a build.ninja.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "lib/util/text.h"

namespace cushim {

bool HasNinjaFile(const std::string& build_dir);

// Empty if the build has no build.ninja.
std::string NinjaFileText(const std::string& build_dir);

// The words that each compile and link rule of a Meson build starts with.
std::vector<Words> CompilersOfMeson(const std::string& build_dir);

// With short object names, CMake puts a target's objects in .o/HASH. Returns the target for each
// HASH.
std::map<std::string, std::string> TargetsByShortDirectory(const std::string& build_dir);

struct NinjaEdge {
  std::string rule;
  Words outputs;
  Words inputs;  // Without those that only set an order.
};

// Follows `include` and `subninja`. Paths are as written, with variables expanded.
void ReadNinjaFile(const std::string& build_dir, absl::FunctionRef<void(NinjaEdge)> take);

// Where PyTorch has put the Ninja file of the extension whose root is `dir`; empty if it has not.
std::string SetuptoolsBuildIn(const std::string& dir);

}  // namespace cushim
