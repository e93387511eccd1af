// Runs the programs that a key is made with. The unit tests have a runner that needs no compiler.
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "lib/command/ask.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim {

class ToolRunner {
 public:
  // The programs run in `directory`, and keep their temporary files in `scratch`.
  ToolRunner(std::string directory, std::string scratch)
      : directory_(std::move(directory)), scratch_(std::move(scratch)) {}
  virtual ~ToolRunner() = default;

  const std::string& scratch() const { return scratch_; }

  // Runs `command` as Ask does. A run with `take_output` preprocesses a source, and so gets the
  // longer time limit. Safe to call from many threads.
  virtual absl::StatusOr<os::Captured> Run(const Words& command, os::Environment env,
                                           const os::OutputTaker& take_output) {
    env.Set("TMPDIR", scratch_);
    const auto time_limit = take_output ? kTrialTime : kQuestionTime;
    return Ask(command, env, directory_, time_limit, take_output);
  }

  // Tells which program a compiler's script becomes by `exec`, and with which variables. `command`
  // runs the script, and must have the compiler behind it read standard input.
  absl::StatusOr<os::RunningProgram> FollowScript(const Words& command, os::Environment env) const {
    env.Set("TMPDIR", scratch_);
    return os::InspectWhileItReads(command, QuietEnvironment(env), directory_, kQuestionTime);
  }

 private:
  std::string directory_;
  std::string scratch_;
};

}  // namespace cushim
