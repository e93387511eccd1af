#include "lib/reports/audit/survey.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/compilation_database.h"
#include "lib/build/outputs.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/log.h"
#include "lib/finding/progress.h"
#include "lib/os/environment.h"
#include "lib/os/parallel.h"
#include "lib/repair/view_store.h"
#include "lib/reports/audit/scan_runner.h"
#include "lib/scan/compiler_facts.h"
#include "lib/scan/include_scan.h"
#include "lib/scan/source_cache.h"
#include "lib/settings/settings.h"
#include "lib/state/alias.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// Neighbouring entries share flags, and a thread keeps what it has worked out for the last ones.
constexpr size_t kBatch = 16;

absl::StatusOr<Invocation> ParseEntry(const BuildCommand& command, const os::Environment& env) {
  if (command.text.empty()) {
    return absl::InvalidArgumentError("it has neither \"command\" nor \"arguments\"");
  }
  ASSIGN_OR_RETURN(Step step, ParseStep(command));
  if (step.command.empty()) {
    return absl::UnimplementedError("its compiler is not one that cushim knows");
  }
  // The entry's own include variables, as the flags that they are equal to.
  Words& words = step.command;
  os::Environment own;
  for (const std::string& word : step.launchers) {
    if (absl::StrContains(word, "=")) own.Assign(word);
  }
  for (const absl::string_view variable : kIncludeVariables) {
    for (const std::string& dir :
         os::SearchPathEntries(absl::EndsWith(variable, "PATH") ? own.Get(variable) : "")) {
      Append(words, {variable == "CPATH" ? "-I" : "-isystem", dir});
    }
  }
  return ParseAndLocate(words, env, step.directory);
}

std::string TargetOfEntry(const BuildCommand& command,
                          const absl::StatusOr<Invocation>& invocation) {
  const std::string target = invocation.ok() ? TargetOf(*invocation) : "";
  return target.empty() ? TargetOfObject(command.output) : target;
}

// Whether the last failure is for a header that the command's own toolkit is installed without. No
// flag was dropped then, so it is a finding only once the compiler can confirm it.
bool EndsInGapOfToolkit(const DryRunOutcome& outcome, const FlagSet& flags) {
  return !outcome.succeeded && !outcome.failures.empty() &&
         outcome.failures.back().need.library->kind != Kind::kStandalone &&
         absl::c_any_of(flags.reached,
                        [](const auto& reached) { return reached.first == &Toolkit(); });
}

// What all threads share.
struct SurveyState {
  SurveyState(const Database& database, os::Environment env)
      : facts(AsActive(std::move(env)), cache),
        flag_sets(cache),
        origins(database.build, SourceDirOf(database)) {}

  // A compiler that is a link to cushim must answer as the compiler alone.
  static os::Environment AsActive(os::Environment env) {
    env.Set(kActiveVariable, "1");
    return env;
  }

  static std::string SourceDirOf(const Database& database) {
    const std::string home = database.build.Entry("CMAKE_HOME_DIRECTORY");
    return home.empty() ? database.build.path : home;
  }

  SourceCache cache;
  CompilerFacts facts;
  FlagSets flag_sets;
  FileOrigins origins;
};

// The headers that a scan could not find, sorted by who can provide them.
struct Lacks {
  std::vector<Failure> failures;  // For each library, the first that cushim might supply.
  Obstacle obstacle;              // All others.
  bool compiler_can_tell =
      false;  // It would meet a failure, or the scan's doubt, before any obstacle.
};

// What one thread keeps.
class Surveyor {
 public:
  Surveyor(Resolver resolver, SurveyState& shared, bool complete_plans)
      : resolver_(std::move(resolver)),
        shared_(shared),
        scanner_(shared.cache, shared.facts),
        complete_plans_(complete_plans) {}

  // Gives what is left for Settle to do, if anything.
  absl::StatusOr<std::optional<Lacks>> Scan(const BuildCommand& command, Verdict& verdict) {
    const absl::StatusOr<Invocation> invocation = ParseEntry(command, resolver_.env());
    verdict.target = TargetOfEntry(command, invocation);
    if (absl::IsUnimplemented(invocation.status()) || absl::IsNotFound(invocation.status())) {
      if (verdict.chosen) verdict.obstacle = Obstacle::Other(invocation.status().message());
      return std::nullopt;
    }
    if (!invocation.ok()) return invocation.status();
    if (!invocation->preprocesses()) return std::nullopt;
    UseOrderOf(*invocation);
    // The flags of a file that is not chosen still show who has a directory that another lacks.
    verdict.flags = shared_.flag_sets.Of(*invocation, order_, resolver_);
    if (!verdict.chosen) return std::nullopt;
    const std::string path = JoinPath(invocation->directory, invocation->sources[0]);
    const SourceFile* source = shared_.cache.File(path);
    if (source == nullptr) {
      verdict.obstacle = shared_.origins.Explain({"/"}, FuturePath(path));
      if (verdict.obstacle.cause == Obstacle::Cause::kAbsent)
        verdict.obstacle.reason = "the source does not exist yet";
      return std::nullopt;
    }
    const ScanResult scan = scanner_.Scan(*invocation, order_, *source);
    verdict.included = scan.included;
    for (const ScanResult::Mention& test : scan.tested) {
      const Library* library = LibraryOfHeader(test.header);
      if (absl::c_none_of(verdict.tested,
                          [&](const Verdict::Test& other) { return other.library == library; })) {
        verdict.tested.push_back({library, test.header, scan.ChainTo(test)});
      }
    }
    Lacks lacks = LacksOf(*invocation, scan);
    verdict.obstacle = lacks.obstacle;
    const bool planned =
        complete_plans_ &&
        (verdict.flags->has_overrides || resolver_.settings().inject == Settings::Inject::kAlways);
    if (lacks.failures.empty() && !lacks.compiler_can_tell && !planned) return std::nullopt;
    return lacks;
  }

