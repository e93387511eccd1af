// Random edits, each built bare and through cushim with a warm cache, must give the same program.
// CUSHIM_TEST_STEPS is the number of edits in all, and CUSHIM_TEST_SEED picks other ones.
#include <iterator>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "integration/tests/fixture.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr int kRebuildShards = 2;
constexpr int kUsualSteps = 36;

// Each has a few values only, so that edits often lead back to a state that the cache has seen.
struct Knob {
  const char* name;
  Words values;  // The first few are harmless; "undeclared" breaks the build.
};

constexpr char kSource[] = R"(#include "user.h"
#include <system.h>
#define TEXT(x) #x
#define MARK(name, x) "mark-" name "-" TEXT(x)
#if !defined(__CUDA_ARCH__)
#include "host.h"
const char* marks[] = {MARK("source", @SOURCE@), MARK("user", USER), MARK("system", SYSTEM), MARK("host", HOST),
    MARK("flag", FLAG), MARK("passed", PASSED), MARK("file", FROM_FILE), MARK("variable", VARIABLE), MARK("compiler", COMPILER)};
int checked = HOST;
#elif __CUDA_ARCH__ >= 900
#include "new_gpu.h"
#else
#include "old_gpu.h"
#endif
__global__ void kernel(int* out) {
#ifdef __CUDA_ARCH__
  *out = 7770000 + GPU;
#endif
}
)";

class EditAndRebuild : public Integration, public ::testing::WithParamInterface<int> {
 protected:
  void WriteProject(const std::map<std::string, std::string>& state) {
    Write("k.cu", absl::StrReplaceAll(kSource, {{"@SOURCE@", state.at("source")}}));
    Write("user.h", absl::StrCat("#define USER ", state.at("user"), "\n"));
    Write("sys/system.h", absl::StrCat("#define SYSTEM ", state.at("system"), "\n"));
    Write("host.h", absl::StrCat("#define HOST ", state.at("host"), "\n"));
    Write("new_gpu.h", absl::StrCat("#define GPU ", state.at("new_gpu"), "\n"));
    Write("old_gpu.h", absl::StrCat("#define GPU ", state.at("old_gpu"), "\n"));
    Write("flags", absl::StrCat("-DFROM_FILE=", state.at("file"), "\n"));
    WriteScript("host/g++",
                absl::StrCat("exec /usr/bin/g++ -DCOMPILER=", state.at("compiler"), " \"$@\""));
    // ccache also hashes a compiler's time of change, which would hide both hits and mistakes.
    Passes("touch -d 2020-01-01 host/g++");
    env_.Set("NVCC_APPEND_FLAGS", absl::StrCat("-DVARIABLE=", state.at("variable")));
    env_.Set(
        "ARGUMENTS",
        absl::StrCat("-ccbin=host/g++ -isystem sys --options-file=flags -Xfatbin -compress=false ",
                     "-gencode arch=compute_80,code=compute_80 -gencode "
                     "arch=compute_90,code=compute_90 -DFLAG=",
                     state.at("flag"), " -Xcompiler -DPASSED=", state.at("passed"), " ",
                     state.at("code"), " ", state.at("depfile"), " -c k.cu"));
  }

  // The exit status, the values in the host and device code, and the depfile.
  std::string Build(const std::string& launcher) const {
    return Run(absl::StrCat("rm -f k.o k.d; ", launcher,
                            R"( $NVCC $ARGUMENTS 2>/dev/null; echo "status $?"
        strings k.o | grep -oE '^mark-.*|777000[0-9]|__stack_chk_fail'; cat k.d)"))
        .out;
  }
};

INSTANTIATE_TEST_SUITE_P(Shard, EditAndRebuild, ::testing::Range(0, kRebuildShards));

TEST_P(EditAndRebuild, AWarmCacheGivesWhatTheCompilerWould) {
  NEED_PACKAGE("cuda12");
  env_.Set("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
  const Words plain = {"1", "2"};
  const Words breakable = {"1", "2", "3", "undeclared"};
  const Knob knobs[] = {
      {"source", plain},
      {"user", plain},
      {"system", plain},
      {"host", breakable},
      {"new_gpu", breakable},
      {"old_gpu", breakable},
      {"file", plain},
      {"compiler", plain},
      {"variable", plain},
      {"flag", plain},
      {"passed", plain},
      {"code", {"-Xcompiler -fPIC", "-Xcompiler -fstack-protector-all"}},
      {"depfile",
       {"", "-MD", "-MMD", "--generate-dependencies-with-compile --dependency-output k.d"}}};
  std::mt19937 random(OuterNumber("CUSHIM_TEST_SEED", 0) * kRebuildShards + GetParam());
  std::map<std::string, std::string> state;
  for (const Knob& knob : knobs) state[knob.name] = knob.values[0];

  std::vector<std::map<std::string, std::string>> working;
  for (int step = 0; step < OuterNumber("CUSHIM_TEST_STEPS", kUsualSteps) / kRebuildShards;
       ++step) {
    WriteProject(state);
    const std::string bare = Build("");
    ASSERT_EQ(Build("cushim"), bare) << ::testing::PrintToString(state);
    if (step == 0) {
      ASSERT_THAT(bare, HasAll("status 0", "mark-compiler-1", "7770001"));
    }
    if (absl::StartsWith(bare, "status 0")) working.push_back(state);

    if (!absl::StartsWith(bare, "status 0") || step % 5 == 4) {
      state = working[random() % working.size()];
    } else {
      const Knob& knob = knobs[random() % std::size(knobs)];
      const std::string old = state[knob.name];
      while (state[knob.name] == old) state[knob.name] = knob.values[random() % knob.values.size()];
    }
  }
  EXPECT_GT(CacheCount("direct_cache_hit"), 0);
}

}  // namespace
}  // namespace cushim
