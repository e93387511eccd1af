#include "lib/scan/compiler_facts.h"

#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/command/ask.h"
#include "lib/command/nvcc_steps.h"
#include "lib/command/options.h"
#include "lib/os/writing.h"
#include "lib/scan/macros.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr absl::string_view kBuiltInOperators[] = {
    "__has_include",    "__has_include_next",  "__has_builtin",     "__has_constexpr_builtin",
    "__has_attribute",  "__has_cpp_attribute", "__has_c_attribute", "__has_declspec_attribute",
    "__has_feature",    "__has_extension",     "__has_warning",     "__is_identifier",
    "__is_target_arch", "__is_target_vendor",  "__is_target_os",    "__is_target_environment",
    "__building_module"};
constexpr absl::string_view kVaryingMacros[] = {
    "__LINE__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__COUNTER__", "__INCLUDE_LEVEL__",
    "__DATE__", "__TIME__", "__TIMESTAMP__", "_Pragma",       "__has_embed"};

// Options that change how headers are found or read, in ways that the scanner does not follow.
constexpr absl::string_view kUnfollowedOptions[] = {
    "-iwithprefix",   "-ivfsoverlay", "-fmodules",          "-traditional",    "-trigraphs",
    "-fpreprocessed", "-remap",       "-fms-compatibility", "-finput-charset", "--cuda-",
    "--offload-",     "-fsycl",       "-fopenmp-targets"};

bool IsUnfollowedArgument(const Argument& argument) {
  if (argument.role == Role::kLanguage) return IsOneOf(argument.value, {"cuda", "hip"});
  if (argument.role == Role::kIncludeDir) return argument.value == "-";
  return absl::c_any_of(kUnfollowedOptions, [&](absl::string_view option) {
    return absl::StartsWith(argument.words[0], option);
  });
}

// Whether the scanner can follow the way in which the command preprocesses.
bool IsFollowed(const Invocation& invocation) {
  if (invocation.is_nvcc()) return true;
  // clang compiles GPU code in several passes, with directories and headers that it adds unasked.
  if (Extension(invocation.sources[0]) == ".cu") return false;
  return absl::c_none_of(invocation.arguments, IsUnfollowedArgument);
}

// Whether the command also has a -U for the macro of this -D. Their order then counts, so both are
// passed to the compiler, and the result comes back among the predefined macros.
bool IsAlsoUndefined(const Invocation& invocation, absl::string_view definition) {
  const absl::string_view name = definition.substr(0, definition.find_first_of("=("));
  return absl::c_any_of(invocation.arguments, [&](const Argument& argument) {
    if (argument.role == Role::kUndefine) return argument.value == name;
    return argument.role == Role::kToPreprocessorList &&
           absl::StrContains(argument.value, absl::StrCat("-U", name));
  });
}

// For an option that cushim has no role for. Of the warnings, only -Wdeprecated defines a macro.
bool MayChangePredefinedMacros(absl::string_view option) {
  if (absl::StartsWith(option, "-frandom-seed")) return false;
  if (absl::StartsWith(option, "-W")) return IsOneOf(option, {"-Wdeprecated", "-Wno-deprecated"});
  return true;
}

// The options that may change what is predefined. Commands with the same ones share an answer.
Words MacroOptions(const Invocation& invocation) {
  Invocation kept;
  bool after_source = false;
  bool header_follows = false;
  for (const Argument& argument : invocation.arguments) {
    bool keep = true;
    switch (argument.role) {
      case Role::kQuoteDir:
      case Role::kIncludeDir:
      case Role::kSystemDir:
      case Role::kAfterDir:
      case Role::kForcedInclude:
      case Role::kEndOfOptions:
        keep = false;
        break;
      case Role::kDefine:
        keep = IsAlsoUndefined(invocation, argument.value);
        break;
      case Role::kLanguage:
        // gcc and clang apply a -x only to the inputs after it.
        keep = !after_source || invocation.is_nvcc();
        break;
      case Role::kToPreprocessor: {
        // CMake gives clang a precompiled header as `-Xclang -include-pch -Xclang FILE`.
        const bool is_header = header_follows;
        header_follows = IsOneOf(argument.value, {"-include", "-include-pch"});
        keep = !is_header && !header_follows;
        break;
      }
      case Role::kOther:
        keep = !argument.is_input && MayChangePredefinedMacros(argument.words[0]);
        break;
      default:
        break;
    }
    if (argument.is_input && argument.value == invocation.sources[0]) after_source = true;
    if (keep) kept.arguments.push_back(argument);
  }
  return NeutralArguments(kept);
}

