#include "lib/admission/admission.h"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/admission/rerun.h"
#include "lib/command/nvcc_threads.h"
#include "lib/os/files.h"
#include "lib/os/process_tree.h"
#include "lib/os/signals.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

using std::chrono::milliseconds;

constexpr int64_t kLongWaitUs = 5'000'000;

// Once some of its output has reached the user, a second attempt would print that again.
bool MayRunAgain(const os::Attempt& attempt) {
  const bool is_shown = attempt.output.released() || attempt.errors.released();
  return !attempt.succeeded() && !attempt.interrupted && !is_shown;
}

// A job far back in the queue looks less often, so that a thousand of them cost little.
void SleepInQueue(const Job& job, const std::vector<Job>& others) {
  const auto ahead = absl::c_count_if(others, [&](const Job& other) {
    return other.state == Job::State::kWaiting && other.arrived < job.arrived;
  });
  poll(nullptr, 0, static_cast<int>(std::min<int64_t>(10 + 4 * ahead, 2000)));
}

}  // namespace

Admission::Admission(const Settings& settings, const Invocation& invocation,
                     const os::Environment& env, OutputRecords& records, const std::string& build,
                     std::function<void(const std::string&)> say_waiting)
    : settings_(settings),
      invocation_(invocation),
      records_(records),
      say_waiting_(std::move(say_waiting)),
      cores_(limits_.AllowedCores()) {
  use_.room_bytes = limits_.total_bytes();
  if (settings.memory_bytes > 0) use_.room_bytes = settings.memory_bytes;
  const bool is_wanted = settings.fits_memory || settings.chooses_threads;
  if (!is_wanted || use_.room_bytes == 0) return;
  absl::StatusOr<Ledger> ledger = Ledger::Open(use_.room_bytes, env);
  if (!ledger.ok()) return;
  ledger_ = *std::move(ledger);
  job_.is_cuda = invocation.is_cuda;
  job_.kind = std::hash<std::string>()(absl::StrCat(build, invocation.is_cuda));
  job_.known_peak = records.LoadPeak(invocation);
}

// The memory and cores that this job shares with the `others`. With memory=SIZE, what is available
// is that size less what the jobs use. Otherwise the machine is asked, and a reserve is kept.
Room Admission::RoomBeside(const std::vector<Job>& others) const {
  Room room = {.total = use_.room_bytes, .cores = cores_};
  if (settings_.memory_bytes == 0) {
    room.available = limits_.AvailableBytes();
    room.reserve = std::min(room.total / 12, 4096 * kMib);
    return room;
  }
  room.available = room.total - job_.used;
  for (const Job& other : others) {
    if (other.state == Job::State::kRunning) room.available -= other.used;
  }
  return room;
}

// Drops the ledger after a `fault`, so that the compile goes on without waiting or being stopped. A
// ledger that does not work must not fail the build. A signal is no fault of the ledger.
void Admission::StepAside(const absl::Status& fault) {
  if (!fault.ok() && !absl::IsCancelled(fault)) ledger_.reset();
}

void Admission::NoteLongWait(const std::vector<Job>& others) {
  const Room room = RoomBeside(others);
  say_waiting_(absl::StrCat(Basename(invocation_.sources[0]), " waits for memory: it may take ",
                            FormatBytes(ExpectedPeak(job_, others, room)),
                            ", and other compiles need the rest of ", FormatBytes(room.total)));
  say_waiting_ = nullptr;
}

// Polls the ledger until `may_go_on` returns true, or there is no ledger. `may_go_on` is called
// under the lock, and changes the job if it returns true. Fails if a signal comes, the ledger does
// not work, or the wait could never end.
absl::Status Admission::WaitUntil(absl::FunctionRef<bool(const Ledger::Others&)> may_go_on) {
  const int64_t since = SteadyMicroseconds();
  for (int round = 0; ledger_; ++round) {
    if (os::DeferredSignals::HasArrived()) return absl::CancelledError("a signal has come");
    RETURN_IF_ERROR(ledger_->Lock());
    if (job_.arrived == 0) job_.arrived = SteadyMicroseconds();
    const Ledger::Others others = ledger_->ReadOthers();
    const bool is_admitted = may_go_on(others);
    const absl::Status written = ledger_->Write(job_);
    ledger_->Unlock();
    RETURN_IF_ERROR(written);
    if (is_admitted) {
      if (round > 0) use_.waited_us += SteadyMicroseconds() - since;
      break;
    }
    if (round == 0 && ledger_->IsBelowRunningJob())
      return absl::FailedPreconditionError("another launcher runs this one");
    if (say_waiting_ && SteadyMicroseconds() - since > kLongWaitUs) NoteLongWait(others.jobs);
    SleepInQueue(job_, others.jobs);
  }
  return absl::OkStatus();
}

