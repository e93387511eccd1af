#include "lib/reports/audit/survey.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/build/compilation_database.h"
#include "lib/build/outputs.h"
#include "lib/build/submodules.h"
#include "lib/build/target.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/explain/causes/dropped.h"
#include "lib/finding/finding.h"
#include "lib/finding/progress.h"
#include "lib/locate/discovery.h"
#include "lib/locate/install.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/environment.h"
#include "lib/os/parallel.h"
#include "lib/repair/remedy.h"
#include "lib/repair/view_store.h"
#include "lib/reports/audit/missing_headers.h"
#include "lib/reports/audit/scan_runner.h"
#include "lib/resolve/command_lookup.h"
#include "lib/scan/compiler_facts.h"
#include "lib/scan/include_scan.h"
#include "lib/scan/source_cache.h"
#include "lib/settings/settings.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// Neighbouring entries share flags, and a thread keeps what it has worked out for the last ones.
constexpr size_t kBatch = 16;

// The flags that have the effect of the variables which an entry sets itself, such as "-I /opt/x"
// for "CPATH=/opt/x g++ ...".
Words FlagsOfIncludeVariables(const Words& launchers) {
  os::Environment own;
  for (const std::string& word : launchers) {
    if (absl::StrContains(word, "=")) own.Assign(word);
  }
  Words flags;
  for (const absl::string_view variable : kIncludeVariables) {
    if (!absl::EndsWith(variable, "PATH")) continue;
    const char* option = variable == "CPATH" ? "-I" : "-isystem";
    for (const std::string& dir : os::SearchPathEntries(own.Get(variable))) {
      Append(flags, {option, dir});
    }
  }
  return flags;
}

// Fails with Unimplemented if the compiler is not one that cushim knows.
absl::StatusOr<Invocation> ParseEntry(const BuildCommand& command, const os::Environment& env) {
  if (command.text.empty()) {
    return absl::InvalidArgumentError("it has neither \"command\" nor \"arguments\"");
  }
  ASSIGN_OR_RETURN(CompilerCall call, ParseCompilerCall(command));
  if (call.command.empty()) {
    return absl::UnimplementedError("its compiler is not one that cushim knows");
  }
  Append(call.command, FlagsOfIncludeVariables(call.launchers));
  return ParseAndLocate(call.command, env, call.directory);
}

std::string TargetOfEntry(const BuildCommand& command,
                          const absl::StatusOr<Invocation>& invocation) {
  std::string target;
  if (invocation.ok()) target = TargetOf(*invocation);
  if (target.empty()) target = TargetOfObject(command.output);
  return target;
}

// The first __has_include of each library's headers.
std::vector<Verdict::Test> TestsOfLibraries(const ScanResult& scan) {
  std::vector<Verdict::Test> tests;
  for (const ScanResult::Mention& test : scan.tested) {
    const Library* library = LibraryOfHeader(test.header);
    if (library == nullptr) continue;
    const auto is_same = [&](const Verdict::Test& other) { return other.library == library; };
    if (absl::c_none_of(tests, is_same))
      tests.push_back({library, test.header, scan.ChainTo(test)});
  }
  return tests;
}

// What all threads share.
struct SurveyState {
  SurveyState(const Database& database, os::Environment env)
      : facts(std::move(env), cache),
        flag_sets(cache),
        origins(database.build, SourceDirOf(database)) {}

  static std::string SourceDirOf(const Database& database) {
    std::string home = database.build.Entry("CMAKE_HOME_DIRECTORY");
    if (home.empty()) return database.build.path;
    return home;
  }

  SourceCache cache;
  CompilerFacts facts;
  FlagSets flag_sets;
  FileOrigins origins;
};

// Judges entries in one thread. Scan and then Confirm each add to an entry's verdict.
class Surveyor {
 public:
  Surveyor(Resolver resolver, SurveyState& shared, bool complete_plans)
      : resolver_(std::move(resolver)),
        shared_(shared),
        scanner_(shared.cache, shared.facts),
        classifier_(shared.origins),
        complete_plans_(complete_plans) {}

