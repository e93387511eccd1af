#include "lib/repair/dry_run.h"

#include <utility>

#include "absl/algorithm/container.h"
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

// Leaves out the options that restructure or wrap messages, and clang's precompiled header, which
// may not be built yet.
Words PlainArguments(const Words& arguments) {
  Words plain;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    // CMake gives clang a precompiled header as -Xclang -include-pch -Xclang FILE.
    const bool starts_pch =
        word == "-Xclang" && i + 3 < arguments.size() && arguments[i + 1] == "-include-pch";
    if (starts_pch) {
      i += 3;
    } else if (!absl::StartsWith(word, "-fdiagnostics-format") &&
               !absl::StartsWith(word, "-fmessage-length")) {
      plain.push_back(word);
    }
  }
  return plain;
}

// The options that make a compile list its files, or with `list_includes` print its source.
Words PreprocessOptions(const Invocation& invocation, size_t source_count, bool list_includes) {
  const bool has_one_output =
      !invocation.is_nvcc() && !invocation.is_cuda && !invocation.is_hip && source_count == 1;
  Words options;
  const auto add_for_host = [&](const char* option) {
    if (invocation.is_nvcc()) options.emplace_back("-Xcompiler");
    options.emplace_back(option);
  };
  if (list_includes) {
    options = {"-E", "-w"};
    add_for_host("-dI");
  } else if (has_one_output) {
    // Under -M alone, gcc expands no macro outside directives, and so obeys no _Pragma. So the
    // source is preprocessed in full, its text is dropped, and the depfile is printed.
    options = {"-E", "-w", "-MD", "-MF", "-", "-o", "/dev/null"};
  } else {
    options = {"-M", "-w"};
  }
  // Without a limit, gcc goes on after each error, as in a file that includes itself.
  add_for_host("-fmax-errors=100");
  return options;
}

// Removes from `invocation` the inputs that would be in the way of preprocessing `sources`: all
// other sources, and the objects and libraries of a link.
void KeepOnlySources(const Words& sources, Invocation& invocation) {
  std::erase_if(invocation.arguments, [&](const Argument& argument) {
    if (!argument.is_input || absl::c_linear_search(sources, argument.value)) return false;
    return invocation.links() || absl::c_linear_search(invocation.sources, argument.value);
  });
}

// Sends the linker's own outputs, such as a map file, to `dir`. A linker heeds the last of each
// option, so these words go after the command's.
Words RedirectLinkerOutputs(const Invocation& invocation, const std::string& dir) {
  Words words;
  for (const std::string& option : invocation.linker_outputs) {
    const char* separator = option == "-o" ? "" : "=";
    Append(words, {"-Xlinker", absl::StrCat(option, separator, JoinPath(dir, option))});
  }
  return words;
}

// Moves `arguments` to a response file in `dir` if they may be too long for a command line.
absl::StatusOr<Words> FitCommandLine(Words arguments, const Invocation& invocation,
                                     const std::string& dir) {
  const std::string text = ResponseFileText(arguments);
  if (text.size() <= kLongestDirectCommand) return arguments;
  const std::string file = JoinPath(dir, "arguments");
  RETURN_IF_ERROR(os::WriteAtomically(file, text));
  if (invocation.is_nvcc()) return Words{"--options-file", file};
  return Words{absl::StrCat("@", file)};
}

}  // namespace

absl::StatusOr<os::Captured> DryRun(const Invocation& given, const Plan& plan, bool list_includes,
                                    const os::Environment& env) {
  ASSIGN_OR_RETURN(Invocation invocation,
                   ParseInvocation(given.command, env, given.directory, Detail::kFull));
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-"));
  Words command = {invocation.compiler.word};
  Words arguments;
  const bool only_preprocesses = given.only_compiles() || list_includes;
  if (only_preprocesses) {
    Append(command, PreprocessOptions(invocation, given.sources.size(), list_includes));
    KeepOnlySources(given.sources, invocation);
    arguments = PlainArguments(NeutralArguments(invocation));
  } else {
    Append(command, {"-o", JoinPath(scratch.path(), "output")});
    arguments = PlainArguments(NeutralArguments(invocation));
    Append(arguments, RedirectLinkerOutputs(invocation, scratch.path()));
  }
  ASSIGN_OR_RETURN(const Words fitted,
                   FitCommandLine(std::move(arguments), invocation, scratch.path()));
  Append(command, fitted);
  return Ask(ApplyPlan(plan, std::move(command)), env, invocation.directory, kTrialTime);
}

absl::StatusOr<Words> FilesIncluded(const Invocation& invocation, const Plan& plan,
                                    const os::Environment& env) {
  Invocation compile = invocation;
  compile.mode = Mode::kCompile;
  ASSIGN_OR_RETURN(const os::Captured listed, DryRun(compile, plan, /*list_includes=*/false, env));
  if (!listed.succeeded) return absl::InvalidArgumentError(listed.errors);
  Words files = PrerequisitesIn(listed.output);
  for (std::string& file : files) file = JoinPath(invocation.directory, file);
  return files;
}

std::vector<IncludeLine> KnownIncludes(absl::string_view preprocessed) {
  constexpr size_t kNameStart = absl::string_view("#include <").size();
  std::vector<IncludeLine> includes;
  absl::string_view file;
  int line = 0;
  while (!preprocessed.empty()) {
    const absl::string_view text = TakeLine(preprocessed);
    // A line marker says where the next line is from: # 12 "file.h" 2
    if (absl::StartsWith(text, "# ")) {
      const std::vector<absl::string_view> marker = absl::StrSplit(text, '"', absl::SkipEmpty());
      if (marker.size() > 1) {
        file = marker[1];
        line = LeadingNumber(text.substr(2));
        continue;
      }
    }
    if (absl::StartsWith(text, "#include ") && text.size() > kNameStart) {
      const size_t name_end = text.find_first_of(">\"", kNameStart);
      const absl::string_view name = text.substr(kNameStart, name_end - kNameStart);
      if (LibraryOfHeader(name) != nullptr) {
        includes.push_back({std::string(name), absl::StrCat(file, ":", line)});
      }
    }
    ++line;
  }
  return includes;
}

}  // namespace cushim