  // The compiler has the last word on as much of the file as it can get through.
  absl::Status Settle(const BuildCommand& command, const Lacks& lacks, Verdict& verdict) {
    ASSIGN_OR_RETURN(Invocation invocation, ParseEntry(command, resolver_.env()));
    if (invocation.links()) invocation.mode = Mode::kCompile;
    UseOrderOf(invocation);
    DryRunOutcome outcome;
    if (lacks.compiler_can_tell) {
      DryRunOptions options = {.views = Views(), .watch_includes = !verdict.tested.empty()};
      // The last run, the one that would pass, takes longest and adds nothing to a report.
      if (!complete_plans_ && !lacks.obstacle && !lacks.failures.empty())
        options.most_runs = lacks.failures.size();
      ASSIGN_OR_RETURN(outcome, RepairInDryRuns(resolver_, invocation, options));
      verdict.preprocessed = true;
      if (outcome.succeeded || !lacks.obstacle)
        verdict.obstacle = ObstacleAfter(invocation, outcome);
    }
    if (!lacks.compiler_can_tell || (lacks.obstacle && !outcome.succeeded)) {
      RETURN_IF_ERROR(ScanOnwards(invocation, outcome, verdict));
    }
    outcome.diagnostics.clear();
    outcome.plan.views.clear();
    verdict.dry_run = std::make_unique<DryRunOutcome>(std::move(outcome));
    return absl::OkStatus();
  }

 private:
  ViewStore::Lifetime Views() const {
    return complete_plans_ ? ViewStore::Lifetime::kLasting : ViewStore::Lifetime::kCache;
  }

  void UseOrderOf(const Invocation& invocation) {
    SearchOrder order =
        HeaderSearchOrder(invocation, resolver_.env(), AskBuiltInDirs(invocation, resolver_.env()));
    if (order == order_) return;
    order_ = std::move(order);
    future_order_.clear();
  }

  const std::string& FutureOf(const std::string& dir) {
    const auto [at, added] = future_dirs_.try_emplace(dir);
    if (added) at->second = FuturePath(dir);
    return at->second;
  }

  // Where a header is looked for. `beside` is the directory of a quoted name, and else empty.
  const Words& DirsFor(const std::string& beside) {
    if (future_order_.empty()) {
      for (const SearchDir& dir : order_) future_order_.push_back(FutureOf(dir.path));
      future_order_.emplace_back();
    }
    future_order_.back() = beside.empty() ? future_order_.front() : FutureOf(beside);
    return future_order_;
  }

  // The library that a missing header could be supplied from; null if there is none.
  const Library* SupplierOf(const std::string& header) { return LibraryOfHeader(header); }

  // The headers of the libraries in `left_out` count as obstacles.
  Lacks LacksOf(const Invocation& invocation, const ScanResult& scan,
                const std::vector<const Library*>& left_out = {}) {
    Lacks lacks = {.compiler_can_tell = scan.inexact};
    for (const ScanResult::Mention& missing : scan.missing) {
      std::string beside;
      if (missing.quoted) {
        beside = missing.inclusion < 0 ? invocation.directory
                                       : Dirname(scan.inclusions[missing.inclusion].file->path);
      }
      const Words& dirs = DirsFor(beside);
      const std::string generator = shared_.origins.GeneratorOf(dirs, missing.header);
      // A build may make its own copy of a library, headers and all.
      const Library* library = generator.empty() ? SupplierOf(missing.header) : nullptr;
      if (library == nullptr || absl::c_linear_search(left_out, library)) {
        if (!lacks.obstacle) lacks.obstacle = shared_.origins.Explain(dirs, missing.header);
        if (!generator.empty()) AddOnce(lacks.obstacle.generators, generator);
      } else if (absl::c_none_of(lacks.failures, [&](const Failure& other) {
                   return other.need.library == library;
                 })) {
        lacks.failures.push_back(
            {{library, Need::Kind::kHeader, missing.header}, scan.ChainTo(missing)});
        lacks.compiler_can_tell = lacks.compiler_can_tell || !lacks.obstacle;
      }
    }
    return lacks;
  }

