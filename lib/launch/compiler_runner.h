// Runs a command for real, through its cache, and holds each attempt's output back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/admission/admission.h"
#include "lib/cache/cache.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"
#include "lib/repair/loop.h"
#include "lib/repair/plan.h"
#include "lib/settings/settings.h"
#include "lib/state/build_state.h"
#include "lib/state/compile_log.h"
#include "lib/state/output_records.h"
#include "lib/util/text.h"

namespace cushim {

// What the launcher was asked to run, and through what.
struct LaunchRequest {
  const Settings& settings;
  const os::Environment& env;
  const Invocation& invocation;
  const std::vector<Words>& wrappers;  // The user's own.
  CompilerCache cache;
};

// Marks a cushim that CMake runs beside a checker, and that has only to cache its compile.
inline constexpr absl::string_view kOnlyCacheVariable = "CUSHIM_ONLY_CACHE";

// The settings that such a cushim is handed, in their variables.
inline constexpr absl::string_view kAdmissionSettings[] = {"memory", "threads"};

class CompilerRunner : public Runner {
 public:
  CompilerRunner(const LaunchRequest& request, BuildState& state);

  absl::StatusOr<Result> Run(const Plan& plan, absl::FunctionRef<void()> meanwhile) override;

  os::Attempt& attempt(size_t index) { return attempts_[index]; }

  // The source and its headers in the last attempt; empty unless the cache has found them out.
  const Words& included() const { return included_; }

  // What the cache made of the last attempt. Its times and names are left to the caller.
  LoggedCompile logged() const;

  // Set if the compiler could not fit into the machine's memory.
  std::optional<Finding> out_of_memory() const;

 private:
  using Meanwhile = absl::FunctionRef<void()>;

  absl::StatusOr<os::Attempt> RunWith(const CacheUse& use, const Words& command,
                                      Meanwhile meanwhile);
  absl::StatusOr<os::Attempt> RunWithOwnKey(const Words& command, Meanwhile meanwhile);
  absl::StatusOr<os::Attempt> RunBesideChecker(std::vector<Words> wrappers, const Words& command,
                                               Meanwhile meanwhile);
  absl::StatusOr<os::Attempt> RunBehindCache(const Words& command, Meanwhile meanwhile);
  absl::StatusOr<os::Attempt> RunWithoutCache(const Words& prefix, const Words& command,
                                              Meanwhile meanwhile);
  absl::StatusOr<os::Attempt> RunAdmitted(const std::vector<Words>& wrappers, const Words& command,
                                          const os::Environment& env, Meanwhile meanwhile);
  absl::StatusOr<os::Attempt> Supervise(const Words& words, const os::Environment& env,
                                        Meanwhile meanwhile, const os::Watcher& watch = nullptr);
  Admission* admission();
  void NoteUncached(const absl::Status& reason);
  void WarnOfCache(std::string message, std::string evidence);

  const LaunchRequest& request_;
  BuildState& state_;
  OutputRecords records_;
  os::Supervisor supervisor_;
  std::vector<os::Attempt> attempts_;
  Words included_;
  LoggedCompile logged_;
  std::optional<Admission> admission_;
};

}  // namespace cushim
