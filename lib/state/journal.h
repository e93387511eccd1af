// What happens below one `cushim run`. Each launcher adds to the journal, which is a temporary
// directory, and `run` reads it when its command has ended.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/state/compile_log.h"
#include "lib/state/repairs.h"
#include "lib/util/record.h"

namespace cushim {

inline constexpr absl::string_view kJournalVariable = "CUSHIM_JOURNAL";

// A finding that a launcher has met.
struct NotedFinding {
  std::string message;
  std::string lines;  // The whole finding, as the launcher prints it.
  // Set if the finding is that a file was made with a mix of installs. The mix stands for as long
  // as the file has this stamp.
  std::string mixed_file;
  std::string stamp;
  bool was_shown = false;

  bool is_mix() const { return !mixed_file.empty(); }

  // A record may hold the lines of several findings, one after the other.
  Record ToRecord() const;
  static std::vector<NotedFinding> AllIn(const Record& record);
};

class Journal {
 public:
  // The journal of the `run` that `env` comes from. Outside `run`, nothing that is added is kept.
  explicit Journal(const os::Environment& env);

  bool is_open() const { return !dir_.empty(); }

  // The `build` of this run's compiles in the compile log.
  std::string build() const;

  // Notes that the command of `run` may hide what the launchers print, as pip does.
  void MarkOutputHidden() const;
  bool IsOutputHidden() const;

  // `output` is the file that the command with this finding has made, if there is one. A finding
  // that `was_printed` does not count as shown if the output is hidden and is not going to a
  // terminal.
  void AddFinding(const Finding& finding, const std::string& output, bool was_printed) const;
  void AddRepair(const Repair& repair) const;
  void AddCompile(const LoggedCompile& compile) const;

  std::vector<NotedFinding> findings() const;
  std::vector<Repair> repairs() const;
  std::vector<LoggedCompile> compiles() const;

 private:
  std::string dir_;
};

// A name that all compiles of one `run`, make or ninja share, as the `build` of the compile log.
// Other compiles are grouped by their parent process.
std::string NameOfBuildRun(const os::Environment& env);

}  // namespace cushim
