// The commands that set a build up to use cushim.
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "lib/finding/finding.h"
#include "lib/launch/session.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"
#include "lib/setup/hook.h"
#include "lib/setup/setup.h"
#include "lib/util/text.h"
#include "shim/cli.h"

namespace cushim {
namespace {

int WithSetup(const Request& request, const std::function<int(const os::Environment&)>& use) {
  const absl::StatusOr<Setup> setup =
      SetUp(request.chain.settings, request.chain.env, request.operands);
  if (!setup.ok()) return PrintError(setup.status());
  for (const Finding& finding : setup->findings) os::WriteAll(os::kStderr, LauncherLines(finding));
  const bool blocked =
      AnyOf(setup->findings, [](const Finding& f) { return f.severity == Severity::kError; });
  return blocked ? kExitFindings : use(setup->env);
}

}  // namespace

int CMakeHookCommand(const Request& request) {
  const absl::Status valid = Settings::Load(request.chain.settings, {}).status();
  const absl::StatusOr<std::string> path =
      valid.ok() ? HookPath(request.chain.settings, request.chain.env) : valid;
  return path.ok() ? Print(Cat(*path, "\n")) : PrintError(path.status());
}

int RunCommand(const Request& request) {
  if (request.operands.empty()) {
    return PrintError(absl::InvalidArgumentError("run takes a command: cushim run -- COMMAND"));
  }
  return WithSetup(request,
                   [&](const os::Environment& env) { return ExecCommand(request.operands, env); });
}

int ShellenvCommand(const Request& request) {
  return WithSetup(request, [](const os::Environment& env) {
    return Print(ShellCommands(os::Environment::Inherited(), env));
  });
}

}  // namespace cushim