void Admission::WaitToPreprocess(size_t programs) {
  if (!settings_.fits_memory) return;
  job_.threads = static_cast<int>(programs);
  StepAside(WaitUntil([&](const Ledger::Others& others) {
    if (!MayPreprocess(job_, others.jobs, RoomBeside(others.jobs))) return false;
    job_.state = Job::State::kPreprocessing;
    return true;
  }));
}

bool Admission::IsFull() {
  if (!ledger_ || !settings_.fits_memory) return false;
  Job newcomer = job_;
  newcomer.arrived = SteadyMicroseconds();
  const std::vector<Job> others = ledger_->ReadOthers().jobs;
  return ThreadsThatFit(newcomer, /*wanted=*/1, /*is_fixed=*/true, others, RoomBeside(others)) == 0;
}

// The command's own threads, raised to the idle cores and lowered to what fits into memory, as far
// as `threads` allows. 0 if the job must go on waiting.
int Admission::ThreadsToStartWith(const Threads& threads, const Ledger::Others& others,
                                  int idle_cores) {
  int wanted = threads.own;
  if (!threads.is_fixed) {
    const int idle = std::min(idle_cores, cores_ - others.busy_cores);
    wanted = std::clamp(std::max(threads.own, idle), 1, threads.most);
  }
  if (!settings_.fits_memory) return wanted;
  return ThreadsThatFit(job_, wanted, threads.is_fixed, others.jobs, RoomBeside(others.jobs));
}

// Queues the job until it may run, and sets `job_.threads` to the number that it is granted.
absl::Status Admission::WaitToCompile(const Threads& threads) {
  job_.state = Job::State::kWaiting;
  job_.used = 0;
  job_.threads = threads.own;
  int idle_cores = 0;
  if (threads.most > threads.own) idle_cores = limits_.IdleCores();
  return WaitUntil([&](const Ledger::Others& others) {
    const int granted = ThreadsToStartWith(threads, others, idle_cores);
    // The count of idle cores is good only for the first look, since it was taken while the
    // compiles that this one waits for were running. Later looks go by the ledger's busy cores
    // alone.
    idle_cores = cores_;
    if (granted == 0) return false;
    job_.state = Job::State::kRunning;
    job_.threads = granted;
    job_.started = SteadyMicroseconds();
    const auto is_running = [](const Job& other) { return other.state == Job::State::kRunning; };
    use_.at_once = absl::c_count_if(others.jobs, is_running) + 1;
    return true;
  });
}

// Measures the running compiler, stops it if memory is short, and returns when to look again.
milliseconds Admission::Watch(pid_t compiler) {
  constexpr milliseconds kCalm(50);
  constexpr milliseconds kAlert(10);
  constexpr int64_t kSmallMachineBytes = 16384 * kMib;
  if (is_stopped_) return kCalm;
  const os::TreeMemory memory = os::MemoryOfTree(compiler);
  attempts_peak_ = std::max(attempts_peak_, memory.total);
  job_.used = memory.total;
  // The peak is for one thread, which takes at least as much as the largest process.
  job_.peak = std::max({job_.peak, memory.largest, memory.total / job_.threads});
  if (ledger_) StepAside(ledger_->Write(job_));
  if (!ledger_ || !settings_.fits_memory) return kCalm;

  const bool has_memory_setting = settings_.memory_bytes > 0;
  // While half of the machine's memory is free, the other jobs need not be read.
  if (!has_memory_setting && limits_.AvailableBytes() > use_.room_bytes / 2) return kCalm;
  const std::vector<Job> others = ledger_->ReadOthers().jobs;
  // MustStop stops even the oldest job if it has several threads, which helps only if the job can
  // run again with fewer.
  Job stoppable = job_;
  if (!can_lose_threads_) stoppable.threads = 1;
  if (MustStop(stoppable, others, RoomBeside(others))) {
    // nvcc removes its temporary files when one of its steps fails, but not when it gets a signal.
    os::StopTree(compiler, "nvcc");
    is_stopped_ = true;
  }
  const bool is_small_machine = !has_memory_setting && use_.room_bytes <= kSmallMachineBytes;
  return is_small_machine ? kAlert : kCalm;
}

