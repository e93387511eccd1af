// Reads the words of a compiler command into an Invocation.
#include <optional>
#include <span>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/command/invocation.h"
#include "lib/command/response_file.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr absl::string_view kHeaderExtensions[] = {".h",   ".hh", ".hp",  ".hpp", ".hxx",
                                                   ".h++", ".H",  ".HPP", ".cuh", ".tcc"};

// The program that a list of words is meant for. The driver is the compiler that the command names.
enum class Receiver { kDriver, kHostCompiler, kPreprocessor, kLinker };

// An Argument that only points into the command's words.
struct Token {
  Role role = Role::kOther;
  bool is_input = false;
  absl::string_view value;
  std::span<const std::string> words;
};

struct InputKind {
  bool is_source = false;  // The input goes through the preprocessor, as a header does too.
  bool is_header = false;
  bool is_cuda = false;
  bool is_cxx = false;
};

// `language` is the value of -x.
InputKind KindOfLanguage(absl::string_view language) {
  return {.is_source = language != "assembler" && !absl::EndsWith(language, "cpp-output"),
          .is_header = absl::EndsWith(language, "-header"),
          .is_cuda = IsOneOf(language, {"cu", "cuda"}),
          .is_cxx = !IsOneOf(language, {"c", "c-header"})};
}

InputKind KindOfFile(absl::string_view path, const Compiler& compiler) {
  const absl::string_view extension = Extension(path);
  const bool is_header = absl::c_linear_search(kHeaderExtensions, extension);
  const bool is_source = is_header || path == "-" || IsSourceFile(path);
  if (!is_source) return {};
  // g++ compiles even a .c file as C++.
  return {.is_source = true,
          .is_header = is_header,
          .is_cuda = extension == ".cu",
          .is_cxx = compiler.is_cxx || !IsOneOf(extension, {".c", ".h", ".S"})};
}

// Whether nvcc splits the option's value at commas, as in -Ia,b.
bool NvccTakesList(Role role) {
  return role == Role::kIncludeDir || role == Role::kSystemDir || role == Role::kLibraryDir ||
         role == Role::kLibrary || role == Role::kDefine || role == Role::kForcedInclude ||
         role == Role::kOptionsFile;
}

