// Makes a plan whose views are in the first directory that can safely hold them.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"

namespace cushim {

class ViewStore {
 public:
  // How long the views must last.
  enum class Lifetime {
    kBuild,      // For a command of the build, whose depfile may name the views.
    kTemporary,  // For a dry run. The views are removed with this object.
    kLasting,    // For paths that are written into a file.
    kUnused,     // For a plan that is only shown: nothing is created.
  };

  ViewStore(const Build& build, const os::Environment& env, Lifetime lifetime)
      : build_(build), env_(env), lifetime_(lifetime) {}

  // Makes the plan for `remedies`, and creates its views. `options.views_dir` is ignored.
  absl::StatusOr<Plan> Realize(const Invocation& invocation, const std::vector<Remedy>& remedies,
                               PlanOptions options);
  void StopCreating() { lifetime_ = Lifetime::kUnused; }

 private:
  const Build& build_;
  const os::Environment& env_;
  Lifetime lifetime_;
  std::optional<os::TemporaryDirectory> temporary_;
};

}  // namespace cushim
