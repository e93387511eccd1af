#include "lib/launch/compiler_runner.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/admission/rerun.h"
#include "lib/cache/uncached.h"
#include "lib/cache/with_ccache.h"
#include "lib/command/ask.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/finding/id.h"
#include "lib/launch/messages.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/repair/reasons.h"
#include "lib/settings/settings.h"
#include "lib/state/compile_log.h"
#include "lib/state/journal.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Whether the command writes its object or program to standard output, which then cannot be held
// back. An assembler or linker seeks in its output, and a pipe would not allow that.
bool NeedsRealOutput(const Invocation& invocation) {
  return invocation.mode != Mode::kPreprocess &&
         IsOneOf(invocation.output, {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"});
}

// Opening a pipe a second time would give nothing, or wait for ever.
bool IsPipe(const std::string& source) {
  if (IsOneOf(source, {"/dev/stdin", "/dev/null"})) return false;
  return os::Exists(source) && !os::IsFile(source) && !os::IsDirectory(source);
}

std::vector<Words> WithoutCaches(std::vector<Words> wrappers) {
  std::erase_if(wrappers, [](const Words& wrapper) { return IsCache(wrapper[0]); });
  return wrappers;
}

// Has CMake's wrapper for checkers run the compiler behind `launcher`. Its last word is "--".
void AddLauncherTo(Words& checker, const std::string& launcher) {
  checker.insert(checker.end() - 1, "--launcher=" + launcher);
}

// A distributor has the compiler run by a server, where its memory cannot be seen.
bool IsDistributor(const Words& wrapper) {
  return IsOneOf(Basename(wrapper[0]), {"distcc", "icecc", "sccache"});
}

// The line in which the cache reports an error of its own, such as "sccache: error: ...". Empty if
// there is none, or the attempt cannot be run again.
std::string OwnErrorOf(const CompilerCache& cache, const os::Attempt& attempt) {
  if (!attempt.can_retry()) return "";
  const std::string errors = attempt.errors.Excerpt();
  for (const absl::string_view line : absl::StrSplit(errors, '\n')) {
    if (absl::StartsWith(line, absl::StrCat(Basename(cache.program), ": error")))
      return std::string(line);
  }
  return "";
}

}  // namespace

CompilerRunner::CompilerRunner(const LaunchRequest& request, BuildState& state)
    : request_(request),
      state_(state),
      records_(state, request.env),
      supervisor_({.replay_input = request.invocation.reads_stdin,
                   .hold_output = !NeedsRealOutput(request.invocation)}) {}

absl::StatusOr<Runner::Result> CompilerRunner::Run(const Plan& plan,
                                                   absl::FunctionRef<void()> meanwhile) {
  for (const Addition& addition : plan.additions)
    PrintTrace(request_.settings, DescribeAddition(addition));
  const Words command = ApplyPlan(plan, request_.invocation.command);
  included_.clear();
  const CacheUse use =
      UseOf(request_.cache, request_.wrappers, request_.invocation, request_.settings, request_.env,
            /*is_repaired=*/!plan.additions.empty());
  ASSIGN_OR_RETURN(os::Attempt finished, RunWith(use, command, meanwhile));
  const os::Attempt& attempt = attempts_.emplace_back(std::move(finished));
  if (attempt.succeeded()) return Result{.succeeded = true};
  PrintTrace(request_.settings, "it failed");
  std::string diagnostics = attempt.errors.Excerpt();
  // clang-tidy reports on standard output.
  if (absl::c_any_of(request_.wrappers, IsCoCompile)) diagnostics += attempt.output.Excerpt();
  const bool reads_pipe = absl::c_any_of(request_.invocation.sources, IsPipe) ||
                          absl::c_any_of(request_.invocation.forced_includes, IsPipe);
  return Result{.can_retry = attempt.can_retry() && !reads_pipe,
                .diagnostics = std::move(diagnostics)};
}

// Runs one attempt in the way that `use` says, and sets `logged_` to what the cache made of it.
absl::StatusOr<os::Attempt> CompilerRunner::RunWith(const CacheUse& use, const Words& command,
                                                    Meanwhile meanwhile) {
  logged_ = {.result = LoggedCompile::Result::kUsersCache};
  switch (use.kind) {
    case CacheUse::Kind::kOwnKey:
      return RunWithOwnKey(command, meanwhile);
    case CacheUse::Kind::kAsItIs:
      return RunBehindCache(command, meanwhile);
    case CacheUse::Kind::kLeftOut:
      NoteUncached(Uncached(use.reason));
      return RunWithoutCache({}, command, meanwhile);
    case CacheUse::Kind::kNone:
      break;
  }
  logged_ = {.result = LoggedCompile::Result::kUncached, .cause = use.reason};
  return RunAdmitted(request_.wrappers, command, request_.env, meanwhile);
}

// For a command inside CMake's wrapper for checkers, which is `wrappers[0]`. The checker must run
// even if the compile is a hit. So the wrapper gets a second cushim as its launcher, which only
// caches the compile.
absl::StatusOr<os::Attempt> CompilerRunner::RunBesideChecker(std::vector<Words> wrappers,
                                                             const Words& command,
                                                             Meanwhile meanwhile) {
  os::Environment env = request_.env;
  env.Set(kOnlyCacheVariable, request_.cache.program);
  for (const absl::string_view key : kAdmissionSettings)
    env.Set(SettingVariable(key), request_.settings.Get(key).text);
  AddLauncherTo(wrappers[0], os::OwnExecutable());
  logged_ = {.result = LoggedCompile::Result::kUsersCache};
  return Supervise(Wrap(wrappers, command), env, meanwhile);
}

// Looks the command up under cushim's own key, and compiles it on a miss.
absl::StatusOr<os::Attempt> CompilerRunner::RunWithOwnKey(const Words& command,
                                                          Meanwhile meanwhile) {
  logged_ = {.result = LoggedCompile::Result::kUncached};
  std::vector<Words> wrappers = WithoutCaches(request_.wrappers);
  if (!wrappers.empty() && IsCoCompile(wrappers[0]))
    return RunBesideChecker(std::move(wrappers), command, meanwhile);
  // The command is parsed again, because a plan may have added words, and the cache needs full
  // detail.
  absl::StatusOr<Invocation> invocation =
      ParseInvocation(command, request_.env, request_.invocation.directory, Detail::kFull);
  if (!invocation.ok()) return RunWithoutCache({}, command, meanwhile);
  invocation->compiler = request_.invocation.compiler;
  const auto compile = [&](const Words& prefix, const Words& real) {
    return RunWithoutCache(prefix, real, meanwhile);
  };
  const auto wait_to_preprocess = [&](size_t programs) {
    if (admission() != nullptr) admission()->WaitToPreprocess(programs);
  };
  CacheResult result =
      CompileWithCcache(*invocation, request_.cache, request_.env, compile, wait_to_preprocess);
  logged_ = {.result = LoggedCompile::Result::kMiss, .cause = result.why_missed};
  if (result.is_hit) {
    logged_ = {.result = LoggedCompile::Result::kHit, .saved_us = result.compile_us};
    PrintTrace(request_.settings, "found in the cache");
    meanwhile();
  }
  if (!result.uncached.ok()) NoteUncached(result.uncached);
  if (!result.remote_error.empty())
    WarnOfCache("ccache's remote storage does not work", result.remote_error);
  for (const std::string& file : result.sources)
    included_.push_back(JoinPath(invocation->directory, file));
  return std::move(result.attempt);
}

// Hands the command to a cache that makes its own key. If cushim has added that cache and the cache
// itself fails, the command runs again without it.
absl::StatusOr<os::Attempt> CompilerRunner::RunBehindCache(const Words& command,
                                                           Meanwhile meanwhile) {
  const CompilerCache& cache = request_.cache;
  std::vector<Words> wrappers = request_.wrappers;
  if (!cache.added) return RunAdmitted(wrappers, command, request_.env, meanwhile);
  if (wrappers.empty()) {
    wrappers = {{cache.program}};
  } else {
    AddLauncherTo(wrappers[0], cache.program);
  }
  absl::StatusOr<os::Attempt> attempt = RunAdmitted(wrappers, command, request_.env, meanwhile);
  std::string fault(attempt.status().message());
  if (attempt.ok()) fault = OwnErrorOf(cache, *attempt);
  if (fault.empty()) return attempt;
  NoteUncached(absl::UnavailableError(fault));
  return RunWithoutCache({}, command, meanwhile);
}

// Runs the command with any cache taken out. `prefix` is a program such as distcc, which ccache
// would have put in front of the compiler.
absl::StatusOr<os::Attempt> CompilerRunner::RunWithoutCache(const Words& prefix,
                                                            const Words& command,
                                                            Meanwhile meanwhile) {
  // A ccache may also hide behind the name of the compiler, or of nvcc's host compiler.
  os::Environment env = request_.env;
  if (!request_.cache.added || request_.invocation.is_nvcc()) env.Set(kCcacheDisable, "1");
  std::vector<Words> wrappers = WithoutCaches(request_.wrappers);
  if (!prefix.empty()) wrappers.push_back(prefix);
  return RunAdmitted(wrappers, command, env, meanwhile);
}

// Null for a command that is not fitted to the machine. The Admission is made on first use, so a
// hit under cushim's key that needs no preprocessing never opens the ledger.
Admission* CompilerRunner::admission() {
  if (!admission_ && CanBeAdmitted(request_.invocation)) {
    const std::string build = NameOfBuildRun(request_.env);
    const auto say_waiting = [this, build](const std::string& note) {
      const bool is_quiet = request_.settings.verbosity == Settings::Verbosity::kQuiet;
      if (!is_quiet && state_.MarkPrinted({"waiting", build})) PrintMessage(note);
    };
    admission_.emplace(request_.settings, request_.invocation, request_.env, records_, build,
                       say_waiting);
  }
  if (!admission_) return nullptr;
  return &*admission_;
}

// Runs the command behind `wrappers` once the machine has room for it. A compile that may run in a
// server does not wait, since its memory cannot be seen.
absl::StatusOr<os::Attempt> CompilerRunner::RunAdmitted(const std::vector<Words>& wrappers,
                                                        const Words& command,
                                                        const os::Environment& env,
                                                        Meanwhile meanwhile) {
  // RunWith has left this result only if a cache that makes its own key is in front of the
  // compiler.
  const bool has_cache = logged_.result == LoggedCompile::Result::kUsersCache;
  const bool has_ccache = has_cache && request_.cache.kind == CompilerCache::Kind::kCcache;
  const bool compiles_elsewhere = (has_cache && !has_ccache) ||
                                  absl::c_any_of(wrappers, IsDistributor) ||
                                  (has_ccache && env.IsSet("CCACHE_PREFIX"));
  if (compiles_elsewhere || admission() == nullptr)
    return Supervise(Wrap(wrappers, command), env, meanwhile);

  if (has_ccache && admission()->IsFull()) {
    // A hit must not wait for memory. With /bin/false as ccache's prefix, a miss fails at once.
    os::Environment only_hits = env;
    only_hits.Set("CCACHE_PREFIX", "/bin/false");
    ASSIGN_OR_RETURN(os::Attempt lookup, Supervise(Wrap(wrappers, command), only_hits, meanwhile));
    if (!lookup.can_retry()) return lookup;
  }
  const auto start = [&](const Words& fitted, const os::Environment& fitted_env,
                         const os::Watcher& watch) {
    return Supervise(Wrap(wrappers, fitted), fitted_env, meanwhile, watch);
  };
  const Admission::Cache cache = has_ccache ? Admission::Cache::kUsers : Admission::Cache::kNone;
  return admission()->Run(command, env, cache, start);
}

LoggedCompile CompilerRunner::logged() const {
  LoggedCompile logged = logged_;
  if (admission_) logged.memory = admission_->use();
  return logged;
}

std::optional<Finding> CompilerRunner::out_of_memory() const {
  if (!admission_) return std::nullopt;
  return admission_->failure();
}

absl::StatusOr<os::Attempt> CompilerRunner::Supervise(const Words& words,
                                                      const os::Environment& env,
                                                      Meanwhile meanwhile,
                                                      const os::Watcher& watch) {
  if (request_.settings.verbosity == Settings::Verbosity::kTrace)
    PrintTrace(request_.settings, absl::StrCat("running ", ShellJoin(words)));
  const Invocation& invocation = request_.invocation;
  // The compiler has been located already, behind any compiler link. A wrapper is sought on PATH.
  std::string file = invocation.compiler.file;
  if (words[0] != invocation.command[0]) file = request_.env.FindProgram(words[0]);
  return supervisor_.Run({file, words}, env, meanwhile, watch);
}

void CompilerRunner::NoteUncached(const absl::Status& reason) {
  logged_ = {.result = LoggedCompile::Result::kUncached, .cause = ReasonIn(reason)};
  PrintTrace(request_.settings, absl::StrCat("not cached, because ", logged_.cause));
  if (IsCacheFault(reason))
    WarnOfCache("compiling without the cache, which does not work", std::string(reason.message()));
}

void CompilerRunner::WarnOfCache(std::string message, std::string evidence) {
  if (!StderrIsVisible(request_.invocation)) return;
  PrintFindings({{.id = FindingId::kBadCacheProgram,
                  .message = std::move(message),
                  .evidence = {std::move(evidence)},
                  .warn_once_key = request_.cache.program}},
                request_.invocation, request_.env, state_);
}

}  // namespace cushim
