// Decides when a compile may start, with how many threads, and when it must be stopped. These are
// pure functions of the user's jobs and of the memory that is free.
#pragma once

#include <cstdint>
#include <span>

namespace cushim {

inline constexpr int64_t kMib = int64_t{1} << 20;

// One compile, as all of the user's launchers see it. Times are in microseconds.
struct Job {
  enum class State : int32_t { kUnused, kPreprocessing, kWaiting, kRunning, kDone };
  State state = State::kUnused;
  int32_t threads = 1;  // While it runs or preprocesses.
  uint64_t kind = 0;    // One value for a build's CUDA compiles, and one for its others.
  int64_t arrived = 0;  // When it joined the queue, which differs for any two jobs.
  int64_t started = 0;
  int64_t used = 0;  // The bytes that its processes have now.

  // Both peaks are in bytes for one thread.
  int64_t known_peak = 0;  // From the last compile of the file; 0 for a new one.
  int64_t peak = 0;        // So far, over all of its attempts.

  bool is_cuda = false;
  bool was_stopped = false;
  bool must_run_alone = false;
};

// The memory, in bytes, and the cores that the jobs share.
struct Room {
  int64_t total = 0;
  int64_t available = 0;
  int64_t reserve = 0;  // To be left free, since a compile grows between two looks at it.
  int cores = 1;
};

// The memory that one thread of `job` is expected to take at its peak.
int64_t ExpectedPeak(const Job& job, std::span<const Job> others, const Room& room);

// How many of the `wanted` threads a waiting `job` may start with; 0 if it must go on waiting.
// With `is_fixed`, its command can only run with that many.
int ThreadsThatFit(const Job& job, int wanted, bool is_fixed, std::span<const Job> others,
                   const Room& room);

// Whether `job` may run the preprocessor to make its key. Always true if no other job is doing so.
bool MayPreprocess(const Job& job, std::span<const Job> others, const Room& room);

// Whether a running `job` must give its memory back. The oldest job is never stopped for another.
bool MustStop(const Job& job, std::span<const Job> others, const Room& room);

}  // namespace cushim
