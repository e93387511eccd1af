#include "lib/reports/audit/survey.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/log.h"
#include "lib/finding/progress.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/view_store.h"
#include "lib/reports/audit/harmful_flags.h"
#include "lib/scan/source_cache.h"
#include "lib/settings/settings.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kDatabaseName = "compile_commands.json";

// Neighbouring entries share flags, and a thread keeps what it has worked out for the last ones.
constexpr size_t kBatch = 32;

// What one thread keeps.
class Surveyor {
 public:
  Surveyor(Resolver resolver, SourceCache& cache)
      : resolver_(std::move(resolver)), cache_(cache), scanner_(cache) {}

  // Also gives the key of the entries whose missing headers one dry_run speaks for.
  absl::Status Scan(const BuildCommand& command, Verdict& verdict, std::string& group) {
    const absl::StatusOr<Invocation> invocation = Parse(command);
    if (absl::IsUnimplemented(invocation.status()) || absl::IsNotFound(invocation.status())) {
      verdict.unjudged = std::string(invocation.status().message());
      return absl::OkStatus();
    }
    if (!invocation.ok()) return invocation.status();
    verdict.target = TargetOf(*invocation);
    if (verdict.target.empty()) verdict.target = TargetOfObject(command.output);
    if (!invocation->preprocesses()) return absl::OkStatus();
    UseFlagsOf(*invocation);
    verdict.flags = flags_;
    const SourceFile* source = cache_.File(JoinPath(command.directory, command.file));
    if (source == nullptr) {
      verdict.unjudged = "the source does not exist yet";
      return absl::OkStatus();
    }
    verdict.scan = scanner_.Scan(*invocation, order_, *source);
    verdict.scan.opaque = verdict.scan.opaque || invocation->sources.size() > 1;
    if (!verdict.scan.unresolved.empty()) {
      Words parts = NeutralArguments(*invocation);
      std::erase(parts, invocation->sources[0]);
      Append(parts, {verdict.scan.unresolved, invocation->compiler.file, invocation->directory});
      group = Digest(parts);
    }
    return absl::OkStatus();
  }

  void Confirm(const BuildCommand& command, bool complete_plans, Verdict& verdict) {
    absl::StatusOr<Invocation> invocation = Parse(command);
    if (invocation.ok() && invocation->links()) invocation->mode = Mode::kCompile;
    const ScanResult& scan = verdict.scan;
    DryRunOptions options = {.watch_includes = !scan.tested.empty()};
    if (complete_plans) options.views = ViewStore::Lifetime::kLasting;
    if (!complete_plans && !scan.opaque) {
      options.most_runs = std::max<size_t>(scan.missing.size(), 1);
    }
    absl::StatusOr<DryRunOutcome> dry_run =
        invocation.ok() ? RepairInDryRuns(resolver_, *invocation, options) : invocation.status();
    if (!dry_run.ok()) {
      verdict.unjudged = std::string(dry_run.status().message());
      return;
    }
    const std::vector<Failure>& failures = dry_run->failures;
    if (!dry_run->succeeded &&
        !absl::c_any_of(failures, [](const Failure& f) { return f.need.library != nullptr; })) {
      verdict.unjudged = failures.empty()
                             ? "it does not preprocess"
                             : absl::StrCat(failures[0].need.name, " does not exist yet");
    }
    dry_run->diagnostics.clear();
    dry_run->plan.views.clear();
    verdict.dry_run = std::make_unique<DryRunOutcome>(*std::move(dry_run));
  }

 private:
  absl::StatusOr<Invocation> Parse(const BuildCommand& command) {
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
    return ParseAndLocate(words, resolver_.env(), step.directory);
  }

  void UseFlagsOf(const Invocation& invocation) {
    SearchOrder order =
        HeaderSearchOrder(invocation, resolver_.env(), AskBuiltInDirs(invocation, resolver_.env()));
    if (flags_ != nullptr && order == order_ && invocation.include_dirs == written_) return;
    order_ = std::move(order);
    written_ = invocation.include_dirs;
    auto flags = std::make_shared<FlagSet>();
    for (const Library& library : Libraries()) {
      const std::string header(library.main_header());
      SearchOrder holders;
      absl::c_copy_if(order_, std::back_inserter(holders), [&](const SearchDir& dir) {
        return cache_.Names(dir.path).contains(header.substr(0, header.find('/')));
      });
      if (const auto dir = FindHeader(holders, header)) flags->reached.emplace_back(&library, *dir);
    }
    const DryRunOutcome conflicts =
        RepairInDryRuns(resolver_, invocation, {ViewStore::Lifetime::kUnused, 0})
            .value_or(DryRunOutcome());
    flags->findings = conflicts.findings;
    flags->has_overrides = !conflicts.plan.additions.empty();
    Append(flags->findings, HarmfulFlags(invocation));
    flags_ = std::move(flags);
  }

