#include "lib/state/repairs.h"

#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/search_order.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/state/output_records.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/record.h"

namespace cushim {
namespace {

constexpr absl::string_view kRepairFormat = "cushim-repair 1";
constexpr absl::string_view kGroup = "repairs";

// The name of a command's record. Flags are left out, so that a changed command for the same output
// replaces the record.
std::string NameOf(const Invocation& invocation) {
  Words parts = {invocation.directory, invocation.output,
                 std::to_string(static_cast<int>(invocation.mode))};
  Append(parts, invocation.sources);
  return JoinPath(kGroup, Digest(parts));
}

void ReadItemField(const std::string& key, const std::string& value, Repair::Item& item) {
  if (key == "kind") item.need.kind = static_cast<Need::Kind>(LeadingNumber(value));
  if (key == "name") item.need.name = value;
  if (key == "fingerprint") item.fingerprint = value;
  if (key == "added") item.added.push_back(value);
  if (key == "account") item.account = value;
  if (key == "fix") item.fix = value;
  if (key == "cmake_find") item.cmake.finds.push_back(value);
  if (key == "cmake_include") item.cmake.include_dir = value;
  if (key == "cmake_library") item.cmake.libraries.push_back(value);
  if (key == "cmake_replaces") item.cmake.replaces.push_back(value);
  if (key == "cmake_setting") item.cmake.setting = value;
  if (key == "cmake_by_name") item.cmake.is_found_by_name = !value.empty();
  if (key == "supplied") item.supplied_path = value;
  if (key == "supplied_root") item.root = value;
  if (key == "title") item.title = value;
}

// Empty without a record, or if the record names a library that this version does not know.
std::optional<Repair> FromRecord(const std::optional<Record>& record) {
  if (!record) return std::nullopt;
  Repair repair = {.effects = {Snapshot::From(*record)}};
  std::vector<HeaderTest>& tests = repair.effects.changed_tests;
  for (const auto& [key, value] : *record) {
    if (key == "test_in") tests.push_back({value});
    if (key == "test_of" && !tests.empty()) tests.back().header = value;
    if (key == "identity") repair.identity = value;
    if (key == "directory") repair.directory = value;
    if (key == "target") repair.target = value;
    if (key == "output") repair.output = value;
    if (key == "source") repair.source = value;
    if (key == "word") repair.command.push_back(value);
    // Each "library" starts an item, and the lines up to the next one describe that item.
    if (key == "library") repair.items.push_back({.need = {LibraryByKey(value)}});
    if (repair.items.empty()) continue;
    Repair::Item& item = repair.items.back();
    if (item.need.library == nullptr) return std::nullopt;
    ReadItemField(key, value, item);
  }
  return repair;
}

Record ToRecord(const Repair& repair) {
  Record record = {{"identity", repair.identity},
                   {"directory", repair.directory},
                   {"target", repair.target},
                   {"output", repair.output},
                   {"source", repair.source}};
  AddEach(record, "word", repair.command);
  for (const Repair::Item& item : repair.items) {
    const char* by_name = item.cmake.is_found_by_name ? "1" : "";
    Append(record, {{"library", std::string(item.need.library->key)},
                    {"kind", std::to_string(static_cast<int>(item.need.kind))},
                    {"name", item.need.name},
                    {"fingerprint", item.fingerprint},
                    {"account", item.account},
                    {"fix", item.fix},
                    {"cmake_include", item.cmake.include_dir},
                    {"cmake_setting", item.cmake.setting},
                    {"cmake_by_name", by_name},
                    {"supplied", item.supplied_path},
                    {"supplied_root", item.root},
                    {"title", item.title}});
    AddEach(record, "cmake_find", item.cmake.finds);
    AddEach(record, "cmake_library", item.cmake.libraries);
    AddEach(record, "cmake_replaces", item.cmake.replaces);
    AddEach(record, "added", item.added);
  }
  for (const HeaderTest& test : repair.effects.changed_tests)
    Append(record, {{"test_in", test.file}, {"test_of", test.header}});
  repair.effects.inputs.AppendTo(record);
  return record;
}

}  // namespace

std::string SerializeRepair(const Repair& repair) {
  return Serialize(kRepairFormat, ToRecord(repair));
}

std::optional<Repair> DeserializeRepair(absl::string_view text) {
  return FromRecord(Deserialize(kRepairFormat, text));
}

std::string IdentityOf(const Invocation& invocation, const os::Environment& env) {
  Words parts = invocation.command;
  Append(parts, {invocation.directory, invocation.compiler.file, invocation.response_digest});
  for (const absl::string_view variable : kIncludeVariables) parts.emplace_back(env.Get(variable));
  for (const std::string& source : invocation.sources) {
    absl::StatusOr<std::string> text = os::ReadFile(JoinPath(invocation.directory, source));
    if (!text.ok() || invocation.reads_stdin) return "";
    parts.push_back(*std::move(text));
  }
  return Digest(parts);
}

std::optional<Repair> OutputRecords::LoadRepair(const Invocation& command) const {
  return FromRecord(build_.Load(kRepairFormat, NameOf(command)));
}

void OutputRecords::SaveRepair(const Invocation& command, const Repair& repair) {
  build_.Save(kRepairFormat, NameOf(command), ToRecord(repair));
}

void OutputRecords::ForgetRepair(const Invocation& command) { build_.Remove(NameOf(command)); }

std::vector<Repair> OutputRecords::LoadAllRepairs() const {
  std::vector<Repair> repairs;
  for (const std::string& name : build_.NamesIn(kGroup)) {
    if (std::optional<Repair> repair = FromRecord(build_.Load(kRepairFormat, name)))
      repairs.push_back(*std::move(repair));
  }
  return repairs;
}

}  // namespace cushim
