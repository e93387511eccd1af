#include "lib/explain/log_jobs.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/build/target.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kJobsKept = 128;
constexpr size_t kLongestCommand = size_t{64} << 10;

// Whether `output` is the object of `source`: "dir/a.cpp.o" or "a.o" for "/src/a.cpp".
bool IsObjectOf(absl::string_view output, absl::string_view source) {
  const absl::string_view object = Basename(output);
  const absl::string_view name = Basename(source);
  return absl::StartsWith(object, absl::StrCat(name, ".")) ||
         object == absl::StrCat(name.substr(0, name.rfind('.')), ".o");
}

// The target that the path of one of the link's objects shows, as in CMakeFiles/T.dir/a.o;
// otherwise the name of the output file.
std::string TargetOfLink(absl::string_view command, absl::string_view output) {
  for (const absl::string_view word : absl::StrSplit(command, ' ', absl::SkipEmpty())) {
    if (!absl::EndsWith(word, ".o")) continue;
    std::string target = TargetOfObject(word);
    if (!target.empty()) return target;
  }
  return std::string(Basename(output));
}

}  // namespace

std::optional<LoggedJob> JobInLine(absl::string_view line) {
  static const re2::LazyRE2 kAnnounced = {
      R"((?:FAILED: (?:\[code=\d+\] )?|Building \w+ object |Linking \w+ (?:executable|shared \w+) )(\S+))",
      RE2::Latin1};
  static const re2::LazyRE2 kCompiler = {
      R"(^(?:\[\d+/\d+\] |.*&& |[+$] )?(?:\S+ ){0,3}(?:\S*/)?(?:nvcc|[\w-]*(?:gcc|[gc]\+\+|clang\+*)|cc)(?:-\d+)? +[-\w/.]\S* )",
      RE2::Latin1};
  const re2::StringPiece text(line.data(), line.size());
  std::string output;
  // Any line with " -o " is taken for a command. Without that, the line must run a known compiler
  // with -c, or be a build tool's announcement of a job.
  if (const size_t option = line.find(" -o "); option != absl::string_view::npos) {
    const absl::string_view rest = line.substr(option + 4);
    return LoggedJob{std::string(rest.substr(0, rest.find(' '))),
                     std::string(line.substr(0, kLongestCommand))};
  }
  if (absl::StrContains(line, " -c ") && RE2::PartialMatch(text, *kCompiler))
    return LoggedJob{".o", std::string(line.substr(0, kLongestCommand))};
  // Matching without a capture is much faster, and few lines match.
  if (RE2::PartialMatch(text, *kAnnounced) && RE2::PartialMatch(text, *kAnnounced, &output))
    return LoggedJob{.output = output, .has_failed = absl::StrContains(line, "FAILED: ")};
  return std::nullopt;
}

void RecentJobs::Add(LoggedJob job) {
  // Ninja gives the command of a failed job on the next line.
  const bool awaits_command =
      !jobs_.empty() && jobs_.back().has_failed && jobs_.back().command.empty();
  if (awaits_command && !job.command.empty()) job.has_failed = true;
  jobs_.push_back(std::move(job));
  if (jobs_.size() > kJobsKept) jobs_.pop_front();
}

void RecentJobs::Attribute(LogMessage& message) const {
  const bool is_link = message.stage == Stage::kLink;
  if (!is_link && message.stage != Stage::kCompile) return;
  const std::string source = message.source();
  const auto may_have_printed_it = [&](const LoggedJob& job) {
    if (is_link) return !absl::EndsWith(job.output, ".o");
    if (!IsSourceFile(source)) return true;
    if (job.command.empty()) return IsObjectOf(job.output, source);
    return absl::StrContains(job.command, source);
  };
  const auto job = std::find_if(jobs_.rbegin(), jobs_.rend(), may_have_printed_it);
  if (job == jobs_.rend()) return;
  message.command = job->command;
  message.output = job->output;
  // Under make -j, the latest job need not be the one that has failed.
  const auto is_rival = [&](const LoggedJob& other) {
    return other.output != job->output && may_have_printed_it(other);
  };
  const bool is_certain = job->has_failed || absl::c_none_of(jobs_, is_rival);
  if (!is_certain) return;
  message.target = is_link ? TargetOfLink(job->command, job->output) : TargetOfObject(job->output);
}

std::optional<MakeError> MakeErrorIn(absl::string_view line) {
  static const re2::LazyRE2 kMakeError = {R"(\*\*\* \[(?:(\S+):\d+ ?: )?(\S+)\])", RE2::Latin1};
  std::string rules;
  std::string output;
  if (!RE2::PartialMatch({line.data(), line.size()}, *kMakeError, &rules, &output))
    return std::nullopt;
  if (absl::EndsWith(output, ".o"))
    return MakeError{output, TargetOfObject(output), Stage::kCompile};
  // CMake puts each target's rules in CMakeFiles/T.dir/build.make. A failed rule there that makes
  // no object is taken for the link.
  if (absl::EndsWith(rules, "build.make"))
    return MakeError{output, TargetOfObject(rules), Stage::kLink};
  return std::nullopt;
}

bool AttributeTo(const MakeError& error, LogMessage& message) {
  if (message.stage != error.stage) return false;
  const std::string source = message.source();
  if (IsSourceFile(source) && !IsObjectOf(error.output, source)) return false;
  if (!error.target.empty()) message.target = error.target;
  // RecentJobs may have guessed the wrong job. An output of ".o" is unknown, so it shows no
  // mistake.
  const bool has_other_jobs_command =
      Basename(message.output) != Basename(error.output) && message.output != ".o";
  if (has_other_jobs_command) {
    message.command.clear();
    message.output = error.output;
  }
  return true;
}

}  // namespace cushim
