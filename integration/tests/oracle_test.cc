// Watches compilers with strace, under each option that their own help lists. A command that is
// cached must touch no file, bare, that a hit does not check or write. Nothing here knows how the
// cache works. CUSHIM_TEST_SEED picks another sample.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <random>
#include <set>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "integration/tests/cache_fixture.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// What no result depends on: the kernel's files, the shell that nvcc starts its steps with, an
// allocator's settings, the loader's search for libraries that it then
// finds elsewhere, and the translations of messages.
constexpr char kNoInput[] =
    R"(^/(proc|sys|dev)/|/etc/(ld\.so\.preload|malloc\.conf)$|/bin/(da|ba)?sh$|\.so[.\d]*$|/(tls|haswell|avx512_1|x86_64|glibc-hwcaps)(/|$)|/locale/|/gconv/)";

class Oracle : public EachCompiler {
 protected:
  void SetUp() override {
    EachCompiler::SetUp();
    NEED("strace -o /dev/null true", "needs to trace programs: run where ptrace is allowed");
    env_.Set("ASAN_OPTIONS", "detect_leaks=0");  // The leak check cannot run under strace.
    Write("seed/inc/sub/h.h", "#include <stddef.h>\n#if __has_include(\"absent.h\")\n#endif\n");
    Write("seed/first/other.h", "");
    Write("seed/value", "");
    WriteSource(
        absl::StrCat(
            "#include \"sub/h.h\"\nconst char* mark = \"mark\";\nint f(int* a, int n) { int s = 0; "
            "while (n--) s += a[n]; return s; }\n",
            is_nvcc() ? "__global__ void k() {}\n" : ""),
        "seed/a");
  }

  // Each option in the help, with each of the values that it might take.
  Words Options() const {
    const std::string help =
        Passes(is_nvcc() ? "$CC --help; $CC --help | grep -o '(-[^)]*)' | tr -d '()'"
                         : "$CC --help -v 2>/dev/null || :; $CC --help-hidden 2>/dev/null || :")
            .out;
    std::set<std::string> options;
    std::string name;
    std::string value;
    for (const absl::string_view line : absl::StrSplit(help, '\n')) {
      if (!RE2::PartialMatch(std::string(line), R"(^ {0,2}(-[-\w+.,=]+)( ?[<\[])?)", &name, &value))
        continue;
      const bool takes_value = !value.empty() || name.ends_with("=") || name.ends_with(",");
      for (const char* given : {"value", "1"})
        options.insert(takes_value ? absl::StrCat(name, value.starts_with(" ") ? " " : "", given)
                                   : name);
      if (name.starts_with("-f") && !takes_value) options.insert("-fno-" + name.substr(2));
    }
    return {options.begin(), options.end()};
  }

