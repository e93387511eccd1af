// The BuildSystem for a Makefile, which may have come from autoconf's `configure`.
#include "absl/strings/str_cat.h"
#include "lib/build/build_system.h"

namespace cushim {
namespace {

class Make : public BuildSystem {
 public:
  std::string Phrase(const Change& change, const Build&) const override {
    return absl::StrCat("in the Makefile, ", change.flags);
  }

  std::string HowToCoverNvcc() const override {
    return "have it run plain `nvcc`, as with `make NVCC=nvcc`";
  }
};

}  // namespace

const BuildSystem& MakeSystem() {
  static const Make make;
  return make;
}

}  // namespace cushim