struct HostPass {
  Words command;  // Without the source, the output, the mode and the forced includes.
  Words forced_includes;
};

// Takes apart a step of nvcc's dry run that runs the host compiler on `source`.
HostPass HostPassOf(const Words& step, const std::string& source) {
  HostPass pass;
  for (size_t i = 0; i < step.size(); ++i) {
    const bool has_value = i + 1 < step.size();
    if (step[i] == "-include" && has_value) {
      pass.forced_includes.push_back(step[++i]);
    } else if (step[i] == "-o" && has_value) {
      ++i;
    } else if (!IsOneOf(step[i], {source, "-c", "-E"})) {
      pass.command.push_back(step[i]);
    }
  }
  return pass;
}

// One pass for each step in which nvcc would give a source to its host compiler. The dry run needs
// no real source. Empty if nvcc refuses the command.
CompilerFacts::Passes NvccPasses(Words command, const std::string& extension,
                                 const std::string& directory, const os::Environment& env) {
  const std::string source = absl::StrCat("cushim-probe", extension);
  Append(command, {"-c", source});
  const NvccSteps dry_run = AskNvccSteps(command, env, directory).value_or(NvccSteps());
  CompilerFacts::Passes passes;
  for (const Words& step : dry_run.steps) {
    // A pass is known by its -x, which only the host compiler gets. -E would not do, because nvcc
    // compiles a .cpp file at once.
    const bool is_pass = absl::c_linear_search(step, source) && absl::c_linear_search(step, "-x");
    if (!is_pass) continue;
    const HostPass host = HostPassOf(step, source);
    passes.push_back(std::make_unique<PreprocessorPass>(host.command, host.forced_includes,
                                                        extension, directory, dry_run.env));
  }
  return passes;
}

}  // namespace

PreprocessorPass::PreprocessorPass(Words command, Words forced_includes, std::string extension,
                                   std::string directory, os::Environment env)
    : command_(std::move(command)),
      forced_includes_(std::move(forced_includes)),
      extension_(std::move(extension)),
      directory_(std::move(directory)),
      env_(std::move(env)) {}

absl::StatusOr<os::Captured> PreprocessorPass::Preprocess(absl::string_view text,
                                                          const Words& flags) const {
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(env_.TemporaryDirectory(), "cushim-"));
  const std::string file = JoinPath(scratch.path(), absl::StrCat("probe", extension_));
  RETURN_IF_ERROR(os::WriteInPlace(file, text));
  Words command = command_;
  Append(command, flags);
  Append(command, {"-E", "-w", file});
  return cushim::Ask(command, env_, directory_);
}

absl::Status PreprocessorPass::AskMacros(SourceCache& cache) {
  // -dM leaves out what is built in, so the test source defines a stand-in for each such name.
  constexpr absl::string_view kStandIn = "__cushim_built_in_";
  std::string test_source;
  const auto add = [&](absl::string_view name, absl::string_view mark) {
    absl::StrAppend(&test_source, "#ifdef ", name, "\n#define ", kStandIn, name, " ", mark,
                    "\n#endif\n");
  };
  for (const absl::string_view name : kBuiltInOperators) add(name, kOperatorMark);
  for (const absl::string_view name : kVaryingMacros) add(name, kVaryingMark);
  ASSIGN_OR_RETURN(const os::Captured run, Preprocess(test_source, {"-dM"}));
  if (!run.succeeded || !absl::StrContains(run.output, kStandIn)) {
    return absl::UnknownError("the compiler does not list its macros");
  }
  // The stand-ins come last: before version 10, g++ lists __has_include as a macro of its own.
  std::string stand_ins;
  for (absl::string_view line : absl::StrSplit(run.output, '\n')) {
    if (absl::ConsumePrefix(&line, "#define ") && absl::ConsumePrefix(&line, kStandIn)) {
      absl::StrAppend(&stand_ins, "\n#define ", line);
    }
  }
  for (const Directive& macro : ScanDirectives(run.output, cache.symbols()).all)
    predefined_.push_back(&cache.Shared(macro));
  built_in_ = ScanDirectives(stand_ins, cache.symbols());
  for (const Directive& macro : built_in_.all) predefined_.push_back(&macro);
  return absl::OkStatus();
}

