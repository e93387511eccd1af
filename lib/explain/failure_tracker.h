// Decides which errors of a log are its failure. Builds print errors all the time and go on: a
// configure step's probes, an optional part, a download that is tried again.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/explain/log_jobs.h"
#include "lib/explain/log_message.h"

namespace cushim {

inline constexpr size_t kMostLogErrors = 1000;

// Whether the line says that a job or the whole build has passed.
bool ReportsSuccess(absl::string_view line);

// What a line says about the progress of the build.
enum class LogMarker;

// A configure step counts as a job here, and so does each of its probes.
class FailureTracker {
 public:
  // Follows where jobs start and end. Call this for every line, before adding the line's message.
  void AddLine(absl::string_view line);

  void AddMessage(LogMessage message);
  // Notes that the latest error arose while the compiler was instantiating a template.
  void MarkLastErrorInstantiated();

  // The errors of the jobs that failed.
  std::vector<LogMessage> Finish();

  bool overflowed() const { return overflowed_; }

 private:
  void FollowProbe(absl::string_view line, const std::set<LogMarker>& markers);
  void FollowBuild(absl::string_view line, const std::set<LogMarker>& markers);
  void Attribute(const MakeError& job);
  void StartProbe();
  void EndProbe();
  void StartNinjaJob(bool has_failed);
  void NoteOtherWork();
  void JobPassed();
  void JobFailed();
  void BuildPassed();

  std::vector<LogMessage> errors_;
  size_t confirmed_ = 0;  // errors_[0, confirmed_) are from jobs that are known to have failed.
  // The errors of failed jobs, after which the whole build said that it had passed.
  std::vector<LogMessage> errors_before_success_;
  std::optional<LogMessage> last_status_;  // Stands in for the error of a job that prints none.
  size_t lines_in_job_ = 0;
  bool is_in_ninja_job_ = false;
  bool is_in_failed_job_ = false;
  bool is_in_probe_ = false;
  bool probe_tests_compiler_ = false;
  bool overflowed_ = false;
};

}  // namespace cushim
