// What `run` shows of the work that cushim does for its command.
#pragma once

#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/notification.h"
#include "lib/command/invocation.h"
#include "lib/locate/install.h"
#include "lib/setup/setup.h"
#include "lib/state/journal.h"
#include "lib/util/text.h"

namespace cushim {

// The findings that the user has not seen in this run, and each mix of installs that still stands.
// `command` is the one that the user gave to `run`.
std::string WarningsOfRun(const Words& command, const Journal& journal, const os::Environment& env);

// The closing lines of `run`: what was supplied and repaired, what the cache did, and how memory
// limited the compiles. `configured` are the commands of the build that was configured, if one was.
std::string AccountOfRun(const Setup& setup, const Journal& journal,
                         const std::vector<Invocation>& configured);

// While this object exists, the terminal's title counts the compiles in the journal. Nothing is
// drawn on the screen, which belongs to pip or uv.
class TitleProgress {
 public:
  explicit TitleProgress(const Journal& journal);
  TitleProgress(const TitleProgress&) = delete;
  TitleProgress& operator=(const TitleProgress&) = delete;
  ~TitleProgress();

 private:
  absl::Notification is_done_;
  std::thread thread_;
};

}  // namespace cushim
