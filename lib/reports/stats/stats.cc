#include "lib/reports/stats/stats.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "lib/finding/report.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/reports/caller.h"
#include "lib/reports/describe.h"
#include "lib/state/compile_log.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

using Compiles = std::vector<LoggedCompile>;
using CompileResult = LoggedCompile::Result;

constexpr size_t kSlowestShown = 5;
constexpr size_t kCausesShown = 20;

constexpr const char* kResultNames[] = {"hit", "miss", "uncached", "own-cache", "failed"};

std::string ResultName(CompileResult result) { return kResultNames[static_cast<int>(result)]; }

std::string FileOf(const LoggedCompile& compile) {
  return ForDisplay(JoinPath(compile.directory, compile.source));
}

// The id of the build to report on; `compiles` must not be empty. A compile that was typed by hand
// does not hide the last `run`, make or ninja, unless the user has asked about one directory.
std::string LastBuildOf(const Compiles& compiles, bool is_of_one_directory) {
  if (is_of_one_directory) return compiles.back().build;
  const auto last = std::find_if(compiles.rbegin(), compiles.rend(), [](const LoggedCompile& each) {
    return !absl::StartsWith(each.build, kTypedByHand);
  });
  if (last != compiles.rend()) return last->build;
  return compiles.back().build;
}

// The compiles of the last build that ran in `dir` or wrote to it; an empty `dir` stands for any
// directory. An entry without a source only marks the start of a `run`, and is dropped.
Compiles CompilesOfLastBuild(Compiles all, const std::string& dir) {
  std::erase_if(all, [&](const LoggedCompile& each) {
    const bool is_inside = dir.empty() || IsWithin(each.directory, dir) ||
                           IsWithin(JoinPath(each.directory, each.output), dir);
    return each.source.empty() || !is_inside;
  });
  if (all.empty()) return all;
  const std::string build = LastBuildOf(all, /*is_of_one_directory=*/!dir.empty());
  std::erase_if(all, [&](const LoggedCompile& each) { return each.build != build; });
  return all;
}

int64_t CountResults(const Compiles& compiles, CompileResult result) {
  return absl::c_count_if(compiles,
                          [&](const LoggedCompile& each) { return each.result == result; });
}

Fields CountsOf(const Compiles& compiles) {
  int64_t saved_us = 0;
  int64_t waited_us = 0;
  int64_t restarts = 0;
  for (const LoggedCompile& compile : compiles) {
    saved_us += compile.saved_us;
    waited_us += compile.memory.waited_us;
    restarts += compile.memory.restarts;
  }
  return {{"compiles", static_cast<int64_t>(compiles.size())},
          {"hits", CountResults(compiles, CompileResult::kHit)},
          {"misses", CountResults(compiles, CompileResult::kMiss)},
          {"uncached", CountResults(compiles, CompileResult::kUncached)},
          {"own_cache", CountResults(compiles, CompileResult::kUsersCache)},
          {"failed", CountResults(compiles, CompileResult::kFailed)},
          {"saved_milliseconds", saved_us / 1000},
          {"waited_milliseconds", waited_us / 1000},
          {"restarts", restarts}};
}

std::string EndTimeOf(const LoggedCompile& compile) {
  const absl::Time end = absl::FromUnixMicros(compile.start_us + compile.duration_us);
  return absl::FormatTime("%F %R", end, absl::LocalTimeZone());
}

// Adds a section with the slowest compiles, and lists all of them in the JSON.
void AddSlowest(Compiles compiles, Report& report) {
  absl::c_stable_sort(compiles, [](const LoggedCompile& a, const LoggedCompile& b) {
    return a.duration_us > b.duration_us;
  });
  Report::Section section = {"Slowest"};
  for (const LoggedCompile& compile : compiles) {
    if (section.lines.size() < kSlowestShown) {
      section.lines.push_back(absl::StrFormat(
          "%7s %6d MB  %s (%s)", FormatMicroseconds(compile.duration_us),
          compile.memory.peak_bytes >> 20, FileOf(compile), ResultName(compile.result)));
    }
    report.lists["compiles"].push_back({{"file", FileOf(compile)},
                                        {"result", ResultName(compile.result)},
                                        {"cause", compile.cause},
                                        {"milliseconds", compile.duration_us / 1000},
                                        {"peak_bytes", compile.memory.peak_bytes},
                                        {"waited_milliseconds", compile.memory.waited_us / 1000},
                                        {"restarts", compile.memory.restarts}});
  }
  report.sections.push_back(std::move(section));
}

