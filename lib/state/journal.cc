#include "lib/state/journal.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "lib/command/parents.h"
#include "lib/finding/id.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr absl::string_view kFindingFormat = "cushim-finding 1";

// Each finding and each repair is a file of its own, so launchers need no lock. The journal also
// has one file of log lines for all compiles, and empty files as markers.
constexpr absl::string_view kJournalsCompiles = "compiles";
constexpr absl::string_view kHiddenMarker = "hidden";
constexpr char kShownMarkerSuffix[] = ".shown";

// Whether such a finding says that a file was made from more than one install.
bool IsMix(FindingId id) {
  using enum FindingId;
  return id == kMixedInstall || id == kShadowedHeader || id == kShadowedLibrary ||
         id == kInstallChanged || id == kCudaMajorMismatch || id == kTorchConflict;
}

}  // namespace

Record NotedFinding::ToRecord() const {
  return {{"message", message}, {"lines", lines}, {"mixed_file", mixed_file}, {"stamp", stamp}};
}

std::vector<NotedFinding> NotedFinding::AllIn(const Record& record) {
  std::vector<NotedFinding> findings;
  for (const auto& [key, value] : record) {
    if (key == "message") findings.push_back({.message = value});
    if (findings.empty()) continue;
    if (key == "lines") findings.back().lines = value;
    if (key == "mixed_file") findings.back().mixed_file = value;
    if (key == "stamp") findings.back().stamp = value;
  }
  return findings;
}

Journal::Journal(const os::Environment& env) : dir_(env.Get(kJournalVariable)) {
  if (is_open() && !os::IsPrivate(dir_)) dir_.clear();
}

std::string Journal::build() const { return absl::StrCat("run:", Basename(dir_)); }

void Journal::MarkOutputHidden() const {
  if (is_open()) os::CreateMarker(JoinPath(dir_, kHiddenMarker)).IgnoreError();
}

bool Journal::IsOutputHidden() const {
  return is_open() && os::Exists(JoinPath(dir_, kHiddenMarker));
}

void Journal::AddFinding(const Finding& finding, const std::string& output,
                         bool was_printed) const {
  if (!is_open()) return;
  NotedFinding noted = {finding.message, LauncherLines(finding)};
  if (IsMix(finding.id) && os::IsFile(output)) {
    noted.mixed_file = output;
    noted.stamp = os::Stamp(output);
  }
  const std::string name =
      Digest({std::string(NameOf(finding.id)), finding.library, finding.warn_once_key});
  const std::string file = JoinPath(dir_, name + ".finding");
  os::WriteAtomically(file, Serialize(kFindingFormat, noted.ToRecord())).IgnoreError();
  const bool was_shown = was_printed && (os::IsTerminal(os::kStderr) || !IsOutputHidden());
  if (was_shown) os::CreateMarker(file + kShownMarkerSuffix).IgnoreError();
}

void Journal::AddRepair(const Repair& repair) const {
  if (!is_open()) return;
  const std::string name = Digest({repair.directory, repair.source, repair.output});
  os::WriteAtomically(JoinPath(dir_, name + ".repair"), SerializeRepair(repair)).IgnoreError();
}

void Journal::AddCompile(const LoggedCompile& compile) const {
  if (!is_open()) return;
  os::AppendToFile(JoinPath(dir_, kJournalsCompiles), FormatLogLine(compile)).IgnoreError();
}

std::vector<NotedFinding> Journal::findings() const {
  std::vector<NotedFinding> findings;
  for (const std::string& file : os::Glob(dir_, "*.finding")) {
    const std::optional<Record> record =
        Deserialize(kFindingFormat, os::ReadFile(file).value_or(""));
    for (NotedFinding& finding : NotedFinding::AllIn(record.value_or(Record()))) {
      finding.was_shown = os::Exists(file + kShownMarkerSuffix);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

std::vector<Repair> Journal::repairs() const {
  std::vector<Repair> repairs;
  for (const std::string& file : os::Glob(dir_, "*.repair")) {
    if (std::optional<Repair> repair = DeserializeRepair(os::ReadFile(file).value_or("")))
      repairs.push_back(*std::move(repair));
  }
  return repairs;
}

std::vector<LoggedCompile> Journal::compiles() const {
  return ParseLogLines(os::ReadFile(JoinPath(dir_, kJournalsCompiles)).value_or(""));
}

std::string NameOfBuildRun(const os::Environment& env) {
  if (const Journal journal(env); journal.is_open()) return journal.build();
  if (const std::optional<os::Ancestor> tool = OutermostBuildTool()) return tool->identity;
  const std::vector<os::Ancestor> parent = os::Ancestors(1);
  if (parent.empty()) return "";
  return absl::StrCat(kTypedByHand, parent[0].identity);
}

}  // namespace cushim
