// Reads the words of a compiler command into an Invocation.
#include <optional>
#include <span>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/command/invocation.h"
#include "lib/command/response_file.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr absl::string_view kHeaderExtensions[] = {".h",   ".hh", ".hp",  ".hpp", ".hxx",
                                                   ".h++", ".H",  ".HPP", ".cuh", ".tcc"};

// Whose options a list of words is.
enum class Receiver { kDriver, kHostCompiler, kPreprocessor, kLinker };

struct Token {
  Role role = Role::kOther;
  bool is_input = false;
  absl::string_view value;
  std::span<const std::string> words;
};

class Parser {
 public:
  Parser(Invocation& invocation, Detail detail)
      : result_(invocation), detail_(detail), files_(invocation.directory) {}

  absl::Status Parse(const Words& command, const os::Environment& env) {
    if (result_.is_nvcc()) ReadVariable(env.Get("NVCC_PREPEND_FLAGS"), Via::kHostInclude);
    Read(std::span(command).subspan(1), Receiver::kDriver);
    if (result_.is_nvcc()) ReadVariable(env.Get("NVCC_APPEND_FLAGS"), Via::kInclude);
    // An option and its value may come in separate -Xcompiler or -Xlinker words.
    Read(result_.host_options, Receiver::kHostCompiler);
    include_via_ = Via::kPreprocessorInclude;
    Read(preprocessor_words_, Receiver::kPreprocessor);
    Read(linker_words_, Receiver::kLinker);
    result_.mode = DecideMode();
    result_.lists_headers = result_.lists_headers && !has_phony_targets_;
    result_.response_digest = files_.digest();
    return status_;
  }

 private:
  void ReadVariable(absl::string_view value, Via via) {
    const absl::StatusOr<Words> words = SplitWords(value, Quoting::kNvccFile);
    if (!words.ok()) return status_.Update(words.status());
    const Detail detail = std::exchange(detail_, Detail::kUsual);
    include_via_ = via;
    Read(*words, Receiver::kDriver);
    include_via_ = Via::kInclude;
    detail_ = detail;
  }

  void Read(std::span<const std::string> words, Receiver receiver) {
    const bool nvcc = receiver == Receiver::kDriver && result_.is_nvcc();
    Words expanded;
    if (!nvcc && absl::c_any_of(
                     words, [](const std::string& word) { return absl::StartsWith(word, "@"); })) {
      status_.Update(files_.Expand({words.begin(), words.end()}, expanded));
      words = expanded;
    }
    const OptionTable table =
        receiver == Receiver::kLinker ? LinkerOptions() : (nvcc ? NvccOptions() : GnuOptions());
    while (!words.empty() && status_.ok()) {
      const Token argument = Next(words, table, receiver);
      words = words.subspan(argument.words.size());
      if (receiver == Receiver::kDriver && detail_ == Detail::kFull) Keep(argument);
      if (argument.is_input) {
        AddInput(argument.value, receiver);
      } else if (nvcc && TakesList(argument.role)) {
        for (const absl::string_view item :
             absl::StrSplit(argument.value, ',', absl::SkipEmpty())) {
          Apply({argument.role, false, item, argument.words}, receiver);
        }
      } else {
        Apply(argument, receiver);
      }
    }
  }

  Token Next(std::span<const std::string> words, OptionTable table, Receiver receiver) {
    const absl::string_view word = words[0];
    const bool only_files = receiver == Receiver::kDriver && result_.ends_options;
    if (only_files || word == "-" || !absl::StartsWith(word, "-")) {
      return {.is_input = true, .value = word, .words = words.first(1)};
    }
    const Option* option = FindOption(table, word);
    if (option == nullptr) return {.words = words.first(1)};
    absl::string_view value = word.substr(option->name.size());
    if (value.empty() && option->form != Form::kFlag && option->form != Form::kJoined) {
      if (words.size() > 1) return {option->role, false, words[1], words.first(2)};
      if (receiver == Receiver::kDriver)
        status_ = absl::InvalidArgumentError(absl::StrCat(word, " has no value"));
      return {.words = words.first(1)};
    }
    const bool takes_equals = option->form == Form::kEquals || table.data() == NvccOptions().data();
    if (takes_equals && absl::StartsWith(value, "=")) value.remove_prefix(1);
    return {option->role, false, value, words.first(1)};
  }

  static bool TakesList(Role role) {
    return role == Role::kIncludeDir || role == Role::kSystemDir || role == Role::kLibraryDir ||
           role == Role::kLibrary || role == Role::kDefine || role == Role::kForcedInclude ||
           role == Role::kOptionsFile;
  }

