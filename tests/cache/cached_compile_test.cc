// The steps, the key and whole cached compiles, with a make-believe gcc and a store in memory.
#include "lib/cache/cached_compile.h"

#include <map>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/cache/key.h"
#include "lib/cache/uncached.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

// Knows `#include <NAME>`, looks in the directories of -I, and drops lines that start with "//".
class FakeTools : public ToolRunner {
 public:
  explicit FakeTools(const std::string& root) : ToolRunner(root, root + "/scratch"), root_(root) {}

  absl::StatusOr<os::Captured> Run(const Words& command, os::Environment,
                                   const os::OutputTaker& take_output) override {
    if (command[1] == "--help=optimizers") return os::Captured{true, "\n  -fweb  Webs.\n"};
    if (command[1] == "--dryrun") return os::Captured{true, "", NvccPlanFor(command)};
    if (command[1] == "-###") return os::Captured{true, "", GccPlanFor(command)};
    ++passes;
    Words dirs;
    std::string source;
    for (const std::string& word : command) {
      if (word.starts_with("-I")) dirs.push_back(word.substr(2));
      if (IsSourceFile(word)) source = word;
    }
    take_output(absl::StrCat("# 1 \"", source, "\"\n", TextOf(source, dirs)));
    return os::Captured{true, "",
                        absl::StrCat("#include <...> search starts here:\n ",
                                     absl::StrJoin(dirs, "\n "), "\nEnd of search list.\n")};
  }

  int passes = 0;

 private:
  std::string GccPlanFor(const Words& command) const {
    std::string plan = absl::StrCat(" ", root_, "/bin/cc1plus");
    for (const std::string& word : Words(command.begin() + 2, command.end())) {
      const bool is_joined = word.starts_with("-D") || word.starts_with("-I");
      if (word != "-c")
        absl::StrAppend(&plan, " ", is_joined ? word.substr(0, 2) + " " + word.substr(2) : word);
    }
    return plan + "\n";
  }

  std::string NvccPlanFor(const Words& command) const {
    std::string host;
    std::string device;
    for (const std::string& word : Words(command.begin() + 2, command.end() - 2)) {
      if (word != "-c") absl::StrAppend(word == "-lineinfo" ? &device : &host, " ", word);
    }
    const std::string text = absl::StrCat(scratch(), "/tmpxft_", ++plans_, ".ii");
    return absl::StrCat("#$ ", root_, "/bin/g++ -E", host, " -o ", text, "\n#$ ", root_,
                        "/bin/cicc", device, " ", text, " -o ", command.back(), "\n");
  }

  static std::string TextOf(const std::string& file, const Words& dirs) {
    std::string text;
    for (const absl::string_view line : absl::StrSplit(os::ReadFile(file).value(), '\n')) {
      if (!absl::StartsWith(line, "//"))
        absl::StrAppend(&text, absl::StrReplaceAll(line, {{"__FILE__", "\"" + file + "\""}}), "\n");
      const std::string name = FirstMatch(line, "^#include <(.*)>");
      for (const std::string& dir : name.empty() ? Words() : dirs) {
        const std::string header = JoinPath(dir, name);
        if (!os::Exists(header)) continue;
        absl::StrAppend(&text, "# 1 \"", header, "\" 1\n", TextOf(header, dirs), "# 2 \"", file,
                        "\" 2\n");
        break;
      }
    }
    return text;
  }

  std::string root_;
  mutable int plans_ = 0;
};

class MemoryStore : public ResultStore {
 public:
  absl::StatusOr<bool> Lookup(const std::string& key, const std::string& file) override {
    missed_ = {key, file};
    return entries.contains(key) && os::WriteAtomically(file, entries[key]).ok();
  }

  absl::Status Finish(bool has_entry) override {
    if (has_entry) entries[missed_.first] = os::ReadFile(missed_.second).value();
    return absl::OkStatus();
  }

  std::map<std::string, std::string> entries;

 private:
  std::pair<std::string, std::string> missed_;
};

class CachedCompile : public Sandbox {
 protected:
  CachedCompile() {
    for (const char* program : {"g++", "nvcc", "cc1plus", "cicc"})
      Write(absl::StrCat("bin/", program), absl::StrCat("\177ELF", program));
    Passes("chmod +x bin/*; mkdir first scratch");
    Write("second/h.h", "int h;");
    Write("a.cpp", "#include <h.h>\n// One.\nint a = USED;");
    Passes("cp a.cpp a.cu");
  }

