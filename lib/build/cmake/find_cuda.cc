#include "lib/build/cmake/find_cuda.h"

#include <map>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

using ScriptVariables = std::map<std::string, Words>;

// The lists that the script's top-level set() calls give, each from its first call.
ScriptVariables ReadScriptVariables(const std::string& script) {
  static const re2::LazyRE2 kSet = {R"((?m)^set\((\w+))", RE2::Latin1};
  static const re2::LazyRE2 kArgument = {
      R"re((?s)\s*(?:\[==\[(.*?)\]==\]|"((?:[^"\\]|\\.)*)"|((?:[^\s"()\\]|\\.|"[^"]*")+)))re",
      RE2::Latin1};
  static const re2::LazyRE2 kEscape = {R"(\\(.))", RE2::Latin1};
  ScriptVariables variables;
  re2::StringPiece rest(script);
  for (std::string name; RE2::FindAndConsume(&rest, *kSet, &name);) {
    Words list;
    for (std::string raw, quoted, bare; RE2::Consume(&rest, *kArgument, &raw, &quoted, &bare);) {
      // Only one of the three groups has matched, and a bracket argument has no escapes.
      std::string unescaped = quoted + bare;
      RE2::GlobalReplace(&unescaped, *kEscape, R"(\1)");
      const std::string argument = raw + unescaped;
      Append(list, Words(absl::StrSplit(argument, ';', absl::SkipEmpty())));
    }
    variables.try_emplace(name, std::move(list));
  }
  return variables;
}

bool NamesHostCompiler(const std::string& flag) {
  return IsOneOf(flag, {"-ccbin", "--compiler-bindir"});
}

// The nvcc command, in the order in which FindCUDA's template run_nvcc.cmake puts it together.
Words NvccArguments(ScriptVariables variables, const std::string& configuration,
                    const std::string& object) {
  const auto with_configuration = [&](const std::string& name) {
    Words words = variables[name];
    Append(words, variables[absl::StrCat(name, "_", configuration)]);
    return words;
  };
  Words words;
  for (const char* name :
       {"CUDA_NVCC_EXECUTABLE", "source_file", "cuda_language_flag", "format_flag"}) {
    Append(words, variables[name]);
  }
  Append(words, {"-o", object});
  const Words flags = with_configuration("CUDA_NVCC_FLAGS");
  const Words& host = variables["CUDA_HOST_COMPILER"];
  if (!host.empty() && absl::c_none_of(flags, NamesHostCompiler))
    Append(words, {"-ccbin", host[0]});
  Append(words, variables["nvcc_flags"]);
  for (const std::string& macro : variables["CUDA_NVCC_COMPILE_DEFINITIONS"])
    AddOnce(words, absl::StrCat("-D", macro));
  const Words host_flags = with_configuration("CMAKE_HOST_FLAGS");
  if (!host_flags.empty()) {
    Append(words, {"-Xcompiler", absl::StrCat(",\"", absl::StrJoin(host_flags, "\",\""), "\"")});
  }
  Append(words, flags);
  words.emplace_back("-DNVCC");
  for (const std::string& dir : variables["CUDA_NVCC_INCLUDE_DIRS"])
    AddOnce(words, absl::StrCat("-I", dir));
  return words;
}

}  // namespace

std::optional<BuildCommand> FindCudaCompile(const BuildCommand& command) {
  if (!absl::StrContains(command.text, kFindCudaMark)) return std::nullopt;
  BuildCommand compile = {.directory = command.directory};
  std::string script;
  std::string configuration = "DEBUG";  // The script's own default.
  // The command is like "cd DIR && cmake -D generated_file:STRING=OBJECT ... -P SCRIPT".
  const Words words = SplitWords(command.text, Quoting::kShell).value_or(Words());
  for (size_t i = 1; i < words.size(); ++i) {
    absl::string_view word = words[i];
    if (words[i - 1] == "cd") compile.directory = JoinPath(compile.directory, word);
    if (words[i - 1] == "-P") script = JoinPath(compile.directory, word);
    if (absl::ConsumePrefix(&word, "generated_file:STRING=")) compile.output = Tidy(word);
    if (absl::ConsumePrefix(&word, "build_configuration:STRING=") && !word.empty()) {
      configuration = absl::AsciiStrToUpper(word);
    }
  }
  ScriptVariables variables = ReadScriptVariables(os::ReadFile(script).value_or(""));
  if (variables["source_file"].empty()) return std::nullopt;
  compile.file = variables["source_file"][0];
  compile.SetArguments(NvccArguments(std::move(variables), configuration, compile.output));
  return compile;
}

}  // namespace cushim
