// Decides which errors of a log are its failure. Builds print errors all the time and go on: a
// configure step's probes, an optional part, a download that is tried again.
#pragma once

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/explain/log_jobs.h"
#include "lib/explain/log_message.h"

namespace cushim {

inline constexpr size_t kMostLogErrors = 1000;

// Whether the line says that a step or the whole build has passed.
bool ReportsSuccess(absl::string_view line);

class FailureTracker {
 public:
  // Takes note of a line that starts or ends a step. This comes before its message is added.
  void AddLine(absl::string_view line);

  void AddMessage(LogMessage message);
  void MarkLastErrorInstantiated();

  // The errors of the steps that failed.
  std::vector<LogMessage> Finish();

  bool overflowed() const { return overflowed_; }

 private:
  void Attribute(const MakeError& job);
  void StartProbe();
  void EndProbe();
  void StepPassed();
  void StepFailed();

  std::vector<LogMessage> errors_;
  size_t confirmed_ = 0;  // The first so many are of steps that are known to have failed.
  std::vector<LogMessage>
      overcome_;  // Such errors, after which the whole build said that it passed.
  std::optional<LogMessage> last_status_;
  size_t lines_in_job_ = 0;
  bool is_in_ninja_job_ = false;
  bool is_in_failed_job_ = false;
  bool is_in_probe_ = false;
  bool probe_tests_compiler_ = false;
  bool overflowed_ = false;
};

}  // namespace cushim
