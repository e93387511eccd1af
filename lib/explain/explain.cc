#include "lib/explain/explain.h"

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/context.h"
#include "lib/explain/log_message.h"
#include "lib/explain/log_reader.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/explain/trial.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kLongestQuote = 200;

// Makes a check's finding an error, gives it its key, and drops the empty lines of evidence that a
// check may leave.
Finding Completed(Finding finding) {
  finding.severity = Severity::kError;
  finding.warn_once_key = finding.message;
  std::erase(finding.evidence, "");
  return finding;
}

// One cause shows in many messages, so findings with the same id and library are repeats. A finding
// that has a place, as a missing header does, is new for each target, header and include chain.
bool IsRepeat(const Finding& finding, const Finding& earlier) {
  return std::tie(finding.id, finding.library, finding.place.target, finding.place.header,
                  finding.place.include_chain) ==
         std::tie(earlier.id, earlier.library, earlier.place.target, earlier.place.header,
                  earlier.place.include_chain);
}

// Whether the finding is about a compile or a link, and not a configure step or a running program.
bool IsOfCommand(const Finding& finding) {
  return finding.stage == Stage::kCompile || finding.stage == Stage::kLink;
}

// Findings under the number of their row, so that the deepest cause comes first.
using FindingsByRow = std::multimap<size_t, Finding>;

// The findings in the order of the table, less repeats, and less "no nvcc" if another cause
// explains that.
Findings WithoutRepeats(const FindingsByRow& by_row) {
  const bool has_failed_command = absl::c_any_of(by_row, [](const auto& entry) {
    return entry.second.id != FindingId::kNoNvcc && IsOfCommand(entry.second);
  });
  Findings findings;
  for (const auto& entry : by_row) {
    const Finding& finding = entry.second;
    // CMake says that it has no compiler when nvcc fails its test for one of the deeper causes.
    const bool has_other_cause = !findings.empty() || has_failed_command;
    if (finding.id == FindingId::kNoNvcc && has_other_cause) continue;
    const bool is_repeat = absl::c_any_of(
        findings, [&](const Finding& earlier) { return IsRepeat(finding, earlier); });
    if (!is_repeat) findings.push_back(finding);
  }
  return findings;
}

std::string QuoteFromLog(const LogMessage& error) {
  std::string quote = absl::StrCat("in the log: ", error.heading.substr(0, kLongestQuote));
  if (error.heading.size() > kLongestQuote) quote += "...";
  return quote;
}

// The heading of the main error in a compiler's output, or else the output's first line.
std::string MainErrorIn(const std::string& diagnostics) {
  const Log log = ReadLog(diagnostics);
  if (const LogMessage* error = log.main_error()) return error->heading;
  return diagnostics.substr(0, diagnostics.find('\n'));
}

}  // namespace

Findings CausesInLog(const Log& log, Machine& machine) {
  FindingsByRow by_row;
  for (const LogMessage& error : log.errors) {
    for (const Match& match : error.matches) {
      const CauseCheck check = Rows()[match.row].for_log;
      if (check == kNoCheck) continue;
      DiagnosisContext context(machine, log.facts, error);
      Diagnosis finding = check(match, context);
      if (!finding) continue;
      // An include chain already shows which error is meant.
      if (finding->place.include_chain.empty())
        finding->evidence.insert(finding->evidence.begin(), QuoteFromLog(error));
      finding->evidence.push_back(context.Caveat());
      by_row.emplace(match.row, Completed(*std::move(finding)));
      break;
    }
  }
  return WithoutRepeats(by_row);
}

std::optional<Finding> CauseOfFailure(absl::string_view diagnostics, const Invocation& invocation,
                                      Machine& machine) {
  if (invocation.is_hip) return std::nullopt;
  const Log log = ReadLog(diagnostics);
  FindingsByRow by_row;
  for (const LogMessage& error : log.errors) {
    for (const Match& match : error.matches) {
      const CauseCheck check = Rows()[match.row].for_command;
      if (check == kNoCheck) continue;
      DiagnosisContext context(machine, &invocation, &error);
      Diagnosis finding = check(match, context);
      if (!finding) continue;
      by_row.emplace(match.row, Completed(*std::move(finding)));
      break;
    }
  }
  // A compiler cannot fail for a cause of the configure or load stage. If such a pattern matched,
  // the compiler was only quoting that text.
  for (const Finding& finding : WithoutRepeats(by_row)) {
    if (IsOfCommand(finding)) return finding;
  }
  return std::nullopt;
}

Findings PredictCauses(const Invocation* invocation, Machine& machine) {
  DiagnosisContext context(machine, invocation);
  Findings findings;
  for (const Family& family : Families()) {
    const auto predict = invocation != nullptr ? family.predict_command : family.predict_setup;
    if (predict == nullptr) continue;
    for (Finding& finding : predict(context)) findings.push_back(Completed(std::move(finding)));
  }
  return findings;
}

std::optional<Finding> TryToolchain(const Invocation& invocation, Machine& machine) {
  const Words compiler = ToolchainOf(invocation);
  const auto [kind, errors] = machine.Try({compiler});
  if (kind == TrialResult::Kind::kPassed) return std::nullopt;
  if (kind == TrialResult::Kind::kNotRun)
    return Finding{.id = FindingId::kCommandFails,
                   .message = "the toolchain could not be tried, for want of a temporary file",
                   .evidence = {errors},
                   .fix = "set TMPDIR to a directory that you can write to, and that has room"};
  const std::string said = MainErrorIn(errors);
  Finding finding =
      CauseOfFailure(errors, invocation, machine)
          .value_or(Finding{.id = FindingId::kCommandFails,
                            .message = "this toolchain cannot build a small CUDA program",
                            .evidence = {absl::StrCat("tried: ", ShellJoin(compiler))},
                            .fix = "correct what that message names, or install the toolkit again",
                            .stage = Stage::kCompile});
  finding.evidence.insert(finding.evidence.begin(),
                          absl::StrCat("a trial gave: ", said.substr(0, kLongestQuote)));
  return Completed(std::move(finding));
}

}  // namespace cushim
