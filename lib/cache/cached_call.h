// One attempt at a command, as it is handed to the compiler cache.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/cache/cache.h"
#include "lib/cache/ccache_config.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"
#include "lib/settings/settings.h"
#include "lib/state/build_state.h"
#include "lib/util/text.h"

namespace cushim {

// What the launcher was asked to run, and through what.
struct Job {
  const Settings& settings;
  const os::Environment& env;
  const Invocation& invocation;
  const std::vector<Words>& wrappers;  // The user's own.
  CompilerCache cache;
};

class CachedCall {
 public:
  // Through the job's cache, with a key that covers all that the result depends on. An error says
  // why the cache cannot work.
  static absl::StatusOr<CachedCall> Through(const Job& job, const Plan& plan);

  // With the cache left out or switched off.
  static CachedCall Around(const Job& job, const Plan& plan, absl::string_view reason);

  const Words& words() const { return words_; }
  const os::Environment& env() const { return env_; }
  const std::string& bypass_reason() const { return bypass_reason_; }

  // Completes the outputs of a run. If that fails, or the run's `errors` show that the compiler
  // never had its say, the command must be run again around the cache. The error is then
  // Unavailable if the cache is at fault, and Aborted if this command is.
  absl::Status Finish(bool succeeded, absl::string_view errors, BuildState& state) const;

 private:
  CachedCall(const Job& job, const Plan& plan);

  absl::Status AddKey(const std::string& text, const CcacheConfig& config);
  void Configure(const std::string& key, absl::string_view variable, const std::string& value);

  std::vector<Words> wrappers_;
  Words words_;
  os::Environment env_;
  std::string added_cache_;
  std::string bypass_reason_;
  std::optional<os::TemporaryDirectory> scratch_;
  std::optional<Invocation> respelled_;  // The nvcc compile that `words_` stands for.
};

}  // namespace cushim