  void Keep(const Token& token) {
    if (token.role == Role::kOptionsFile) return;
    result_.arguments.push_back({token.role,
                                 token.is_input,
                                 std::string(token.value),
                                 {token.words.begin(), token.words.end()}});
  }

  void AddInput(absl::string_view path, Receiver receiver) {
    if (receiver == Receiver::kLinker) result_.link_inputs.emplace_back(path);
    if (receiver != Receiver::kDriver) return;
    if (path == "-" || path == "/dev/stdin") result_.reads_stdin = true;
    const absl::string_view extension = Extension(path);
    const bool typed = !language_.empty() && language_ != "none";
    const bool header = typed ? absl::EndsWith(language_, "-header")
                              : absl::c_linear_search(kHeaderExtensions, extension);
    const bool source = typed ? language_ != "assembler" && !absl::EndsWith(language_, "cpp-output")
                              : header || path == "-" || IsSourceFile(path);
    (source ? result_.sources : result_.link_inputs).emplace_back(path);
    only_headers_ = only_headers_ && header;
    result_.is_cuda =
        result_.is_cuda || (typed ? IsOneOf(language_, {"cu", "cuda"}) : extension == ".cu");
    if (typed ? language_ != "c" && language_ != "c-header"
              : source && (result_.compiler.is_cxx || !IsOneOf(extension, {".c", ".h", ".S"}))) {
      result_.is_cxx = true;
    }
  }

  void AddDir(absl::string_view path, Via via) {
    if (path == "-") return;  // The obsolete -I- is no directory.
    result_.include_dirs.push_back({std::string(path), via});
  }

  void AddContext(const Token& argument, Receiver receiver) {
    if (receiver == Receiver::kHostCompiler) {
      const Words words(argument.words.begin(), argument.words.end());
      Append(result_.context, {"-Xcompiler", ShellJoin(words)});
    } else if (receiver == Receiver::kDriver) {
      result_.context.insert(result_.context.end(), argument.words.begin(), argument.words.end());
    }
  }

  // nvcc splits these values at commas and then hands them to a shell.
  void PassOn(absl::string_view list, Words& to, Receiver receiver) {
    for (const absl::string_view item : absl::StrSplit(list, ',', absl::SkipEmpty())) {
      if (!result_.is_nvcc() || receiver != Receiver::kDriver) {
        to.emplace_back(item);
      } else if (const absl::StatusOr<Words> words = SplitWords(item, Quoting::kShell);
                 words.ok()) {
        Append(to, *words);
      }
    }
  }

  void ReadOptionsFile(absl::string_view name) {
    const absl::StatusOr<Words> words = files_.Read(name, Quoting::kNvccFile, depth_);
    if (!words.ok()) return status_.Update(words.status());
    ++depth_;
    Read(*words, Receiver::kDriver);
    --depth_;
  }

