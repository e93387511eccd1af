#include "lib/state/compile_log.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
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

// A line is fields between tabs, and its last field is a dot, which a torn line lacks. Version 0.3
// wrote none of the four fields about memory that now follow the result.
constexpr size_t kFieldsInLine = 15;
constexpr size_t kFieldsInLineOfVersion03 = 11;

std::optional<LoggedCompile> ParseLogLine(absl::string_view line) {
  const std::vector<absl::string_view> fields = absl::StrSplit(line, '\t');
  const bool has_known_size =
      fields.size() == kFieldsInLine || fields.size() == kFieldsInLineOfVersion03;
  if (!has_known_size || fields.back() != ".") return std::nullopt;

  LoggedCompile compile;
  MemoryUse& memory = compile.memory;
  auto field = fields.begin();
  for (std::string* text :
       {&compile.build, &compile.directory, &compile.source, &compile.output, &compile.cause}) {
    if (!absl::CUnescape(*field++, text)) return std::nullopt;
  }
  for (int64_t* number :
       {&compile.start_us, &compile.duration_us, &compile.saved_us, &memory.peak_bytes}) {
    if (!absl::SimpleAtoi(*field++, number)) return std::nullopt;
  }
  int result = 0;
  if (!absl::SimpleAtoi(*field++, &result)) return std::nullopt;
  if (result < 0 || result > static_cast<int>(LoggedCompile::Result::kFailed)) return std::nullopt;
  compile.result = static_cast<LoggedCompile::Result>(result);
  for (int64_t* number :
       {&memory.waited_us, &memory.restarts, &memory.at_once, &memory.room_bytes}) {
    if (*field == ".") break;
    if (!absl::SimpleAtoi(*field++, number)) return std::nullopt;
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
    const int64_t size = os::AppendToFile(file, FormatLogLine(compile)).value_or(0);
    if (size <= kLargestLog) return;
    // The size is checked again under the lock, since another writer may have moved the log aside.
    const os::Descriptor lock = os::LockDirectory(root);
    if (os::StatusOf(file).size > kLargestLog)
      os::Rename(file, absl::StrCat(file, kOlderSuffix)).IgnoreError();
    return;
  }
}

std::vector<LoggedCompile> LoadCompileLog(const os::Environment& env) {
  // A command that had no usable home has written to the second root, perhaps long ago. The log
  // that was written last is read last.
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

}  // namespace cushim
