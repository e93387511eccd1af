// For tests that compare a compile through the cache with the bare one.
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"

namespace cushim {

// In its scripts, $CC is the compiler that the test is for, and $X its kind of source file.
class CacheTest : public Integration {
 protected:
  void UseCompiler(const std::string& name) {
    env_.Set("CC", env_.Get(name));
    env_.Set("X", name == "NVCC" ? "cu" : "cpp");
    env_.Set("FOR_HOST", name == "NVCC" ? "-Xcompiler" : "");
  }

  // What `command` prints and leaves in `dir`. Two runs of nvcc give other bytes, so of its objects
  // only the strings that start with "mark" count.
  std::string Observe(const std::string& command, const std::string& dir = ".") const {
    return Run(absl::StrCat("cd ", dir, "; rm -rf out; mkdir out; ", command,
                            R"( 2>&1; echo "status $?"
        find out -type f | sort | while read -r file; do
          echo "$file"
          if [[ $file == *.d ]]; then cat "$file"; elif [[ $X == cu ]]; then strings "$file" | grep ^mark; else md5sum <"$file"; fi
        done)"))
        .out;
  }

  // Returns whether it was a hit.
  bool ExpectAsBare(const std::string& arguments, const std::string& dir = ".") const {
    const int hits = CacheCount("direct_cache_hit");
    const int misses = CacheCount("cache_miss");
    const std::string bare = Observe("$CC " + arguments, dir);
    EXPECT_EQ(Observe("cushim $CC " + arguments, dir), bare) << arguments;
    return CacheCount("direct_cache_hit") > hits && CacheCount("cache_miss") == misses;
  }

  // The files that are opened for `command`, which must be a hit.
  std::string OpenedByHit(const std::string& command) {
    env_.Set("ASAN_OPTIONS", "detect_leaks=0");  // The leak check cannot run under strace.
    Passes("ccache -z; strace -f -e trace=openat -o log cushim " + command);
    EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
    return Read("log");
  }

  void ExpectNoticed(const std::string& change, const std::string& compile) const {
    const std::string before = Observe("cushim $CC " + compile);
    Passes(change);
    ExpectAsBare(compile);
    EXPECT_NE(Observe("cushim $CC " + compile), before) << "the change shows nothing: " << change;
  }

  // Makes $CC a script that runs `before` and `after` around the next real compile.
  void Disturb(const std::string& before, const std::string& after) {
    const std::string name = env_.Get("X") == "cu" ? "slow/nvcc" : "slow/c++";
    WriteScript(
        name,
        absl::StrCat(R"([[ " $* " =~ \ (-E|-###|--dryrun)\  || ! -e disturb ]] && exec $REAL "$@"
        rm disturb; sleep 0.02; )",
                     before, "\n$REAL \"$@\"\n", after));
    if (!env_.IsSet("REAL")) env_.Set("REAL", env_.Get("CC"));
    env_.Set("CC", Path(name));
    Write("disturb", "");
  }
};

class EachCompiler : public CacheTest, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    UseCompiler(GetParam());
    if (is_nvcc()) NEED_PACKAGE("cuda12");
  }

  bool is_nvcc() const { return env_.Get("X") == "cu"; }

  void WriteSource(const std::string& text, const std::string& name = "a") const {
    Write(absl::StrCat(name, ".", env_.Get("X")), text);
  }
};

#define FOR_EACH_COMPILER(suite)                                                   \
  INSTANTIATE_TEST_SUITE_P(Each, suite, ::testing::Values("GXX", "CLANG", "NVCC"), \
                           [](const auto& info) { return info.param; })

}  // namespace cushim
