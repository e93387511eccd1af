#include "lib/cache/tools.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "lib/cache/local_records.h"
#include "lib/command/ask.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Asks the loader, as ldd does. A static program is not asked, since it would really run.
Words LibrariesLoadedBy(const std::string& program, os::Environment env) {
  if (os::ReadElf(program).value_or(os::ElfFile()).needed.empty()) return {};
  env.Set("LD_TRACE_LOADED_OBJECTS", "1");
  const std::string answer = AnswerOf({program}, env);
  Words libraries;
  for (absl::string_view rest = answer; !rest.empty();) {
    absl::string_view line = TakeLine(rest);
    // A line is "\tlibz.so.1 => /lib/libz.so.1 (0x7f00)", or "\t/lib64/ld.so (0x7f00)".
    line = line.substr(0, line.rfind(" (0x"));
    const size_t arrow = line.find(" => ");
    const size_t start = arrow == absl::string_view::npos ? 1 : arrow + 4;
    const std::string path(absl::ClippedSubstr(line, start));
    if (os::IsFile(path)) libraries.push_back(path);
  }
  return libraries;
}

// The program's identity, and then the files whose change would call for a new one.
Record RecordOfTool(const std::string& program, const os::Environment& env) {
  Snapshot files;
  files.Add("/etc/ld.so.cache");
  Words contents = {files.Add(program).content};
  const Words dirs = os::SearchPathEntries(env.Get("LD_LIBRARY_PATH"));
  for (const std::string& library : LibrariesLoadedBy(program, env)) {
    contents.push_back(files.Add(library).content);
    // A library of this name that appears on LD_LIBRARY_PATH might be loaded instead.
    for (const std::string& dir : dirs) files.Add(JoinPath(dir, Basename(library)));
  }
  Record record = {{"identity", DigestOfBytes(absl::StrJoin(contents, " "))}};
  files.AppendTo(record);
  return record;
}

}  // namespace

// The identity is kept in a local record, and made anew once one of its files has been touched.
std::string IdentifyTool(const std::string& program, const os::Environment& env, Snapshot& inputs) {
  const std::string name = Digest(
      {program, std::string(env.Get("LD_LIBRARY_PATH")), std::string(env.Get("LD_PRELOAD"))});
  Record record = LoadLocalRecord(name, env);
  Snapshot files = Snapshot::From(record);
  if (record.empty() || files.Refresh() != Snapshot::Change::kNone) {
    record = RecordOfTool(program, env);
    SaveLocalRecord(name, record, env);
    files = Snapshot::From(record);
    files.Refresh();  // Fills in each file's status, which a record does not hold.
  }
  inputs.Merge(std::move(files));
  return record[0].second;
}

}  // namespace cushim
