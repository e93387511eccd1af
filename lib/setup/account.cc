#include "lib/setup/account.h"

#include <map>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/finding/finding.h"
#include "lib/locate/layout.h"
#include "lib/locate/python.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/resolve/supplied.h"
#include "lib/setup/existing_build.h"
#include "lib/state/compile_log.h"
#include "lib/state/journal.h"
#include "lib/state/last_run.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// xterm's control sequences for the window title.
constexpr absl::string_view kSaveTitle = "\x1b[22;2t";
constexpr absl::string_view kRestoreTitle = "\x1b[23;2t";

std::string SetTitleTo(absl::string_view title) { return absl::StrCat("\x1b]2;", title, "\a"); }

// Updates the terminal's title once a second, and restores it at the end. The title is left alone
// until the first compile.
void ShowProgressUntil(const absl::Notification& is_done, const Journal& journal) {
  size_t shown = 0;
  while (!is_done.WaitForNotificationWithTimeout(absl::Seconds(1))) {
    const std::vector<LoggedCompile> compiles = journal.compiles();
    if (compiles.size() == shown) continue;
    std::string text = SetTitleTo("cushim: " + SummarizeCompiles(compiles));
    if (shown == 0) text = absl::StrCat(kSaveTitle, text);
    os::WriteAll(os::kStderr, text);
    shown = compiles.size();
  }
  if (shown > 0) os::WriteAll(os::kStderr, absl::StrCat(SetTitleTo(""), kRestoreTitle));
}

// Whether any command of the run is on record as having got this install.
bool WasUsed(const Install& install, const std::vector<Repair>& repairs) {
  Words roots = {RootOf(install.place())};
  if (install.binaries.found()) roots.push_back(RootOf(install.binaries.dir()));
  for (const Repair& repair : repairs) {
    for (const Repair::Item& item : repair.items) {
      if (item.need.library == install.library && absl::c_linear_search(roots, item.root))
        return true;
    }
  }
  return false;
}

// "supplied cuDNN 9.1.0 (PLACE, from ORIGIN), ..."; empty without installs.
std::string SuppliedLine(const std::vector<Install>& installs) {
  // The wheels of one environment are named together.
  std::map<std::string, Words> by_source;
  for (const Install& install : installs) {
    std::string place = SiteOf(install.place());
    if (place.empty()) place = RootOf(install.place());
    by_source[absl::StrCat(place, ", from ", install.origin.Text())].push_back(
        Title(*install.library, install.version()));
  }
  Words groups;
  for (const auto& [source, titles] : by_source)
    groups.push_back(absl::StrCat(absl::StrJoin(titles, ", "), " (", source, ")"));
  if (groups.empty()) return "";
  return LauncherLine(absl::StrCat("supplied ", absl::StrJoin(groups, ", ")));
}

// "repaired 3 commands with cuDNN 9.1.0"; empty if none was. Probes do not count, nor does what a
// command got from the variables of `run`.
std::string RepairedLine(const std::vector<Repair>& repairs) {
  size_t commands = 0;
  std::set<std::string> titles;
  for (const Repair& repair : repairs) {
    if (repair.is_of_configure_step()) continue;
    bool was_repaired = false;
    for (const Repair::Item& item : repair.items) {
      if (item.is_supplied()) continue;
      titles.insert(item.title);
      was_repaired = true;
    }
    if (was_repaired) ++commands;
  }
  if (commands == 0) return "";
  return LauncherLine(absl::StrCat("repaired ", Count(commands, "command"), " with ",
                                   ListSome({titles.begin(), titles.end()})));
}

// The summary of the compiles and their memory, and the most common reason for not caching one.
std::string CacheLines(const std::vector<LoggedCompile>& compiles) {
  if (compiles.empty()) return "";
  std::string text = LauncherLine(SummarizeCompiles(compiles) + "; see `cushim stats`");
  const std::string memory = SummarizeMemory(compiles);
  if (!memory.empty()) text += LauncherLine(memory);
  std::map<std::string, size_t> uncached;
  for (const LoggedCompile& compile : compiles) {
    if (compile.result == LoggedCompile::Result::kUncached) ++uncached[compile.cause];
  }
  if (uncached.empty()) return text;
  const auto& [cause, count] = *absl::c_max_element(
      uncached, [](const auto& a, const auto& b) { return a.second < b.second; });
  return text + LauncherLine(absl::StrCat(count, " not cached, because ", cause));
}

}  // namespace

std::string WarningsOfRun(const Words& command, const Journal& journal,
                          const os::Environment& env) {
  std::string text;
  Words told;
  for (const NotedFinding& finding : journal.findings()) {
    told.push_back(finding.message);
    // A finding is printed in full if the user has not seen it. A mix of installs that they have
    // seen gets a one-line reminder.
    const bool is_news = !finding.was_shown && (finding.is_mix() || journal.IsOutputHidden());
    if (is_news) {
      text += finding.lines;
    } else if (finding.is_mix()) {
      text += LauncherLine("mixed, as said above: " + finding.message);
    }
  }
  // A file that an earlier run made from a mix of installs stays mixed until it is built again.
  const Words dirs = BuildDirectoriesOf(command);
  for (const NotedFinding& mix : LoadLastRun(os::WorkingDirectory(), env).mixes) {
    const bool is_of_this_build = absl::c_any_of(dirs, [&](const std::string& dir) {
      return !dir.empty() && IsWithin(os::RealPath(mix.mixed_file), os::RealPath(dir));
    });
    if (is_of_this_build && AddOnce(told, mix.message)) text += mix.lines;
  }
  return text;
}

std::string AccountOfRun(const Setup& setup, const Journal& journal,
                         const std::vector<Invocation>& configured) {
  const std::vector<Repair> repairs = journal.repairs();
  std::vector<Install> used;
  for (const Install& install : setup.supplied) {
    const bool will_be_used = absl::c_any_of(configured, [&](const Invocation& command) {
      return SuppliedTo(command, *install.library, setup.env).has_value();
    });
    if (will_be_used || WasUsed(install, repairs)) used.push_back(install);
  }
  return SuppliedLine(used) + RepairedLine(repairs) + CacheLines(journal.compiles());
}

TitleProgress::TitleProgress(const Journal& journal)
    : thread_([this, journal] { ShowProgressUntil(is_done_, journal); }) {}

TitleProgress::~TitleProgress() {
  is_done_.Notify();
  thread_.join();
}

}  // namespace cushim
