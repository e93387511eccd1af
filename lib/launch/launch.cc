#include "lib/launch/launch.h"

#include <exception>
#include <optional>
#include <utility>

#include "lib/cache/cache.h"
#include "lib/command/compiler.h"
#include "lib/command/purpose.h"
#include "lib/launch/aliases.h"
#include "lib/launch/cache_order.h"
#include "lib/launch/messages.h"
#include "lib/launch/session.h"
#include "lib/os/files.h"
#include "lib/state/alias.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

// The status to exit with; empty if the command is to be run as given.
absl::StatusOr<std::optional<int>> TakeCharge(Chain& chain, bool aliased) {
  const absl::StatusOr<Settings> settings = Settings::Load(chain.settings, chain.env);
  if (!settings.ok()) return settings.status();
  absl::StatusOr<Invocation> invocation =
      ParseInvocation(chain.command, chain.env, os::WorkingDirectory());
  // These run a compiler themselves, which may be cushim again.
  if (invocation.ok() && (aliased || invocation->is_nvcc() || invocation->compiler.is_mpi ||
                          chain.env.IsSet(kExportedVariable))) {
    chain.env.Set(kActiveVariable, "1");
  }
  if (const std::string reason = ReasonToRunAsGiven(*settings, invocation); !reason.empty()) {
    PrintTrace(*settings,
               Cat("running as given, because ", reason, ": ", ShellJoin(chain.command)));
    return std::nullopt;
  }
  Locate(invocation->compiler, chain.env, invocation->directory);
  if (invocation->compiler.file.empty() && chain.wrappers.empty()) return std::nullopt;
  // If a cache in front cannot preprocess the file, it runs the real compile without storing it.
  if (invocation->mode == Mode::kPreprocess && IsInsideCache(chain.env)) return std::nullopt;
  const absl::StatusOr<CompilerCache> cache =
      CacheOf(chain.wrappers, *invocation, *settings, chain.env);
  if (!cache.ok()) return cache.status();
  return RunSession({*settings, chain.env, *invocation, chain.wrappers, *cache});
}

int Dispatch(Chain chain, bool aliased) {
  const bool nested = chain.env.IsSet(kActiveVariable);
  aliased = ExpandAliases(chain) || aliased;
  if (chain.command.empty()) {
    PrintMessage("error: there is no command to run");
    return 2;
  }
  absl::StatusOr<std::optional<int>> status = std::nullopt;
  try {
    if (!nested) status = TakeCharge(chain, aliased);
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (!status.ok())
    PrintMessage(Cat("warning: ", Message(status.status()), "; running the command as given"));
  if (const std::optional<int> exit_status = status.value_or(std::nullopt)) return *exit_status;
  return ExecCommand(Wrap(chain.wrappers, std::move(chain.command)), chain.env);
}

}  // namespace

std::string ReasonToRunAsGiven(const Settings& settings,
                               const absl::StatusOr<Invocation>& invocation) {
  if (settings.disabled()) return "cushim is disabled";
  if (!invocation.ok()) return Message(invocation.status());
  if (invocation->mode == Mode::kOther) return "it neither compiles nor links";
  if (!settings.repair_probes() && IsProbe(*invocation)) return "it is a configure probe";
  if (AnyOf(invocation->sources, [](const std::string& path) { return Has(path, "/tmpxft_"); })) {
    return "it compiles one of nvcc's intermediate files";
  }
  return "";
}

int Launch(Chain chain) { return Dispatch(std::move(chain), false); }

int LaunchAs(const std::string& alias, const Words& arguments, os::Environment env) {
  absl::StatusOr<Words> words = ExpandAlias(alias, env);
  if (!words.ok()) {
    PrintMessage(Cat("error: ", Message(words.status())));
    return kNotFound;
  }
  Append(*words, arguments);
  return Dispatch(ParseChain(*std::move(words), std::move(env)), true);
}

}  // namespace cushim
