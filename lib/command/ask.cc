#include "lib/command/ask.h"

#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "lib/command/compiler_link.h"
#include "lib/util/path.h"

namespace cushim {

std::string FileOfProgram(const std::string& program, const os::Environment& env,
                          const std::string& directory) {
  if (absl::StrContains(program, "/")) return JoinPath(directory, program);
  return env.FindProgram(program);
}

os::Environment QuietEnvironment(os::Environment env) {
  RemoveLinksFromPath(env);
  env.Set("LC_ALL", "C");
  env.Set(kCcacheDisable, "1");
  env.Set(kActiveVariable, "1");
  env.Unset("DEPENDENCIES_OUTPUT");
  env.Unset("SUNPRO_DEPENDENCIES");
  return env;
}

absl::StatusOr<os::Captured> Ask(Words command, const os::Environment& env,
                                 const std::string& directory, std::chrono::seconds time_limit,
                                 const os::OutputTaker& take_output) {
  const os::Environment quiet = QuietEnvironment(env);
  std::string& program = command[0];
  const std::string file = FileOfProgram(program, quiet, directory);
  std::string real = RealProgram(file, quiet);
  if (real != file) program = std::move(real);
  return os::Capture(command, quiet, directory, time_limit, take_output);
}

std::string AskOnce(const std::string& program, const char* option, const os::Environment& env) {
  static std::mutex mutex;
  static auto& answers = *new std::map<Words, std::string>;
  const Words command = {program, option};
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] = answers.try_emplace(command);
  if (is_new) answer->second = AnswerOf(command, env);
  return answer->second;
}

std::string AnswerOf(const Words& command, const os::Environment& env) {
  return Ask(command, env).value_or(os::Captured()).output;
}

}  // namespace cushim
