// Causes that lie in a command's options.

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build_system.h"
#include "lib/command/invocation.h"
#include "lib/explain/command_words.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/nvcc.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// `change` says what to do to the command's flags.
Finding WrongOption(std::string message, std::string change, const DiagnosisContext& context) {
  return {.id = FindingId::kWrongOption,
          .message = std::move(message),
          .fix = Phrase({.flags = std::move(change)}, context),
          .stage = Stage::kCompile};
}

// For an option that nvcc would pass on to the linker or the host compiler, if it were told to.
Finding OptionOfOtherTool(const std::string& option, const DiagnosisContext& context) {
  const char* tool = "host compiler";
  Words replacement = {"-Xcompiler", option};
  if (absl::StartsWith(option, "-Wl,")) {
    tool = "linker";
    replacement = {"-Xlinker", option.substr(4)};
  }
  return WrongOption(
      absl::StrCat("nvcc does not know ", option, ", which is an option of the ", tool),
      absl::StrCat("replace ", option, " in nvcc's flags with: ", ShellJoin(replacement)), context);
}

// For an option that nvcc does not know. One that is spelled like nvcc's own may be from another
// version of it, so a toolkit that has it is offered. Any other is taken for the host compiler's or
// the linker's.
Finding NotNvccsOption(const std::string& option, DiagnosisContext& context) {
  const bool is_spelled_like_nvccs =
      absl::StartsWith(option, "--") ||
      HasMatch(option, "^-(?:forward-|allow-|ext|expt|threads|generate-|dependency-|diag-)");
  if (!is_spelled_like_nvccs) return OptionOfOtherTool(option, context);

  Finding finding = {.id = FindingId::kWrongOption,
                     .message = absl::StrCat("nvcc does not know ", option),
                     .evidence = {DescribeNvcc(context)},
                     .fix =
                         "use a toolkit that has it, remove it, or put -Xcompiler "
                         "before it if it is the host compiler's",
                     .stage = Stage::kCompile};
  const std::string name = FirstMatch(option, R"(^-*([\w-]+))");
  const auto has_it = [&](const Nvcc& nvcc) { return absl::c_linear_search(nvcc.options, name); };
  if (const Nvcc* newer = context.OwnOrOtherToolkit(has_it))
    finding.fix = UseToolkit(*newer, context);
  return finding;
}

// Old versions of nvcc leave the option's first dash out of the message, and so does the pattern.
Diagnosis UnknownOption(const Match& match, DiagnosisContext& context) {
  return NotNvccsOption(absl::StrCat("-", match["option"]), context);
}

// The first option that is given `value`, after "=" or as the next word; empty if none is.
std::string OptionWithValue(const std::string& value, const CommandWords& arguments) {
  // The arguments are split at blanks, and so the value must be too.
  const std::string first_word = value.substr(0, value.find(' '));
  const Words& words = arguments.words();
  for (size_t i = 0; i < words.size(); ++i) {
    std::string option = words[i].substr(0, words[i].find('='));
    const bool is_joined = words[i] == absl::StrCat(option, "=", first_word);
    const bool is_next = words[i] == option && i + 1 < words.size() && words[i + 1] == first_word;
    if ((is_joined || is_next) && HasMatch(option, R"(^-[\w-]+$)")) return option;
  }
  return "";
}

Diagnosis NotANumber(const Match& match, DiagnosisContext& context) {
  const std::string value = match["value"];
  // nvcc takes these options of the host compiler for its own -O and -m, and shows only the rest.
  if (IsOneOf(value, {"s", "g", "z", "fast"})) return NotNvccsOption("-O" + value, context);
  if (HasMatch(value, "^(?:f16c|fma|avx|s?sse|arch=|tune=|cpu=)"))
    return NotNvccsOption("-m" + value, context);
  const std::string option = OptionWithValue(value, context.Arguments());
  std::string message = absl::StrCat("nvcc got '", value, "' as the value of ");
  std::string change = "put a number in its place";
  if (option.empty()) {
    message += "an option that takes a number";
    change += "; such options are --threads and -maxrregcount";
  } else {
    absl::StrAppend(&message, option, ", which takes a number");
  }
  return WrongOption(message, change, context);
}

bool IsNamedLikeInput(const std::string& word) {
  return IsSourceFile(word) || HasMatch(word, R"(\.(?:o|a|so[.\d]*|ptx|cubin|fatbin|c?u?h|hpp)$)");
}

Finding TakenForInput(const std::string& word, const DiagnosisContext& context) {
  return WrongOption(
      absl::StrCat("nvcc takes ", ShellQuote(word), " for an input file"),
      absl::StrCat("join it to the option that it belongs to, or remove: ", ShellQuote(word)),
      context);
}

