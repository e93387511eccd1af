// Runs a command for real, through its cache, and holds each attempt's output back.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/cache/cached_call.h"
#include "lib/os/supervisor.h"
#include "lib/repair/loop.h"
#include "lib/repair/plan.h"
#include "lib/state/build_state.h"

namespace cushim {

class CompilerRunner : public Runner {
 public:
  CompilerRunner(const Job& job, BuildState& state);

  absl::StatusOr<Result> Run(const Plan& plan, absl::FunctionRef<void()> meanwhile) override;

  os::Attempt& attempt(size_t index) { return attempts_[index]; }

 private:
  absl::StatusOr<os::Attempt> RunThroughCache(const Plan& plan,
                                              absl::FunctionRef<void()> meanwhile);
  absl::StatusOr<os::Attempt> Supervise(const CachedCall& call,
                                        absl::FunctionRef<void()> meanwhile);

  const Job& job_;
  BuildState& state_;
  os::Supervisor supervisor_;
  std::vector<os::Attempt> attempts_;
};

}  // namespace cushim
