// The one way in which cushim asks another program something.
#pragma once

#include <chrono>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim {

// ccache sets this for whatever it runs, and does no caching while it is set.
inline constexpr absl::string_view kCcacheDisable = "CCACHE_DISABLE";

// The time limit for what a tool knows at once: its version, its directories or its steps.
inline constexpr std::chrono::seconds kQuestionTime{60};
// The time limit for preprocessing a source file, or for a trial link.
inline constexpr std::chrono::seconds kTrialTime{900};

// The file that `program` names when it is run in `directory`. A path is not checked. A bare name
// is sought on PATH, and gives an empty string if it is not there.
std::string FileOfProgram(const std::string& program, const os::Environment& env,
                          const std::string& directory);

// Changes `env` so that a tool answers in English and writes no depfile. No cache or compiler link
// stands in the tool's way, and any cushim that the tool starts runs its command as given.
os::Environment QuietEnvironment(os::Environment env);

// Runs the real program behind `command[0]` in the quiet environment.
absl::StatusOr<os::Captured> Ask(Words command, const os::Environment& env,
                                 const std::string& directory = ".",
                                 std::chrono::seconds time_limit = kQuestionTime,
                                 const os::OutputTaker& take_output = nullptr);

// What the command prints on standard output; empty if it cannot be run.
std::string AnswerOf(const Words& command, const os::Environment& env);

// As AnswerOf, for a question such as --version. The answer is kept for the life of this process.
std::string AskOnce(const std::string& program, const char* option, const os::Environment& env);

}  // namespace cushim