// Reports the first word of an nvcc command that stands as an input, but names no file. If `only`
// is given, no other word is considered.
Diagnosis StrayWord(const std::optional<std::string>& only, const DiagnosisContext& context) {
  if (!context.runs_nvcc()) return std::nullopt;
  const Invocation& invocation = *context.invocation();
  Words inputs = invocation.link_inputs;
  Append(inputs, invocation.sources);
  if (inputs.size() < 2) return std::nullopt;
  for (size_t i = 1; i < invocation.command.size(); ++i) {
    const std::string& word = invocation.command[i];
    const std::string& before = invocation.command[i - 1];
    if (only && word != *only) continue;
    if (!absl::c_linear_search(inputs, word)) continue;
    if (IsNamedLikeInput(word) || IsOneOf(before, {"-Xlinker", "--linker-options"})) continue;
    if (!word.empty() && context.machine().Exists(JoinPath(invocation.directory, word))) continue;
    Finding finding = TakenForInput(word, context);
    finding.evidence = {absl::StrCat("it comes after ", ShellQuote(before))};
    return finding;
  }
  return std::nullopt;
}

Diagnosis SecondInputInCommand(const Match&, DiagnosisContext& context) {
  return StrayWord(/*only=*/std::nullopt, context);
}

Diagnosis SecondInputInLog(const Match&, DiagnosisContext&) {
  return Finding{.id = FindingId::kWrongOption,
                 .message = "nvcc takes a word of the command for a second input file",
                 .evidence = {"that is usually an empty argument, or a value that lost its option"},
                 .fix = "to see which word it is: cushim explain -- COMMAND",
                 .stage = Stage::kCompile};
}

// Empty unless the word is a file such as libcudnn.so.9.
Diagnosis VersionedLibraryAsInput(const std::string& word, const DiagnosisContext& context) {
  if (!HasMatch(word, R"(\.so\.[.\d]+$)")) return std::nullopt;
  Finding finding =
      WrongOption(absl::StrCat("nvcc takes no library whose name ends in a version, as ",
                               Basename(word), " does"),
                  absl::StrCat("replace ", word, " with: -Xlinker ", ShellQuote(word)), context);
  finding.stage = Stage::kLink;
  return finding;
}

Diagnosis UnknownInputInLog(const Match& match, DiagnosisContext& context) {
  const std::string word = match["word"];
  if (Diagnosis finding = VersionedLibraryAsInput(word, context)) return finding;
  if (IsNamedLikeInput(word)) return std::nullopt;
  return TakenForInput(word, context);
}

Diagnosis UnknownInputInCommand(const Match& match, DiagnosisContext& context) {
  if (Diagnosis finding = VersionedLibraryAsInput(match["word"], context)) return finding;
  return StrayWord(match["word"], context);
}

// For a stray word that nvcc has passed on to the host compiler as an input. A missing source file
// gets the same "No such file", so only the command can tell the two apart.
Diagnosis AbsentInput(const Match& match, DiagnosisContext& context) {
  return StrayWord(match["word"], context);
}

// The macros that turn off the operators of 16-bit floats, among those after `option`: -D or -U.
Words HalfMacros(const std::string& option, const CommandWords& arguments) {
  Words macros;
  for (const std::string& value : arguments.ValuesOf(option)) {
    if (!absl::StartsWith(value, "__CUDA_NO_")) continue;
    const std::string macro = FirstMatch(value, R"(^(__CUDA_NO_(?:HALF|BFLOAT16)\w+))");
    if (!macro.empty()) AddOnce(macros, macro);
  }
  return macros;
}

Finding HalfOperatorsAreOff(const Words& macros, std::string evidence,
                            const DiagnosisContext& context) {
  Finding finding = WrongOption(
      "the operators and conversions of 16-bit floats are turned off, as PyTorch does for its "
      "extensions",
      absl::StrCat("end nvcc's flags with: -U", absl::StrJoin(macros, " -U")), context);
  finding.evidence = {std::move(evidence)};
  return finding;
}

// For an error about an operator or conversion of a 16-bit float. Blames the __CUDA_NO_HALF...
// macros, and is empty if the command is known and leaves none of them defined.
Diagnosis NoHalfOperators(const Match&, DiagnosisContext& context) {
  const CommandWords arguments = context.Arguments();
  if (arguments.known()) {
    Words macros = HalfMacros("-D", arguments);
    for (const std::string& undone : HalfMacros("-U", arguments)) std::erase(macros, undone);
    if (macros.empty()) return std::nullopt;
    return HalfOperatorsAreOff(macros, absl::StrCat("the command has -D", macros[0]), context);
  }
  // Without the command, only a conversion, or an operator between two such values, is telling.
  const bool is_telling =
      HasMatch(context.message().text,
               R"(half2? \S+ (?:const )?(?:__)?half|bfloat162? \S+ (?:const )?\w*bfloat16|conver)");
  if (!is_telling) return std::nullopt;
  const Words torchs_macros = {"__CUDA_NO_HALF_OPERATORS__", "__CUDA_NO_HALF_CONVERSIONS__",
                               "__CUDA_NO_HALF2_OPERATORS__", "__CUDA_NO_BFLOAT16_CONVERSIONS__"};
  return HalfOperatorsAreOff(
      torchs_macros,
      "not checked: that the command has -D__CUDA_NO_HALF_OPERATORS__; old toolkits also lack "
      "them below sm_53",
      context);
}

