#include "lib/build/link_expansion.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/compiler_link.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

// This starts no program, since it comes before cushim has looked at whether it is nested.
void ApplyDefaults(const Words& defaults, os::Environment& env) {
  if (defaults.empty()) return;
  // One variable of a library, set by the user, must not lose to another that is recorded.
  Words spoken_for;
  for (const Library& library : Libraries()) {
    const std::vector<Variable> variables = VariablesOf(library);
    const auto is_set = [&](const Variable& variable) {
      // CUDACXX is set to clang as well, and then names no toolkit.
      const std::string value = UsersValue(variable.name, env);
      return variable.name == "CUDACXX" ? Basename(value) == "nvcc" : !Unquote(value).empty();
    };
    if (absl::c_none_of(variables, is_set)) continue;
    for (const Variable& variable : variables) spoken_for.push_back(variable.name);
  }
  for (const std::string& assignment : defaults) {
    const std::string name = assignment.substr(0, assignment.find('='));
    const bool is_spoken_for = absl::c_linear_search(spoken_for, name);
    // A relative path means what it meant where the build was set up.
    const std::string path = FirstMatch(Tidy(env.Get(name)), R"(^(?:\.\./)*([^/~$].*))");
    const bool is_same =
        is_spoken_for && !path.empty() && absl::EndsWith(Tidy(assignment), "/" + path);
    if (is_same || (!env.IsSet(name) && !is_spoken_for)) env.Assign(assignment);
  }
}

// Replaces `words[0]` if it is a compiler link.
bool ExpandFirst(Words& words, os::Environment& env) {
  if (words.empty()) return false;
  const std::string file = absl::StrContains(words[0], "/") ? words[0] : env.FindProgram(words[0]);
  if (file.empty() || !IsCompilerLink(file)) return false;
  const absl::StatusOr<Words> real = ExpandCompilerLink(file, env);
  if (!real.ok()) return false;
  words.erase(words.begin());
  words.insert(words.begin(), real->begin(), real->end());
  return true;
}

}  // namespace

absl::StatusOr<Words> ExpandCompilerLink(const std::string& file, os::Environment& env) {
  std::optional<CompilerLink> link = ReadCompilerLink(file, env);
  if (!link) {
    return absl::NotFoundError(absl::StrCat(file, " leads to cushim, and no other ", Basename(file),
                                            " follows it on PATH"));
  }
  ApplyDefaults(link->defaults, env);
  // CMake takes its linker for CUDA from the PATH that nvcc reports here, and should take a link.
  if (!env.IsSet("PATH") || Basename(os::WorkingDirectory()) == "CompilerIdCUDA")
    return std::move(link->command);
  // Moved and not removed: the user may keep other programs there.
  Words dirs = env.PathDirectories();
  absl::c_stable_partition(dirs, [&](const std::string& dir) {
    return !IsLinkDirectory(dir) && !os::SameFile(dir, Dirname(file));
  });
  env.Set("PATH", absl::StrJoin(dirs, ":"));
  return std::move(link->command);
}

bool ExpandCompilerLinks(Chain& chain) {
  constexpr int kMostRounds = 8;
  for (int round = 0; round < kMostRounds; ++round) {
    bool found = ExpandFirst(chain.command, chain.env);
    for (Words& wrapper : chain.wrappers) found = ExpandFirst(wrapper, chain.env) || found;
    if (!found) return round > 0;
    // A compiler link may have brought wrappers of its own, or uncovered more of the chain.
    Chain again = ParseChain(Wrap(chain.wrappers, std::move(chain.command)), std::move(chain.env));
    again.settings.insert(again.settings.begin(), chain.settings.begin(), chain.settings.end());
    again.outer.insert(again.outer.begin(), chain.outer.begin(), chain.outer.end());
    chain = std::move(again);
  }
  return true;
}

}  // namespace cushim
