#include "lib/admission/policy.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace cushim {
namespace {

using State = Job::State;

// One preprocessor takes about this much for a file that includes PyTorch's headers.
constexpr int64_t kPreprocessorBytes = 128 * kMib;

// Older compiles say little of the part of the build that is running now.
constexpr size_t kMostSamples = 16;

// The peak to expect before any job of this kind has ended: one core's share of the memory, within
// fixed bounds.
int64_t FirstGuess(const Job& job, const Room& room) {
  const int64_t most = job.is_cuda ? 1024 * kMib : 512 * kMib;
  return std::clamp((room.total - room.reserve) / room.cores, 256 * kMib, most);
}

// The peak to expect of each of the `running` new files: the mean of the latest samples plus two
// standard errors, but no more than the largest sample. A few new files may all be as large as that
// one. Many of them are not, so the guess falls towards the mean as more are running.
int64_t GuessFromSamples(std::vector<const Job*> samples, int running) {
  absl::c_sort(samples, [](const Job* a, const Job* b) { return a->started > b->started; });
  samples.resize(std::min(samples.size(), kMostSamples));
  int64_t largest = 0;
  double mean = 0;
  double mean_square = 0;
  for (const Job* sample : samples) {
    const auto peak = static_cast<double>(sample->peak);
    largest = std::max(largest, sample->peak);
    mean += peak / static_cast<double>(samples.size());
    mean_square += peak * peak / static_cast<double>(samples.size());
  }
  const double variance = std::max(mean_square - mean * mean, 0.0);
  return std::min(largest, static_cast<int64_t>(mean + 2 * std::sqrt(variance / running)));
}

// The peak of a file that was never compiled, going by the other jobs of its kind. Until one of
// those has ended, the guess is the most that a running one has reached, and at least FirstGuess.
int64_t GuessPeak(const Job& job, std::span<const Job> others, const Room& room) {
  std::vector<const Job*> samples;
  int64_t largest_running = FirstGuess(job, room);
  int running = 1;
  bool has_ended_one = false;
  for (const Job& other : others) {
    if (other.kind != job.kind) continue;
    if (other.state == State::kDone) has_ended_one = true;
    if (other.state == State::kDone || other.was_stopped) samples.push_back(&other);
    if (other.state != State::kRunning) continue;
    largest_running = std::max(largest_running, other.peak);
    if (other.known_peak == 0) ++running;
  }
  if (!has_ended_one) return largest_running;
  return GuessFromSamples(std::move(samples), running);
}

// What the jobs are expected to take of the room.
class Forecast {
 public:
  Forecast(std::span<const Job> jobs, const Room& room) : jobs_(jobs), room_(room) {}

  int64_t PeakOfOneThread(const Job& job) {
    if (job.must_run_alone) return room_.total;
    int64_t expected = job.known_peak;
    if (expected == 0) expected = GuessFor(job);
    if (job.peak <= expected) return std::max<int64_t>(expected, 1);
    // The job has outgrown what was expected of it, and may not be at its peak yet.
    if (job.was_stopped) return 2 * job.peak;
    return job.peak + job.peak / 8;
  }

  // What a job that has started takes, or is yet to take.
  int64_t Claim(const Job& job) {
    if (job.state == State::kPreprocessing) return job.threads * kPreprocessorBytes;
    if (job.state != State::kRunning) return 0;
    return std::max(job.threads * PeakOfOneThread(job), job.used);
  }

  // What is free once every job that has started is at its peak.
  int64_t Free() {
    int64_t free = room_.available - room_.reserve;
    for (const Job& job : jobs_) {
      if (job.state == State::kRunning || job.state == State::kPreprocessing)
        free -= Claim(job) - job.used;
    }
    return free;
  }

  // The bytes that a younger job must leave free for the one that has waited longest. That is 0
  // while older jobs would keep that one from starting anyway, so that small jobs can pass it
  // meanwhile.
  int64_t KeptFor(const Job& longest_waiting) {
    int64_t free_without_younger = Free();
    bool waits_for_older = false;
    for (const Job& job : jobs_) {
      if (job.state != State::kRunning) continue;
      if (job.arrived > longest_waiting.arrived) {
        free_without_younger += Claim(job);
      } else {
        waits_for_older = true;
      }
    }
    const int64_t needed = PeakOfOneThread(longest_waiting);
    const bool is_kept_out_anyway = waits_for_older && needed > free_without_younger;
    if (is_kept_out_anyway) return 0;
    return needed;
  }

 private:
  int64_t GuessFor(const Job& job) {
    const auto [guess, is_new] = guesses_.try_emplace(job.kind);
    if (is_new) guess->second = GuessPeak(job, jobs_, room_);
    return guess->second;
  }

  std::span<const Job> jobs_;
  const Room& room_;
  std::map<uint64_t, int64_t> guesses_;  // By the kind of job.
};

// Null if no other job has waited longer than `job`.
const Job* LongestWaitingBefore(const Job& job, std::span<const Job> others) {
  const Job* longest = &job;
  for (const Job& other : others) {
    if (other.state == State::kWaiting && other.arrived < longest->arrived) longest = &other;
  }
  if (longest == &job) return nullptr;
  return longest;
}

}  // namespace

int64_t ExpectedPeak(const Job& job, std::span<const Job> others, const Room& room) {
  return Forecast(others, room).PeakOfOneThread(job);
}

int ThreadsThatFit(const Job& job, int wanted, bool is_fixed, std::span<const Job> others,
                   const Room& room) {
  Forecast forecast(others, room);
  const Job* ahead = LongestWaitingBefore(job, others);
  int64_t free = forecast.Free();
  if (ahead != nullptr) free -= forecast.KeptFor(*ahead);
  const int64_t fitting = std::clamp<int64_t>(free / forecast.PeakOfOneThread(job), 0, wanted);
  const int fewest = is_fixed ? wanted : 1;
  if (fitting >= fewest) return static_cast<int>(fitting);

  const bool is_one_running =
      absl::c_any_of(others, [](const Job& other) { return other.state == State::kRunning; });
  if (is_one_running || ahead != nullptr) return 0;
  // Waiting would free nothing, so even a job that does not fit may try.
  return fewest;
}

bool MayPreprocess(const Job& job, std::span<const Job> others, const Room& room) {
  int threads = 0;
  for (const Job& other : others) {
    if (other.state == State::kPreprocessing) threads += other.threads;
  }
  const int64_t needed = (threads + job.threads) * kPreprocessorBytes;
  return threads == 0 || needed <= room.available - room.reserve;
}

bool MustStop(const Job& job, std::span<const Job> others, const Room& room) {
  int64_t available = room.available;
  bool is_oldest = true;
  for (const Job& other : others) {
    if (other.state != State::kRunning) continue;
    // The younger ones are stopped first, which may be enough.
    if (other.started > job.started) available += other.used;
    if (other.started < job.started) is_oldest = false;
  }
  const bool stopping_helps = !is_oldest || job.threads > 1;
  return available < room.reserve && stopping_helps;
}

}  // namespace cushim
