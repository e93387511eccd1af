#include "lib/cache/steps.h"

#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/cache/command_checks.h"
#include "lib/cache/uncached.h"
#include "lib/command/ask.h"
#include "lib/command/chain.h"
#include "lib/command/compiler_link.h"
#include "lib/command/nvcc_steps.h"
#include "lib/command/nvcc_threads.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr absl::string_view kSearchVariables[] = {
    "CPATH",           "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX", "LD_LIBRARY_PATH", "LD_PRELOAD"};

// The options that have a step write a file beside its output, and that file's extension.
constexpr std::pair<absl::string_view, const char*> kSideOutputs[] = {
    {"-ftest-coverage", ".gcno"}, {"-coverage-notes-file=", ".gcno"},
    {"-gsplit-dwarf", ".dwo"},    {"-split-dwarf-output", ".dwo"},
    {"-fstack-usage", ".su"},     {"-stack-usage-file", ".su"}};

absl::Status StepsUnknown() { return Uncached("the compiler does not say what it would run"); }

// The value of the last "OPTION VALUE" or "OPTION=VALUE"; empty if there is none.
std::string OptionValue(const Words& words, const std::string& option) {
  std::string value;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == option || words[i - 1] == option + "=") value = words[i];
    if (words[i].starts_with(option + "=")) value = words[i].substr(option.size() + 1);
  }
  return value;
}

// Erases each `option` and the word after it.
void EraseWithValue(Words& words, absl::string_view option) {
  for (auto at = absl::c_find(words, option); words.end() - at > 1;
       at = absl::c_find(words, option))
    words.erase(at, at + 2);
}

// Also true for a cross tool, such as aarch64-linux-gnu-as for "as".
bool IsNamed(absl::string_view program, absl::string_view name) {
  const absl::string_view base = Basename(program);
  return base == name || absl::EndsWith(base, absl::StrCat("-", name));
}

// Whether `path` is a regular file or absent. A hit replaces the file, whereas the compiler would
// write to a device or through a symlink.
bool IsOrdinaryOutput(const std::string& path) {
  const os::FileStatus::Type type = os::LinkStatusOf(path).type;
  return type == os::FileStatus::Type::kFile || type == os::FileStatus::Type::kAbsent;
}

bool HasOddDepfile(const CompileSteps& steps) {
  if (steps.depfile.empty()) return false;
  return steps.depfile == "-" || !IsOrdinaryOutput(JoinPath(steps.directory, steps.depfile));
}

// Whose table of options applies to the step; empty for a program that cushim does not know.
std::optional<Tool> ToolOfStep(const Words& step) {
  const absl::string_view name = Basename(step[0]);
  const std::string first = step.size() > 1 ? step[1] : "";
  if (first == "-cc1") return Tool::kClangProper;
  if (IsOneOf(name, {"cc1", "cc1plus"})) return Tool::kGccProper;
  if (IsOneOf(name, {"cudafe++", "cicc", "ptxas", "fatbinary"})) return Tool::kNvidiaTool;
  const bool splits_dwarf =
      IsNamed(name, "objcopy") && IsOneOf(first, {"--extract-dwo", "--strip-dwo"});
  if (IsNamed(name, "as") || first == "-cc1as" || splits_dwarf) return Tool::kAssembler;
  return std::nullopt;
}

// Asks the driver what it would run, and collects the programs, options and passes of those steps.
// Each Add method that returns a status fails on what the cache cannot account for.
class StepReader {
 public:
  StepReader(const Invocation& invocation, ToolRunner& tools)
      : invocation_(invocation), tools_(tools) {}

  absl::StatusOr<CompileSteps> Read(const os::Environment& env) {
    steps_.directory = invocation_.directory;
    steps_.source = invocation_.sources[0];
    steps_.is_nvcc = invocation_.is_nvcc();
    // Compilers record the directory as the shell spells it.
    const std::string spelled(env.Get("PWD"));
    const bool is_spelled = IsAbsolute(spelled) && os::SameFile(spelled, steps_.directory);
    steps_.debug_directory = is_spelled ? spelled : steps_.directory;
    if (steps_.is_nvcc) {
      RETURN_IF_ERROR(AddNvcc(env));
    } else {
      RETURN_IF_ERROR(AddDriver(invocation_, env, Pass::Kind::kInCompiler));
    }

    if (outputs_.size() != 1 || !IsOrdinaryOutput(outputs_[0]) || HasOddDepfile(steps_))
      return Uncached("the output is not one ordinary file");
    steps_.output = outputs_[0];
    if (steps_.is_nvcc) AddNvccDepfile();
    return std::move(steps_);
  }

