#include "lib/explain/failure_tracker.h"

#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/log_jobs.h"
#include "lib/explain/log_message.h"
#include "lib/finding/finding.h"
#include "lib/util/pattern.h"
#include "re2/re2.h"
#include "re2/set.h"

namespace cushim {

enum class LogMarker {
  kProbe,           // A probe of a configure step starts.
  kCompilerTest,    // The probe tests the compiler itself.
  kNinjaJob,        // Ninja's "[3/10] ...".
  kNinjaFailedJob,  // Ninja's "FAILED: ...", which comes before the job's output.
  kOtherWork,       // The build goes on: a status line, a command, or a change of directory.
  kJobPassed,
  kBuildPassed,
  kJobFailed,
  kConfigureFailed
};

namespace {

constexpr std::pair<LogMarker, const char*> kMarkers[] = {
    // In the logs of CMake, Meson and autoconf, each check ends where the next one starts.
    {LogMarker::kProbe,
     R"(^kind: "(?:try_|message)|^Running compile:|^Sanity testing|^configure:\d+: checking|^Compiling the \w+ compiler identification|^(?:Determining|Performing|Detecting|Checking) .* with the following)"},
    {LogMarker::kCompilerTest,
     R"(identification source file .* failed|Check for working \w+ compiler|compiler works failed|^Sanity testing|Detecting \w+ compiler ABI)"},
    {LogMarker::kNinjaJob, R"(^\[\d+/\d+\] )"},
    {LogMarker::kNinjaFailedJob, R"(^FAILED: (?:\[code=\d+\] )?(?:\S*[./]|\S+$))"},
    {LogMarker::kOtherWork, R"(^-- [A-Z]|^\[ *\d+%\] | -o \S|: Entering directory )"},
    {LogMarker::kJobPassed,
     R"(^-- Configuring done|^Build targets in project|config\.status: creating|\] Error \d+ \(ignored\)$|^#\d+ DONE)"},
    {LogMarker::kBuildPassed,
     R"(Successfully (?:installed|built)|Installed \d+ packages? in|^configure: exit 0|(?i:\bbuild (?:succeeded|successful|completed successfully))|Finished: SUCCESS|Job succeeded|^\[100%\] Built target|^-- Build files have been written|100% tests passed|^=* ?\d+ passed\b[^e]*(?:(?:skipped|deselected)[^e]*)?$)"},
    {LogMarker::kJobFailed,
     R"(: \*\*\* .*(?:Error \d+|Stop\.|Killed)$|ninja: (?:build stopped|error)|Failed (?:building|to build)|did not complete successfully|completed with exit code|failed with exit)"},
    {LogMarker::kConfigureFailed,
     R"(^CMake Error|meson\.build:[\d:]+ ERROR|^configure:(?:\d+:)? error)"},
};

std::set<LogMarker> MarkersIn(absl::string_view line) {
  static const RE2::Set& patterns = *[] {
    auto* set = new RE2::Set(RE2::Options(RE2::Latin1), RE2::UNANCHORED);
    for (const auto& [marker, pattern] : kMarkers) set->Add(pattern, /*error=*/nullptr);
    set->Compile();
    return set;
  }();
  std::vector<int> hits;
  patterns.Match({line.data(), line.size()}, &hits);
  std::set<LogMarker> markers;
  for (const int hit : hits) markers.insert(kMarkers[hit].first);
  return markers;
}

bool HasSuccess(const std::set<LogMarker>& markers) {
  return markers.contains(LogMarker::kJobPassed) || markers.contains(LogMarker::kBuildPassed);
}

// Whether a tool marked the message as an error, and the build did not go on after it.
bool IsOwnError(const LogMessage& message) {
  return message.level == LogMessage::Level::kError && !message.was_passed;
}

bool IsExceptionUnrelatedToGpu(const LogMessage& message) {
  return HasMatch(message.text, R"(^[\w.]+(?:Error|Exception): )") &&
         !HasMatch(message.text, "(?i)cuda|dnn|blas|gpu|nccl|device|librar");
}

}  // namespace

bool ReportsSuccess(absl::string_view line) { return HasSuccess(MarkersIn(line)); }

void FailureTracker::AddLine(absl::string_view line) {
  ++lines_in_job_;
  const std::set<LogMarker> markers = MarkersIn(line);
  if (markers.contains(LogMarker::kProbe)) StartProbe();
  if (is_in_probe_) {
    FollowProbe(line, markers);
    // A probe runs a build of its own, which may fail without failing the configure step.
    if (!markers.contains(LogMarker::kConfigureFailed)) return;
    EndProbe();
  }
  FollowBuild(line, markers);
}

void FailureTracker::FollowProbe(absl::string_view line, const std::set<LogMarker>& markers) {
  if (markers.contains(LogMarker::kCompilerTest)) probe_tests_compiler_ = true;
  if (!HasSuccess(markers)) return;
  JobPassed();
  // "[100%] Built target" is from the probe's own build. Any other success is from outside it.
  if (!absl::StartsWith(line, "[")) is_in_probe_ = false;
}

// Follows a line outside any probe. A line may have several markers, and each takes effect.
void FailureTracker::FollowBuild(absl::string_view line, const std::set<LogMarker>& markers) {
  const bool starts_failed_job = markers.contains(LogMarker::kNinjaFailedJob);
  if (markers.contains(LogMarker::kNinjaJob) || starts_failed_job) StartNinjaJob(starts_failed_job);
  if (markers.contains(LogMarker::kOtherWork) || starts_failed_job) NoteOtherWork();

  const bool job_failed = markers.contains(LogMarker::kJobFailed);
  const bool configure_failed = markers.contains(LogMarker::kConfigureFailed);
  if (job_failed) {
    if (const std::optional<MakeError> error = MakeErrorIn(line)) Attribute(*error);
  }
  // A configure step prints an error when it stops, so no status line need stand in for one.
  if (configure_failed) last_status_.reset();
  if (job_failed || configure_failed) JobFailed();

  if (markers.contains(LogMarker::kJobPassed)) JobPassed();
  if (markers.contains(LogMarker::kBuildPassed)) BuildPassed();
}

void FailureTracker::StartNinjaJob(bool has_failed) {
  // Ninja says "FAILED" before a job's output, so a job without that has passed.
  if (is_in_failed_job_) JobFailed();
  if (is_in_ninja_job_) JobPassed();
  is_in_ninja_job_ = true;
  lines_in_job_ = 0;
  is_in_failed_job_ = has_failed;
}

// The build has gone on, so the errors that are not yet confirmed did not stop it.
void FailureTracker::NoteOtherWork() {
  for (size_t i = confirmed_; i < errors_.size(); ++i) {
    // A compiler's or linker's error is exempt: under make -j, other jobs go on between such an
    // error and the end of its job.
    const bool is_from_compile_or_link =
        errors_[i].stage == Stage::kCompile || errors_[i].stage == Stage::kLink;
    if (!is_from_compile_or_link) errors_[i].was_passed = true;
  }
}

// Keeps each distinct error or relay, and drops warnings. Of the status lines it keeps one, in case
// the job fails without an error.
void FailureTracker::AddMessage(LogMessage message) {
  if (message.level == LogMessage::Level::kStatus) {
    // That is the latest line, except in a failed Ninja job. There it is the first line of the
    // job's output, which follows the line in which Ninja repeats the command.
    const bool is_first_output = !last_status_ && lines_in_job_ > 1;
    if (!is_in_failed_job_ || is_first_output) last_status_ = std::move(message);
    return;
  }
  if (message.level == LogMessage::Level::kWarning) return;
  // Frameworks such as TensorFlow log CUDA errors and go on. If the program then dies of an
  // exception that has nothing to do with a GPU, those errors were not the cause.
  if (IsExceptionUnrelatedToGpu(message)) {
    for (LogMessage& error : errors_) {
      if (HasMatch(error.heading, R"(^E\d{4} |: E \S+:\d+\] )")) error.was_passed = true;
    }
  }
  const auto is_same = [&](const LogMessage& other) {
    return other.text == message.text && other.target == message.target &&
           other.include_chain == message.include_chain;
  };
  if (errors_.size() >= kMostLogErrors) {
    overflowed_ = true;
  } else if (absl::c_none_of(errors_, is_same)) {
    errors_.push_back(std::move(message));
  }
  // A configure step's own error stops it, so no job that passes later can undo that error.
  if (!is_in_probe_ && errors_.back().stage == Stage::kConfigure) confirmed_ = errors_.size();
}

// Make has named a failed job. Gives its target to the errors that the job can have printed.
void FailureTracker::Attribute(const MakeError& job) {
  bool has_own_message = false;
  for (size_t i = confirmed_; i < errors_.size(); ++i) {
    if (AttributeTo(job, errors_[i])) has_own_message = true;
  }
  if (has_own_message) return;
  // Under make -j, this job's errors came before the end of another job, and were taken for that
  // job's. An error that names its source file can be put right. Any other loses its doubtful
  // target.
  for (LogMessage& error : errors_) {
    if (IsSourceFile(error.source())) {
      AttributeTo(job, error);
    } else if (error.stage == job.stage && error.target != job.target) {
      error.target.clear();
    }
  }
}

void FailureTracker::MarkLastErrorInstantiated() {
  if (!errors_.empty()) errors_.back().is_in_instantiation = true;
}

std::vector<LogMessage> FailureTracker::Finish() {
  if (is_in_probe_) EndProbe();
  if (is_in_failed_job_) JobFailed();
  // Errors that the build went on from are kept only if there is no better one.
  if (absl::c_any_of(errors_, IsOwnError))
    std::erase_if(errors_, [](const LogMessage& error) { return error.was_passed; });
  return std::move(errors_);
}

// The configure step has gone on to a new probe, so the errors of the one before did not stop it.
void FailureTracker::StartProbe() {
  JobPassed();
  is_in_probe_ = true;
  probe_tests_compiler_ = false;
}

// A failure stops the configure step, so only its last probe can be one. Even that may have been
// a check for something optional, unless it tested the compiler itself.
void FailureTracker::EndProbe() {
  if (!probe_tests_compiler_) JobPassed();
  is_in_probe_ = false;
}

// Forgets the errors since the last failed job.
void FailureTracker::JobPassed() {
  errors_.resize(confirmed_);
  last_status_.reset();
}

// Confirms all errors so far as those of failed jobs, so that no later JobPassed forgets them.
void FailureTracker::JobFailed() {
  // pip says "Successfully built" of some packages before it says "Failed to build" of the others,
  // so the errors that BuildPassed put aside count again.
  if (errors_.empty()) errors_ = std::exchange(errors_before_success_, {});
  // A program may fail without a word that marks an error. What it said is then all there is.
  const bool has_only_status = last_status_ && absl::c_none_of(errors_, IsOwnError);
  if (has_only_status && errors_.size() < kMostLogErrors) {
    last_status_->level = LogMessage::Level::kRelay;
    errors_.push_back(*std::move(last_status_));
  }
  last_status_.reset();
  confirmed_ = errors_.size();
  is_in_ninja_job_ = false;
  is_in_failed_job_ = false;
}

// Puts even the confirmed errors aside, since the build as a whole has succeeded in spite of them.
void FailureTracker::BuildPassed() {
  JobPassed();
  if (!errors_.empty()) errors_before_success_ = std::exchange(errors_, {});
  confirmed_ = 0;
}

}  // namespace cushim
