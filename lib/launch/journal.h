// pip and uv hide what a compiler prints. So under `run` the launcher also leaves its news in a
// directory, and `run` prints it when its command has ended.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/repair/loop.h"
#include "lib/resolve/resolver.h"

namespace cushim {

inline constexpr absl::string_view kJournalVariable = "CUSHIM_JOURNAL";

// Does nothing unless the command runs under `run`.
void AddToJournal(const Outcome& outcome, const Invocation& invocation, const Resolver& resolver);

// The findings that were hidden, and one line on the repairs. Empty if there was neither.
std::string ReadJournal(const std::string& dir);

}  // namespace cushim