 private:
  // Adds the steps that `nvcc --dryrun` prints.
  absl::Status AddNvcc(const os::Environment& given) {
    // With --threads, the dry run fails before CUDA 12.9, and later shows shell redirections.
    ThreadlessCommand nvcc = WithoutThreads(invocation_, given);
    // A second --threads draws a warning, which must not be replayed for a command with only one.
    if (nvcc.threads.size() > 1) steps_.remarks.emplace_back("--threads is given twice");
    // nvcc warns if it is asked to use make's jobserver and there is none.
    if (absl::c_any_of(nvcc.command, [](const auto& word) { return word.ends_with("-jobserver"); }))
      steps_.remarks.push_back(FirstMatch(given.Get("MAKEFLAGS"), "(jobserver)"));
    nvcc.command.insert(nvcc.command.begin() + 1, "--dryrun");
    ASSIGN_OR_RETURN(const os::Environment env, AddDriverProgram(invocation_, nvcc.env));
    const absl::StatusOr<os::Captured> answer = tools_.Run(nvcc.command, nvcc.env, nullptr);
    if (!answer.ok() || !answer->succeeded) return StepsUnknown();
    const NvccSteps dry_run = ParseNvccSteps(answer->errors, QuietEnvironment(env));
    if (!dry_run.is_literal) return Uncached("nvcc lets a shell expand part of an argument");
    steps_.depfile = dry_run.depfile;
    steps_.remarks.push_back(dry_run.remarks);
    for (const absl::string_view entry : dry_run.env.entries()) {
      if (absl::StartsWith(entry, "NVVM_") || absl::StartsWith(entry, "LIBNVVM_"))
        steps_.remarks.emplace_back(entry);
    }
    // _HERE_ is the directory of the real nvcc, whatever stands in front of it.
    AddProgram(JoinPath(dry_run.env.Get("_HERE_"), "nvcc"), env);
    for (const Words& step : dry_run.steps) RETURN_IF_ERROR(AddNvccStep(step, dry_run.env));
    return absl::OkStatus();
  }

  // nvcc itself writes the depfile, and no pass can, so the depfile is stored with the object. Its
  // options show in no step, and reach the key as remarks. Its target is left out of the key, and
  // is put in front of the stored text at each hit.
  void AddNvccDepfile() {
    steps_.stores_depfile = true;
    if (!steps_.depfile.empty()) steps_.remarks.emplace_back("depfile");
    std::string target = invocation_.output;
    if (target.empty()) target = std::string(Basename(steps_.output));
    for (const Argument& argument : invocation_.arguments) {
      const Role role = argument.role;
      if (role == Role::kDepfileTarget) target = argument.value;
      if (role == Role::kDepfile || role == Role::kUserDepfile || role == Role::kPhonyTargets)
        steps_.remarks.push_back(absl::StrCat("depfile ", static_cast<int>(role)));
    }
    steps_.depfile_head = target + " :";
  }

  // Adds one line of the dry run. A line that runs the host compiler is a driver's command, which
  // is asked for its own steps in turn.
  absl::Status AddNvccStep(Words words, const os::Environment& env) {
    if (words[0] == "rm" && words.size() == 2 && IsTemporary(words[1])) return absl::OkStatus();
    Pass::Kind kind = Pass::Kind::kInCompiler;
    if (!IdentifyCompiler(words[0])) return AddStep(words, invocation_, env, kind);
    if (absl::c_linear_search(words, "-E")) kind = Pass::Kind::kToFile;
    // The host compiler's last run compiles a file that cudafe++ has yet to generate. An empty file
    // stands in for it, with the headers that the generated file includes.
    const auto generated = absl::c_find_if(words, [&](const std::string& word) {
      return IsTemporary(word) && word.ends_with(".cudafe1.cpp");
    });
    if (generated != words.end()) {
      kind = Pass::Kind::kStandIn;
      *generated = "/dev/null";
      // host_runtime.h is listed twice because nvcc's generated file includes it twice, and the
      // second inclusion expands differently.
      words.emplace_back("-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__");
      for (const char* header : {"crt/host_runtime.h", "crt/host_runtime.h", "fatbinary_section.h"})
        Append(words, {"-include", header});
    }
    const absl::StatusOr<Invocation> host = ParseAndLocate(words, env, steps_.directory);
    if (!host.ok()) return StepsUnknown();
    RETURN_IF_ERROR(CheckDriverOptions(*host));
    return AddDriver(*host, env, kind);
  }

