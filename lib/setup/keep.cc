#include "lib/setup/keep.h"

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/run_variables.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/hook.h"
#include "lib/state/directories.h"
#include "lib/state/views.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The directory that holds the set-up. kSetupVariable names ROOT/hooks/v1-DIGEST.
std::string SetupRootOf(const os::Environment& env) {
  return Dirname(Dirname(env.Get(kSetupVariable)));
}

// Fails if `build_dir` has a character that must not be in the path of a compiler link.
absl::Status CheckCanHoldCompilers(const std::string& build_dir, bool takes_blanks) {
  for (const char c : build_dir) {
    bool is_allowed = c != ':' && IsSafeForNvcc({&c, 1});
    if (c == ' ') is_allowed = takes_blanks;
    if (is_allowed) continue;
    return absl::InvalidArgumentError(absl::StrCat("a compiler's path cannot carry the \"",
                                                   std::string(1, c), "\" in ", build_dir));
  }
  return absl::OkStatus();
}

// The directories below `root` that some variable leads into, such as "links/v1-DIGEST". The
// variables are all that a configure step inherits from `run`, so there is no other list of them.
Words StoredDirectoriesIn(const os::Environment& env, const std::string& root) {
  const std::string pattern = absl::StrCat(RE2::QuoteMeta(root), R"(/(\w+/v1-[0-9a-f]{16}))");
  return AllMatches(absl::StrJoin(env.entries(), "\n"), pattern);
}

// `env` with the path of each copy in place of its original.
os::Environment PointedAtCopies(const os::Environment& env, const KeptSetup::Copies& copies) {
  os::Environment pointed = env;
  for (const absl::string_view entry : env.entries())
    pointed.Assign(absl::StrReplaceAll(entry, copies));
  // A nested `run` tells its own values from the user's by their digests, which have now changed.
  os::Environment users = env;
  UndoRunVariables(users);
  pointed.Unset(kRunMarkVariable);
  pointed.Set(kRunMarkVariable, DescribeRunVariables(users, pointed));
  return pointed;
}

std::string ShellAssignments(const KeptSetup& kept, const os::Environment& env) {
  std::string text;
  for (const std::string& name : kept.env.NamesChangedSince(env)) {
    if (IsIdentifier(name)) absl::StrAppend(&text, name, "=", ShellQuote(kept.env.Get(name)), "\n");
  }
  return text;
}

// The CMake code that points the environment and the cache at the copies. keep.cmake, which runs
// the code, defines _cushim_move.
std::string CMakeCommands(const KeptSetup& kept, const std::string& build_dir,
                          const os::Environment& env) {
  std::string text;
  for (const std::string& name : kept.env.NamesChangedSince(env)) {
    if (IsIdentifier(name))
      absl::StrAppend(&text, "set(ENV{", name, "} ", CMakeLiteral(kept.env.Get(name)), ")\n");
  }
  // A directory that the saved cache names already is not replaced, because CMake would discard its
  // cache if the path of a compiler that it has recorded changed.
  const std::string cache = os::ReadFile(JoinPath(build_dir, "CMakeCache.txt")).value_or("");
  for (const auto& [original, copy] : kept.copies) {
    if (!absl::StrContains(cache, original))
      absl::StrAppend(&text, "_cushim_move(", CMakeLiteral(original), " ", CMakeLiteral(copy),
                      ")\n");
  }
  return text;
}

}  // namespace

absl::StatusOr<KeptSetup> KeepSetupIn(const std::string& build_dir, bool takes_blanks,
                                      const os::Environment& env) {
  const std::string root = SetupRootOf(env);
  const bool is_kept_already = root == OwnDirectoryIn(build_dir);
  if (!env.IsSet(kSetupVariable) || is_kept_already) return KeptSetup{env};
  RETURN_IF_ERROR(CheckCanHoldCompilers(build_dir, takes_blanks));
  RETURN_IF_ERROR(os::MakeDirectories(build_dir, os::Access::kUsual));
  KeptSetup::Copies copies;
  for (const std::string& name : StoredDirectoriesIn(env, root)) {
    const View original = ReadView(JoinPath(root, name));
    const View copy = {.path = JoinPath(OwnDirectoryIn(build_dir), name),
                       .entries = original.entries,
                       .build_dir = build_dir};
    RETURN_IF_ERROR(EnsureView(copy));
    copies.emplace_back(original.path, copy.path);
  }
  return KeptSetup{PointedAtCopies(env, copies), copies};
}

absl::StatusOr<std::string> KeepingCommands(absl::string_view language,
                                            const std::string& build_dir,
                                            const os::Environment& env) {
  const bool is_cmake = language == "cmake";
  ASSIGN_OR_RETURN(const KeptSetup kept, KeepSetupIn(build_dir, /*takes_blanks=*/is_cmake, env));
  if (is_cmake) return CMakeCommands(kept, build_dir, env);
  return ShellAssignments(kept, env);
}

void WarnNotKept(const absl::Status& why, const os::Environment& env) {
  os::WriteAll(os::kStderr,
               LauncherLines({.id = FindingId::kTemporarySetup,
                              .message = absl::StrCat("this build will need ", SetupRootOf(env),
                                                      ", because it cannot hold the set-up itself"),
                              .evidence = {std::string(why.message())},
                              .fix = "use another build directory if it must outlast that one"}));
}

}  // namespace cushim
