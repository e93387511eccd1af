// Splits a compiler command into options and inputs, also where those come from a variable or a
// file, or are passed on to another program.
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
#include "lib/command/invocation_builder.h"
#include "lib/command/response_file.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// Whether nvcc splits the option's value at commas, as in -Ia,b.
bool NvccTakesList(Role role) {
  return role == Role::kIncludeDir || role == Role::kSystemDir || role == Role::kLibraryDir ||
         role == Role::kLibrary || role == Role::kDefine || role == Role::kForcedInclude ||
         role == Role::kOptionsFile;
}

class Parser {
 public:
  Parser(Invocation& invocation, Detail detail)
      : result_(invocation), builder_(invocation), detail_(detail), files_(invocation.directory) {}

  absl::Status Parse(const Words& command, const os::Environment& env) {
    if (result_.is_nvcc()) ReadVariable(env.Get("NVCC_PREPEND_FLAGS"), Via::kHostInclude);
    Read(std::span(command).subspan(1), Receiver::kDriver);
    if (result_.is_nvcc()) ReadVariable(env.Get("NVCC_APPEND_FLAGS"), Via::kInclude);
    // The words for other programs are read last, each program's as one list, because an option and
    // its value may come in separate -Xcompiler or -Xlinker words.
    include_via_ = Via::kHostInclude;
    Read(result_.host_options, Receiver::kHostCompiler);
    include_via_ = Via::kPreprocessorInclude;
    Read(preprocessor_words_, Receiver::kPreprocessor);
    Read(linker_words_, Receiver::kLinker);
    builder_.Finish();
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
        builder_.AddInput(token.value, receiver);
      } else if (IsNvccItself(receiver) && NvccTakesList(token.role)) {
        for (const absl::string_view item : absl::StrSplit(token.value, ',', absl::SkipEmpty())) {
          Apply({.role = token.role, .value = item, .words = token.words}, receiver);
        }
      } else {
        Apply(token, receiver);
      }
    }
  }

  // The input, or the option with its value, that `words` start with. An unknown option is one word
  // with the role kOther. So is one that lacks its value, which is an error only for the driver.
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

  // Handles the options that lead to more words to read, and leaves the others to the builder.
  void Apply(const Token& option, Receiver receiver) {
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
      case Role::kLibrary:
        // A compiler's -l joins the linker's words, to keep its place among -Bstatic and -Bdynamic.
        if (receiver == Receiver::kLinker) {
          builder_.AddLibrary(option.value);
        } else {
          linker_words_.push_back(absl::StrCat("-l", option.value));
        }
        break;
      case Role::kIncludeDir:
        builder_.AddDir(option.value, include_via_);
        break;
      case Role::kDefine:
        builder_.AddDefine(option.value, detail_);
        break;
      default:
        builder_.AddOption(option, receiver);
        break;
    }
  }

  // Appends the items of a list, such as the value of -Wl, to `to`. Every compiler splits such a
  // list at commas. nvcc then hands each item to a shell, so `-Xcompiler "-a -b,-c"` gives three
  // words.
  void PassOn(absl::string_view list, Words& to, Receiver receiver) {
    for (const absl::string_view item : absl::StrSplit(list, ',', absl::SkipEmpty())) {
      if (IsNvccItself(receiver)) {
        Append(to, SplitWords(item, Quoting::kShell).value_or(Words()));
      } else {
        to.emplace_back(item);
      }
    }
  }

  Invocation& result_;
  InvocationBuilder builder_;
  Detail detail_;
  ResponseFiles files_;
  absl::Status status_;

  Words preprocessor_words_;
  Words linker_words_;
  Via include_via_ = Via::kInclude;  // What a -I counts as in the words being read.
  int depth_ = 0;                    // How many options files are being read.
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
