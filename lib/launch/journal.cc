#include "lib/launch/journal.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/command/parents.h"
#include "lib/command/purpose.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/launch/messages.h"
#include "lib/locate/exported.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"
#include "lib/settings/settings.h"
#include "lib/state/compile_log.h"
#include "lib/state/repairs.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kRepairEntry = "repair-";
constexpr absl::string_view kUsedEntry = "used-";  // An empty file.
constexpr absl::string_view kCompilesEntry = "compiles";

void AddEntry(const std::string& name, const std::string& text, const os::Environment& env) {
  const std::string dir(env.Get(kJournalVariable));
  if (!dir.empty() && os::IsPrivate(dir))
    os::WriteAtomically(JoinPath(dir, name), text).IgnoreError();
}

std::string AdviceOnNvccByPath(const Invocation& invocation, const os::Environment& env) {
  switch (BuildSystemOf(OpenBuild(invocation.directory), &invocation)) {
    case BuildSystem::kSetuptools:
      return "; install ninja, and build without use_ninja=False";
    case BuildSystem::kNone:
      if (env.IsSet("MAKELEVEL")) return "; have it run plain `nvcc`, as with `make NVCC=nvcc`";
      [[fallthrough]];
    default:
      return "; put cushim in front of it in the build's files";
  }
}

}  // namespace

void AddToJournal(const Findings& findings, const os::Environment& env) {
  if (os::IsTerminal(os::kStderr)) return;
  for (const Finding& finding : findings)
    AddEntry(Digest({std::string(NameOf(finding.id)), finding.library, finding.occasion}),
             LauncherLines(finding), env);
}

void AddToJournal(const Outcome& outcome, const std::vector<Repair::Item>& supplied,
                  const Invocation& invocation, const Resolver& resolver) {
  if (!resolver.env().IsSet(kJournalVariable) || !StderrIsVisible(invocation)) return;
  AddToJournal(outcome.findings, resolver.env());
  const os::Environment& env = resolver.env();
  const auto note_use = [&](const Library& library) {
    if (!WasUsedInJournal(library, std::string(env.Get(kJournalVariable))))
      AddEntry(absl::StrCat(kUsedEntry, library.key), "", env);
  };
  for (const Repair::Item& item : supplied) note_use(*item.need.library);
  for (const Addition& addition : outcome.plan.additions) {
    const Library& library = *addition.install.library;
    if (RootOf(addition.install.place()) == ExportedPrefix(library.key, env)) note_use(library);
  }
  const bool quiet = resolver.settings().verbosity == Settings::Verbosity::kQuiet;
  if (!outcome.succeeded || outcome.plan.additions.empty() || quiet) return;
  Words titles;
  for (const Addition& addition : outcome.plan.additions)
    titles.push_back(Title(*addition.install.library, addition.install.version()));
  AddEntry(
      absl::StrCat(kRepairEntry, Digest({invocation.directory, ShellJoin(invocation.command)})),
      absl::StrJoin(titles, "\n"), resolver.env());
}

void AddCompile(LoggedCompile compile, const Invocation& invocation, int64_t start_us,
                const os::Environment& env) {
  // An nvcc that cushim did not start has found a compiler link for its host compiler's pass.
  const bool is_of_other_nvcc =
      absl::StrContains(invocation.output, "/tmpxft_") && invocation.output.ends_with(".cpp4.ii");
  const bool compiles = invocation.mode == Mode::kCompile || invocation.links() || is_of_other_nvcc;
  if (!compiles || invocation.sources.empty() || IsProbe(invocation) ||
      invocation.output == "/dev/null")
    return;
  if (is_of_other_nvcc && compile.result != LoggedCompile::Result::kFailed)
    compile.cause = "the build runs nvcc by its full path" + AdviceOnNvccByPath(invocation, env);
  const std::string journal(env.Get(kJournalVariable));
  if (!journal.empty()) {
    compile.build = BuildOfRun(journal);
  } else if (const std::optional<os::Ancestor> tool = OutermostBuildTool()) {
    compile.build = tool->identity;
  } else if (const std::vector<os::Ancestor> parent = os::Ancestors(1); !parent.empty()) {
    compile.build = absl::StrCat(kTypedByHand, parent[0].identity);
  }
  compile.directory = invocation.directory;
  compile.output = invocation.output;
  compile.start_us = start_us;
  compile.duration_us = absl::ToUnixMicros(absl::Now()) - start_us;
  compile.saved_us = std::max<int64_t>(compile.saved_us - compile.duration_us, 0);
  compile.peak_bytes = os::PeakBytesOfChildren();
  compile.duration_us /= static_cast<int64_t>(invocation.sources.size());
  for (const std::string& source : invocation.sources) {
    compile.source = source;
    LogCompile(compile, env);
    if (!journal.empty() && os::IsPrivate(journal))
      os::AppendToFile(JoinPath(journal, kCompilesEntry), FormatLogLine(compile)).IgnoreError();
    compile.start_us += compile.duration_us;
  }
}

std::vector<LoggedCompile> CompilesInJournal(const std::string& dir) {
  return ParseLogLines(os::ReadFile(JoinPath(dir, kCompilesEntry)).value_or(""));
}

bool WasUsedInJournal(const Library& library, const std::string& dir) {
  return os::Exists(JoinPath(dir, absl::StrCat(kUsedEntry, library.key)));
}

std::string FindingsInJournal(const std::string& dir) {
  std::string text;
  for (const std::string& name : os::List(dir)) {
    if (name != kCompilesEntry && !absl::StartsWith(name, kRepairEntry))
      text += os::ReadFile(JoinPath(dir, name)).value_or("");
  }
  return text;
}

std::string RepairsInJournal(const std::string& dir) {
  const Words entries = os::Glob(dir, absl::StrCat(kRepairEntry, "*"));
  if (entries.empty()) return "";
  std::set<std::string> titles;
  for (const std::string& entry : entries)
    titles.merge(std::set<std::string>(
        absl::StrSplit(os::ReadFile(entry).value_or(""), '\n', absl::SkipEmpty())));
  return absl::StrCat("repaired ", Count(entries.size(), "command"), " with ",
                      ListSome({titles.begin(), titles.end()}));
}

}  // namespace cushim
