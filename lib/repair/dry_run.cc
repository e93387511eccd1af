#include "lib/repair/dry_run.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/command/ask.h"
#include "lib/command/depfile.h"
#include "lib/locate/library.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kLongestDirectCommand = size_t{100} << 10;

// Less what would make the messages unreadable here, or needs a file that is not built yet.
Words PlainArguments(const Words& arguments) {
  Words plain;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-Xclang" && i + 3 < arguments.size() && arguments[i + 1] == "-include-pch") {
      i += 3;
    } else if (!absl::StartsWith(word, "-fdiagnostics-format") &&
               !absl::StartsWith(word, "-fmessage-length")) {
      plain.push_back(word);
    }
  }
  return plain;
}

}  // namespace

absl::StatusOr<os::Captured> DryRun(const Invocation& given, const Plan& plan, bool list_includes,
                                    const os::Environment& env) {
  ASSIGN_OR_RETURN(Invocation invocation,
                   ParseInvocation(given.command, env, given.directory, Detail::kFull));
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-"));
  Words mode = {"-M", "-w"};
  // Under -M alone, gcc expands no macro outside directives, and so obeys no _Pragma.
  const bool has_one_output = !invocation.is_nvcc() && !invocation.is_cuda && !invocation.is_hip &&
                              given.sources.size() == 1;
  if (has_one_output) mode = {"-E", "-w", "-MD", "-MF", "-", "-o", "/dev/null"};
  if (list_includes) {
    mode = invocation.is_nvcc() ? Words{"-E", "-w", "-Xcompiler", "-dI"} : Words{"-E", "-w", "-dI"};
  }
  // gcc goes on after an error, such as that of a file which includes itself.
  if (invocation.is_nvcc()) mode.emplace_back("-Xcompiler");
  mode.emplace_back("-fmax-errors=100");
  // What is only there to be linked, and the sources that are not asked about, would be in the way
  // of preprocessing.
  if (given.only_compiles() || list_includes) {
    std::erase_if(invocation.arguments, [&](const Argument& argument) {
      return argument.is_input && !absl::c_linear_search(given.sources, argument.value) &&
             (invocation.links() || absl::c_linear_search(invocation.sources, argument.value));
    });
  }
  Words arguments = PlainArguments(NeutralArguments(invocation));
  if (!given.only_compiles() && !list_includes) {
    mode = {"-o", JoinPath(scratch.path(), "output")};
    // A linker heeds the last of each option.
    for (const std::string& option : invocation.linker_outputs) {
      const std::string file = JoinPath(scratch.path(), option);
      Append(arguments, {"-Xlinker", absl::StrCat(option, option == "-o" ? "" : "=", file)});
    }
  }
  if (const std::string text = ResponseFileText(arguments); text.size() > kLongestDirectCommand) {
    const std::string file = JoinPath(scratch.path(), "arguments");
    RETURN_IF_ERROR(os::WriteAtomically(file, text));
    arguments =
        invocation.is_nvcc() ? Words{"--options-file", file} : Words{absl::StrCat("@", file)};
  }
  Words command = {invocation.compiler.word};
  Append(command, mode);
  Append(command, arguments);
  return Ask(ApplyPlan(plan, std::move(command)), env, invocation.directory, kTrialTime);
}

absl::StatusOr<Words> FilesIncluded(const Invocation& invocation, const Plan& plan,
                                    const os::Environment& env) {
  Invocation compile = invocation;
  compile.mode = Mode::kCompile;
  ASSIGN_OR_RETURN(const os::Captured listed, DryRun(compile, plan, false, env));
  if (!listed.succeeded) return absl::InvalidArgumentError(listed.errors);
  Words files = PrerequisitesIn(listed.output);
  for (std::string& file : files) file = JoinPath(invocation.directory, file);
  return files;
}

std::vector<IncludeLine> KnownIncludes(absl::string_view preprocessed) {
  std::vector<IncludeLine> includes;
  absl::string_view file;
  int line = 0;
  while (!preprocessed.empty()) {
    const absl::string_view text = TakeLine(preprocessed);
    if (const std::vector<absl::string_view> marker =
            absl::StrSplit(absl::StartsWith(text, "# ") ? text : "", '"', absl::SkipEmpty());
        marker.size() > 1) {
      file = marker[1];
      line = LeadingNumber(text.substr(2));
      continue;
    }
    if (absl::StartsWith(text, "#include ") && text.size() > 10) {
      const absl::string_view name = text.substr(10, text.find_first_of(">\"", 10) - 10);
      if (LibraryOfHeader(name) != nullptr)
        includes.push_back({std::string(name), absl::StrCat(file, ":", line)});
    }
    ++line;
  }
  return includes;
}

}  // namespace cushim
