#include "lib/setup/link_maker.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/compiler_link.h"
#include "lib/command/toolkit.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/store.h"
#include "lib/setup/toolkit.h"
#include "lib/setup/torch_build.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A link is a script and not a symlink. A symlink would say only "not found" once cushim is gone,
// and `readlink -f nvcc` would lead to no toolkit. The script needs no other file, so it can be
// copied into a build.
std::string LinkScript(const CompilerLink& link) {
  const std::string self = os::OwnExecutable();
  const std::string warning = absl::StrCat("cushim: warning: ", self,
                                           " no longer exists, so this runs without it; install it "
                                           "again, or configure the build afresh");
  const std::string fallback = link.command.empty() ? "env" : ShellJoin(link.command);
  std::string script =
      absl::StrCat("#!/bin/sh\n", kLinkMark, "cushim reads the record at the end.\n");
  absl::StrAppend(&script, "[ -x ", ShellQuote(self), " ] && exec ", ShellQuote(self),
                  " \"$0\" \"$@\"\n");
  absl::StrAppend(&script, "printf '%s\\n' ", ShellQuote(warning), " >&2\n");
  absl::StrAppend(&script, "exec ", fallback, " \"$@\"\n");
  return script + CompilerLinkRecord(link);
}

// CMake looks for tools such as ar and nm beside the compiler before it looks on PATH.
bool IsBinaryTool(const std::string& name) {
  static const re2::LazyRE2 kTool = {
      R"((?:.*-)?(?:ar|ranlib|nm|strip|objcopy|objdump|readelf|ld(?:\.\w+)?|scan-deps)(?:-\d+)?)",
      RE2::Latin1};
  return RE2::FullMatch(name, *kTool);
}

// Wrappers get a link too, so that cushim comes first in a makefile's "ccache g++".
bool GetsLink(const std::string& name) {
  return IsWrapper(name) || IdentifyCompiler(name) || IsBuildTool(name) || name == "ninja";
}

// The programs in `dir`, an entry of PATH, that get a link: the command of each, by its name.
std::map<std::string, Words> ProgramsToLinkIn(const std::string& dir) {
  if (!IsAbsolute(dir)) return {};
  std::map<std::string, Words> commands;
  for (const std::string& name : os::List(dir)) {
    if (!GetsLink(name)) continue;
    const std::string file = JoinPath(dir, name);
    if (os::IsExecutable(file) && !IsCompilerLink(file)) commands[name] = {file};
  }
  return commands;
}

}  // namespace

absl::StatusOr<std::string> CompilerLinkMaker::SearchPath() const {
  Words dirs;
  std::set<std::string> seen;
  for (const std::string& dir : env_.PathDirectories()) {
    const Commands commands = ProgramsToLinkIn(dir);
    // A directory needs no links if earlier ones hide all of its programs.
    bool has_new = false;
    for (const auto& [name, command] : commands) {
      if (seen.insert(name).second) has_new = true;
    }
    if (has_new) {
      ASSIGN_OR_RETURN(std::string links, StoreLinks(commands, Surroundings(dir, commands)));
      dirs.push_back(std::move(links));
    }
    dirs.push_back(dir);
  }
  return absl::StrJoin(dirs, ":");
}

absl::StatusOr<std::string> CompilerLinkMaker::LinkTo(const Words& command) const {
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

std::string CompilerLinkMaker::LauncherScript() const { return LinkScript({{}, defaults_}); }

// Stores a directory with a link for each of the `commands` and with the other `entries`, and
// returns the path of its `bin`.
absl::StatusOr<std::string> CompilerLinkMaker::StoreLinks(const Commands& commands,
                                                          std::vector<ViewEntry> entries) const {
  const std::string self = os::OwnExecutable();
  for (const auto& [name, command] : commands) {
    if (IsBuildTool(name)) {
      // A build tool's link is a symlink to cushim, so its record needs a file of its own.
      entries.push_back({"bin/" + name, ViewEntry::Type::kSymlink, self});
      entries.push_back({"aliases/" + name, ViewEntry::Type::kFile, CompilerLinkRecord({command})});
    } else if (name == "ninja") {
      entries.push_back({"bin/ninja", ViewEntry::Type::kScript, NinjaLinkScript(command[0])});
    } else {
      entries.push_back(
          {"bin/" + name, ViewEntry::Type::kScript, LinkScript({command, defaults_})});
    }
  }
  // IsLinkDirectory recognizes a directory of links by this entry.
  entries.push_back({absl::StrCat("bin/", kLauncherLink), ViewEntry::Type::kSymlink, self});
  ASSIGN_OR_RETURN(const std::string links, Store(root_, "links", std::move(entries)));
  return JoinPath(links, "bin");
}

// Symlinks to what builds expect to find beside the compilers of `dir`: nvcc's toolkit, and each
// tool such as `ar` that PATH would not lead to anyway.
std::vector<ViewEntry> CompilerLinkMaker::Surroundings(const std::string& dir,
                                                       const Commands& commands) const {
  std::vector<ViewEntry> entries;
  if (commands.contains("nvcc"))
    entries = MirrorToolkit(ToolkitRootOf(JoinPath(dir, "nvcc"), env_));
  for (const std::string& name : os::List(dir)) {
    const std::string file = JoinPath(dir, name);
    if (IsBinaryTool(name) && !os::SameFile(env_.FindProgram(name), file))
      entries.push_back({"bin/" + name, ViewEntry::Type::kSymlink, file});
  }
  return entries;
}

}  // namespace cushim
