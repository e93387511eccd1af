#include "lib/state/compile_log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using CompileLog = Sandbox;

TEST_F(CompileLog, TextStaysTextAndATornLineCostsOnlyItself) {
  const LoggedCompile odd = {.build = "b",
                             .source = "a\tb\n\\\xff.cu",
                             .result = LoggedCompile::Result::kMiss,
                             .start_us = 5};
  const std::string line = FormatLogLine(odd);
  for (size_t kept = 0; kept < line.size(); ++kept) {
    const std::vector<LoggedCompile> read = ParseLogLines(line + line.substr(0, kept) + line);
    ASSERT_EQ(read.size(), 2) << kept;
    EXPECT_EQ(read[1].source, odd.source);
    EXPECT_EQ(read[1].result, odd.result);
  }
}

TEST_F(CompileLog, ItIsBoundedAndKeepsTheNewest) {
  for (int i = 0; i < 50; ++i)
    LogCompile({.source = std::string(1 << 20, 'x'), .start_us = i}, env_);
  const std::vector<LoggedCompile> read = LoadCompileLog(env_);
  EXPECT_LE(read.size(), 34);
  ASSERT_GE(read.size(), 16);
  EXPECT_EQ(read.back().start_us, 49);
}

TEST(CompileSummary, HasOnlyTheCountsThatApply) {
  using enum LoggedCompile::Result;
  const LoggedCompile hit = {.result = kHit, .saved_us = 570'000'000};
  EXPECT_EQ(SummarizeCompiles({hit, hit, {.result = kMiss}}),
            "3 compiles: 2 from the cache (saved 19 min), 1 missed");
  EXPECT_EQ(SummarizeCompiles({{.result = kUncached}}), "1 compile: 1 not cached");
}

TEST(CompileSummary, MemoryIsMentionedOnlyIfItHeldACompileUp) {
  LoggedCompile compile = {
      .memory = {.peak_bytes = 800 << 20, .at_once = 5, .room_bytes = int64_t{29} << 30}};
  EXPECT_EQ(SummarizeMemory({compile}), "");
  compile.memory.waited_us = 12'000'000;
  EXPECT_EQ(SummarizeMemory({compile}),
            "at most 5 at once, to stay within 29.0 GB: 1 waited 12 s in all, 0 restarts, "
            "largest peak 800 MB");
}

}  // namespace
}  // namespace cushim
