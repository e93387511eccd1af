#include "lib/explain/explain.h"

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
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

Finding Completed(Finding finding) {
  finding.severity = Severity::kError;
  finding.warn_once_key = finding.message;
  std::erase(finding.evidence, "");
  return finding;
}

// One cause shows in many messages. Only a dropped flag is news for each target and file.
bool IsRepeat(const Finding& finding, const Finding& earlier) {
  return std::tie(finding.id, finding.library, finding.place.target, finding.place.header,
                  finding.place.include_chain) ==
         std::tie(earlier.id, earlier.library, earlier.place.target, earlier.place.header,
                  earlier.place.include_chain);
}

bool IsOfCommand(const Finding& finding) {
  return finding.stage == Stage::kCompile || finding.stage == Stage::kLink;
}

Findings CausesOf(const std::vector<LogMessage>& errors,
                  absl::FunctionRef<DiagnosisContext(const LogMessage&)> context_of) {
  std::multimap<size_t, Finding> by_row;
  for (const LogMessage& error : errors) {
    for (const Match& match : error.matches) {
      DiagnosisContext context = context_of(error);
      Diagnosis finding = Rows()[match.row].check(match, context);
      if (!finding) continue;
      if (context.log() != nullptr && finding->place.include_chain.empty()) {
        finding->evidence.insert(
            finding->evidence.begin(),
            absl::StrCat("in the log: ", error.heading.substr(0, kLongestQuote),
                         error.heading.size() > kLongestQuote ? "..." : ""));
      }
      finding->evidence.push_back(context.Caveat());
      by_row.emplace(match.row, Completed(*std::move(finding)));
      break;
    }
  }

  const bool has_failed_command = absl::c_any_of(by_row, [](const auto& entry) {
    return entry.second.id != FindingId::kNoNvcc && IsOfCommand(entry.second);
  });
  Findings findings;
  for (const auto& entry : by_row) {
    const Finding& finding = entry.second;
    // CMake says that it has no compiler when nvcc fails its test for one of the deeper causes.
    if (finding.id == FindingId::kNoNvcc && (!findings.empty() || has_failed_command)) continue;
    if (absl::c_none_of(findings,
                        [&](const Finding& earlier) { return IsRepeat(finding, earlier); }))
      findings.push_back(finding);
  }
  return findings;
}

}  // namespace

Findings CausesInLog(const Log& log, Machine& machine) {
  return CausesOf(log.errors, [&](const LogMessage& error) {
    return DiagnosisContext(machine, log.facts, error);
  });
}

std::optional<Finding> CauseOfFailure(absl::string_view diagnostics, const Invocation& invocation,
                                      Machine& machine) {
  if (invocation.is_hip) return std::nullopt;
  const Findings findings = CausesOf(ReadLog(diagnostics).errors, [&](const LogMessage& error) {
    return DiagnosisContext(machine, &invocation, &error);
  });
  // What a configure step or a program prints can reach a compiler's output only as a quotation.
  const auto of_command = absl::c_find_if(findings, IsOfCommand);
  return of_command != findings.end() ? std::optional(*of_command) : std::nullopt;
}

Findings PredictCauses(const Invocation* invocation, Machine& machine) {
  DiagnosisContext context(machine, invocation);
  Findings findings;
  for (const Family& family : Families()) {
    if (family.predict == nullptr) continue;
    for (Finding& finding : family.predict(context))
      findings.push_back(Completed(std::move(finding)));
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
  const Log log = ReadLog(errors);
  const std::string said =
      log.main_error() != nullptr ? log.main_error()->heading : errors.substr(0, errors.find('\n'));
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