  // The first pass: follows the entry's includes with the scanner alone. Returns whether the entry
  // needs Confirm too, because it may lack a library's header, the scan was not sure, or its plan
  // is wanted. Fails only if the entry cannot be parsed.
  absl::StatusOr<bool> Scan(const BuildCommand& command, Verdict& verdict) {
    const absl::StatusOr<Invocation> invocation = ParseEntry(command, resolver_.env());
    verdict.target = TargetOfEntry(command, invocation);
    const bool lacks_known_compiler =
        absl::IsUnimplemented(invocation.status()) || absl::IsNotFound(invocation.status());
    if (lacks_known_compiler) {
      if (verdict.chosen) verdict.obstacle = Obstacle::Other(invocation.status().message());
      return false;
    }
    if (!invocation.ok()) return invocation.status();
    if (!invocation->preprocesses()) return false;
    UseOrderOf(*invocation);
    // The flags of a file that is not chosen still show who has a directory that another lacks.
    verdict.flags = shared_.flag_sets.Of(*invocation, order_, resolver_);
    if (!verdict.chosen) return false;
    const std::string path = JoinPath(invocation->directory, invocation->sources[0]);
    const SourceFile* source = shared_.cache.File(path);
    if (source == nullptr) {
      verdict.obstacle = shared_.origins.Explain({"/"}, FuturePath(path));
      if (verdict.obstacle.cause == Obstacle::Kind::kAbsent)
        verdict.obstacle.reason = "the source does not exist yet";
      return false;
    }
    const ScanResult scan = scanner_.Scan(*invocation, order_, *source);
    verdict.included = scan.included;
    verdict.tested = TestsOfLibraries(scan);
    const auto find_library = [&](const std::string& header, bool /*confirmable*/) {
      return LibraryOfMissing(header);
    };
    const MissingHeaders missed = classifier_.Classify(scan, *invocation, order_, find_library);
    verdict.obstacle = missed.obstacle;
    if (!missed.failures.empty() || missed.compiler_can_tell) return true;
    const bool gets_flags_anyway =
        verdict.flags->has_overrides || resolver_.settings().inject == Settings::Inject::kAlways;
    return complete_plans_ && gets_flags_anyway;
  }

  // The second pass: runs the repair loop with the entry's preprocessor as far as that can get, and
  // with the scanner from there on. All entries must have been through Scan, since IsMerelyAbsent
  // looks at the flags of the whole build.
  absl::Status Confirm(const BuildCommand& command, Verdict& verdict) {
    ASSIGN_OR_RETURN(Invocation invocation, ParseEntry(command, resolver_.env()));
    if (invocation.links()) invocation.mode = Mode::kCompile;
    const MissingHeaders missed = MissingHeadersOf(invocation, *verdict.flags);
    verdict.obstacle = missed.obstacle;
    DryRunOutcome outcome;
    if (missed.compiler_can_tell) {
      ASSIGN_OR_RETURN(outcome, Preprocess(invocation, missed, verdict));
      verdict.preprocessed = true;
      // The scanner's obstacle stands, unless the compiler has got through the file.
      if (outcome.succeeded || !missed.obstacle)
        verdict.obstacle = classifier_.ObstacleAfter(outcome, invocation, order_);
    }
    const bool met_obstacle = missed.obstacle && !outcome.succeeded;
    if (!missed.compiler_can_tell || met_obstacle) {
      ASSIGN_OR_RETURN(outcome, ScanOnwards(invocation, outcome.failures, verdict));
    }
    // No report uses these, and a verdict is kept for every entry.
    outcome.diagnostics.clear();
    outcome.plan.views.clear();
    verdict.dry_run = std::make_unique<DryRunOutcome>(std::move(outcome));
    return absl::OkStatus();
  }

 private:
  ViewStore::Lifetime Views() const {
    if (complete_plans_) return ViewStore::Lifetime::kLasting;
    return ViewStore::Lifetime::kTemporary;
  }

  void UseOrderOf(const Invocation& invocation) {
    order_ =
        HeaderSearchOrder(invocation, resolver_.env(), AskBuiltInDirs(invocation, resolver_.env()));
  }

