#include "lib/command/nvcc_steps.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/command/ask.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

bool IsVariableAssignment(absl::string_view line) {
  const size_t equals = line.find('=');
  return equals != absl::string_view::npos && IsIdentifier(line.substr(0, equals));
}

}  // namespace

NvccSteps ParseNvccSteps(absl::string_view text, os::Environment env) {
  NvccSteps dry_run = {std::move(env)};
  while (!text.empty()) {
    absl::string_view line = TakeLine(text);
    if (!absl::ConsumePrefix(&line, "#$ ")) {
      absl::StrAppend(&dry_run.remarks, line, "\n");
    } else if (IsVariableAssignment(line)) {
      dry_run.env.Assign(std::string(line));
    } else if (absl::ConsumePrefix(&line, "-- Filter Dependencies --")) {
      // This line stands for nvcc's own writing of the depfile, and ends in " > FILE" if it has
      // one.
      dry_run.depfile = std::string("-");
      if (absl::ConsumePrefix(&line, " > ")) dry_run.depfile = std::string(line);
    } else {
      // nvcc names cicc as "$CICC_PATH/cicc", and leaves that variable to the shell.
      const std::string step =
          absl::StrReplaceAll(line, {{"$CICC_PATH", dry_run.env.Get("CICC_PATH")}});
      const Words words = SplitWords(step, Quoting::kShell).value_or(Words());
      if (words.empty() || !IsLiteralForShell(step)) dry_run.is_literal = false;
      if (!words.empty()) dry_run.steps.push_back(words);
    }
  }
  return dry_run;
}

absl::StatusOr<NvccSteps> AskNvccSteps(Words command, const os::Environment& env,
                                       const std::string& directory) {
  command.insert(command.begin() + 1, "--dryrun");
  ASSIGN_OR_RETURN(const os::Captured answer, Ask(command, env, directory));
  NvccSteps dry_run = ParseNvccSteps(answer.errors, QuietEnvironment(env));
  if (!answer.succeeded) return absl::InvalidArgumentError(dry_run.remarks);
  return dry_run;
}

}  // namespace cushim