  void Apply(const Token& argument, Receiver receiver) {
    const absl::string_view value = argument.value;
    const bool driver = receiver == Receiver::kDriver;
    switch (argument.role) {
      case Role::kDepfile:
      case Role::kUserDepfile:
        result_.lists_headers = true;
        break;
      case Role::kPhonyTargets:
        has_phony_targets_ = true;
        break;
      case Role::kDepfileName:
        result_.depfile = std::string(value);
        break;
      case Role::kShared:
        result_.is_shared = true;
        break;
      case Role::kCudaRuntime:
        if (value == "shared") result_.libraries.push_back({"cudart"});
        break;
      case Role::kCudaPath:
        result_.cuda_path = std::string(value);
        return AddContext(argument, receiver);
      case Role::kOther:
      case Role::kDepfileTarget:
      case Role::kThreads:
      case Role::kUndefine:
        break;
      case Role::kSideOutput:
        if (receiver == Receiver::kLinker)
          AddOnce(result_.linker_outputs, argument.words[0].substr(0, argument.words[0].find('=')));
        break;
      case Role::kCompile:
      case Role::kIntermediate:
        compiles_ = compiles_ || driver;
        break;
      case Role::kPreprocess:
      case Role::kDependencies:
        preprocesses_ = preprocesses_ || driver;
        result_.lists_headers = result_.lists_headers || argument.role == Role::kDependencies;
        break;
      case Role::kInformation:
        informs_ = true;
        break;
      case Role::kPartialLink:
        links_partly_ = true;
        break;
      case Role::kDeviceLink:
        links_device_code_ = true;
        break;
      case Role::kOutput:
        if (driver) result_.output = std::string(value);
        if (receiver == Receiver::kLinker) AddOnce(result_.linker_outputs, "-o");
        break;
      case Role::kLanguage:
        if (driver) language_ = std::string(value);
        result_.is_hip = result_.is_hip || value == "hip";
        break;
      case Role::kQuoteDir:
        return AddDir(value, Via::kQuote);
      case Role::kIncludeDir:
        return AddDir(value,
                      receiver == Receiver::kHostCompiler ? Via::kHostInclude : include_via_);
      case Role::kSystemDir:
        return AddDir(value, Via::kSystem);
      case Role::kAfterDir:
        return AddDir(value, Via::kAfter);
      case Role::kForcedInclude:
        result_.forced_includes.emplace_back(value);
        break;
      case Role::kDefine:
        if (detail_ == Detail::kFull) result_.defines.emplace_back(value);
        result_.is_hip = result_.is_hip || absl::StartsWith(value, "__HIP_PLATFORM_AMD__") ||
                         absl::StartsWith(value, "__HIP_PLATFORM_HCC__");
        break;
      case Role::kLibraryDir:
        result_.library_dirs.emplace_back(value);
        break;
      case Role::kLibrary:
        // Through the linker's words, so that it is seen in order with -Bstatic.
        if (receiver != Receiver::kLinker)
          return linker_words_.push_back(absl::StrCat("-l", value));
        result_.libraries.push_back({std::string(value), prefers_static_ || result_.is_static});
        break;
      case Role::kRunPath:
        result_.run_paths.emplace_back(value);
        break;
      case Role::kStatic:
        result_.is_static = true;
        break;
      case Role::kPreferStatic:
      case Role::kPreferShared:
        prefers_static_ = argument.role == Role::kPreferStatic;
        break;
      case Role::kLinker:
        result_.linker = std::string(value);
        break;
      case Role::kToLinker:
        linker_words_.emplace_back(value);
        break;
      case Role::kToLinkerList:
        return PassOn(value, linker_words_, receiver);
      case Role::kToPreprocessor:
        if (receiver != Receiver::kPreprocessor) preprocessor_words_.emplace_back(value);
        break;
      case Role::kToPreprocessorList:
        if (receiver != Receiver::kPreprocessor) PassOn(value, preprocessor_words_, receiver);
        break;
      case Role::kToHostCompiler:
        return PassOn(value, result_.host_options, receiver);
      case Role::kOptionsFile:
        return ReadOptionsFile(value);
      case Role::kSysroot:
        result_.sysroot = std::string(value);
        return AddContext(argument, receiver);
      case Role::kNoDefaultDirs:
        result_.no_default_dirs = true;
        return AddContext(argument, receiver);
      case Role::kTarget:
        result_.target = std::string(value);
        return AddContext(argument, receiver);
      case Role::kHostCompiler:
        result_.host_compiler = std::string(value);
        return AddContext(argument, receiver);
      case Role::kContext:
        return AddContext(argument, receiver);
      case Role::kEndOfOptions:
        result_.ends_options = result_.ends_options || driver;
        break;
    }
  }

  Mode DecideMode() const {
    if (informs_ ||
        (result_.sources.empty() && result_.link_inputs.empty() && result_.libraries.empty()))
      return Mode::kOther;
    if (preprocesses_) return Mode::kPreprocess;
    // Headers alone are precompiled, not linked, even without -c.
    if (compiles_ || (only_headers_ && !result_.sources.empty())) return Mode::kCompile;
    if (links_partly_) return result_.sources.empty() ? Mode::kOther : Mode::kCompile;
    if (links_device_code_) return result_.sources.empty() ? Mode::kDeviceLink : Mode::kCompile;
    return Mode::kLink;
  }

  Invocation& result_;
  Detail detail_;
  ResponseFiles files_;
  absl::Status status_;

  Words preprocessor_words_;
  Words linker_words_;
  std::string language_;
  Via include_via_ = Via::kInclude;
  int depth_ = 0;
  bool compiles_ = false;
  bool preprocesses_ = false;
  bool informs_ = false;
  bool has_phony_targets_ = false;
  bool links_partly_ = false;
  bool links_device_code_ = false;
  bool only_headers_ = true;
  bool prefers_static_ = false;
};

}  // namespace

absl::StatusOr<Invocation> ParseInvocation(const Words& command, const os::Environment& env,
                                           const std::string& directory, Detail detail) {
  std::optional<Compiler> compiler = command.empty() ? std::nullopt : IdentifyCompiler(command[0]);
  if (!compiler) {
    return absl::UnimplementedError(absl::StrCat(command.empty() ? "an empty command" : command[0],
                                                 " is not a compiler cushim knows"));
  }
  Invocation invocation = {
      .command = command, .compiler = *std::move(compiler), .directory = directory};
  invocation.target = invocation.compiler.triplet;
  RETURN_IF_ERROR(Parser(invocation, detail).Parse(command, env));
  return invocation;
}

}  // namespace cushim
