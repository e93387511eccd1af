// Random edits, each built bare and through cushim with a warm cache, must give the same program.
// CUSHIM_TEST_STEPS is the number of edits in all, and CUSHIM_TEST_SEED picks other ones.
#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "integration/tests/cache_fixture.h"
#include "lib/os/writing.h"

namespace cushim {
namespace {

constexpr int kUsualSteps = 200;

// Each has a few values only, so that edits often lead back to a state that the cache has seen.
struct Knob {
  const char* name;
  Words values;  // "undeclared" breaks the build, and "absent" removes a file.
};

using ProjectState = std::map<std::string, std::string>;

constexpr char kSource[] = R"(#include "user.h"
#include <system.h>
#define TEXT(x) #x
#define MARK(name, x) "mark-" name "-" TEXT(x)
#if __has_include(<optional.h>)
const char* optional = "mark-optional";
#endif
#if !defined(__CUDA_ARCH__)
#include "host.h"
#include <linked.h>
#ifdef HAS
#if HAS(<hidden.h>)
const char* hidden = "mark-hidden";
#endif
const char* precompiled = MARK("precompiled", PRECOMPILED);
#endif
const char* linked = MARK("linked", LINKED);
@MACRO@
#pragma pack(push, PACK)
struct Packed { char c; long l; };
#pragma pack(pop)
int size = sizeof(Packed);
int falls(int i) {
  switch (i) {
    case 1: ++size;
    @FALL@
    case 2: return size;
  }
  return 0;
}
const char* marks[] = {MARK("source", @SOURCE@), MARK("user", USER), MARK("system", SYSTEM), MARK("host", HOST),
    MARK("flag", FLAG), MARK("passed", PASSED), MARK("file", FROM_FILE), MARK("variable", VARIABLE), MARK("compiler", COMPILER)};
int checked() {@GAP@int unused; return HOST; }  // @COMMENT@
#elif __CUDA_ARCH__ >= 900
#include "new_gpu.h"
#else
#include "old_gpu.h"
#include <cstdio>
#endif
#ifdef __CUDA_ARCH__
__global__ void kernel(int* out) { *out = 7770000 + GPU; }
#elif defined __CUDACC__
__global__ void kernel(int* out) {}
#endif
)";

// It can change a file for just as long as the real compile takes.
constexpr char kCompilerScript[] =
    R"([[ " $* " =~ \ (-E|-###|--dryrun)\  || -z $DURING ]] && exec $REAL -DCOMPILER=@ "$@"
rm -f saved; [[ ! -e $DURING ]] || cp -p $DURING saved
if [[ -e $DURING && $DURING == first/* ]]; then rm $DURING; else printf '#define USER 9\n#define SYSTEM 9\n' >$DURING; fi
$REAL -DCOMPILER=@ "$@"
if [[ -e saved ]]; then cp -p saved $DURING; else rm $DURING; fi)";

class EditAndRebuild : public EachCompiler {
 protected:
  void SetUp() override {
    EachCompiler::SetUp();
    env_.Set("REAL", env_.Get("CC"));
    script_ = Path(is_nvcc() ? "bin/nvcc" : "bin/c++");
    Write("first/other.h", "");
  }

  std::vector<Knob> Knobs() const {
    const Words plain = {"1", "2"};
    const Words breakable = {"1", "2", "3", "undeclared"};
    std::vector<Knob> knobs = {
        {"source", plain},
        {"user", plain},
        {"system", plain},
        {"host", breakable},
        {"file", plain},
        {"compiler", plain},
        {"variable", plain},
        {"flag", plain},
        {"passed", plain},
        {"comment", plain},
        {"gap", {" ", "   "}},
        {"shadow", {"absent", "3", "4"}},
        {"optional", {"absent", "1"}},
        {"unused", {"", "-DUNUSED", "-Iunused"}},
        {"code", {"-fPIC", "-fstack-protector-all", "-g", "-Wall"}},
        {"strict", {"", "-Wextra,-Werror", "-Wunused-macros,-Werror"}},
        {"fall", {"// fall through", "// go on", "// fall through\n#undef NOTHING"}},
        {"macro", {"", "#define NEVER_USED 1", "#define NEVER_USED 2"}},
        {"pack", {"1", "2", "4"}},
        {"pack_by", {"header", "option"}},
        {"link", {"1", "2"}},
        {"wrapper", {"script", "none"}},
        {"depfile", {"", "-MD -MF out/k.d", "-MMD -MP -MF out/k.d"}}};
    if (is_nvcc()) {
      Append(knobs, {{"new_gpu", breakable}, {"old_gpu", breakable}});
    } else {
      Append(knobs, {{"precompile", {"always", "stale", "never"}},
                     {"precompiled", plain},
                     {"hidden", {"absent", "1"}}});
    }
    return knobs;
  }

  // Only the files whose text is to change are written.
  void Put(const std::string& file, const std::string& text, const std::string& value = "") {
    const std::string wanted = value == "absent" ? value : absl::StrCat(text, value, "\n");
    if (std::exchange(written_[file], wanted) == wanted) return;
    if (value == "absent") return os::Remove(Path(file));
    if (absl::StartsWith(file, "bin/")) return WriteScript(file, wanted);
    Write(file, wanted);
  }

  // Returns the compiler's arguments.
  std::string WriteProject(ProjectState state) {
    Put(absl::StrCat("k.", env_.Get("X")),
        absl::StrReplaceAll(kSource, {{"@SOURCE@", state["source"]},
                                      {"@GAP@", state["gap"]},
                                      {"@COMMENT@", state["comment"]},
                                      {"@FALL@", state["fall"]},
                                      {"@MACRO@", state["macro"]}}));
    Put("user.h", "#define USER ", state["user"]);
    Put("sys/system.h", "#define SYSTEM ", state["system"]);
    Put("first/system.h", "#define SYSTEM ", state["shadow"]);
    Put("first/optional.h", "", state["optional"]);
    const bool packs_by_option = state["pack_by"] == "option";
    Put("host.h",
        absl::StrCat(packs_by_option ? "" : "#define PACK " + state["pack"], "\n#define HOST "),
        state["host"]);
    Put("pch.h", "#define HAS(x) __has_include(x)\n#define PRECOMPILED ", state["precompiled"]);
    Put("first/hidden.h", "", state["hidden"]);
    // Both copies of linked.h are the same, and gcc looks for number.h beside the real one.
    for (const std::string copy : {"1", "2"}) {
      Put(copy + "/linked.h", "#include \"number.h\"");
      Put(copy + "/number.h", "#define LINKED ", copy);
    }
    if (std::exchange(written_["links"], state["link"]) != state["link"])
      Passes(absl::StrCat("ln -sf $T/", state["link"], "/* sys"));
    env_.Set("CC", state["wrapper"] == "none" ? std::string(env_.Get("REAL")) : script_);
    Put("new_gpu.h", "#define GPU ", state["new_gpu"]);
    Put("old_gpu.h", "#define GPU ", state["old_gpu"]);
    Put("flags", "-DFROM_FILE=", state["file"]);
    Put(is_nvcc() ? "bin/nvcc" : "bin/c++",
        absl::StrReplaceAll(kCompilerScript, {{"=@", "=" + state["compiler"]}}));
    for (const char* value : {"1", "2"})
      Put(absl::StrCat("variable", value, "/variable.h"), "#define VARIABLE ", value);
    env_.Set("CPATH", Path("variable" + state["variable"]));
    env_.Set("NVCC_APPEND_FLAGS", "-DFLAG=" + state["flag"]);
    std::string options = "@flags -DFLAG=" + state["flag"];
    if (is_nvcc())
      options =
          "--options-file=flags -Xfatbin -compress=false -gencode arch=compute_80,code=compute_80 "
          "-gencode arch=compute_90,code=compute_90";
    absl::StrAppend(&options, " -Ifirst -isystem $T/sys $FOR_HOST -DPASSED=", state["passed"],
                    " $FOR_HOST ", state["code"], " ", state["unused"]);
    if (packs_by_option) absl::StrAppend(&options, " -DPACK=", state["pack"]);
    if (state["precompile"] == "always")
      Run(absl::StrCat("cushim $CC ", options, " -x c++-header -c pch.h -o pch.h.gch"));
    if (state["precompile"] == "never") os::Remove(Path("pch.h.gch"));
    for (const absl::string_view option : absl::StrSplit(state["strict"], ',', absl::SkipEmpty()))
      absl::StrAppend(&options, " $FOR_HOST ", option);
    return absl::StrCat(options, is_nvcc() ? "" : " -include pch.h", " -include variable.h ",
                        state["depfile"], " -c k.$X -o out/k.o");
  }

  std::string Build(const std::string& command) const {
    const std::string seen = Observe(command);
    return seen +
           Run("strings out/k.o | grep -oE '^mark-compiler.*|777000[0-9]|__stack_chk_fail'").out;
  }

 private:
  std::string script_;
  std::map<std::string, std::string> written_;
};

FOR_EACH_COMPILER(EditAndRebuild);

TEST_P(EditAndRebuild, AWarmCacheGivesWhatTheCompilerWould) {
  const std::vector<Knob> knobs = Knobs();
  const Words disturbed = {"user.h", "first/system.h", "first/optional.h"};
  std::mt19937 random(OuterNumber("CUSHIM_TEST_SEED", 0) * 1000 + GetParam()[0]);
  ProjectState state;
  for (const Knob& knob : knobs) state[knob.name] = knob.values[0];

  // A step with nvcc takes many times as long.
  const int steps =
      std::max(12, OuterNumber("CUSHIM_TEST_STEPS", kUsualSteps) * (is_nvcc() ? 2 : 49) / 100);
  std::vector<ProjectState> working;
  for (int step = 0; step < steps; ++step) {
    const std::string arguments = WriteProject(state);
    if (random() % 6 == 0)
      Observe(absl::StrCat("DURING=", disturbed[random() % disturbed.size()], " cushim $CC ",
                           arguments));
    const std::string bare = Build("$CC " + arguments);
    ASSERT_EQ(Build("cushim $CC " + arguments), bare)
        << "step " << step << ::testing::PrintToString(state);
    const bool works = absl::StrContains(bare, "status 0");
    if (step == 0) {
      ASSERT_THAT(bare, HasAll("status 0", "mark-compiler-1", is_nvcc() ? "7770001" : ""));
    }
    if (works) working.push_back(state);

    if (!works || step % 5 == 4) {
      state = working[random() % working.size()];
    } else {
      const Knob& knob = knobs[random() % knobs.size()];
      const std::string old = state[knob.name];
      while (state[knob.name] == old) state[knob.name] = knob.values[random() % knob.values.size()];
    }
  }
  std::printf("%d edits, %zu builds that work, %d hits\n", steps, working.size(),
              CacheCount("direct_cache_hit"));
  EXPECT_GT(CacheCount("direct_cache_hit"), 0);
}

}  // namespace
}  // namespace cushim
