// Makes a plan whose views are in the first directory that can safely hold them.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"

namespace cushim {

class ViewStore {
 public:
  enum class Lifetime {
    kCache,    // For a command that is about to run.
    kLasting,  // For paths that are written into a file.
    kUnused,   // For a plan that is only shown: nothing is created.
  };

  ViewStore(const os::Environment& env, Lifetime lifetime) : env_(env), lifetime_(lifetime) {}

  absl::StatusOr<Plan> Realize(const Invocation& invocation, const std::vector<Supply>& supplies,
                               PlanOptions options);

 private:
  const os::Environment& env_;
  Lifetime lifetime_;
  std::optional<os::TemporaryDirectory> last_resort_;
};

}  // namespace cushim
