// Puts views on disk. A view is checked before each use, and rebuilt if anything in it is wrong.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "lib/os/writing.h"
#include "lib/plan/plan.h"

namespace cushim {

// Safe against other processes doing the same, and against being killed at any point.
absl::Status EnsureView(const View& view);

class ViewStore {
 public:
  enum class Lifetime {
    kCache,    // For a command that is about to run.
    kLasting,  // For paths that are written into a file.
    kUnused,   // For a plan that is only shown: nothing is created.
  };

  ViewStore(const os::Environment& env, Lifetime lifetime) : env_(env), lifetime_(lifetime) {}

  // Makes the plan, with its views in the first place that can safely hold them.
  absl::StatusOr<Plan> Realize(const Invocation& invocation, const std::vector<Supply>& supplies,
                               PlanOptions options);

 private:
  const os::Environment& env_;
  Lifetime lifetime_;
  std::optional<os::TemporaryDirectory> last_resort_;
};

}  // namespace cushim
