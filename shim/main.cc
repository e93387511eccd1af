// Decides between the launcher and a command. The launcher's path parses no options.
#include <utility>

#include "absl/strings/string_view.h"
#include "lib/cache/ccache_store.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/compiler_link.h"
#include "lib/launch/launch.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/keep.h"
#include "lib/util/path.h"
#include "lib/util/text.h"
#include "shim/cli.h"
#include "shim/commands.h"

namespace cushim {
namespace {

int Main(int argc, char** argv) {
  if (argc < 1) return kExitMisuse;
  os::Environment env = os::Environment::Inherited();
  // On a miss, ccache starts cushim as the compiler of the entry that is to be stored.
  if (env.IsSet(kStoreVariable)) return StandInForCompiler(env);

  // The name by which cushim was started says what it stands for.
  const absl::string_view name = Basename(argv[0]);
  Words words(argv + 1, argv + argc);
  const bool is_compiler_link = name == kLauncherLink || IsWrapper(name) || IdentifyCompiler(name);
  if (is_compiler_link) return LaunchAs(os::InvokedPath(), words, std::move(env));
  if (name == kKeepProgram) return KeepCommand(words, env);
  // As a link to cmake or meson, cushim runs the real tool with the arguments that `run` needs.
  if (IsBuildTool(name)) {
    Words tool = ReadCompilerLink(os::InvokedPath(), env).value_or(CompilerLink()).command;
    if (!tool.empty()) {
      Append(tool, words);
      AdaptBuildTool(tool, env);
      return ExecCommand(tool, env);
    }
  }

  Chain chain = ParseChain(std::move(words), std::move(env));
  if (IsForCli(chain)) return RunCli(std::move(chain));
  return Launch(RouteOf(std::move(chain)));
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) { return cushim::Main(argc, argv); }