// One fixed thread, unless the command is nvcc's and has several architectures. A command with its
// own --threads never gets more than those.
Admission::Threads Admission::ThreadsOf(const Words& command, const os::Environment& env,
                                        Cache cache) const {
  if (!invocation_.is_nvcc()) return {};
  const absl::StatusOr<Invocation> nvcc =
      ParseInvocation(command, env, invocation_.directory, Detail::kFull);
  if (!nvcc.ok()) return {};
  const int architectures = CountArchitectures(*nvcc, env);
  if (architectures < 2) return {};
  const std::vector<int> given = WithoutThreads(*nvcc, env).threads;
  Threads threads = {.is_fixed = !settings_.chooses_threads || cache == Cache::kUsers};
  if (!given.empty()) {
    // `--threads 0` asks for one thread on each core.
    const int asked = given.back() == 0 ? cores_ : given.back();
    threads.own = std::min(asked, architectures);
  }
  threads.most = threads.own;
  if (threads.is_fixed) return threads;
  if (given.empty() && HasThreadsOption(invocation_.compiler.file, env))
    threads.most = architectures;
  threads.most = std::min(threads.most, cores_);
  return threads;
}

// Ends the job in the ledger. If its peak is that of a real compile, it becomes a sample for other
// new files, and is saved for the next compile of this one.
void Admission::Finish(bool has_succeeded, Cache cache) {
  use_.peak_bytes = attempts_peak_;
  // Behind the user's cache the compiler may not have run at all. A tiny peak is taken for a hit. A
  // peak below the known one may be that of a hit too, and does not replace the known one.
  constexpr int64_t kTinyPeak = 16 * kMib;
  const bool is_measured = has_succeeded && (cache == Cache::kNone || job_.peak > kTinyPeak);
  const bool may_be_hit = cache == Cache::kUsers && job_.peak < job_.known_peak;
  job_.state = is_measured ? Job::State::kDone : Job::State::kUnused;
  if (!ledger_) return;
  StepAside(ledger_->Write(job_));
  if (is_measured && !may_be_hit) records_.SavePeak(invocation_, std::max(job_.peak, kMib));
}

// Runs the command with the threads that the job was granted, and watches it.
absl::StatusOr<os::Attempt> Admission::RunOnce(const Words& command, const os::Environment& env,
                                               int given_threads, Start start) {
  NvccCommand fitted = {command, env};
  if (job_.threads != given_threads)
    fitted = WithThreads(command, env, invocation_.directory, job_.threads);
  is_stopped_ = false;
  attempts_peak_ = 0;
  return start(fitted.command, fitted.env, [&](pid_t compiler) { return Watch(compiler); });
}

absl::StatusOr<os::Attempt> Admission::Run(const Words& command, const os::Environment& env,
                                           Cache cache, Start start) {
  Threads threads = ThreadsOf(command, env, cache);
  const int given_threads = threads.own;
  while (true) {
    const absl::Status admitted = WaitToCompile(threads);
    if (absl::IsCancelled(admitted)) return admitted;
    StepAside(admitted);

    can_lose_threads_ = !threads.is_fixed;
    const int64_t started = os::FileClock();
    ASSIGN_OR_RETURN(os::Attempt attempt, RunOnce(command, env, given_threads, start));
    const bool may_run_again = MayRunAgain(attempt);
    const bool was_killed = !is_stopped_ && settings_.fits_memory && WasKilled(attempt);
    if (may_run_again && is_stopped_) {
      // Watch has stopped the attempt for lack of memory. Queue again, with fewer threads if
      // possible.
      job_.was_stopped = true;
      threads.most = std::max(std::min(threads.most, job_.threads - 1), 1);
    } else if (may_run_again && was_killed && !job_.must_run_alone) {
      // The kernel has killed the compiler. Try once more, alone and with one thread.
      job_.must_run_alone = true;
      threads = {};
    } else if (may_run_again && !was_killed && job_.threads > given_threads) {
      // The compile has an error of its own. With added threads, nvcc would show the user that
      // error once for each architecture, so run it again as it was given.
      threads = {.own = given_threads, .most = given_threads};
      continue;
    } else {
      if (was_killed) failure_ = DoesNotFit();
      Finish(attempt.succeeded(), cache);
      return attempt;
    }
    ++use_.restarts;
    RemoveOutputsSince(started, invocation_);
  }
}

Finding Admission::DoesNotFit() const {
  return {.id = FindingId::kOutOfMemory,
          .severity = Severity::kError,
          .message = absl::StrCat("the compiler of ", Basename(invocation_.sources[0]),
                                  " was killed, also when it ran alone and with one thread"),
          .evidence = {absl::StrCat("it had reached ", FormatBytes(attempts_peak_),
                                    ", and this machine has ", FormatBytes(limits_.total_bytes()))},
          .fix = "if memory was short, free some, add more or add swap; or split the file",
          .stage = Stage::kCompile};
}

}  // namespace cushim
