// Reads a log into messages, and finds its failure, in bounded memory. The log may come from
// another machine, with colour codes, prefixes, wrapped lines and jobs interleaved.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/explain/failure_tracker.h"
#include "lib/explain/include_chains.h"
#include "lib/explain/log_facts.h"
#include "lib/explain/log_jobs.h"
#include "lib/explain/log_line.h"
#include "lib/explain/log_message.h"

namespace cushim {

inline constexpr size_t kLongestLogLine = size_t{256} << 10;

struct Log {
  std::vector<LogMessage> errors;  // The errors of the jobs that failed; empty if none did.
  std::vector<LogMessage> misses;  // What a configure step did not find, and went on without.
  LogFacts facts;
  bool overflowed = false;  // The log has more than kMostLogErrors errors.

  // The error to show if the cause is unknown; null if there are none.
  const LogMessage* main_error() const;
};

class LogReader {
 public:
  void AddLine(absl::string_view raw);
  Log Finish();

 private:
  void Read(absl::string_view line);
  void ReadBlankLine();
  bool ReadAnnotation(absl::string_view line);
  bool ContinuesMessage(absl::string_view line, LogMessage::Level level) const;
  void StartMessage(absl::string_view line, LogMessage::Level level);
  void ExtendMessage(absl::string_view line, LogMessage::Level level);
  void EndMessage();
  void FollowMisses(const LogMessage& message, bool is_miss);

  PrefixRemover prefix_;
  IncludeChains chains_;
  RecentJobs jobs_;
  FailureTracker tracker_;
  Log log_;

  std::optional<LogMessage> message_;  // The message that the next line may continue.
  size_t lines_in_message_ = 0;
  size_t last_line_at_ = 0;   // Where the last line starts in the text of that message.
  bool is_complete_ = false;  // An annotation has followed, so the text can grow no more.

  // Set within the lines of a "CMake Error" or "CMake Warning", to the level of that.
  std::optional<LogMessage::Level> cmake_block_;
  bool was_blank_ = false;
  bool is_instantiating_ = false;    // g++ has said "In instantiation of" since the job began.
  bool job_has_complained_ = false;  // The next message of this job gets `follows_other`.
  size_t message_count_ = 0;
  std::optional<LogMessage> first_message_;
  std::optional<LogMessage> latest_miss_;  // Empty once another message has come after the miss.
};

Log ReadLog(absl::string_view text);

// Fails if the file cannot be read, or is no text. "-" is standard input.
absl::StatusOr<Log> ReadLogFile(const std::string& file);

}  // namespace cushim
