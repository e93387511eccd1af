// Opens the samples in tests/stored/1 that release 0.3 wrote for a build in /tmp/example-0.3.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "lib/locate/library.h"
#include "lib/state/build_state.h"
#include "lib/state/compile_log.h"
#include "lib/state/output_records.h"
#include "lib/util/record.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class StoredByRelease03 : public Sandbox {
 protected:
  StoredByRelease03() { Passes("cp -r --no-preserve=mode $SRC/tests/stored/1 .cushim"); }

  OutputRecords Records() const {
    return {BuildState({.path = root(), .is_cmake = true}, env_), env_};
  }

  // The record of a compile counts only while its object exists with the recorded time. So this
  // makes such an `object` in the sandbox, and changes the record's "output" line to name it.
  void GiveObjectTo(const std::string& record_file, const std::string& object) const {
    Record record = Deserialize("cushim-compile 1", Read(record_file)).value_or(Record());
    ASSERT_THAT(record, Not(IsEmpty()));
    const int64_t time = std::stoll(ValueOf(record, "time"));
    constexpr int64_t kSecond = 1'000'000'000;
    Passes(absl::StrFormat("touch -d @%d.%09d %s", time / kSecond, time % kSecond, object));
    for (auto& [key, value] : record) {
      if (key == "output") value = Path(object);
    }
    Write(record_file, Serialize("cushim-compile 1", record));
  }
};

TEST_F(StoredByRelease03, AnObjectsHeadersAreFoundByItsBytes) {
  const std::string object = Read(".cushim/engine.cpp.o");
  const HeadersUsed used =
      Records().LoadHeaders(object, "/moved.o", PrimaryLibrary()).value_or(HeadersUsed());
  EXPECT_EQ(used.library, &PrimaryLibrary());
  EXPECT_EQ(used.version, "9.1.0");
  EXPECT_EQ(used.dir, "/tmp/example-0.3/cudnn/include");
  EXPECT_EQ(used.user, "/tmp/example-0.3/build/CMakeFiles/engine.dir/engine.cpp.o");
  EXPECT_FALSE(Records().LoadHeaders(object + "x", "/moved.o", PrimaryLibrary()).has_value());
}

TEST_F(StoredByRelease03, APlainCompileOpensWhole) {
  GiveObjectTo(".cushim/compiles/0f3c2a3520f88d39", "main.o");
  const std::vector<Compile> compiles = Records().LoadCompiles();
  ASSERT_EQ(compiles.size(), 1);
  EXPECT_EQ(compiles[0].directory, "/tmp/example-0.3/build");
  EXPECT_EQ(compiles[0].source, "/tmp/example-0.3/src/main.cpp");
  EXPECT_EQ(compiles[0].output, Path("main.o"));
  EXPECT_THAT(compiles[0].command,
              ElementsAre("/usr/bin/c++", "-nostdinc", "-o", "CMakeFiles/engine.dir/main.cpp.o",
                          "-c", "/tmp/example-0.3/src/main.cpp"));
  EXPECT_THAT(compiles[0].variables,
              ElementsAre("CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=/tmp/example-0.3/src",
                          "NVCC_PREPEND_FLAGS=", "NVCC_APPEND_FLAGS="));
  EXPECT_THAT(compiles[0].changed_tests, IsEmpty());
}

TEST_F(StoredByRelease03, ACompileWithAChangedTestOpensWhole) {
  GiveObjectTo(".cushim/changed-tests/9094dd851a0f1c1a", "engine.o");
  const std::vector<Compile> compiles = Records().LoadCompilesWithChangedTests();
  ASSERT_EQ(compiles.size(), 1);
  EXPECT_THAT(compiles[0].changed_tests,
              ElementsAre(HeaderTest{"/tmp/example-0.3/src/engine.cpp", "cudnn_version.h"}));
  EXPECT_EQ(
      compiles[0].fix,
      "find_path(CUDNN_HEADER_DIR cudnn.h HINTS ENV CUDNN_ROOT PATH_SUFFIXES include REQUIRED)\n"
      "target_include_directories(engine SYSTEM PRIVATE ${CUDNN_HEADER_DIR})");
}

TEST_F(StoredByRelease03, ACompileWhoseObjectWasReplacedIsLeftOut) {
  GiveObjectTo(".cushim/compiles/0f3c2a3520f88d39", "main.o");
  Passes("touch -d @1000 main.o");
  EXPECT_THAT(Records().LoadCompiles(), IsEmpty());
}

TEST_F(StoredByRelease03, TheLogOpensWholeAndCanBeAddedTo) {
  using enum LoggedCompile::Result;
  Passes("mkdir -p home/.cache; mkdir -m 700 home/.cache/cushim");
  Passes("cp .cushim/compiles-1.log home/.cache/cushim");
  LogCompile({.source = "new.cu", .memory = {.at_once = 3}}, env_);
  const std::vector<LoggedCompile> log = LoadCompileLog(env_);
  ASSERT_EQ(log.size(), 5);
  EXPECT_EQ(log[0].build, "26209 1578302");
  EXPECT_EQ(log[0].directory, "/tmp/example-0.3/build");
  EXPECT_EQ(log[0].source, "/tmp/example-0.3/src/engine.cpp");
  EXPECT_EQ(log[0].output, "CMakeFiles/engine.dir/engine.cpp.o");
  EXPECT_EQ(log[0].cause, "no earlier compile is on record");
  EXPECT_EQ(log[0].start_us, 1798731404347260);
  EXPECT_EQ(log[0].duration_us, 574461);
  EXPECT_EQ(log[0].memory.peak_bytes, 25378816);
  EXPECT_EQ(log[0].memory.at_once, 0);
  EXPECT_EQ(log[0].result, kMiss);
  EXPECT_EQ(log[2].result, kHit);
  EXPECT_EQ(log[3].result, kFailed);
  EXPECT_EQ(log[4].memory.at_once, 3);
}

}  // namespace
}  // namespace cushim
