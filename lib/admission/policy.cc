#include "lib/admission/policy.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/algorithm/container.h"

namespace cushim {
namespace {

using State = Job::State;

// One preprocessor takes about this much for a file that includes PyTorch's headers.
constexpr int64_t kPreprocessorBytes = 128 * kMib;

// Older compiles say little of the part of the build that is running now.
constexpr size_t kMostSamples = 16;

// Before any like compile has ended, each core gets its share of the memory, within these bounds.
int64_t FirstGuess(const Job& job, const Room& room) {
  const int64_t most = job.is_cuda ? 1024 * kMib : 512 * kMib;
  return std::clamp((room.total - room.reserve) / room.cores, 256 * kMib, most);
}

// What the like compiles of a build have taken.
class Guess {
 public:
  Guess(const Job& job, std::span<const Job> others, const Room& room) {
    std::vector<const Job*> samples;
    int64_t largest_running = FirstGuess(job, room);
    int running = 1;
    for (const Job& other : others) {
      if (other.kind != job.kind) continue;
      if (other.state == State::kDone || other.was_stopped) samples.push_back(&other);
      if (other.state != State::kRunning) continue;
      largest_running = std::max(largest_running, other.peak);
      if (other.known_peak == 0) ++running;
    }
    const bool has_ended_one =
        absl::c_any_of(samples, [](const Job* sample) { return sample->state == State::kDone; });
    bytes_ = has_ended_one ? FromSamples(samples, running) : largest_running;
  }

  int64_t bytes() const { return bytes_; }

 private:
  // A few new files may all be as large as the largest so far. Many of them are not, so what is
  // kept for each falls towards the mean.
  static int64_t FromSamples(std::vector<const Job*>& samples, int running) {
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

  int64_t bytes_ = 0;
};

class Forecast {
 public:
  Forecast(std::span<const Job> jobs, const Room& room) : jobs_(jobs), room_(room) {}

  int64_t PeakOfOneThread(const Job& job) {
    if (job.must_run_alone) return room_.total;
    int64_t expected = job.known_peak;
    if (expected == 0)
      expected = guesses_.try_emplace(job.kind, job, jobs_, room_).first->second.bytes();
    if (job.peak <= expected) return std::max<int64_t>(expected, 1);
    // The job has outgrown what was expected of it, and may not be at its peak yet.
    return job.was_stopped ? 2 * job.peak : job.peak + job.peak / 8;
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

  // Younger jobs may pass the one that has waited longest, but only while jobs that were running
  // before it came keep it out anyway. Returns what must be left for it.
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
    return waits_for_older && needed > free_without_younger ? 0 : needed;
  }

 private:
  std::span<const Job> jobs_;
  const Room& room_;
  std::map<uint64_t, Guess> guesses_;
};

const Job* LongestWaitingBefore(const Job& job, std::span<const Job> others) {
  const Job* longest = &job;
  for (const Job& other : others) {
    if (other.state == State::kWaiting && other.arrived < longest->arrived) longest = &other;
  }
  return longest == &job ? nullptr : longest;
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
  return is_one_running || ahead != nullptr ? 0 : fewest;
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
  return available < room.reserve && (!is_oldest || job.threads > 1);
}

}  // namespace cushim
