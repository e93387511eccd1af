#include "lib/launch/journal.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/launch/messages.h"
#include "lib/locate/install.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"
#include "lib/settings/settings.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kRepairEntry = "repair-";

// Whether Python stands between this process and the nearest `run`. It may hide the output or not.
bool IsBehindPython() {
  bool behind = false;
  for (const os::Ancestor& ancestor : os::Ancestors(64)) {
    if (absl::StrContains(ancestor.arguments, absl::string_view("\0run\0", 5)) &&
        absl::StartsWith(ancestor.name, "cushim"))
      break;
    behind = behind || absl::StartsWith(ancestor.name, "python") ||
             absl::StartsWith(ancestor.name, "pip") || ancestor.name == "uv";
  }
  return behind;
}

}  // namespace

void AddToJournal(const Outcome& outcome, const Invocation& invocation, const Resolver& resolver) {
  const std::string dir(resolver.env().Get(kJournalVariable));
  const bool quiet = resolver.settings().verbosity == Settings::Verbosity::kQuiet;
  if (dir.empty() || !IsHeard(invocation) || !os::IsPrivate(dir)) return;
  const auto add = [&](const std::string& name, const std::string& text) {
    os::WriteAtomically(JoinPath(dir, name), text).IgnoreError();
  };
  if (!outcome.findings.empty() && !os::IsTerminal(os::kStderr) && IsBehindPython()) {
    for (const Finding& finding : outcome.findings) {
      add(Digest({std::string(NameOf(finding.id)), finding.library, finding.occasion}),
          LauncherLines(finding));
    }
  }
  if (!outcome.succeeded || outcome.plan.additions.empty() || quiet) return;
  Words titles;
  for (const Addition& addition : outcome.plan.additions)
    titles.push_back(Title(*addition.install.library, addition.install.version()));
  add(absl::StrCat(kRepairEntry, Digest({invocation.directory, ShellJoin(invocation.command)})),
      absl::StrJoin(titles, "\n"));
}

std::string ReadJournal(const std::string& dir) {
  std::string text;
  size_t repairs = 0;
  std::set<std::string> titles;
  for (const std::string& name : os::List(dir)) {
    const std::string entry = os::ReadFile(JoinPath(dir, name)).value_or("");
    if (!absl::StartsWith(name, kRepairEntry)) {
      text += entry;
      continue;
    }
    ++repairs;
    titles.merge(std::set<std::string>(absl::StrSplit(entry, '\n', absl::SkipEmpty())));
  }
  if (repairs > 0)
    text += LauncherLine(absl::StrCat("repaired ", Count(repairs, "command"), " with ",
                                      ListSome({titles.begin(), titles.end()})));
  return text;
}

}  // namespace cushim
