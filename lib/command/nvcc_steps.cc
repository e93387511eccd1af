#include "lib/command/nvcc_steps.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/command/ask.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {

NvccSteps ParseNvccSteps(absl::string_view text, os::Environment env) {
  NvccSteps plan = {std::move(env)};
  while (!text.empty()) {
    absl::string_view line = TakeLine(text);
    if (!absl::ConsumePrefix(&line, "#$ ")) {
      absl::StrAppend(&plan.remarks, line, "\n");
    } else if (absl::StrContains(line, "=") && IsIdentifier(line.substr(0, line.find('=')))) {
      plan.env.Assign(std::string(line));
    } else if (absl::ConsumePrefix(&line, "-- Filter Dependencies --")) {
      plan.depfile = absl::ConsumePrefix(&line, " > ") ? std::string(line) : "-";
    } else {
      const std::string step =
          absl::StrReplaceAll(line, {{"$CICC_PATH", plan.env.Get("CICC_PATH")}});
      const Words words = SplitWords(step, Quoting::kShell).value_or(Words());
      if (words.empty() || !IsLiteralForShell(step)) plan.is_literal = false;
      if (!words.empty()) plan.steps.push_back(words);
    }
  }
  return plan;
}

absl::StatusOr<NvccSteps> AskNvccSteps(Words command, const os::Environment& env,
                                       const std::string& directory) {
  command.insert(command.begin() + 1, "--dryrun");
  ASSIGN_OR_RETURN(const os::Captured answer, Ask(command, env, directory));
  NvccSteps plan = ParseNvccSteps(answer.errors, QuietEnvironment(env));
  if (!answer.succeeded) return absl::InvalidArgumentError(plan.remarks);
  return plan;
}

}  // namespace cushim