  // The library that a missing header belongs to; null if there is none.
  const Library* LibraryOfMissing(const std::string& header) {
    if (const Library* library = LibraryOfHeader(header)) return library;
    if (!toolkit_)
      toolkit_ = resolver_.Resolve(Toolkit(), {{.headers = true}, SearchHints()}).install;
    const auto [at, is_new] = in_toolkit_.try_emplace(header);
    if (is_new) at->second = ToolkitHeader(*toolkit_, header).found();
    if (!at->second) return nullptr;
    return &RestOfToolkit();
  }

  // Whether the need is for a header-only library of which the project has its own copy, in a
  // submodule that is on the search path but not checked out.
  bool IsInAbsentSubmodule(const Need& need) {
    const Library& library = *need.library;
    if (!library.main_library().empty()) return false;
    Words dirs;
    for (const SearchDir& dir : order_) dirs.push_back(FuturePath(dir.path));
    const Obstacle obstacle = shared_.origins.Explain(dirs, need.name);
    return absl::c_any_of(obstacle.submodules, [&](const Submodule& submodule) {
      const std::string name = absl::StrReplaceAll(Basename(submodule.path), {{"-", "_"}});
      return name == library.key || library.HasHeader(absl::StrCat(name, "/version.h"));
    });
  }

  // Whether a missing header is no sign of a dropped flag, and so is an obstacle and not a finding.
  // That is so if its submodule is not checked out, or if no install has the header and it is one
  // of these: a header-only library that the user has not named and no target reaches, which the
  // project may provide itself; a toolkit header outside the library table; or a part that the
  // command's toolkit lacks, if the compiler cannot confirm that it is needed.
  bool IsMerelyAbsent(const Invocation& invocation, const FlagSet& flags, const Need& need,
                      bool confirmable) {
    const Library& library = *need.library;
    if (IsInAbsentSubmodule(need)) return true;
    if (library.is_standalone()) {
      const bool is_only_headers = library.main_library().empty();
      const bool is_expected =
          shared_.flag_sets.AnyReaches(library) || !resolver_.NamingOf(library).empty();
      if (!is_only_headers || is_expected) return false;
    } else if (&library != &RestOfToolkit()) {
      if (confirmable || !flags.Reaches(Toolkit())) return false;
    }
    CommandLookup lookup(resolver_, invocation);
    return !RemedyForHeaders(lookup, need).remedy;
  }

  // Scans the command again, and this time counts a header that is merely absent as an obstacle.
  // The source must exist, which Scan has checked.
  MissingHeaders MissingHeadersOf(const Invocation& invocation, const FlagSet& flags) {
    UseOrderOf(invocation);
    const SourceFile& source =
        *shared_.cache.File(JoinPath(invocation.directory, invocation.sources[0]));
    const auto find_library = [&](const std::string& header, bool confirmable) -> const Library* {
      const Need need = {LibraryOfMissing(header), Need::Kind::kHeader, header};
      if (need.library == nullptr) return nullptr;
      if (IsMerelyAbsent(invocation, flags, need, confirmable)) return nullptr;
      return need.library;
    };
    const ScanResult scan = scanner_.Scan(invocation, order_, source);
    return classifier_.Classify(scan, invocation, order_, find_library);
  }

  // Runs the repair loop with the entry's own preprocessor. A failure for a header that is merely
  // absent is returned without a library.
  absl::StatusOr<DryRunOutcome> Preprocess(const Invocation& invocation,
                                           const MissingHeaders& missed, const Verdict& verdict) {
    DryRunOptions options = {.views = Views(), .watch_includes = !verdict.tested.empty()};
    // Each run shows one failure. The run after those, which would pass, takes longest and adds
    // nothing to a report.
    const bool skips_last_run = !complete_plans_ && !missed.obstacle && !missed.failures.empty();
    if (skips_last_run) options.most_runs = missed.failures.size();
    ASSIGN_OR_RETURN(DryRunOutcome outcome, RepairInDryRuns(resolver_, invocation, options));
    for (NeedSite& failure : outcome.failures) {
      Need& need = failure.need;
      if (need.library == nullptr && need.is_for_headers())
        need.library = LibraryOfMissing(need.name);
      if (need.library == nullptr) continue;
      if (!IsMerelyAbsent(invocation, *verdict.flags, need, /*confirmable=*/true)) continue;
      std::erase_if(outcome.findings,
                    [&](const Finding& finding) { return finding.library == need.library->key; });
      need.library = nullptr;
    }
    return outcome;
  }