PreprocessorPass::TestValue PreprocessorPass::ValueOfTest(const std::string& test) const {
  const std::lock_guard lock(mutex_);
  const auto found = answers_.find(test);
  if (found == answers_.end()) return {};
  return {.asked = true, .value = found->second};
}

void PreprocessorPass::AskTests(const Words& needed, const Words& likely) {
  const std::lock_guard lock(mutex_);
  const auto is_new = [&](const std::string& test) { return !answers_.contains(test); };
  if (absl::c_none_of(needed, is_new)) return;
  Words tests;
  absl::c_copy_if(likely, std::back_inserter(tests), is_new);
  std::string test_source;
  // The line "cushim_test 3 __has_builtin(x)" comes back as "cushim_test 3 1".
  for (size_t i = 0; i < tests.size(); ++i)
    absl::StrAppend(&test_source, "cushim_test ", i, " ", tests[i], "\n");
  // A test that the compiler rejects or does not know spoils only its own line.
  const std::string output = Preprocess(test_source, {"-P"}).value_or(os::Captured()).output;
  for (const std::string& test : tests) answers_.try_emplace(test);
  static const re2::LazyRE2 kAnswer = {R"(cushim_test\s+(\d+)\s+(\d+)L?\b)", RE2::Latin1};
  re2::StringPiece rest(output);
  size_t index = 0;
  int64_t value = 0;
  while (RE2::FindAndConsume(&rest, *kAnswer, &index, &value)) {
    if (index < tests.size()) answers_[tests[index]] = value;
  }
}

CompilerFacts::CompilerFacts(os::Environment env, SourceCache& cache)
    : env_(std::move(env)), cache_(cache) {}

const CompilerFacts::Passes& CompilerFacts::PassesOf(const Invocation& invocation) {
  static const Passes& none = *new Passes();
  if (!IsFollowed(invocation)) return none;
  Words command = {invocation.compiler.word};
  Append(command, MacroOptions(invocation));
  const std::string extension(Extension(invocation.sources[0]));
  Words key = command;
  // The directory matters only to options such as --sysroot, which may hold relative paths.
  std::string directory;
  if (!invocation.context.empty()) directory = invocation.directory;
  Append(key, {invocation.compiler.file, extension, directory});
  PassesOnce* entry = nullptr;
  {
    const std::lock_guard lock(mutex_);
    entry = &entries_[key];
  }
  std::call_once(entry->asked, [&] { entry->passes = AskPasses(invocation, command, extension); });
  return entry->passes;
}

// Empty unless every pass lists its macros.
CompilerFacts::Passes CompilerFacts::AskPasses(const Invocation& invocation, const Words& command,
                                               const std::string& extension) {
  Passes passes;
  if (invocation.is_nvcc()) {
    passes = NvccPasses(command, extension, invocation.directory, env_);
  } else {
    passes.push_back(std::make_unique<PreprocessorPass>(command, Words(), extension,
                                                        invocation.directory, env_));
  }
  for (const std::unique_ptr<PreprocessorPass>& pass : passes) {
    if (!pass->AskMacros(cache_).ok()) return {};
  }
  return passes;
}

void CompilerFacts::Ask(PreprocessorPass& pass, const Words& tests) {
  Words all;
  {
    const std::lock_guard lock(mutex_);
    tests_.insert(tests.begin(), tests.end());
    all.assign(tests_.begin(), tests_.end());
  }
  pass.AskTests(tests, all);
}

Words OwnDefinitions(const Invocation& invocation) {
  Words definitions;
  absl::c_copy_if(invocation.defines, std::back_inserter(definitions),
                  [&](const std::string& value) { return !IsAlsoUndefined(invocation, value); });
  return definitions;
}

}  // namespace cushim
