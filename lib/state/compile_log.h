// A line for each compile that went through cushim, for `stats` and for the account that `run`
// gives. Writers only append, so neither a parallel nor a killed build can damage another's line.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"

namespace cushim {

struct LoggedCompile {
  // Stored by number.
  enum class Result { kHit = 0, kMiss = 1, kUncached = 2, kUsersCache = 3, kFailed = 4 };

  std::string build;  // The same for all compiles of one `run`, make or ninja.
  std::string directory;
  std::string source;
  std::string output;
  Result result = Result::kUncached;
  std::string cause;     // Completes "it missed because" or "it is not cached because".
  int64_t start_us = 0;  // Since the epoch.
  int64_t duration_us = 0;
  int64_t saved_us = 0;
  int64_t peak_bytes = 0;
};

// Starts the `build` of a compile that no `run`, make or ninja has started.
inline constexpr absl::string_view kTypedByHand = "shell:";

std::string FormatLogLine(const LoggedCompile& compile);
// Leaves out any line that is damaged.
std::vector<LoggedCompile> ParseLogLines(absl::string_view text);

// The user's log never outgrows two files of 16 MB.
void LogCompile(const LoggedCompile& compile, const os::Environment& env);
std::vector<LoggedCompile> LoadCompileLog(const os::Environment& env);

// "41 compiles: 38 from the cache (saved 19 min), 3 missed".
std::string SummarizeCompiles(const std::vector<LoggedCompile>& compiles);

// "0.4 s", "12 s", "19 min".
std::string FormatMicroseconds(int64_t time);

}  // namespace cushim