  // "@" in `command` stands for the sandbox.
  Invocation Parse(const std::string& command) const {
    const std::string text = absl::StrReplaceAll("@/bin/" + command, {{"@", root()}});
    return ParseAndLocate(SplitWords(text, Quoting::kShell).value(), env_, root()).value();
  }

  std::string Refusal(const std::string& options) {
    return ReasonIn(AskForSteps(Parse("g++ -c @/a.cpp -o a.o " + options), env_, tools_).status());
  }

  std::string Key(const std::string& command) {
    const Invocation invocation = Parse(command);
    const KeyRequest request =
        MakeKeyRequest(invocation, AskForSteps(invocation, env_, tools_).value(), rules_, env_);
    return KeyOf(ReadInputs(request, tools_, env_).value());
  }

  // Says "hit", or else why not. The make-believe compiler runs the script `meanwhile`.
  std::string Compile(const std::string& meanwhile = ":",
                      const std::string& command = "g++ -I@/first -I@/second -c @/a.cpp -o a.o") {
    const Invocation invocation = Parse(command);
    const auto compile = [&]() -> absl::StatusOr<os::Attempt> {
      Passes("echo object >a.o;" + meanwhile);
      os::Attempt attempt = {.output = {os::kStdout, root()}, .errors = {os::kStderr, root()}};
      attempt.errors.Add(warning_);
      return attempt;
    };
    const std::string name = NameOfCompile(invocation, env_);
    tools_.passes = 0;
    Passes("rm -f a.o");
    const CacheResult result = CompileCached(
        MakeKeyRequest(invocation, AskForSteps(invocation, env_, tools_).value(), rules_, env_),
        name, CheckKeyRecord(name, env_), {tools_, store_, compile, env_, [](size_t) {}});
    EXPECT_EQ(Read("a.o"), "object\n");
    EXPECT_EQ(result.attempt->errors.Excerpt(), warning_);
    if (!result.uncached.ok()) return ReasonIn(result.uncached);
    return result.is_hit ? "hit" : result.why_missed;
  }

  FakeTools tools_{root()};
  MemoryStore store_;
  KeyRules rules_;
  std::string warning_;
};

TEST_F(CachedCompile, AnOptionOfGccIsKnownByItsListOrByGccsHelp) {
  EXPECT_EQ(Refusal("-O2 -g -Wall -fPIC -fno-rtti -DA -Ib -fweb"), "");
  EXPECT_THAT(Refusal("-fsomething-new=1"), HasSubstr("the option -fsomething-new"));
  EXPECT_THAT(Refusal("-fwe"), HasSubstr("the option -fwe"));
  EXPECT_THAT(Refusal("-fopt-info-vec"), HasSubstr("the option -fopt-info-vec"));
  EXPECT_THAT(Refusal("-save-temps"), HasSubstr("the option -save-temps"));
}

TEST_F(CachedCompile, APipeIsLeftForTheRealCompile) {
  Passes("mkfifo pipe");
  EXPECT_EQ(Refusal("-include pipe"), "pipe is not an ordinary file");
}

TEST_F(CachedCompile, GccsKeyHoldsEachByteAndEachMacroThatIsMentioned) {
  const std::string compile = "g++ -I@/second -c @/a.cpp -o a.o ";
  const std::string key = Key(compile);
  EXPECT_EQ(Key(compile + "-DUSE -DUNUSED -I@/first -fdiagnostics-color=always"), key);
  EXPECT_NE(Key(compile + "-DUSED=1"), key);
  EXPECT_NE(Key(compile + "-DUSED=OTHER -DOTHER=1"), Key(compile + "-DUSED=OTHER -DOTHER=2"));
  EXPECT_NE(Key(compile + "-g3 -DUNUSED"), Key(compile + "-g3"));
  Passes("sed -i s/One/Two/ a.cpp");
  EXPECT_NE(Key(compile), key);
}

TEST_F(CachedCompile, EachMacroCountsIfAPragmaCouldPasteItsName) {
  Write("a.cpp", "#define JOIN(a, b) a##b\n#pragma unroll JOIN(TIM, ES)");
  EXPECT_NE(Key("g++ -DTIMES=2 -c @/a.cpp -o a.o"), Key("g++ -DTIMES=4 -c @/a.cpp -o a.o"));
}