// Adds a section that groups the compiles with this `result` by their cause, if there are any.
void AddCauses(const Compiles& compiles, CompileResult result, const std::string& title,
               Report& report) {
  std::map<std::string, Words> by_cause;
  for (const LoggedCompile& compile : compiles) {
    if (compile.result == result) by_cause[compile.cause].push_back(FileOf(compile));
  }
  const std::vector<FileGroup> groups = LargestGroupsFirst(by_cause);
  Report::Section section = {title};
  size_t shown = 0;
  for (const auto& [cause, files] : groups) {
    report.lists["causes"].push_back(
        {{"result", ResultName(result)}, {"cause", cause}, {"files", files}});
    if (shown == kCausesShown) continue;
    ++shown;
    Append(section.lines, {absl::StrCat(Count(files.size(), "file"), ", because ", cause),
                           absl::StrCat("  ", ListSome(files))});
  }
  if (groups.size() > shown) {
    section.lines.push_back(
        absl::StrCat("and ", Count(groups.size() - shown, "more cause"), ", which --json lists"));
  }
  if (!groups.empty()) report.sections.push_back(std::move(section));
}

// A timeline in Chrome's trace-event format. Each compile takes the first row that is free when it
// starts.
std::string TraceOf(Compiles compiles) {
  absl::c_sort(compiles, [](const LoggedCompile& a, const LoggedCompile& b) {
    return a.start_us < b.start_us;
  });
  std::vector<int64_t> busy_until;
  nlohmann::json events = nlohmann::json::array();
  for (const LoggedCompile& compile : compiles) {
    const auto is_free = [&](int64_t end) { return end <= compile.start_us; };
    const size_t row = absl::c_find_if(busy_until, is_free) - busy_until.begin();
    busy_until.resize(std::max(busy_until.size(), row + 1));
    busy_until[row] = compile.start_us + compile.duration_us;
    events.push_back({{"name", std::string(Basename(compile.source))},
                      {"cat", ResultName(compile.result)},
                      {"ph", "X"},
                      {"ts", compile.start_us - compiles[0].start_us},
                      {"dur", compile.duration_us},
                      {"pid", 1},
                      {"tid", row + 1},
                      {"args",
                       {{"file", FileOf(compile)},
                        {"cause", compile.cause},
                        {"peak_bytes", compile.memory.peak_bytes}}}});
  }
  return nlohmann::json{{"traceEvents", std::move(events)}}.dump(
      /*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

absl::StatusOr<Report> Stats(const std::string& build_path, const std::string& trace_file,
                             const Caller& caller) {
  if (!build_path.empty() && !os::IsDirectory(build_path))
    return absl::NotFoundError(absl::StrCat(build_path, ": not a directory"));
  std::string dir;
  if (!build_path.empty()) dir = os::RealPath(build_path);
  Compiles all = LoadCompileLog(caller.env);
  const bool last_run_compiled_nothing = dir.empty() && !all.empty() && all.back().source.empty();
  const Compiles compiles = CompilesOfLastBuild(std::move(all), dir);
  if (!trace_file.empty()) RETURN_IF_ERROR(os::WriteInPlace(trace_file, TraceOf(compiles)));

  Report report;
  report.objects["counts"] = CountsOf(compiles);
  report.lists["compiles"] = {};
  report.lists["causes"] = {};
  if (compiles.empty()) {
    report.conclusion = "no compile is on record";
    if (!dir.empty()) absl::StrAppend(&report.conclusion, " in ", dir);
    return report;
  }
  if (last_run_compiled_nothing)
    report.hints.emplace_back(
        "the last `run` compiled nothing through cushim, so this is the build before it");
  AddSlowest(compiles, report);
  if (const std::string memory = SummarizeMemory(compiles); !memory.empty())
    report.sections.push_back({"Memory", {memory}});
  AddCauses(compiles, CompileResult::kMiss, "Missed", report);
  AddCauses(compiles, CompileResult::kUncached, "Not cached", report);
  if (CountResults(compiles, CompileResult::kUsersCache) > 0)
    report.hints.emplace_back(
        "your own ccache or sccache counts its hits itself; see its --show-stats");
  report.conclusion =
      absl::StrCat(SummarizeCompiles(compiles), "; ended ", EndTimeOf(compiles.back()));
  return report;
}

}  // namespace cushim