bool DefinesAmdPlatform(absl::string_view definition) {
  return absl::StartsWith(definition, "__HIP_PLATFORM_AMD__") ||
         absl::StartsWith(definition, "__HIP_PLATFORM_HCC__");
}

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
  bool IsNvccItself(Receiver receiver) const {
    return receiver == Receiver::kDriver && result_.is_nvcc();
  }

  OptionTable OptionsOf(Receiver receiver) const {
    if (receiver == Receiver::kLinker) return LinkerOptions();
    if (IsNvccItself(receiver)) return NvccOptions();
    return GnuOptions();
  }

  // Reads the value of NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS. Those words are no arguments of the
  // command, so they are never kept in full detail.
  void ReadVariable(absl::string_view value, Via via) {
    const absl::StatusOr<Words> words = SplitWords(value, Quoting::kNvccFile);
    status_.Update(words.status());
    if (!words.ok()) return;
    const Detail detail = std::exchange(detail_, Detail::kUsual);
    include_via_ = via;
    Read(*words, Receiver::kDriver);
    include_via_ = Via::kInclude;
    detail_ = detail;
  }

  void ReadOptionsFile(absl::string_view name) {
    const absl::StatusOr<Words> words = files_.Read(name, Quoting::kNvccFile, depth_);
    status_.Update(words.status());
    if (!words.ok()) return;
    ++depth_;
    Read(*words, Receiver::kDriver);
    --depth_;
  }

  void Read(std::span<const std::string> words, Receiver receiver) {
    // nvcc has --options-file in place of @file.
    if (IsNvccItself(receiver) || absl::c_none_of(words, MayNameResponseFile)) {
      ReadExpanded(words, receiver);
      return;
    }
    const absl::StatusOr<Words> expanded = files_.Expand({words.begin(), words.end()});
    status_.Update(expanded.status());
    if (expanded.ok()) ReadExpanded(*expanded, receiver);
  }

  void ReadExpanded(std::span<const std::string> words, Receiver receiver) {
    while (!words.empty() && status_.ok()) {
      const Token token = FirstToken(words, receiver);
      words = words.subspan(token.words.size());
      if (receiver == Receiver::kDriver && detail_ == Detail::kFull) Keep(token);
      if (token.is_input) {
        AddInput(token.value, receiver);
      } else if (IsNvccItself(receiver) && NvccTakesList(token.role)) {
        for (const absl::string_view item : absl::StrSplit(token.value, ',', absl::SkipEmpty())) {
          Apply({.role = token.role, .value = item, .words = token.words}, receiver);
        }
      } else {
        Apply(token, receiver);
      }
    }
  }

  Token FirstToken(std::span<const std::string> words, Receiver receiver) {
    const absl::string_view word = words[0];
    const bool only_files = receiver == Receiver::kDriver && result_.ends_options;
    if (only_files || word == "-" || !absl::StartsWith(word, "-")) {
      return {.is_input = true, .value = word, .words = words.first(1)};
    }
    const Option* option = FindOption(OptionsOf(receiver), word);
    if (option == nullptr) return {.words = words.first(1)};

    absl::string_view value = word.substr(option->name.size());
    const bool takes_next_word =
        value.empty() && option->form != Form::kFlag && option->form != Form::kJoined;
    if (!takes_next_word) {
      const bool takes_equals = option->form == Form::kEquals || IsNvccItself(receiver);
      if (takes_equals) value = absl::StripPrefix(value, "=");
      return {.role = option->role, .value = value, .words = words.first(1)};
    }
    if (words.size() > 1) return {.role = option->role, .value = words[1], .words = words.first(2)};
    if (receiver == Receiver::kDriver) {
      status_ = absl::InvalidArgumentError(absl::StrCat(word, " has no value"));
    }
    return {.words = words.first(1)};
  }

  void Keep(const Token& token) {
    if (token.role == Role::kOptionsFile) return;  // The file's own words take its place.
    result_.arguments.push_back({.role = token.role,
                                 .is_input = token.is_input,
                                 .value = std::string(token.value),
                                 .words = {token.words.begin(), token.words.end()}});
  }

  InputKind KindOfInput(absl::string_view path) const {
    if (language_.empty() || language_ == "none") return KindOfFile(path, result_.compiler);
    return KindOfLanguage(language_);
  }

  void AddInput(absl::string_view path, Receiver receiver) {
    if (receiver == Receiver::kLinker) result_.link_inputs.emplace_back(path);
    if (receiver != Receiver::kDriver) return;
    if (path == "-" || path == "/dev/stdin") result_.reads_stdin = true;
    const InputKind kind = KindOfInput(path);
    if (kind.is_source) {
      result_.sources.emplace_back(path);
    } else {
      result_.link_inputs.emplace_back(path);
    }
    if (!kind.is_header) only_headers_ = false;
    if (kind.is_cuda) result_.is_cuda = true;
    if (kind.is_cxx) result_.is_cxx = true;
  }

  // At most one of these functions knows the option's role, and the others ignore it.
  void Apply(const Token& option, Receiver receiver) {
    if (option.role == Role::kOther) return;
    ApplyModeOption(option, receiver);
    ApplyOutputOption(option, receiver);
    ApplyPreprocessorOption(option, receiver);
    ApplyLinkOption(option, receiver);
    ApplyForwardingOption(option, receiver);
    ApplyContextOption(option, receiver);
  }

  void ApplyModeOption(const Token& option, Receiver receiver) {
    const bool is_for_driver = receiver == Receiver::kDriver;
    switch (option.role) {
      case Role::kCompile:
      case Role::kIntermediate:
        if (is_for_driver) compiles_ = true;
        break;
      case Role::kPreprocess:
        if (is_for_driver) preprocesses_ = true;
        break;
      case Role::kDependencies:
        if (is_for_driver) preprocesses_ = true;
        result_.lists_headers = true;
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
      case Role::kLanguage:
        if (is_for_driver) language_ = std::string(option.value);
        if (option.value == "hip") result_.is_hip = true;
        break;
      case Role::kEndOfOptions:
        if (is_for_driver) result_.ends_options = true;
        break;
      default:
        break;
    }
  }

  void ApplyOutputOption(const Token& option, Receiver receiver) {
    switch (option.role) {
      case Role::kOutput:
        if (receiver == Receiver::kDriver) result_.output = std::string(option.value);
        if (receiver == Receiver::kLinker) AddOnce(result_.linker_outputs, "-o");
        break;
      case Role::kSideOutput:
        if (receiver == Receiver::kLinker) {
          const std::string& word = option.words[0];
          AddOnce(result_.linker_outputs, word.substr(0, word.find('=')));
        }
        break;
      case Role::kDepfile:
      case Role::kUserDepfile:
        result_.lists_headers = true;
        break;
      case Role::kPhonyTargets:
        has_phony_targets_ = true;
        break;
      case Role::kDepfileName:
        result_.depfile = std::string(option.value);
        break;
      default:
        break;
    }
  }

  void ApplyPreprocessorOption(const Token& option, Receiver receiver) {
    switch (option.role) {
      case Role::kQuoteDir:
        AddDir(option.value, Via::kQuote);
        break;
      case Role::kIncludeDir:
        if (receiver == Receiver::kHostCompiler) {
          AddDir(option.value, Via::kHostInclude);
        } else {
          AddDir(option.value, include_via_);
        }
        break;
      case Role::kSystemDir:
        AddDir(option.value, Via::kSystem);
        break;
      case Role::kAfterDir:
        AddDir(option.value, Via::kAfter);
        break;
      case Role::kForcedInclude:
        result_.forced_includes.emplace_back(option.value);
        break;
      case Role::kDefine:
        if (detail_ == Detail::kFull) result_.defines.emplace_back(option.value);
        if (DefinesAmdPlatform(option.value)) result_.is_hip = true;
        break;
      default:
        break;
    }
  }

  void AddDir(absl::string_view path, Via via) {
    if (path == "-") return;  // The obsolete -I- is no directory.
    result_.include_dirs.push_back({std::string(path), via});
  }

  void ApplyLinkOption(const Token& option, Receiver receiver) {
    switch (option.role) {
      case Role::kLibraryDir:
        result_.library_dirs.emplace_back(option.value);
        break;
      case Role::kLibrary:
        AddLibrary(option.value, receiver);
        break;
      case Role::kCudaRuntime:
        if (option.value == "shared") result_.libraries.push_back({"cudart"});
        break;
      case Role::kRunPath:
        result_.run_paths.emplace_back(option.value);
        break;
      case Role::kShared:
        result_.is_shared = true;
        break;
      case Role::kStatic:
        result_.is_static = true;
        break;
      case Role::kPreferStatic:
      case Role::kPreferShared:
        prefers_static_ = option.role == Role::kPreferStatic;
        break;
      case Role::kLinker:
        result_.linker = std::string(option.value);
        break;
      default:
        break;
    }
  }

  void AddLibrary(absl::string_view name, Receiver receiver) {
    // A compiler's -l joins the linker's words, to keep its place among -Bstatic and -Bdynamic.
    if (receiver != Receiver::kLinker) {
      linker_words_.push_back(absl::StrCat("-l", name));
      return;
    }
    result_.libraries.push_back(
        {.name = std::string(name), .static_only = prefers_static_ || result_.is_static});
  }

  // Handles the options that carry other options.
  void ApplyForwardingOption(const Token& option, Receiver receiver) {
    // The preprocessor's words must not grow while they are being read.
    const bool is_for_preprocessor = receiver == Receiver::kPreprocessor;
    switch (option.role) {
      case Role::kToLinker:
        linker_words_.emplace_back(option.value);
        break;
      case Role::kToLinkerList:
        PassOn(option.value, linker_words_, receiver);
        break;
      case Role::kToPreprocessor:
        if (!is_for_preprocessor) preprocessor_words_.emplace_back(option.value);
        break;
      case Role::kToPreprocessorList:
        if (!is_for_preprocessor) PassOn(option.value, preprocessor_words_, receiver);
        break;
      case Role::kToHostCompiler:
        PassOn(option.value, result_.host_options, receiver);
        break;
      case Role::kOptionsFile:
        ReadOptionsFile(option.value);
        break;
      default:
        break;
    }
  }

  // Every compiler splits such a list at commas. nvcc then hands each item to a shell, so
  // `-Xcompiler "-a -b,-c"` gives three words.
  void PassOn(absl::string_view list, Words& to, Receiver receiver) {
    for (const absl::string_view item : absl::StrSplit(list, ',', absl::SkipEmpty())) {
      if (IsNvccItself(receiver)) {
        Append(to, SplitWords(item, Quoting::kShell).value_or(Words()));
      } else {
        to.emplace_back(item);
      }
    }
  }

  // Handles the options that decide the compiler's default directories.
  void ApplyContextOption(const Token& option, Receiver receiver) {
    switch (option.role) {
      case Role::kCudaPath:
        result_.cuda_path = std::string(option.value);
        break;
      case Role::kSysroot:
        result_.sysroot = std::string(option.value);
        break;
      case Role::kNoDefaultDirs:
        result_.no_default_dirs = true;
        break;
      case Role::kTarget:
        result_.target = std::string(option.value);
        break;
      case Role::kHostCompiler:
        result_.host_compiler = std::string(option.value);
        break;
      case Role::kContext:
        break;
      default:
        return;
    }
    if (receiver == Receiver::kHostCompiler) {
      const Words words(option.words.begin(), option.words.end());
      Append(result_.context, {"-Xcompiler", ShellJoin(words)});
    } else if (receiver == Receiver::kDriver) {
      result_.context.insert(result_.context.end(), option.words.begin(), option.words.end());
    }
  }

  Mode DecideMode() const {
    const bool has_sources = !result_.sources.empty();
    const bool has_inputs =
        has_sources || !result_.link_inputs.empty() || !result_.libraries.empty();
    if (informs_ || !has_inputs) return Mode::kOther;
    if (preprocesses_) return Mode::kPreprocess;
    if (compiles_) return Mode::kCompile;
    // Headers alone are precompiled, not linked, even without -c.
    if (has_sources && only_headers_) return Mode::kCompile;
    // A partial link or a device link needs no library, but its sources still need their headers.
    if (has_sources && (links_partly_ || links_device_code_)) return Mode::kCompile;
    if (links_partly_) return Mode::kOther;
    if (links_device_code_) return Mode::kDeviceLink;
    return Mode::kLink;
  }

  Invocation& result_;
  Detail detail_;
  ResponseFiles files_;
  absl::Status status_;

  Words preprocessor_words_;
  Words linker_words_;
  std::string language_;             // The value of the latest -x.
  Via include_via_ = Via::kInclude;  // What a -I counts as in the words being read.
  int depth_ = 0;                    // How many options files are being read.
  bool compiles_ = false;
  bool preprocesses_ = false;
  bool informs_ = false;
  bool has_phony_targets_ = false;
  bool links_partly_ = false;
  bool links_device_code_ = false;
  bool only_headers_ = true;
  bool prefers_static_ = false;
};

absl::Status UnknownCompiler(absl::string_view name) {
  return absl::UnimplementedError(absl::StrCat(name, " is not a compiler cushim knows"));
}

}  // namespace

absl::StatusOr<Invocation> ParseInvocation(const Words& command, const os::Environment& env,
                                           const std::string& directory, Detail detail) {
  if (command.empty()) return UnknownCompiler("an empty command");
  std::optional<Compiler> compiler = IdentifyCompiler(command[0]);
  if (!compiler) return UnknownCompiler(command[0]);
  Invocation invocation = {
      .command = command, .compiler = *std::move(compiler), .directory = directory};
  invocation.target = invocation.compiler.triplet;
  RETURN_IF_ERROR(Parser(invocation, detail).Parse(command, env));
  return invocation;
}

}  // namespace cushim