// `option` with the value that the command or the message gives it, as one item of a CMake list of
// options. A value in a word of its own needs CMake's "SHELL:", and is "VALUE" if it is unknown.
std::string WithValue(const std::string& option, const DiagnosisContext& context) {
  const CommandWords arguments = context.Arguments();
  const std::string name = RE2::QuoteMeta(option);
  const RE2 joined_form(absl::StrCat("(", name, R"(=[\w=,./+\[\]-]+))"), RE2::Latin1);
  std::string joined;
  for (const std::string& word : arguments.words()) {
    if (RE2::PartialMatch(word, joined_form, &joined)) return joined;
  }
  if (RE2::PartialMatch(context.message().text, joined_form, &joined)) return joined;

  const bool needs_no_value = HasMatch(option, "expt-|fast_math|=");
  if (needs_no_value) return option;
  const Words values = arguments.ValuesOf(name + "$");
  const std::string value = values.empty() ? "VALUE" : values[0];
  return absl::StrCat("SHELL:", option, " ", value);
}

Diagnosis NvccsOptionOnHost(const Match& match, DiagnosisContext& context) {
  std::string option = match["option"];
  if (option.empty()) option = "-gencode";
  std::string change =
      absl::StrCat("compile this file with nvcc, or keep ", option, " to nvcc's flags");
  if (context.system() == BuildSystem::kCMake) {
    change = absl::StrCat("give it to CUDA sources only: \"$<$<COMPILE_LANGUAGE:CUDA>:",
                          WithValue(option, context), ">\"");
  }
  return WrongOption(
      absl::StrCat(option, " is an option of nvcc, and was given to the host compiler"), change,
      context);
}

// Predicts that nvcc will refuse an empty argument, or a common option of the host compiler that
// has no -Xcompiler before it.
Findings PredictWrongOption(DiagnosisContext& context) {
  if (!context.runs_nvcc()) return {};
  const Invocation& invocation = *context.invocation();
  // Only an empty word needs predicting: any other stray word also makes preprocessing fail, and is
  // explained from that error.
  const bool takes_one_input = invocation.mode == Mode::kCompile && !invocation.output.empty();
  if (takes_one_input) {
    if (Diagnosis stray = StrayWord(/*only=*/"", context)) return {*stray};
  }
  if (context.Arguments().HasMatch("-forward-unknown-")) return {};
  for (const Argument& argument : invocation.arguments) {
    const std::string& word = argument.words[0];
    const bool is_hosts = argument.words.size() == 1 &&
                          HasMatch(word, "^-(?:Wl,.*|Wall|Wextra|fPIC|fopenmp|pthread|march=.*)$");
    if (is_hosts && !absl::c_linear_search(invocation.host_options, word))
      return {NotNvccsOption(word, context)};
  }
  return {};
}

}  // namespace

Family OptionCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError, R"(nvcc fatal +: Unknown option '-?(?P<option>[^']+)')", UnknownOption},
      {Scope::kInError, R"(nvcc fatal +: '(?P<value>[^']+)': expected a number)", NotANumber},
      {Scope::kInError, R"(A single input file is required for a non-link phase)", SecondInputInLog,
       SecondInputInCommand},
      {Scope::kInError, R"(Don't know what to do with '(?P<word>[^']*)')", UnknownInputInLog,
       UnknownInputInCommand},
      {Scope::kInError, R"(cc1plus: fatal error: (?P<word>\S*): No such file)", kNoCheck,
       AbsentInput},
      {Scope::kInError,
       R"((?:operand types are: |conversion function from "|to convert from "[^"]+" to ")(?:const )?(?:__)?(?:half|nv_bfloat16)2?\b)",
       NoHalfOperators},
      {Scope::kInError,
       R"((?:unrecognized command.line option|unknown argument:|unsupported option) \W{1,3}?(?P<option>-gencode|--generate-code|-Xcompiler|--compiler-options|-Xptxas|-Xcudafe|--expt-[\w-]+|--?use_fast_math|-rdc|-ccbin|-arch=sm_\w+))",
       NvccsOptionOnHost},
      // gcc takes -gencode for -g with a level.
      {Scope::kInError, R"(unrecogni[sz]ed debug output level \W{1,3}encode)", NvccsOptionOnHost},
  };
  return {.rows = kRows, .predict_command = PredictWrongOption};
}

}  // namespace cushim
