#include "lib/cache/tool_runner.h"

#include "lib/command/ask.h"

namespace cushim {

absl::StatusOr<os::Captured> ToolRunner::Run(const Words& command, os::Environment env,
                                             const os::OutputTaker& take_output) {
  env.Set("TMPDIR", scratch_);
  return Ask(command, env, directory_, take_output ? kTrialTime : kQuestionTime, take_output);
}

absl::StatusOr<os::RunningProgram> ToolRunner::FollowScript(const Words& command,
                                                            os::Environment env) {
  env.Set("TMPDIR", scratch_);
  return os::InspectWhileItReads(command, QuietEnvironment(env), directory_, kQuestionTime);
}

}  // namespace cushim
