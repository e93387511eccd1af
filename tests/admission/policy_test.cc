#include "lib/admission/policy.h"

#include <gtest/gtest.h>

#include <vector>

namespace cushim {
namespace {

class Policy : public ::testing::Test {
 protected:
  // Each job is younger than the ones before it. Sizes are in MB.
  Job Make(Job::State state, int64_t known, int64_t used = 0) {
    ++clock_;
    return {.state = state,
            .arrived = clock_,
            .started = clock_,
            .used = used * kMib,
            .known_peak = known * kMib,
            .peak = used * kMib};
  }

  void Running(int64_t known, int64_t used) {
    others_.push_back(Make(Job::State::kRunning, known, used));
    room_.available -= used * kMib;
  }
  void Waiting(int64_t known) { others_.push_back(Make(Job::State::kWaiting, known)); }
  void Done(int64_t peak) { others_.push_back(Make(Job::State::kDone, 0, peak)); }

  int Threads(int64_t known, int wanted = 1, bool is_fixed = false) {
    return ThreadsThatFit(Make(Job::State::kWaiting, known), wanted, is_fixed, others_, room_);
  }
  int64_t GuessForNewFile() {
    return ExpectedPeak(Make(Job::State::kWaiting, 0), others_, room_) / kMib;
  }
  bool Stops(size_t index) const {
    std::vector<Job> rest = others_;
    rest.erase(rest.begin() + static_cast<ptrdiff_t>(index));
    return MustStop(others_[index], rest, room_);
  }

  Room room_ = {1000 * kMib, 1000 * kMib, 80 * kMib, 2};
  std::vector<Job> others_;
  int64_t clock_ = 0;
};

TEST_F(Policy, OneCompileMayAlwaysRun) { EXPECT_EQ(Threads(5000), 1); }

TEST_F(Policy, WhatRunningCompilesAreYetToTakeIsNotFree) {
  Running(600, 10);
  EXPECT_EQ(Threads(320), 1);
  EXPECT_EQ(Threads(321), 0);
}

TEST_F(Policy, ThreadsAreLoweredToWhatFitsUnlessTheyAreFixed) {
  Running(100, 100);
  EXPECT_EQ(Threads(300, 4), 2);
  EXPECT_EQ(Threads(300, 4, /*is_fixed=*/true), 0);
}

TEST_F(Policy, ANewFileIsExpectedToBeAsLargeAsTheLargestOfItsKind) {
  Done(20);
  Done(400);
  EXPECT_EQ(GuessForNewFile(), 400);
  others_.back().kind = 1;
  EXPECT_EQ(GuessForNewFile(), 20);
}

TEST_F(Policy, OneLargeFileAmongManySmallOnesIsForgotten) {
  Done(600);
  for (int i = 0; i < 16; ++i) Done(20);
  Running(0, 600);
  EXPECT_EQ(GuessForNewFile(), 20);
  EXPECT_EQ(Threads(0), 1);
}

TEST_F(Policy, SmallCompilesPassALargeOneOnlyWhileOlderOnesKeepItOut) {
  Running(600, 600);
  Waiting(800);
  EXPECT_EQ(Threads(200), 1);

  // The old one ends, and only a small one that has passed is still in the way.
  others_.erase(others_.begin());
  room_.available = room_.total;
  Running(200, 200);
  EXPECT_EQ(Threads(200), 0);
}

TEST_F(Policy, OnlyAsManyOfTheYoungestAreStoppedAsItTakes) {
  for (const int used : {500, 440, 30, 20}) Running(0, used);
  EXPECT_FALSE(Stops(0));
  EXPECT_TRUE(Stops(1));
  room_.available = 40 * kMib;
  EXPECT_FALSE(Stops(1));
  EXPECT_TRUE(Stops(2));
  room_.available = 80 * kMib;
  EXPECT_FALSE(Stops(3));
}

TEST_F(Policy, TheOldestIsStoppedOnlyToRunWithFewerThreads) {
  Running(0, 990);
  EXPECT_FALSE(Stops(0));
  others_[0].threads = 2;
  EXPECT_TRUE(Stops(0));
}

TEST_F(Policy, AStoppedCompileIsExpectedToTakeTwiceWhatItHadReached) {
  Job job = Make(Job::State::kWaiting, 100, 300);
  job.was_stopped = true;
  EXPECT_EQ(ExpectedPeak(job, {}, room_), 600 * kMib);
}

TEST_F(Policy, NothingStartsBesideACompileThatMustRunAlone) {
  Running(10, 10);
  others_[0].must_run_alone = true;
  EXPECT_EQ(Threads(1), 0);
}

TEST_F(Policy, MakingAKeyWaitsOnlyForOtherKeys) {
  Running(900, 900);
  EXPECT_TRUE(MayPreprocess(Job(), others_, room_));
  others_.push_back(Make(Job::State::kPreprocessing, 0));
  EXPECT_FALSE(MayPreprocess(Job(), others_, room_));
}

}  // namespace
}  // namespace cushim