  // Adds the steps that `-###` prints for `driver`, which is a command of gcc or clang. The passes
  // of those steps get the given `kind`.
  absl::Status AddDriver(const Invocation& driver, const os::Environment& given, Pass::Kind kind) {
    // Given a response file, gcc would hide some of its steps' arguments in another.
    Words question = {driver.command[0], "-###"};
    for (const Argument& argument : driver.arguments) Append(question, argument.words);
    const absl::StatusOr<os::Captured> answer = tools_.Run(question, given, nullptr);
    ASSIGN_OR_RETURN(const os::Environment env, AddDriverProgram(driver, given));
    if (!answer.ok() || !answer->succeeded) return StepsUnknown();
    const size_t earlier_passes = steps_.passes.size();
    for (absl::string_view text = answer->errors; !text.empty();) {
      absl::string_view line = TakeLine(text);
      // The driver indents each step by one space.
      if (!absl::StartsWith(line, " ")) {
        if (absl::StrContains(line, ": warning: ") || absl::StrContains(line, ": error: "))
          steps_.remarks.emplace_back(line);
        continue;
      }
      // clang prints this line before a step that it runs in its own process.
      if (line == " (in-process)") continue;
      // Under -pipe, gcc ends a step with the pipe to the next one.
      absl::ConsumeSuffix(&line, " |");
      const Words words = SplitWords(line, Quoting::kShell).value_or(Words());
      if (words.empty()) return StepsUnknown();
      RETURN_IF_ERROR(AddStep(words, driver, env, kind));
    }
    if (steps_.passes.size() == earlier_passes) return StepsUnknown();
    // gcc's pass runs the driver, so a script in front of that will itself turn `given` into `env`.
    if (steps_.passes.back().command[0] == driver.command[0]) steps_.passes.back().env = given;
    return absl::OkStatus();
  }

  // Adds the driver to the programs. If it is a script, the script is run on an empty source to see
  // which compiler it becomes, and both are added. Returns the environment of the real driver,
  // which the script may have changed.
  absl::StatusOr<os::Environment> AddDriverProgram(const Invocation& driver,
                                                   const os::Environment& env) {
    const Compiler& compiler = driver.compiler;
    if (!compiler.traits().is_script || compiler.is_mpi) {
      if (compiler.traits().cache.empty()) AddProgram(compiler.file, env);
      return env;
    }
    if (compiler.file == followed_script_) return followed_.env;
    // A script that goes on after the compiler could change the output in any way.
    Words question = Wrap({{compiler.file}, driver.context},
                          {"-E", "-x", "c++", "-", "-o", JoinPath(tools_.scratch(), "empty.o")});
    if (!driver.is_nvcc()) question.emplace_back("-c");
    const absl::StatusOr<os::RunningProgram> running = tools_.FollowScript(question, env);
    if (!running.ok())
      return Uncached("cannot follow the script ", compiler.file, ": ", running.status().message());
    followed_ = *running;
    if (!HasMatch(Basename(followed_.executable), R"(cc|\+\+|clang)"))
      return Uncached(compiler.file, " is a script that does not end with `exec` of the compiler");
    followed_script_ = compiler.file;
    steps_.has_script = true;
    AddProgram(compiler.file, env);
    AddProgram(followed_.executable, followed_.env);
    return followed_.env;
  }

  void AddProgram(const std::string& file, const os::Environment& env) {
    for (const absl::string_view name : kSearchVariables) {
      if (env.IsSet(name)) AddOnce(steps_.variables, absl::StrCat(name, "=", env.Get(name)));
    }
    const auto is_same = [&](const StepProgram& other) { return other.file == file; };
    if (absl::c_none_of(steps_.programs, is_same)) steps_.programs.push_back({file, env});
  }

