// Gives libFuzzer the target that CUSHIM_FUZZ_TARGET names.
#include <cstdint>
#include <cstdlib>

#include "lib/os/environment.h"
#include "tests/fuzz/targets.h"

namespace {

const cushim::FuzzTarget& ChosenTarget() {
  const cushim::os::Environment env = cushim::os::Environment::Inherited();
  for (const cushim::FuzzTarget& target : cushim::FuzzTargets()) {
    if (target.name == env.Get("CUSHIM_FUZZ_TARGET")) return target;
  }
  std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const cushim::FuzzTarget& target = ChosenTarget();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