TEST_F(CachedCompile, NvccsKeyHoldsCommentsOnlyUnderLineinfo) {
  const std::string compile = " -I@/second -c @/a.cu -o a.o";
  const std::string plain = Key("nvcc" + compile);
  const std::string with_lines = Key("nvcc -lineinfo" + compile);
  Passes("sed -i s/One/Two/ a.cu");
  EXPECT_EQ(Key("nvcc -DUNUSED --threads 4" + compile), plain);
  EXPECT_NE(Key("nvcc -lineinfo" + compile), with_lines);
  EXPECT_NE(Key("nvcc -I@/second -c @/a.cu -o b.o"), plain);
}

TEST_F(CachedCompile, OnlyALibrarysCodeIsSharedBetweenPipsDirectoriesIfItNamesThem) {
  const auto is_shared = [&](const std::string& text, const std::string& options,
                             const std::string& parent = "tmp") {
    Words keys;
    for (const char* name : {"/pip-req-build-aaaaaaaa/a.cpp", "/pip-req-build-bbbbbbbb/a.cpp"}) {
      Write(parent + name, text);
      keys.push_back(Key(absl::StrCat("g++ ", options, " -c @/", parent, name, " -o a.o")));
    }
    return keys[0] == keys[1];
  };
  EXPECT_TRUE(is_shared("f(__FILE__);", "-fPIC"));
  EXPECT_TRUE(is_shared("int main() {}", ""));
  EXPECT_FALSE(is_shared("f(__FILE__);", ""));
  EXPECT_FALSE(is_shared("f(__builtin_FILE());", "-fPIE"));
  EXPECT_FALSE(is_shared("int main() { f(__FILE__); }", "-fPIC"));
  EXPECT_FALSE(is_shared("f(__FILE__);", "-fPIC", "home"));
}

TEST_F(CachedCompile, AnUnchangedOrTouchedFileIsAHitWithNoPreprocessing) {
  warning_ = "a.cpp:3: warning\n";
  EXPECT_EQ(Compile(), "no earlier compile is on record");
  for (const char* change : {":", "touch second/h.h", "touch first/other.h"}) {
    Passes(change);
    EXPECT_EQ(Compile(), "hit");
    EXPECT_EQ(tools_.passes, 0) << change;
  }
}

TEST_F(CachedCompile, EachMissHasItsCause) {
  Compile();
  Write("second/h.h", "int other;");
  EXPECT_EQ(Compile(), Path("second/h.h") + " changed");
  Write("first/h.h", "int other;");
  EXPECT_EQ(Compile(), "it now includes " + Path("first/h.h"));
  store_.entries.clear();
  EXPECT_EQ(Compile(), "the cache does not hold its last result");
  Write("bin/cc1plus", "\177ELF newer");
  Passes("chmod +x bin/*");
  EXPECT_EQ(Compile(), "the compiler is another: " + Path("bin/cc1plus"));
  EXPECT_EQ(Compile(":", "g++ -O2 -DUNUSED -I@/first -c @/a.cpp -o a.o"),
            "the command now has -O2");
  rules_.base_dir = root();
  EXPECT_THAT(Compile(), HasSubstr("base_dir has changed"));
}

TEST_F(CachedCompile, WarningsAreNotReplayedInAnotherLanguage) {
  warning_ = "warning\n";
  Compile();
  env_.Set("LANG", "fr_FR");
  warning_ = "attention\n";
  EXPECT_THAT(Compile(), HasSubstr("another language"));
  EXPECT_EQ(Compile(), "hit");
}

TEST_F(CachedCompile, NothingIsStoredIfAnInputIsDisturbedAndPutBack) {
  Passes("mv second real; ln -s real second; cp -a real other; sleep 0.02");
  for (const char* disturbance :
       {"touch first/h.h; rm first/h.h", "cp -p a.cpp b; echo >a.cpp; cp -p b a.cpp",
        "ln -sfn other second; ln -sfn real second", "mv real away; mv away real"}) {
    EXPECT_THAT(Compile(absl::StrCat("sleep 0.02;", disturbance)),
                HasSubstr("changed during the compile"))
        << disturbance;
  }
  EXPECT_THAT(store_.entries, IsEmpty());
}

}  // namespace
}  // namespace cushim