  // Takes the repair loop past the obstacle, with the scanner in the compiler's place. A failure
  // that is not among those which the compiler has `confirmed` is noted in the verdict.
  absl::StatusOr<DryRunOutcome> ScanOnwards(const Invocation& invocation,
                                            const std::vector<NeedSite>& confirmed,
                                            Verdict& verdict) {
    const auto first_failure = [&](const Invocation& repaired) -> std::optional<NeedSite> {
      const MissingHeaders missed = MissingHeadersOf(repaired, *verdict.flags);
      if (missed.obstacle) verdict.obstacle = missed.obstacle;
      if (missed.failures.empty()) return std::nullopt;
      return missed.failures[0];
    };
    ASSIGN_OR_RETURN(DryRunOutcome outcome,
                     RepairInScans(resolver_, invocation, Views(), first_failure));
    std::vector<NeedSite> failures = confirmed;
    for (const NeedSite& failure : outcome.failures) {
      if (HasFailureFor(failure.need.library, failures)) continue;
      failures.push_back(failure);
      verdict.unconfirmed.push_back(failure.need);
    }
    outcome.failures = std::move(failures);
    return outcome;
  }

  Resolver resolver_;
  std::optional<Install> toolkit_;
  absl::flat_hash_map<std::string, bool> in_toolkit_;  // Whether the toolkit has each header.
  SurveyState& shared_;
  IncludeScanner scanner_;
  MissingHeaderClassifier classifier_;
  bool complete_plans_;
  SearchOrder order_;
};

// Whether the filter chooses each entry. The entries are parsed only if it names targets.
absl::StatusOr<std::vector<bool>> ChosenEntries(const BuildCommands& commands,
                                                const Resolver& resolver,
                                                const SurveyOptions& options) {
  Words targets(commands.size());
  if (!options.filter.targets.empty()) {
    os::ForEachInParallel(commands.size(), options.threads, kBatch, [&](size_t, size_t i) {
      targets[i] = TargetOfEntry(commands[i], ParseEntry(commands[i], resolver.env()));
    });
  }
  return Choose(options.filter, commands, targets);
}

}  // namespace

absl::StatusOr<std::vector<Verdict>> Survey(const Database& database, const Resolver& resolver,
                                            const SurveyOptions& options) {
  const BuildCommands& commands = database.commands;
  ASSIGN_OR_RETURN(const std::vector<bool> chosen, ChosenEntries(commands, resolver, options));
  std::vector<Verdict> verdicts(commands.size());
  for (size_t i = 0; i < commands.size(); ++i) verdicts[i].chosen = chosen[i];
  SurveyState shared(database, resolver.env());
  std::vector<std::unique_ptr<Surveyor>> surveyors;
  for (size_t i = 0; i < std::min(options.threads, commands.size()); ++i) {
    surveyors.push_back(std::make_unique<Surveyor>(resolver, shared, options.complete_plans));
  }

  std::vector<absl::StatusOr<bool>> scans(commands.size(), false);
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
    if (*scans[i]) suspects.push_back(i);
  }

  ProgressBar bar("preprocessing", suspects.size());
  os::ForEachInParallel(
      suspects.size(), options.threads, /*batch=*/1, [&](size_t thread, size_t n) {
        const size_t i = suspects[n];
        const absl::Status status = surveyors[thread]->Confirm(commands[i], verdicts[i]);
        if (!status.ok()) verdicts[i].obstacle = Obstacle::Other(status.message());
        bar.Advance();
      });
  return verdicts;
}

}  // namespace cushim
