// A line for each compile that went through cushim, for `stats` and for the account that `run`
// gives. Writers only append, so neither a parallel nor a killed build can damage another's line.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"

namespace cushim {

// A compile's use of memory, and how it was held back to keep the build within the machine's.
struct MemoryUse {
  int64_t peak_bytes = 0;  // Of all its processes together.
  int64_t waited_us = 0;
  int64_t restarts = 0;
  int64_t at_once = 0;     // How many compiles were running when it started, with itself.
  int64_t room_bytes = 0;  // The memory that all running compiles had to share.
};

struct LoggedCompile {
  // The numbers are stored, so they must not change.
  enum class Result { kHit = 0, kMiss = 1, kUncached = 2, kUsersCache = 3, kFailed = 4 };

  std::string build;  // Shared by all compiles of one `run`, make or ninja.
  std::string directory;
  std::string source;
  std::string output;
  Result result = Result::kUncached;
  std::string cause;     // Completes "it missed because" or "it is not cached because".
  int64_t start_us = 0;  // Since the epoch.
  int64_t duration_us = 0;
  int64_t saved_us = 0;
  MemoryUse memory;
};

// The prefix of `build` for a compile that ran under no `run`, make or ninja.
inline constexpr absl::string_view kTypedByHand = "shell:";

std::string FormatLogLine(const LoggedCompile& compile);
// Leaves out any line that is damaged.
std::vector<LoggedCompile> ParseLogLines(absl::string_view text);

// The user's log never outgrows two files of 16 MB.
void LogCompile(const LoggedCompile& compile, const os::Environment& env);
std::vector<LoggedCompile> LoadCompileLog(const os::Environment& env);

// "41 compiles: 38 from the cache (saved 19 min), 3 missed".
std::string SummarizeCompiles(const std::vector<LoggedCompile>& compiles);

// "at most 5 at once, to stay within 29 GB: ..."; empty if no compile has waited or was restarted.
std::string SummarizeMemory(const std::vector<LoggedCompile>& compiles);

// "822 MB", "3.1 GB".
std::string FormatBytes(int64_t bytes);

// "0.4 s", "12 s", "19 min".
std::string FormatMicroseconds(int64_t time);

}  // namespace cushim
