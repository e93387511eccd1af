// Words the totals of the compile log, for `stats` and for the account that `run` gives.
#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "lib/state/compile_log.h"
#include "lib/util/text.h"

namespace cushim {

std::string SummarizeCompiles(const std::vector<LoggedCompile>& compiles) {
  using enum LoggedCompile::Result;
  constexpr std::pair<LoggedCompile::Result, const char*> kPhrases[] = {
      {kHit, "from the cache"},
      {kMiss, "missed"},
      {kUncached, "not cached"},
      {kUsersCache, "left to your own cache"},
      {kFailed, "failed"}};
  std::map<LoggedCompile::Result, size_t> counts;
  int64_t saved = 0;
  for (const LoggedCompile& compile : compiles) {
    ++counts[compile.result];
    saved += compile.saved_us;
  }
  Words parts;
  for (const auto& [result, phrase] : kPhrases) {
    if (counts[result] == 0) continue;
    parts.push_back(absl::StrCat(counts[result], " ", phrase));
    if (result == kHit) absl::StrAppend(&parts.back(), " (saved ", FormatMicroseconds(saved), ")");
  }
  return absl::StrCat(Count(compiles.size(), "compile"), ": ", absl::StrJoin(parts, ", "));
}

std::string SummarizeMemory(const std::vector<LoggedCompile>& compiles) {
  MemoryUse all;
  size_t waiters = 0;
  for (const LoggedCompile& compile : compiles) {
    const MemoryUse& one = compile.memory;
    if (one.waited_us > 0) ++waiters;
    all.waited_us += one.waited_us;
    all.restarts += one.restarts;
    all.peak_bytes = std::max(all.peak_bytes, one.peak_bytes);
    all.at_once = std::max(all.at_once, one.at_once);
    all.room_bytes = std::max(all.room_bytes, one.room_bytes);
  }
  if (waiters == 0 && all.restarts == 0) return "";
  return absl::StrCat(
      "at most ", all.at_once, " at once, to stay within ", FormatBytes(all.room_bytes), ": ",
      waiters, " waited ", FormatMicroseconds(all.waited_us), " in all, ",
      Count(all.restarts, "restart"), ", largest peak ", FormatBytes(all.peak_bytes));
}

std::string FormatBytes(int64_t bytes) {
  const int64_t megabytes = bytes >> 20;
  if (megabytes < 2048) return absl::StrCat(megabytes, " MB");
  return absl::StrFormat("%.1f GB", static_cast<double>(megabytes) / 1024);
}

std::string FormatMicroseconds(int64_t time) {
  const double seconds = static_cast<double>(time) / 1e6;
  if (seconds < 10) return absl::StrFormat("%.1f s", seconds);
  if (seconds < 120) return absl::StrFormat("%.0f s", seconds);
  return absl::StrFormat("%.0f min", seconds / 60);
}

}  // namespace cushim
