#include "lib/cache/with_ccache.h"

#include <future>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/cache/ccache_config.h"
#include "lib/cache/ccache_store.h"
#include "lib/cache/uncached.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/os/signals.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// The command that the user's own ccache would run for `invocation`.
absl::StatusOr<Invocation> AsCcacheRunsIt(const Invocation& invocation, const CcacheConfig& config,
                                          const os::Environment& env) {
  Words command = invocation.command;
  std::erase(command, "--ccache-skip");
  // Behind ccache's symlink or a script, ccache finds the compiler itself.
  if (invocation.compiler.traits().cache.empty()) {
    if (!config.Get("compiler").empty()) command[0] = config.Get("compiler");
    if (!config.Get("path").empty() && !absl::StrContains(command[0], "/")) {
      const std::string name = command[0];
      command[0] = os::Environment({"PATH=" + config.Get("path")}).FindProgram(name);
      if (command[0].empty()) return Uncached("ccache's path setting has no ", name);
    }
  }
  if (command == invocation.command) return invocation;
  absl::StatusOr<Invocation> changed = ParseAndLocate(command, env, invocation.directory);
  if (!changed.ok()) return Uncached(changed.status().message());
  return changed;
}

// The program that ccache would put in front of the compiler, with its arguments. Empty if there is
// none, or if it is of no use.
absl::StatusOr<Words> PrefixFor(const Invocation& invocation, const CompilerCache& ccache,
                                const CcacheConfig& config, const os::Environment& env) {
  const Words prefix = absl::StrSplit(config.Get("prefix_command"), ' ', absl::SkipEmpty());
  // No distributor knows nvcc, and a cushim in that place would have nothing left to do.
  const bool is_useless =
      (ccache.added && invocation.is_nvcc()) || absl::c_any_of(prefix, IsCushim);
  if (prefix.empty() || is_useless) return Words();
  if (env.FindProgram(prefix[0]).empty())
    return absl::NotFoundError(
        absl::StrCat("ccache's prefix_command is ", prefix[0], ", and there is no such program"));
  return prefix;
}

absl::Status CheckIsEnabled(const Invocation& invocation, const CcacheConfig& config) {
  constexpr size_t kHeadBytes = 4096;  // ccache looks only this far for its comment.
  if (config.Get("disable") == "true")
    return Uncached("ccache is disabled in ", config.values.at("disable").origin);
  for (const std::string& source : invocation.sources) {
    const std::string head = os::ReadHead(JoinPath(invocation.directory, source), kHeadBytes);
    if (absl::StrContains(head, "ccache:disable"))
      return Uncached("the source says ccache:disable");
  }
  return absl::OkStatus();
}

// What is decided before any source is preprocessed.
struct Preparation {
  Words prefix;                        // What goes in front of the real compile.
  Words command;                       // The real compile.
  absl::StatusOr<KeyRequest> request;  // Or else why the compile is not cached.
  CcacheConfig config;
};

// Reads ccache's settings and asks the compiler for its steps. Whatever fails, the result has a
// command that can be run.
Preparation Prepare(const Invocation& given, const CompilerCache& ccache,
                    const os::Environment& env, ToolRunner& tools) {
  // The two questions run side by side. Only for the user's own ccache must the settings come
  // first, since they may change the command.
  const auto config = std::async(std::launch::async, ReadCcacheConfig, ccache, env).share();
  absl::StatusOr<Invocation> invocation = given;
  if (!ccache.added && config.get().ok()) invocation = AsCcacheRunsIt(given, *config.get(), env);
  // If cushim cannot tell what the user's ccache would run, that ccache gets the command as given.
  if (!invocation.ok())
    return {Wrap({{ccache.program}}, ccache.overrides), given.command, invocation.status()};
  absl::StatusOr<CompileSteps> steps = AskForSteps(*invocation, env, tools);

  const Words& command = invocation->command;
  if (!config.get().ok()) return {{}, command, config.get().status()};
  const CcacheConfig& settings = *config.get();
  const absl::StatusOr<Words> prefix = PrefixFor(*invocation, ccache, settings, env);
  if (!prefix.ok()) return {{}, command, prefix.status()};
  absl::Status status = CheckIsEnabled(*invocation, settings);
  status.Update(steps.status());
  if (!status.ok()) return {*prefix, command, status};
  const bool is_sloppy = absl::StrContains(settings.Get("sloppiness"), "time_macros");
  KeyRules rules = {settings.Get("base_dir"), settings.Get("hash_dir") != "false", is_sloppy};
  return {*prefix, command, MakeKeyRequest(*invocation, *std::move(steps), std::move(rules), env),
          settings};
}

}  // namespace

CacheResult CompileWithCcache(const Invocation& invocation, const CompilerCache& ccache,
                              const os::Environment& env, RealCompile compile,
                              absl::FunctionRef<void(size_t programs)> wait_to_preprocess) {
  const os::DeferredSignals signals;
  const auto scratch = os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-");
  if (!scratch.ok())
    return {.attempt = compile({}, invocation.command), .uncached = scratch.status()};
  ToolRunner tools(invocation.directory, scratch->path());
  const std::string name = NameOfCompile(invocation, env);
  auto checking = std::async(std::launch::async, CheckKeyRecord, name, env);
  const Preparation prepared = Prepare(invocation, ccache, env, tools);
  std::optional<KeyRecord> record = checking.get();

  const auto run = [&] { return compile(prepared.prefix, prepared.command); };
  if (!prepared.request.ok()) return {.attempt = run(), .uncached = prepared.request.status()};
  CcacheStore store(ccache, prepared.config, scratch->path(), env);
  CacheResult result = CompileCached(*prepared.request, name, std::move(record),
                                     {tools, store, run, env, wait_to_preprocess});
  result.remote_error = store.RemoteError();
  const auto is_set = [&](const char* key) { return prepared.config.Get(key) == "true"; };
  if (is_set("recache")) result.why_missed = "ccache's recache is set";
  if (is_set("read_only") || is_set("read_only_direct"))
    result.why_missed += ", and ccache is set to store nothing";
  return result;
}

absl::Status TryWithCcache(const Invocation& invocation, const CompilerCache& ccache,
                           const os::Environment& env) {
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-"));
  ToolRunner tools(invocation.directory, scratch.path());
  return Prepare(invocation, ccache, env, tools).request.status();
}

}  // namespace cushim