  // Adds the program, outputs and options of one step. A step that preprocesses also gets a pass of
  // the given `kind`. `driver` is the command that the step belongs to.
  absl::Status AddStep(const Words& words, const Invocation& driver, const os::Environment& env,
                       Pass::Kind kind) {
    const std::string program = RealProgram(env.FindProgram(words[0]), env);
    const std::optional<Tool> tool = ToolOfStep(words);
    // A step that is a script could run anything, and cannot be asked what.
    if (!tool || os::ReadHead(program, 4) != "\177ELF")
      return Uncached("cushim cannot account for the step ", words[0]);
    AddProgram(program, env);
    for (const char* option : {"-o", "--output-file", "--create", "--output-pch", "-olto"}) {
      const std::string file = OptionValue(words, option);
      if (!file.empty() && file != "-" && !IsTemporary(file))
        AddOnce(outputs_, Tidy(JoinPath(steps_.directory, file)));
    }
    StepOptions options = ClassifyOptions(*tool, {words.begin() + 1, words.end()});
    const bool preprocesses = *tool == Tool::kGccProper || *tool == Tool::kClangProper;
    if (!preprocesses) return AddOptions(std::move(options), kind);

    Pass pass = {.kind = kind, .env = env};
    for (const auto& [effect, option] : options) {
      if (IsOneOf(option[0], {"-include", "-imacros"}))
        pass.forced_includes.push_back(option.back());
    }
    if (*tool == Tool::kGccProper) {
      for (auto& [effect, option] : options) {
        if (effect != Effect::kUnlisted || !option[0].starts_with("-")) continue;
        if (!IsInGccsHelp(option[0], driver, env)) return RefusedOption(option[0]);
        effect = Effect::kPlain;
      }
      pass.is_gcc_for_c = Basename(program) == "cc1";
      RETURN_IF_ERROR(AddGccPass(options, driver, std::move(pass)));
    } else {
      RETURN_IF_ERROR(AddClangPass(words, std::move(pass)));
    }
    return AddOptions(std::move(options), kind);
  }

  // The options that gcc lists as optimizations or as those of a language touch no file.
  bool IsInGccsHelp(const std::string& option, const Invocation& driver,
                    const os::Environment& env) {
    if (gcc_help_.empty()) {
      const Words question = {driver.command[0], "--help=optimizers", "--help=c", "--help=c++"};
      gcc_help_ = tools_.Run(question, env, nullptr).value_or(os::Captured()).output;
    }
    // The help has "-fname", "-fname=VALUE", or "-fname-" for one such as -ftemplate-depth-9.
    const std::string name = FirstMatch(option, R"(^(-f[^=]*?)(?:=.*|-\d+)?$)");
    if (name.empty()) return false;
    return HasMatch(gcc_help_, absl::StrCat("\n  ", RE2::QuoteMeta(name), R"([=\s])"));
  }

  // Completes and adds the pass for a cc1 or cc1plus step with these `options`. The pass runs the
  // driver with -E. Also notes what the options say of the depfile, -fPIC and precompiling.
  absl::Status AddGccPass(const StepOptions& options, const Invocation& driver, Pass pass) {
    for (const auto& [effect, words] : options) {
      const std::string& name = words[0];
      if (name.starts_with("--output-pch")) steps_.makes_precompiled = true;
      if (IsOneOf(name, {"-fPIC", "-fpic"})) steps_.is_for_shared_library = true;
      if (IsOneOf(name, {"-fPIE", "-fpie", "-fno-PIC", "-fno-pic"}))
        steps_.is_for_shared_library = false;
      if (!IsOneOf(name, {"-MD", "-MMD", "-MF", "-MT", "-MQ", "-MP"})) continue;
      if (steps_.is_nvcc) return RefusedOption(name);
      if (IsOneOf(name, {"-MD", "-MMD", "-MF"})) steps_.depfile = words.back();
      for (const std::string& word : words) Append(pass.depfile_option, {"-Xpreprocessor", word});
    }
    // RunPass appends a path of its own, and this last -MF overrides the command's.
    if (!pass.depfile_option.empty())
      Append(pass.depfile_option, {"-Xpreprocessor", "-MF", "-Xpreprocessor"});
    pass.tries_gch = pass.kind != Pass::Kind::kToFile && !steps_.makes_precompiled;
    pass.command = {driver.command[0], "-E", "-dI", "-Wp,-v", "-fno-working-directory"};
    if (pass.tries_gch) pass.command.emplace_back("-fpch-preprocess");
    Append(pass.command, NeutralArguments(driver));
    steps_.passes.push_back(std::move(pass));
    return absl::OkStatus();
  }

