// Where the real packages that tests and benchmarks use are kept.
#pragma once

#include <string>

#include "lib/os/environment.h"
#include "lib/util/path.h"

namespace cushim {

inline std::string PackagesDir() {
  const os::Environment outer = os::Environment::Inherited();
  if (outer.IsSet("CUSHIM_TEST_PACKAGES")) return std::string(outer.Get("CUSHIM_TEST_PACKAGES"));
  return JoinPath(outer.BaseDirectory("XDG_CACHE_HOME", ".cache"), "cushim-test-packages");
}

}  // namespace cushim
