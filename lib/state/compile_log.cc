#include "lib/state/compile_log.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kLogName = "compiles-1.log";
constexpr absl::string_view kOlderSuffix = ".old";
constexpr int64_t kLargestLog = int64_t{16} << 20;
constexpr size_t kLongestCause = 400;

std::optional<LoggedCompile> ParseLogLine(absl::string_view line) {
  const std::vector<absl::string_view> fields = absl::StrSplit(line, '\t');
  // Version 0.3 wrote no fields after the result.
  if ((fields.size() != 11 && fields.size() != 15) || fields.back() != ".") return std::nullopt;
  LoggedCompile compile;
  int result = 0;
  auto field = fields.begin();
  for (std::string* text :
       {&compile.build, &compile.directory, &compile.source, &compile.output, &compile.cause}) {
    if (!absl::CUnescape(*field++, text)) return std::nullopt;
  }
  for (int64_t* number :
       {&compile.start_us, &compile.duration_us, &compile.saved_us, &compile.memory.peak_bytes}) {
    if (!absl::SimpleAtoi(*field++, number)) return std::nullopt;
  }
  if (!absl::SimpleAtoi(*field++, &result) || result < 0 ||
      result > static_cast<int>(LoggedCompile::Result::kFailed))
    return std::nullopt;
  compile.result = static_cast<LoggedCompile::Result>(result);
  MemoryUse& memory = compile.memory;
  for (int64_t* number :
       {&memory.waited_us, &memory.restarts, &memory.at_once, &memory.room_bytes}) {
    if (*field != "." && !absl::SimpleAtoi(*field++, number)) return std::nullopt;
  }
  return compile;
}

}  // namespace

// The newline comes first, so that what a killed writer has left is a line of its own.
std::string FormatLogLine(const LoggedCompile& compile) {
  std::string line = "\n";
  for (const std::string& text : {compile.build, compile.directory, compile.source, compile.output,
                                  compile.cause.substr(0, kLongestCause)})
    absl::StrAppend(&line, absl::Utf8SafeCEscape(text), "\t");
  const MemoryUse& memory = compile.memory;
  for (const int64_t number :
       {compile.start_us, compile.duration_us, compile.saved_us, memory.peak_bytes,
        static_cast<int64_t>(compile.result), memory.waited_us, memory.restarts, memory.at_once,
        memory.room_bytes})
    absl::StrAppend(&line, number, "\t");
  return line + ".";
}

std::vector<LoggedCompile> ParseLogLines(absl::string_view text) {
  std::vector<LoggedCompile> compiles;
  while (!text.empty()) {
    if (std::optional<LoggedCompile> compile = ParseLogLine(TakeLine(text)))
      compiles.push_back(*std::move(compile));
  }
  return compiles;
}

void LogCompile(const LoggedCompile& compile, const os::Environment& env) {
  for (const std::string& root : CacheRoots(env)) {
    if (!MakeCacheRoot(root).ok()) continue;
    const std::string file = JoinPath(root, kLogName);
    if (os::AppendToFile(file, FormatLogLine(compile)).value_or(0) <= kLargestLog) return;
    // Another writer may have moved it aside already.
    const os::Descriptor lock = os::LockDirectory(root);
    if (os::StatusOf(file).size > kLargestLog)
      os::Rename(file, absl::StrCat(file, kOlderSuffix)).IgnoreError();
    return;
  }
}

std::vector<LoggedCompile> LoadCompileLog(const os::Environment& env) {
  // A command that had no usable home has written to the second root, perhaps long ago.
  Words roots = CacheRoots(env);
  absl::c_stable_sort(roots, [](const std::string& a, const std::string& b) {
    return os::ModifiedTime(JoinPath(a, kLogName)) < os::ModifiedTime(JoinPath(b, kLogName));
  });
  std::string text;
  for (const std::string& root : roots) {
    if (!os::IsPrivate(root)) continue;
    const std::string file = JoinPath(root, kLogName);
    for (const std::string& part : {absl::StrCat(file, kOlderSuffix), file})
      text += os::ReadFile(part).value_or("");
  }
  return ParseLogLines(text);
}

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
  return seconds < 120 ? absl::StrFormat("%.0f s", seconds)
                       : absl::StrFormat("%.0f min", seconds / 60);
}

}  // namespace cushim
