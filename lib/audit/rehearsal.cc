#include "lib/audit/rehearsal.h"

#include "lib/command/shell.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/os/path.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/state/alias.h"

namespace cushim {
namespace {

constexpr size_t kLongestDirectCommand = size_t{100} << 10;

// The linker options that write a file of their own, and what to write instead.
void RedirectLinkerOutputs(Words& words, const std::string& scratch) {
  bool value_follows = false;
  for (std::string& word : words) {
    if (word == "-Xlinker") continue;
    Words items;
    for (const std::string_view item :
         word.starts_with("-Wl,") ? Split(word, ",") : std::vector<std::string_view>{word}) {
      const std::string_view name = item.substr(0, item.find('='));
      const bool is_value = value_follows && item != "-Wl";
      const bool writes = InList("-Map --Map --dependency-file --out-implib", name);
      if (item != "-Wl") value_follows = writes && name == item;
      items.push_back(is_value
                          ? scratch
                          : (writes && name != item ? Cat(name, "=", scratch) : std::string(item)));
    }
    word = JoinWords(items, ",");
  }
}

// Less what would make the messages unreadable here, or needs a file that is not built yet.
Words PlainArguments(const Words& arguments) {
  Words plain;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-Xclang" && i + 3 < arguments.size() && arguments[i + 1] == "-include-pch") {
      i += 3;
    } else if (!word.starts_with("-fdiagnostics-format") && !word.starts_with("-fmessage-length")) {
      plain.push_back(word);
    }
  }
  return plain;
}

// The message that g++ should have given for the first include that it skipped.
std::string SkippedInclude(std::string_view preprocessed, const Plan& plan, Scope& scope) {
  std::string place;
  int line = 0;
  while (!preprocessed.empty()) {
    const std::string_view text = TakeLine(preprocessed);
    if (const auto marker = Split(text.starts_with("# ") ? text : "", "\""); marker.size() > 1) {
      place = marker[1];
      line = LeadingNumber(text.substr(2));
      continue;
    }
    const std::string_view name =
        text.starts_with("#include <") ? text.substr(10, text.find('>') - 10) : "";
    const Library* library = LibraryOfHeader(name);
    if (library != nullptr && library->kind == Kind::kStandalone &&
        !FindHeader(scope.order(), name) && !AnyOf(plan.additions, [&](const Addition& addition) {
          return addition.need.library == library;
        })) {
      return Cat(place, ":", std::to_string(line), ":1: fatal error: ", name,
                 ": No such file or directory\n");
    }
    ++line;
  }
  return "";
}

absl::StatusOr<os::Captured> DryRun(const Invocation& invocation, const Plan& plan,
                                    bool watch_includes, os::Environment env) {
  env.Set("LC_ALL", "C");
  env.Set("CCACHE_DISABLE", "1");
  env.Set(kActiveVariable, "1");
  env.Unset("DEPENDENCIES_OUTPUT");
  const absl::StatusOr<os::TemporaryDirectory> scratch =
      os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-");
  if (!scratch.ok()) return scratch.status();
  Words mode = {"-M", "-w"};
  if (watch_includes) {
    mode = invocation.is_nvcc() ? Words{"-E", "-w", "-Xcompiler", "-dI"} : Words{"-E", "-w", "-dI"};
  }
  Words arguments = PlainArguments(invocation.neutral_arguments);
  if (invocation.links()) {
    mode = {"-o", os::Join(scratch->path(), "output")};
    RedirectLinkerOutputs(arguments, os::Join(scratch->path(), "side-output"));
  }
  if (const std::string text = ResponseFileText(arguments); text.size() > kLongestDirectCommand) {
    const std::string file = os::Join(scratch->path(), "arguments");
    if (absl::Status written = os::WriteAtomically(file, text); !written.ok()) return written;
    arguments = invocation.is_nvcc() ? Words{"--options-file", file} : Words{Cat("@", file)};
  }
  Words command = {invocation.compiler.word};
  Append(command, mode);
  Append(command, arguments);
  return os::Capture(ApplyPlan(plan, std::move(command)), env, invocation.directory);
}

}  // namespace

absl::StatusOr<Rehearsal> Rehearse(Context& context, const Invocation& invocation,
                                   const RehearsalOptions& options) {
  Repairer repairer(context, invocation, options.views);
  repairer.CheckConflicts();
  const bool once = context.settings().inject_always();
  if (once) repairer.Anticipate();
  Rehearsal rehearsal;
  for (size_t runs = 0;; ++runs) {
    absl::StatusOr<Plan> plan = repairer.Prepare();
    if (!plan.ok()) return plan.status();
    rehearsal.plan = *std::move(plan);
    if (runs == options.most_runs) break;
    const absl::StatusOr<os::Captured> run =
        DryRun(invocation, rehearsal.plan, options.watch_includes, context.env());
    if (!run.ok()) return run.status();
    rehearsal.succeeded = run->succeeded;
    rehearsal.diagnostics = WithoutEscapes(run->errors);
    if (run->succeeded && options.watch_includes && !invocation.links()) {
      repairer.scope().AskCompiler();
      rehearsal.diagnostics = SkippedInclude(run->output, rehearsal.plan, repairer.scope());
      rehearsal.succeeded = rehearsal.diagnostics.empty();
    }
    if (rehearsal.succeeded) break;
    LogScanner scanner;
    scanner.AddText(rehearsal.diagnostics);
    Append(rehearsal.failures, scanner.failures());
    if (once || !repairer.Learn(rehearsal.diagnostics)) break;
  }
  rehearsal.findings = repairer.findings();
  return rehearsal;
}

absl::StatusOr<Invocation> ParseForRehearsal(const Words& command, const os::Environment& env,
                                             const std::string& directory) {
  absl::StatusOr<Invocation> invocation = ParseInvocation(command, env, directory, Detail::kFull);
  if (!invocation.ok()) return invocation;
  Locate(invocation->compiler, env, directory);
  if (invocation->compiler.file.empty()) {
    return absl::NotFoundError(Cat("the compiler ", command[0], " is not there"));
  }
  return invocation;
}

}  // namespace cushim
