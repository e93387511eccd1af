// ccache, sccache and distcc behind cushim.
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"

namespace cushim {
namespace {

class Caches : public Integration {
 protected:
  Caches() {
    NameCudnn();
    // ccache does not trust files that were written this second.
    env_.Set("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
    env_.Set("PORT", absl::StripAsciiWhitespace(Passes(R"(python3 -c 'import socket
s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')")
                                                    .out));
  }

  std::string LinkAndRun() const { return Passes("cushim $GXX use.o; ./a.out").out; }

  // Runs `script` with a distccd of its own on the loopback address, and returns the server's log.
  std::string WithDistccd(const std::string& script) const {
    Passes(R"(log=$(mktemp -d /tmp/cushim-distccd-XXXXXX); chmod 777 "$log"
              TMPDIR=$log distccd --daemon --no-detach --listen 127.0.0.1 --allow 127.0.0.1 --port $PORT \
                  --enable-tcp-insecure --log-level info --log-stderr 2>distccd.log &
              trap "kill $!; wait; rm -rf $log" EXIT
              for try in {1..100}; do (: <>/dev/tcp/127.0.0.1/$PORT) 2>/dev/null && break; sleep 0.1; done
              export DISTCC_HOSTS=127.0.0.1:$PORT
           )" +
           script +
           "\nfor try in {1..50}; do grep -q COMPILE_OK distccd.log && break; sleep 0.1; done");
    return Read("distccd.log");
  }
};

TEST_F(Caches, ARepairedCompileIsADirectHitTheNextTime) {
  Passes("cushim $GXX -c use.cpp; rm use.o; ccache -z; cushim $GXX -c use.cpp");
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  EXPECT_EQ(CacheCount("preprocessor_error"), 0);
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
  EXPECT_EQ(CacheCount("called_for_link"), 0);
}

TEST_F(Caches, AnExistingSetUpKeepsItsDirectHits) {
  Passes("mkdir links; ln -s $(command -v ccache) links/g++");
  WriteScript("script/g++", "exec ccache /usr/bin/g++ \"$@\"");
  const std::pair<const char*, const char*> setups[] = {
      {"ccache g++", "cushim ccache g++"},
      {"ccache g++", "cushim ccache cushim ccache g++"},
      {"ccache g++", "cushim env A=1 cmake -E env B=2 ccache g++"},
      {"links/g++", "cushim links/g++"},
      {"script/g++", "cushim script/g++"},
      {"PATH=$T/links:$PATH g++", "PATH=$T/links:$PATH cushim g++"}};
  for (const char* mode : {"CCACHE_NODEPEND", "CCACHE_DEPEND"}) {
    for (const auto& [before, after] : setups) {
      SCOPED_TRACE(absl::StrCat(mode, " ", after));
      const std::string flags = " $CXXFLAGS -MD -c plain.cpp\n";
      Passes(absl::StrCat("export ", mode, "=1; ccache -C\n", before, flags, "ccache -z\n", after,
                          flags));
      EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
      EXPECT_EQ(CacheCount("cache_miss") + CacheCount("disabled"), 0);
    }
  }
}

TEST_F(Caches, ASwitchOfInstallIsAMiss) {
  Cudnn("other", "9.1.0");
  Passes("cushim $GXX -c use.cpp");
  env_.Set("CUSHIM_CUDNN", Path("other"));
  Passes("cushim $GXX -c use.cpp");
  EXPECT_THAT(LinkAndRun(), HasSubstr("header 90100 library 90100"));
}

TEST_F(Caches, NoCcacheIsNoErrorAndOffMeansOff) {
  Passes(
      "mkdir few; ln -s /usr/bin/{as,g++} $BUILD/bin/cushim few; PATH=$T/few cushim $GXX -c "
      "use.cpp");
  Passes("cushim cache=off $GXX -c plain.cpp");
  EXPECT_EQ(CacheCount("cache_miss"), 0);
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, CcacheInFrontNeverStoresARepairedObject) {
  Cudnn("other", "9.1.0");
  for (const char* command : {"ccache cushim $GXX", "CCACHE_PREFIX=cushim ccache $GXX"}) {
    SCOPED_TRACE(command);
    Passes(absl::StrCat(command, " -c use.cpp; CUSHIM_CUDNN=$T/other ", command, " -c use.cpp"));
    EXPECT_THAT(Passes("cushim cudnn=$T/other $GXX use.o; ./a.out").out, HasSubstr("header 90100"));
  }
}

TEST_F(Caches, SccacheServesARepairedFile) {
  NEED_PACKAGE("new-tools");
  const RunResult stats = Passes(
      R"(ln -sf $PACKAGES/new-tools/bin/sccache .stubs; export SCCACHE_SERVER_PORT=$PORT SCCACHE_DIR=$T/sccache SCCACHE_IDLE_TIMEOUT=60
      sccache --start-server >/dev/null; trap 'sccache --stop-server >/dev/null' EXIT
      sccache $GXX -c use.cpp -o use.o 2>/dev/null && exit 1
      cushim sccache $GXX -c use.cpp -o use.o
      for try in {1..50}; do find sccache -type f | grep -q . && break; sleep 0.1; done
      rm use.o; cushim cache=sccache $GXX -c use.cpp -o use.o
      sccache --show-stats --stats-format json)");
  EXPECT_EQ(Query(stats.out, "stats/cache_hits/counts/*"), "1");
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, DistccCompilesARepairedFileRemotely) {
  EXPECT_THAT(WithDistccd("cushim distcc $GXX -c use.cpp -o use.o"),
              HasAll("COMPILE_OK", "use.cpp"));
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, DistccWorksThroughCcachePrefix) {
  EXPECT_THAT(WithDistccd("CCACHE_PREFIX=distcc cushim $GXX -c use.cpp -o use.o"),
              HasSubstr("COMPILE_OK"));
  EXPECT_EQ(CacheCount("cache_miss"), 1);
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, DistccWithNoFallbackWorksWithInjectAlways) {
  EXPECT_THAT(WithDistccd("DISTCC_FALLBACK=0 cushim inject=always distcc $GXX -c use.cpp -o use.o"),
              HasSubstr("COMPILE_OK"));
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, AnInstallUpgradedInPlaceIsAMissInDependMode) {
  const std::string compile = "CCACHE_DEPEND=1 cushim $GXX -MMD -c use.cpp";
  Passes(compile + "; rm use.o named/lib/*");
  Cudnn("named", "9.1.0");
  Passes(compile);
  EXPECT_THAT(LinkAndRun(), HasSubstr("header 90100 library 90100"));
}

TEST_F(Caches, TheCompilerBehindAnMpiWrapperCounts) {
  EXPECT_THAT(Passes("for cxx in g++ clang++; do MPICH_CXX=$cxx cushim mpicxx -c plain.cpp; done; "
                     "strings plain.o")
                  .out,
              HasSubstr("clang version"));
}

TEST_F(Caches, ACcacheWithNoHomeIsLeftOutWithOneWarning) {
  const RunResult outcome =
      Passes("for n in 1 2; do HOME=/dev/null/home cushim $GXX -c plain.cpp; rm plain.o; done");
  EXPECT_THAT(outcome.err, HasSubstr("cushim: warning: compiling without the cache"));
  EXPECT_EQ(Occurrences(outcome.err, "warning"), 1) << outcome;
}

TEST_F(Caches, ACcacheWithADamagedConfigurationIsLeftOut) {
  Write("home/.config/ccache/ccache.conf", "nonsense\n");
  EXPECT_THAT(Passes("cushim $GXX -c use.cpp").err,
              HasAll("compiling without the cache", "ccache.conf"));
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, AReadOnlyCacheDirectoryDoesNotFailTheCompile) {
  // Root may write anywhere, unless it gives that right up.
  Passes(R"(mkdir -m 555 cache; [ $(id -u) != 0 ] || as_user='setpriv --bounding-set -dac_override'
            CCACHE_DIR=$T/cache $as_user cushim $GXX -c use.cpp)");
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, AFullCacheDirectoryDoesNotFailTheCompile) {
  NEED_NAMESPACES();
  Passes(
      R"(mkdir cache; unshare -rm bash -ec 'mount -t tmpfs -o size=4k full cache; head -c 4096 /dev/zero >cache/filler
            CCACHE_DIR=$T/cache cushim $GXX -c use.cpp')");
  EXPECT_THAT(LinkAndRun(), HasSubstr(kRuns897));
}

TEST_F(Caches, AFullCacheDirectoryHidesNoError) {
  NEED_NAMESPACES();
  Write("bad.cpp", "int x = undeclared;\n");
  const RunResult outcome = Fails(
      R"(mkdir cache; unshare -rm bash -ec 'mount -t tmpfs -o size=4k full cache; head -c 4096 /dev/zero >cache/filler
            export CCACHE_DIR=$T/cache; cushim $GXX -c bad.cpp || cushim $GXX -c bad.cpp -O1')");
  EXPECT_THAT(outcome.err, HasSubstr("undeclared"));
  EXPECT_EQ(Occurrences(outcome.err, "cushim: warning"), 1) << outcome;
}

TEST_F(Caches, TwoUsersShareHitsThroughRedisAndADeadServerCostsOneWarning) {
  NEED("ccache --version | grep -q redis", "needs a ccache that has Redis storage");
  env_.Unset("CUDNN_INCLUDE_DIR");
  env_.Unset("CUDNN_LIB_DIR");
  Cudnn("conda", "8.9.7");
  Write("conda/include/zlib.h", "#error this prefix needs a view\n");
  Write("warns.cpp", "#warning careful\n");
  env_.Set("CUDNN_ROOT", Path("conda"));
  const RunResult outcome = Passes(R"(
      export CCACHE_REMOTE_STORAGE=redis://127.0.0.1:$PORT; export CCACHE_SECONDARY_STORAGE=$CCACHE_REMOTE_STORAGE
      redis-server --bind 127.0.0.1 --port $PORT --save '' >redis.log & server=$!
      trap 'kill $server 2>/dev/null || :' EXIT
      for try in {1..100}; do grep -q Ready redis.log && break; sleep 0.1; done
      for user in one two; do
        mkdir -p $user/tmp; cp use.cpp plain.cpp $user; cp $BUILD/bin/cushim $user/cushim-0.4$user
        (cd $user; for file in use plain; do HOME=$PWD TMPDIR=$PWD/tmp ./cushim-0.4$user $GXX -MD -c $file.cpp; done)
      done
      redis-cli -p $PORT config set maxmemory 1 >/dev/null; (cd one; HOME=$PWD cushim $GXX -O3 -c plain.cpp 2>../full)
      kill $server; wait
      for flag in -O1 -O2; do cushim $GXX $flag -c warns.cpp; done)");
  EXPECT_EQ(Occurrences(outcome.err, "cushim: warning: ccache's remote storage does not work"), 1)
      << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("Connection refused"));
  EXPECT_THAT(Read("full"), HasSubstr("maxmemory"));
  EXPECT_EQ(Occurrences(outcome.err, "warning: #warning careful"), 2);
  env_.Set("HOME", Path("two"));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 2);
  EXPECT_THAT(Read("two/use.d"), HasSubstr(Path("two/")));
  EXPECT_THAT(Read("two/use.d"), ::testing::Not(HasSubstr(Path("one/"))));
}

TEST_F(Caches, TheUsersOwnCcacheChoosesNvccByItsSettings) {
  for (const char* package : {"cuda12", "cuda13"}) NEED_PACKAGE(package);
  Write("k.cu",
        "#define TEXT(x) #x\n#define OF(x) TEXT(x)\nconst char* v = \"cuda-\" "
        "OF(__CUDACC_VER_MAJOR__);\n");
  env_.Set("PATH", absl::StrCat(env_.Get("PACKAGES"), "/cuda12/bin:", env_.Get("PATH")));
  const auto made_by = [&](const std::string& start) {
    return Passes(start + " -c k.cu; strings k.o | grep -o '^cuda-1.'").out;
  };
  EXPECT_EQ(made_by("CCACHE_PATH=$PACKAGES/cuda13/bin:/usr/bin cushim ccache nvcc"), "cuda-13\n");
  EXPECT_EQ(made_by("CCACHE_COMPILER=$PACKAGES/cuda13/bin/nvcc cushim ccache nvcc"), "cuda-13\n");
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  EXPECT_EQ(made_by("CCACHE_PATH=$PACKAGES/cuda13/bin:/usr/bin cushim nvcc"), "cuda-12\n");
  EXPECT_EQ(made_by("cushim ccache nvcc --ccache-skip -w"), "cuda-12\n");
  FailsWith("Could not find compiler", "CCACHE_PATH=/usr/bin cushim ccache nvcc -c k.cu");
  EXPECT_THAT(
      Passes("sed -i '1i // ccache:disable' k.cu; cushim verbosity=trace ccache nvcc -c k.cu").err,
      HasSubstr("not cached, because the source says ccache:disable"));
}

TEST_F(Caches, ASettingThatKeepsCcacheFromWorkingIsNamed) {
  EXPECT_THAT(Passes("CCACHE_PREFIX=nosuch cushim $GXX -c plain.cpp").err,
              HasSubstr("prefix_command is nosuch"));
  Write("home/.config/ccache/ccache.conf", "disable = true\n");
  EXPECT_THAT(Passes("cushim run -- $GXX -c plain.cpp").err,
              HasAll("1 not cached, because ccache is disabled in", "ccache.conf"));
  EXPECT_THAT(Run("cushim doctor").out, HasAll("ccache is disabled in", "every rebuild"));
}

TEST_F(Caches, RecacheCompilesAgain) {
  Passes("cushim $GXX -c plain.cpp; ccache -z; CCACHE_RECACHE=1 cushim $GXX -c plain.cpp");
  EXPECT_EQ(CacheCount("direct_cache_hit"), 0);
  EXPECT_EQ(CacheCount("recache") + CacheCount("cache_miss"), 1);
}

TEST_F(Caches, TheOldestCcacheStoresToo) {
  for (const char* package : {"old-ccache", "cuda12"}) NEED_PACKAGE(package);
  Write("k.cu", "__global__ void k() {}\n");
  EXPECT_THAT(Passes(R"(PATH=$PACKAGES/old-ccache/bin:$PATH
      for n in 1 2; do cushim $GXX -c use.cpp; cushim $NVCC -MD -c k.cu; done; ccache --version; ccache --print-stats)")
                  .out,
              HasAll("version 4.3", "direct_cache_hit\t2"));
}

TEST_F(Caches, DoctorWarnsOfAnSccacheThatReturnsStaleNvccObjects) {
  WriteScript("old/sccache", "echo sccache 0.8.2");
  WriteScript("new/sccache", "echo sccache 0.11.0");
  EXPECT_THAT(Fails("cushim cache=$T/old/sccache doctor").out,
              HasSubstr("sccache 0.8.2 can return a stale nvcc object"));
  Passes("cushim cache=$T/new/sccache doctor");
}

}  // namespace
}  // namespace cushim