  Resolver resolver_;
  SourceCache& cache_;
  IncludeScanner scanner_;
  SearchOrder order_;
  std::vector<SearchDir> written_;
  std::shared_ptr<const FlagSet> flags_;
};

}  // namespace

absl::StatusOr<Database> LoadDatabase(const std::string& path) {
  const std::string here = os::WorkingDirectory();
  std::string given = Tidy(JoinPath(here, path));
  if (path.empty() && !os::Exists(JoinPath(here, kDatabaseName)) &&
      os::IsFile(JoinPath(here, "build/CMakeCache.txt"))) {
    given = JoinPath(here, "build");
  }
  const bool is_dir = os::IsDirectory(given);
  Database database = {.file = is_dir ? JoinPath(given, kDatabaseName) : given};
  const std::string dir = Dirname(os::RealPath(database.file));
  database.build = OpenBuild(dir);
  if (is_dir && !os::Exists(database.file)) {
    const std::string remedy =
        database.build.is_cmake && database.build.path == dir
            ? ShellJoin({"cmake", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", given})
            : "cmake -B BUILD -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or bear -- make";
    return absl::NotFoundError(
        absl::StrCat(database.file, " does not exist; make it with: ", remedy));
  }
  ASSIGN_OR_RETURN(const std::string json, os::ReadFile(database.file, kMaxDatabaseBytes));
  absl::StatusOr<BuildCommands> commands = ParseCompilationDatabase(json, dir);
  if (!commands.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(database.file, ": ", commands.status().message()));
  }
  database.commands = *std::move(commands);
  // A copy of the database may lie anywhere; its entries say where the build is.
  if (!database.build.is_cmake && !database.commands.empty()) {
    database.build = OpenBuild(database.commands[0].directory);
  }
  return database;
}

absl::StatusOr<std::vector<Verdict>> Survey(const Database& database, const Resolver& resolver,
                                            const SurveyOptions& options) {
  const BuildCommands& commands = database.commands;
  SourceCache cache;
  std::vector<std::unique_ptr<Surveyor>> surveyors;
  for (size_t i = 0; i < std::min(options.threads, commands.size()); ++i) {
    surveyors.push_back(std::make_unique<Surveyor>(resolver, cache));
  }
  std::vector<Verdict> verdicts(commands.size());
  std::vector<absl::Status> statuses(commands.size());
  Words groups(commands.size());
  {
    ProgressBar bar("scanning", commands.size());
    std::atomic<bool> failed = false;
    os::ForEachInParallel(commands.size(), options.threads, kBatch, [&](size_t thread, size_t i) {
      if (!failed) statuses[i] = surveyors[thread]->Scan(commands[i], verdicts[i], groups[i]);
      if (!statuses[i].ok()) failed = true;
      bar.Advance();
    });
  }
  std::vector<size_t> suspects;
  std::map<std::string, size_t> speakers;
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!statuses[i].ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          database.file, ": entry ", i + 1, " (", commands[i].file, "): ", statuses[i].message()));
    }
    const Verdict& verdict = verdicts[i];
    if (verdict.flags == nullptr || !verdict.unjudged.empty()) continue;
    const bool planned =
        options.complete_plans &&
        (verdict.flags->has_overrides || resolver.settings().inject == Settings::Inject::kAlways);
    const bool suspect = verdict.scan.opaque || !verdict.scan.missing.empty() || planned;
    if (suspect) groups[i].clear();
    if (suspect || (!groups[i].empty() && speakers.try_emplace(groups[i], i).second)) {
      suspects.push_back(i);
    }
  }
  ProgressBar bar("preprocessing", suspects.size());
  os::ForEachInParallel(suspects.size(), options.threads, 1, [&](size_t thread, size_t i) {
    surveyors[thread]->Confirm(commands[suspects[i]], options.complete_plans,
                               verdicts[suspects[i]]);
    bar.Advance();
  });
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!groups[i].empty()) verdicts[i].unjudged = verdicts[speakers[groups[i]]].unjudged;
  }
  return verdicts;
}

}  // namespace cushim
