// Decides between the launcher and a command. The launcher's path parses no options.
#include <optional>

#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/launch/launch.h"
#include "lib/os/path.h"
#include "lib/os/process.h"
#include "lib/state/alias.h"
#include "shim/cli.h"

namespace cushim {
namespace {

// Returns only if the arguments are for one of cushim's own commands.
Chain LaunchUnlessForCli(int argc, char** argv) {
  if (argc < 1) os::Exit(kExitMisuse);
  const std::string_view name = os::Basename(argv[0]);
  Words words(argv + 1, argv + argc);
  if (name == kLauncherAlias || IsWrapper(name) || IdentifyCompiler(name)) {
    os::Exit(LaunchAs(os::InvokedPath(), words, os::Environment::Inherited()));
  }
  Chain chain = ParseChain(std::move(words), os::Environment::Inherited());
  if (!IsForCli(chain)) os::Exit(Launch(std::move(chain)));
  return chain;
}

#ifdef __GLIBC__
// The static constructors of iostreams and CLI11 cost a tenth of a whole call, and the launcher
// needs none of them. glibc passes main's arguments to this one, which runs before the others. So
// no code that the launcher reaches may have a global that needs a constructor.
__attribute__((constructor(101))) void LaunchEarly(int argc, char** argv) {
  LaunchUnlessForCli(argc, argv);
}
#endif

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) { return cushim::RunCli(cushim::LaunchUnlessForCli(argc, argv)); }
