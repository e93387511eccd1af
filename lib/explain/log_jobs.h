// Ties a message to the job that printed it, although the lines of parallel jobs are interleaved. A
// job is one command that the build runs, such as a compile or a link.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/explain/log_message.h"
#include "lib/finding/finding.h"

namespace cushim {

struct LoggedJob {
  std::string output;       // Just ".o" for a compile that does not name its object.
  std::string command;      // Empty if the build only announces its jobs.
  bool has_failed = false;  // Ninja says so before the job's messages.
};

// The job whose command the line is, or which it announces.
std::optional<LoggedJob> JobInLine(absl::string_view line);

class RecentJobs {
 public:
  void Add(LoggedJob job);

  // Gives the message the command and the output of the latest job that could have printed it. The
  // message gets the target too, if that job is known to have failed or is the only candidate.
  void Attribute(LogMessage& message) const;

 private:
  std::deque<LoggedJob> jobs_;
};

// Make names a failed job after its messages, in a line such as "*** [RULES: OUTPUT] Error 1".
struct MakeError {
  std::string output;
  std::string target;
  Stage stage = Stage::kUnknown;
};
// Empty unless the line is of that form, and the job is a compile or a link of CMake's.
std::optional<MakeError> MakeErrorIn(absl::string_view line);

// If the failed job can have printed the message, gives the message that job's target, takes away a
// command that belongs to another job, and returns true.
bool AttributeTo(const MakeError& error, LogMessage& message);

}  // namespace cushim
