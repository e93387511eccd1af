#include "lib/state/last_run.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/state/build_state.h"
#include "lib/util/path.h"
#include "lib/util/record.h"

namespace cushim {
namespace {

constexpr absl::string_view kLastRunFormat = "cushim-run 1";
constexpr absl::string_view kLastRunName = "last-run";

// Whether a report on `dir` would find the build in `build_dir` by itself.
bool IsInSight(const std::string& build_dir, const std::string& dir) {
  return IsWithin(build_dir, dir) && os::IsDirectory(build_dir);
}

}  // namespace

LastRun LoadLastRun(const std::string& dir, const os::Environment& env) {
  const Record record =
      BuildState({dir}, env).Load(kLastRunFormat, kLastRunName).value_or(Record());
  LastRun run;
  run.compiles = LeadingNumber(ValueOf(record, "compiles"));
  for (const auto& [key, value] : record) {
    if (key != "repair") continue;
    if (std::optional<Repair> repair = DeserializeRepair(value))
      run.repairs.push_back(*std::move(repair));
  }
  for (NotedFinding& mix : NotedFinding::AllIn(record)) {
    if (os::Stamp(mix.mixed_file) == mix.stamp) run.mixes.push_back(std::move(mix));
  }
  return run;
}

void UpdateLastRun(const std::string& dir, const Journal& journal, const os::Environment& env) {
  const std::vector<LoggedCompile> compiles = journal.compiles();
  const std::vector<Repair> repairs = journal.repairs();
  const std::vector<NotedFinding> findings = journal.findings();
  if (compiles.empty() && repairs.empty() && findings.empty()) return;

  const auto is_out_of_sight = [&](const LoggedCompile& compile) {
    return compile.result != LoggedCompile::Result::kFailed && !IsInSight(compile.directory, dir);
  };
  Record record = {{"directory", dir},
                   {"compiles", absl::StrCat(absl::c_count_if(compiles, is_out_of_sight))}};
  for (const Repair& repair : repairs) {
    if (!IsInSight(repair.directory, dir)) record.emplace_back("repair", SerializeRepair(repair));
  }
  Words messages;
  for (const auto& noted : {findings, LoadLastRun(dir, env).mixes}) {
    for (const NotedFinding& finding : noted) {
      if (finding.is_mix() && AddOnce(messages, finding.message))
        Append(record, finding.ToRecord());
    }
  }
  BuildState({dir}, env).Save(kLastRunFormat, kLastRunName, record);
}

}  // namespace cushim
