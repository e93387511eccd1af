#include "lib/setup/links.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/toolkit.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/store.h"
#include "lib/setup/toolkit.h"
#include "lib/state/alias.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A symlink alone would say only "not found" once cushim is gone, and `readlink -f` would lead
// from nvcc's to no toolkit.
std::string LinkScript(const std::string& alias, const Words& command) {
  const std::string warning = absl::StrCat("cushim: warning: ", os::OwnExecutable(),
                                           " no longer exists, so this runs without it; install it "
                                           "again, or configure the build afresh");
  return absl::StrCat("#!/bin/sh\n", kLinkMark, alias, "\n[ -x ", ShellQuote(alias), " ] && exec ",
                      ShellQuote(alias), " \"$@\"\n", "printf '%s\\n' ", ShellQuote(warning),
                      " >&2\nexec ", command.empty() ? "env" : ShellJoin(command), " \"$@\"\n");
}

// CMake looks for these beside the compiler before it looks on PATH.
bool IsBinaryTool(const std::string& name) {
  static const re2::LazyRE2 kTool = {
      R"((?:.*-)?(?:ar|ranlib|nm|strip|objcopy|objdump|readelf|ld(?:\.\w+)?|scan-deps)(?:-\d+)?)",
      RE2::Latin1};
  return RE2::FullMatch(name, *kTool);
}

}  // namespace

absl::StatusOr<std::string> CompilerLinks::SearchPath() const {
  Words dirs;
  std::set<std::string> seen;
  for (const std::string& dir : env_.PathDirectories()) {
    Commands commands;
    bool has_new = false;
    for (const std::string& name : IsAbsolute(dir) ? os::List(dir) : Words()) {
      // The caches too, so that a makefile's "ccache g++" has cushim outside.
      if (!IsWrapper(name) && !IdentifyCompiler(name) && !IsBuildTool(name)) continue;
      const std::string file = JoinPath(dir, name);
      if (!os::IsExecutable(file) || IsAlias(file)) continue;
      commands[name] = {file};
      has_new = seen.insert(name).second || has_new;
    }
    if (has_new) {
      ASSIGN_OR_RETURN(std::string links, StoreLinks(commands, Surroundings(dir, commands)));
      dirs.push_back(std::move(links));
    }
    dirs.push_back(dir);
  }
  return absl::StrJoin(dirs, ":");
}

absl::StatusOr<std::string> CompilerLinks::LinkTo(const Words& command) const {
  const std::string name(Basename(command.back()));
  Commands commands = {{name, command}};
  // Given one compiler, CMake looks beside it for those of the other languages.
  const std::string dir = Dirname(command.back());
  for (const std::string& other : os::List(dir)) {
    if (IdentifyCompiler(other) && os::IsExecutable(JoinPath(dir, other)))
      commands.try_emplace(other, Words{JoinPath(dir, other)});
  }
  ASSIGN_OR_RETURN(const std::string links, StoreLinks(commands, Surroundings(dir, commands)));
  return JoinPath(links, name);
}

absl::StatusOr<std::string> CompilerLinks::Launcher() const {
  ASSIGN_OR_RETURN(const std::string links, StoreLinks({{std::string(kLauncherAlias), {}}}, {}));
  return JoinPath(links, kLauncherAlias);
}

absl::StatusOr<std::string> CompilerLinks::StoreLinks(const Commands& commands,
                                                      std::vector<Entry> entries) const {
  const std::string self = os::OwnExecutable();
  std::vector<Entry> aliases = AliasEntries(std::string(kLauncherAlias), {{}, defaults_}, self);
  for (const auto& [name, command] : commands) {
    if (name != kLauncherAlias)
      Append(IsBuildTool(name) ? entries : aliases, AliasEntries(name, {command, defaults_}, self));
  }
  ASSIGN_OR_RETURN(const std::string inner, Store(root_, "compilers", std::move(aliases)));
  for (const auto& [name, command] : commands) {
    if (!IsBuildTool(name))
      entries.push_back({"bin/" + name, Entry::Type::kScript,
                         LinkScript(absl::StrCat(inner, "/bin/", name), command)});
  }
  // This marks the directory as one of links.
  const std::string launcher = absl::StrCat("bin/", kLauncherAlias);
  if (!commands.contains(std::string(kLauncherAlias)))
    entries.push_back({launcher, Entry::Type::kSymlink, JoinPath(inner, launcher)});
  ASSIGN_OR_RETURN(const std::string outer, Store(root_, "links", std::move(entries)));
  return JoinPath(outer, "bin");
}

// What builds expect to find beside the compilers of `dir`.
std::vector<Entry> CompilerLinks::Surroundings(const std::string& dir,
                                               const Commands& commands) const {
  std::vector<Entry> entries;
  if (commands.contains("nvcc"))
    entries = MirrorToolkit(ToolkitRootOf(JoinPath(dir, "nvcc"), env_));
  for (const std::string& name : os::List(dir)) {
    const std::string file = JoinPath(dir, name);
    if (IsBinaryTool(name) && !os::SameFile(env_.FindProgram(name), file))
      entries.push_back({"bin/" + name, Entry::Type::kSymlink, file});
  }
  return entries;
}

void RemoveLinksFromPath(os::Environment& env) {
  Words dirs = env.PathDirectories();
  if (std::erase_if(dirs, IsLinkDirectory) > 0) env.Set("PATH", absl::StrJoin(dirs, ":"));
}

}  // namespace cushim
