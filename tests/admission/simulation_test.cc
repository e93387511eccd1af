// 1,000 compiles on 64 cores and 64 GB, under the policy and under each fixed number of jobs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "lib/admission/policy.h"

namespace cushim {
namespace {

constexpr int kCores = 64;
constexpr int64_t kMemory = 64 * 1024 * kMib;

// A compile grows steadily for two thirds of its time, and then stays at its peak.
struct File {
  int64_t peak = 0;
  int seconds = 0;

  int64_t UsedAfter(int elapsed) const {
    return std::min(peak, peak * 3 * elapsed / (2 * seconds));
  }
};

// Large files take 3 to 5 GB and minutes, and the others a tenth of that. They come in runs, as the
// files of a target do.
std::vector<File> MakeProject(uint32_t seed, uint32_t percent_large, uint32_t longest_run) {
  std::mt19937 random(seed);
  std::vector<File> files;
  while (files.size() < 1000) {
    const int64_t scale = random() % 100 < percent_large ? 10 : 1;
    for (auto run = 1 + random() % longest_run; run > 0; --run) {
      files.push_back({scale * static_cast<int64_t>(300 + random() % 200) * kMib,
                       static_cast<int>(scale * (8 + random() % 8))});
    }
  }
  files.resize(1000);
  return files;
}

class Simulation {
 public:
  enum class Mode { kFixed, kFirstBuild, kKnownPeaks };

  Simulation(const std::vector<File>& files, Mode mode) : files_(files), mode_(mode) {}

  // The seconds that the build takes with that -j; empty if it runs out of memory.
  std::optional<int> Run(size_t jobs) {
    for (int second = 0;; ++second) {
      while (slots_.size() < jobs && next_ < files_.size()) Arrive();
      if (slots_.empty()) return second;
      for (Slot& slot : slots_) Admit(slot);
      for (Slot& slot : slots_) Advance(slot);
      if (Used() > kMemory) return std::nullopt;
      for (Slot& slot : slots_) StopIfShort(slot);
      Retire();
    }
  }

 private:
  struct Slot {
    const File* file;
    Job job;
    int elapsed = 0;

    bool is_running() const { return job.state == Job::State::kRunning; }
  };

  void Arrive() {
    const File& file = files_[next_++];
    const int64_t known = mode_ == Mode::kKnownPeaks ? file.peak : 0;
    slots_.push_back({&file,
                      {.state = Job::State::kWaiting,
                       .arrived = ++clock_,
                       .known_peak = known,
                       .is_cuda = true}});
  }

  int64_t Used() const {
    int64_t used = 0;
    for (const Slot& slot : slots_) used += slot.job.used;
    return used;
  }

  Room RoomNow() const { return {kMemory, kMemory - Used(), 4096 * kMib, kCores}; }

  std::vector<Job> OthersThan(const Slot& own) const {
    std::vector<Job> others = done_;
    for (const Slot& slot : slots_) {
      if (&slot != &own) others.push_back(slot.job);
    }
    return others;
  }

  void Admit(Slot& slot) {
    if (slot.is_running()) return;
    if (mode_ != Mode::kFixed &&
        ThreadsThatFit(slot.job, 1, true, OthersThan(slot), RoomNow()) == 0)
      return;
    slot.job.state = Job::State::kRunning;
    slot.job.started = ++clock_;
  }

  static void Advance(Slot& slot) {
    if (!slot.is_running()) return;
    slot.job.used = slot.file->UsedAfter(++slot.elapsed);
    slot.job.peak = std::max(slot.job.peak, slot.job.used);
  }

  void StopIfShort(Slot& slot) {
    const Room room = RoomNow();
    if (mode_ == Mode::kFixed || !slot.is_running() || room.available >= room.reserve) return;
    if (!MustStop(slot.job, OthersThan(slot), room)) return;
    slot.job.state = Job::State::kWaiting;
    slot.job.was_stopped = true;
    slot.job.used = 0;
    slot.elapsed = 0;
  }

  void Retire() {
    const auto has_ended = [](const Slot& slot) { return slot.elapsed >= slot.file->seconds; };
    for (const Slot& slot : slots_) {
      if (!has_ended(slot)) continue;
      done_.push_back(slot.job);
      done_.back().state = Job::State::kDone;
      if (done_.size() > 64) done_.erase(done_.begin());
    }
    std::erase_if(slots_, has_ended);
  }

  const std::vector<File>& files_;
  Mode mode_;
  std::vector<Slot> slots_;
  std::vector<Job> done_;
  size_t next_ = 0;
  int64_t clock_ = 0;
};

// With hindsight, which no user has.
int SecondsOfBestFixedJobs(const std::vector<File>& files) {
  for (size_t jobs = kCores;; --jobs) {
    if (const auto seconds = Simulation(files, Simulation::Mode::kFixed).Run(jobs)) return *seconds;
  }
}

struct Mixture {
  uint32_t percent_large;
  uint32_t longest_run;
};

class SimulatedBuild : public ::testing::TestWithParam<Mixture> {};

TEST_P(SimulatedBuild, NeverRunsOutOfMemoryAndKeepsUpWithTheBestFixedNumberOfJobs) {
  const std::vector<File> files = MakeProject(1, GetParam().percent_large, GetParam().longest_run);
  const double best = SecondsOfBestFixedJobs(files);
  const int first = Simulation(files, Simulation::Mode::kFirstBuild).Run(kCores).value_or(-1);
  const int later = Simulation(files, Simulation::Mode::kKnownPeaks).Run(kCores).value_or(-1);
  RecordProperty("first", std::to_string(first / best));
  RecordProperty("later", std::to_string(later / best));
  ASSERT_GT(first, 0);
  ASSERT_GT(later, 0);
  EXPECT_LE(first / best, 1.3);
  EXPECT_LE(later / best, 1.3);
}

INSTANTIATE_TEST_SUITE_P(Mixtures, SimulatedBuild,
                         ::testing::Values(Mixture{0, 1}, Mixture{2, 1}, Mixture{10, 1},
                                           Mixture{30, 1}, Mixture{10, 60}, Mixture{40, 60},
                                           Mixture{100, 1}));

}  // namespace
}  // namespace cushim