  // Completes and adds the pass for a `clang -cc1` step. The pass is that very `command`, with -E
  // in place of its mode and outputs. Also notes what the command says of the depfile, -fPIC,
  // precompiling and the debug directory.
  absl::Status AddClangPass(Words command, Pass pass) {
    const auto has = [&](const char* word) { return absl::c_linear_search(command, word); };
    const std::string debug_directory = OptionValue(command, "-fdebug-compilation-dir");
    if (!debug_directory.empty()) steps_.debug_directory = debug_directory;
    steps_.is_for_shared_library = has("-pic-level") && !has("-pic-is-pie");
    steps_.makes_precompiled = has("-emit-pch");
    pass.precompiled = OptionValue(command, "-include-pch");
    if (steps_.makes_precompiled || !pass.precompiled.empty())
      steps_.checks_file_times = !has("-fno-pch-timestamp");
    // With a precompiled header, clang lists other files than its preprocessor alone does.
    if (!pass.precompiled.empty()) steps_.stores_depfile = true;
    if (const std::string depfile = OptionValue(command, "-dependency-file"); !depfile.empty()) {
      if (steps_.is_nvcc) return RefusedOption("-MD");
      steps_.depfile = depfile;
      pass.depfile_option = {"-dependency-file"};
    }
    for (const char* option : {"-o", "-dependency-file", "-fcuda-include-gpubinary"})
      EraseWithValue(command, option);
    std::erase_if(command, [](const std::string& word) {
      return IsOneOf(word, {"-E", "-S"}) || word.starts_with("-emit-");
    });
    pass.command = Wrap({command}, {"-E", "-dI", "-v", "-o", "-"});
    steps_.passes.push_back(std::move(pass));
    return absl::OkStatus();
  }

  // Adds the options of one step, and the side outputs that they ask for. Fails on a refused
  // option.
  absl::Status AddOptions(StepOptions options, Pass::Kind kind) {
    for (auto& [effect, words] : options) {
      const std::string& name = words[0];
      // nvcc's host compiler would name a coverage or .dwo file after one of nvcc's temporaries.
      const bool names_temporary = effect == Effect::kRecordsOwnPath &&
                                   kind == Pass::Kind::kStandIn && name != "-frecord-gcc-switches";
      if (effect == Effect::kRefused || names_temporary) return RefusedOption(name);
      for (const auto& [start, extension] : kSideOutputs) {
        if (absl::StartsWith(name, start)) AddOnce(steps_.side_extensions, extension);
      }
      // No pass prints nvcc's generated file, so a macro for that step is always in the key. A
      // macro for one of nvcc's preprocessing steps counts only through the text, as a -I does.
      if (effect == Effect::kMacro && kind == Pass::Kind::kStandIn) effect = Effect::kPlain;
      if (effect == Effect::kMacro && kind == Pass::Kind::kToFile) effect = Effect::kSearch;
      steps_.effects.insert(effect);
      for (std::string& word : words) GiveFixedNames(word);
    }
    steps_.options.push_back(std::move(options));
    return absl::OkStatus();
  }

  bool IsTemporary(const std::string& file) const { return IsWithin(file, tools_.scratch()); }

  // Replaces the random name of each temporary file in `word`, up to a comma or the word's end, by
  // "<temporary>". nvcc gives some of these files without their directory, as tmpxft_...
  void GiveFixedNames(std::string& word) const {
    for (const absl::string_view start : {absl::string_view(tools_.scratch()), {"tmpxft_"}}) {
      for (size_t at = 0; (at = word.find(start.data(), 0, start.size())) != std::string::npos;)
        word.replace(at, word.find(',', at + start.size()) - at, "<temporary>");
    }
  }

  const Invocation& invocation_;
  ToolRunner& tools_;
  CompileSteps steps_;
  Words outputs_;  // Each file that a step writes outside the temporary directory.
  std::string followed_script_;
  os::RunningProgram followed_;
  std::string gcc_help_;
};

}  // namespace

Words CompileSteps::OutputFiles() const {
  Words files = {output};
  const std::string stem = output.substr(0, output.size() - Extension(output).size());
  for (const std::string& extension : side_extensions) files.push_back(stem + extension);
  return files;
}

std::vector<const StepOption*> CompileSteps::AllOptions() const {
  std::vector<const StepOption*> all;
  for (const StepOptions& step : options) {
    for (const StepOption& option : step) all.push_back(&option);
  }
  return all;
}

absl::StatusOr<CompileSteps> AskForSteps(const Invocation& invocation, const os::Environment& env,
                                         ToolRunner& tools) {
  RETURN_IF_ERROR(CheckCommand(invocation, env));
  return StepReader(invocation, tools).Read(env);
}

}  // namespace cushim
