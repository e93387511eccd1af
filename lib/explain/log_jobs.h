// Ties a message to the include chain and the command that it belongs to, although the lines of
// parallel jobs are interleaved.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/explain/log_message.h"
#include "lib/util/text.h"

namespace cushim {

class IncludeChains {
 public:
  // Returns whether the line is part of a chain.
  bool AddLine(absl::string_view line);

  // Gives a compiler's message its file, and the chain that leads there.
  void Place(LogMessage& message);

 private:
  struct Pending {
    Words places;          // Outermost first.
    bool is_open = false;  // g++ goes on outwards, on the next line.
  };

  std::vector<Pending> pending_;
};

struct LoggedJob {
  std::string output;
  std::string command;      // Empty if the build only announces its jobs.
  bool has_failed = false;  // Ninja says so before the job's messages.
};

// The job whose command the line is, or which it announces.
std::optional<LoggedJob> JobInLine(absl::string_view line);

class RecentJobs {
 public:
  void Add(LoggedJob job);

  // Gives the message the command and the target of the latest job that could have printed it.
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
std::optional<MakeError> MakeErrorIn(absl::string_view line);

// Gives the message that job's target, if the job can have printed it. Returns whether it can.
bool AttributeTo(const MakeError& error, LogMessage& message);

}  // namespace cushim
