#include "lib/build/route.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/compiler.h"
#include "lib/command/compiler_link.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"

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

// The words that the link at `file` stands for. Gives `env` the link's defaults, and moves its
// directory to the end of PATH, so that a cache which looks the compiler up finds the real one.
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

// Returns whether the chain had a compiler link.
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

// `cmake -E __run_co_compile` takes the launcher as a CMake list in one of its options.
bool NamesCushimAsLauncher(absl::string_view word) {
  return absl::ConsumePrefix(&word, "--launcher=") &&
         IsCushim(std::string(word.substr(0, word.find(';'))));
}

bool RunsCushim(const std::string& word) { return !word.starts_with("-") && IsCushim(word); }

}  // namespace

std::string Route::CacheInFront() const {
  const auto cache = absl::c_find_if(in_front, IsCache);
  if (!reaches_cushim() || cache == in_front.end()) return "";
  return std::string(Basename(*cache));
}

std::string Route::UnknownWrapper() const {
  if (way != Way::kLauncher || chain.command.empty() || IdentifyCompiler(chain.command[0]))
    return "";
  return chain.command[0];
}

Route RouteOf(const CompilerCall& call, const os::Environment& env) {
  const auto cushim = absl::c_find_if(call.launchers, RunsCushim);
  Route route = {.in_front = {call.launchers.begin(), cushim},
                 .chain = ParseChain(Wrap({call.launchers}, call.command), env)};
  const Words from_cushim = Wrap({{cushim, call.launchers.end()}}, call.command);
  // The parser stops at a program that it does not know, such as the project's own timer.
  const bool has_stopped_in_front = route.chain.command.size() > from_cushim.size();
  if (has_stopped_in_front) route.chain = ParseChain(from_cushim, env);
  ExpandCompilerLinks(route.chain);

  if (IsCushim(call.command[0])) {
    route.way = Route::Way::kCompilerLink;
  } else if (cushim != call.launchers.end() ||
             absl::c_any_of(call.launchers, NamesCushimAsLauncher)) {
    route.way = Route::Way::kLauncher;
  }
  return route;
}

Route RouteOf(Chain chain) {
  Route route = {.way = Route::Way::kLauncher, .chain = std::move(chain)};
  if (ExpandCompilerLinks(route.chain)) route.way = Route::Way::kCompilerLink;
  return route;
}

absl::StatusOr<Route> RouteThrough(const std::string& link, const Words& arguments,
                                   os::Environment env) {
  ASSIGN_OR_RETURN(Words words, ExpandCompilerLink(link, env));
  Append(words, arguments);
  Route route = RouteOf(ParseChain(std::move(words), std::move(env)));
  route.way = Route::Way::kCompilerLink;
  return route;
}

}  // namespace cushim
