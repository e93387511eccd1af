// What outlasts the journal of a `run`, kept for the directory in which `run` was started.
#pragma once

#include <string>
#include <vector>

#include "lib/os/environment.h"
#include "lib/state/journal.h"
#include "lib/state/repairs.h"

namespace cushim {

struct LastRun {
  // The repairs and compiles of the builds that a report on the directory could not look into,
  // because pip or uv has deleted them, or they lie elsewhere.
  std::vector<Repair> repairs;
  size_t compiles = 0;

  std::vector<NotedFinding> mixes;  // The mixes of installs whose files are unchanged.
};

LastRun LoadLastRun(const std::string& dir, const os::Environment& env);

// Stores what the `run` of this journal has left, in place of the last run's record. Earlier mixes
// are kept while their files are unchanged. A run that built nothing changes nothing.
void UpdateLastRun(const std::string& dir, const Journal& journal, const os::Environment& env);

}  // namespace cushim