  Obstacle ObstacleAfter(const Invocation& invocation, const DryRunOutcome& outcome) {
    if (outcome.succeeded) return {};
    if (outcome.failures.empty()) return Obstacle::Other("it does not preprocess");
    const Failure& last = outcome.failures.back();
    if (last.need.library != nullptr) return {};
    const std::string beside = last.include_chain.empty() ? "" : Dirname(last.include_chain.back());
    return shared_.origins.Explain(DirsFor(JoinPath(invocation.directory, beside)), last.need.name);
  }

  // Takes the repair loop past the obstacle, with the scanner in the compiler's place.
  absl::Status ScanOnwards(const Invocation& invocation, DryRunOutcome& outcome, Verdict& verdict) {
    const SourceFile& source =
        *shared_.cache.File(JoinPath(invocation.directory, invocation.sources[0]));
    std::vector<const Library*> left_out;
    const auto first_failure = [&](const Invocation& repaired) -> std::optional<Failure> {
      UseOrderOf(repaired);
      const Lacks lacks = LacksOf(repaired, scanner_.Scan(repaired, order_, source), left_out);
      if (lacks.obstacle) verdict.obstacle = lacks.obstacle;
      return lacks.failures.empty() ? std::nullopt : std::optional(lacks.failures[0]);
    };
    const auto is_known = [&](const Failure& failure) {
      return absl::c_any_of(outcome.failures, [&](const Failure& other) {
        return other.need.library == failure.need.library;
      });
    };
    DryRunOutcome scanned;
    do {
      ASSIGN_OR_RETURN(scanned, RepairInScans(resolver_, invocation, Views(), first_failure));
    } while (EndsInGapOfToolkit(scanned, *verdict.flags) && !is_known(scanned.failures.back()) &&
             AddOnce(left_out, scanned.failures.back().need.library));
    for (const Failure& failure : scanned.failures) {
      if (is_known(failure)) continue;
      outcome.failures.push_back(failure);
      verdict.unconfirmed.push_back(failure.need);
    }
    scanned.failures = std::move(outcome.failures);

    outcome = std::move(scanned);
    return absl::OkStatus();
  }

  Resolver resolver_;
  SurveyState& shared_;
  IncludeScanner scanner_;
  bool complete_plans_;
  SearchOrder order_;
  Words future_order_;  // With one more place, for the directory of a quoted name.
  absl::node_hash_map<std::string, std::string> future_dirs_;
};

absl::Status ApplyFilter(const Database& database, const Resolver& resolver,
                         const SurveyOptions& options, std::vector<Verdict>& verdicts) {
  const BuildCommands& commands = database.commands;
  Words targets(commands.size());
  if (!options.filter.targets.empty()) {
    os::ForEachInParallel(commands.size(), options.threads, kBatch, [&](size_t, size_t i) {
      targets[i] = TargetOfEntry(commands[i], ParseEntry(commands[i], resolver.env()));
    });
  }
  ASSIGN_OR_RETURN(const std::vector<bool> chosen, Choose(options.filter, commands, targets));
  for (size_t i = 0; i < commands.size(); ++i) verdicts[i].chosen = chosen[i];
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Verdict>> Survey(const Database& database, const Resolver& resolver,
                                            const SurveyOptions& options) {
  const BuildCommands& commands = database.commands;
  std::vector<Verdict> verdicts(commands.size());
  RETURN_IF_ERROR(ApplyFilter(database, resolver, options, verdicts));
  SurveyState shared(database, resolver.env());
  std::vector<std::unique_ptr<Surveyor>> surveyors;
  for (size_t i = 0; i < std::min(options.threads, commands.size()); ++i) {
    surveyors.push_back(std::make_unique<Surveyor>(resolver, shared, options.complete_plans));
  }

  std::vector<absl::StatusOr<std::optional<Lacks>>> scans(commands.size(), std::nullopt);
  {
    ProgressBar bar("scanning", commands.size());
    std::atomic<bool> failed = false;
    os::ForEachInParallel(commands.size(), options.threads, kBatch, [&](size_t thread, size_t i) {
      if (!failed) scans[i] = surveyors[thread]->Scan(commands[i], verdicts[i]);
      if (!scans[i].ok()) failed = true;
      bar.Advance();
    });
  }
  std::vector<size_t> suspects;
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!scans[i].ok()) {
      return absl::InvalidArgumentError(absl::StrCat(database.file, ": entry ", i + 1, " (",
                                                     commands[i].file,
                                                     "): ", scans[i].status().message()));
    }
    if (scans[i]->has_value()) suspects.push_back(i);
  }

  ProgressBar bar("preprocessing", suspects.size());
  os::ForEachInParallel(suspects.size(), options.threads, 1, [&](size_t thread, size_t n) {
    const size_t i = suspects[n];
    const absl::Status status = surveyors[thread]->Settle(commands[i], **scans[i], verdicts[i]);
    if (!status.ok()) verdicts[i].obstacle = Obstacle::Other(status.message());
    bar.Advance();
  });
  return verdicts;
}

}  // namespace cushim