  // Returns whether the command was cached.
  bool Check(const std::string& option) const {
    const std::string command = absl::StrCat("$CC ", option, " -Ifirst -Iinc -c a.$X -o a.o");
    const auto run = [&](const std::string& launcher) {
      return Run(absl::StrCat("cd work; find . -type f -newer ../stamp -delete; timeout 60 ",
                              launcher, " ", command, R"( </dev/null 2>&1
          echo "status $?"; find . -type f | sort; [[ $X == cu ]] || md5sum a.o)"))
          .out;
    };
    Passes("rm -rf work; cp -a seed work; touch stamp");
    const std::string first = run("cushim verbosity=trace");
    if (absl::StrContains(first, "not cached") || !absl::StrContains(first, "status 0") ||
        absl::StrContains(first, "running as given"))
      return false;
    const std::string strace = "strace -f -qq -e trace=%file -o ../";
    const std::string bare = run(strace + "bare.log");
    const std::set<std::string> touched = PathsIn("bare.log");
    const std::string hit = run(strace + "hit.log cushim");
    if (hit != bare && run("") == bare)
      ADD_FAILURE() << option << ": bare\n" << bare << "but a hit\n" << hit;
    const std::set<std::string> checked = PathsIn("hit.log");
    for (const std::string& path : touched) {
      // To have seen a directory's change time, or that it is absent, is to have seen what it
      // lacks.
      std::string seen = path;
      while (!checked.contains(seen) && !os::Exists(seen)) seen = Dirname(seen);
      const auto below = checked.lower_bound(path + "/");
      const bool is_above_checked = below != checked.end() && IsWithin(*below, path);
      const bool is_loaded = absl::StrContains(path, ".so") && os::IsFile(path);
      const bool is_harmless =
          os::IsDirectory(path) || (IsWithin(path, Path("tmp")) && !os::Exists(path)) ||
          (RE2::PartialMatch(path, kNoInput) && (!is_loaded || absl::StrContains(path, "/gconv/")));
      EXPECT_TRUE(checked.contains(seen) || is_harmless || is_above_checked)
          << option << ": " << path;
    }
    return true;
  }

  // Returns how many were cached.
  int CheckAll(const Words& options) const {
    return static_cast<int>(
        absl::c_count_if(options, [&](const std::string& option) { return Check(option); }));
  }

 private:
  std::set<std::string> PathsIn(const std::string& log) const {
    static const re2::LazyRE2 kCall = {
        R"re(^\d+ +(\w+)\((?:AT_FDCWD, )?"([^"]+)"(?:, (?:AT_FDCWD, )?"([^"]+)")?)re"};
    std::set<std::string> written;
    std::set<std::string> drafts;
    for (const absl::string_view line : absl::StrSplit(Read(log), '\n')) {
      std::string call;
      std::string path;
      std::string second;
      if (!RE2::PartialMatch(std::string(line), *kCall, &call, &path, &second)) continue;
      written.insert(path);
      if (call.starts_with("rename")) written.insert(second);
      if (absl::StrContains(line, "O_EXCL") && !os::Exists(JoinPath(Path("work"), path)))
        drafts.insert(path);
    }
    // A file that is made under a new name and is gone in the end is neither input nor output.
    std::erase_if(written, [&](const std::string& path) { return drafts.contains(path); });
    std::set<std::string> paths;
    std::error_code error;
    for (const std::string& path : written)
      paths.insert(
          Tidy(std::filesystem::weakly_canonical(JoinPath(Path("work"), path), error).string()));
    return paths;
  }
};

FOR_EACH_COMPILER(Oracle);

TEST_P(Oracle, UsualCommandsAreCachedAndAccountedFor) {
  const Words usual = is_nvcc() ? Words{"-O2 -MD -Xcompiler -fPIC", "-dc -g -G"}
                                : Words{"",
                                        "-O2 -g -MD -fPIC",
                                        "-flto -march=native -pipe",
                                        "-fsanitize=address",
                                        "-I value -iquote value",
                                        "--coverage",
                                        "-g -gsplit-dwarf"};
  for (const std::string& options : usual) EXPECT_TRUE(Check(options)) << options;
}

TEST_P(Oracle, ASampleOfTheOptionsInTheHelp) {
  Words options = Options();
  ASSERT_GT(options.size(), 100);
  std::shuffle(options.begin(), options.end(), std::mt19937(OuterNumber("CUSHIM_TEST_SEED", 0)));
  options.resize(is_nvcc() ? 12 : 60);
  EXPECT_GT(CheckAll(options), 0);
}

class SlowOracle : public Oracle {};

INSTANTIATE_TEST_SUITE_P(Slow, SlowOracle, ::testing::Values("GXX", "CLANG", "NVCC"),
                         [](const auto& info) { return info.param; });

TEST_P(SlowOracle, EveryOptionInTheHelp) {
  const Words options = Options();
  const int cached = CheckAll(options);
  std::printf("%zu options, %d cached\n", options.size(), cached);
  EXPECT_GT(cached, 50);
}

}  // namespace
}  // namespace cushim
