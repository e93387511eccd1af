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

namespace cushim {
namespace {

bool IsSetByUser(const Variable& variable, const os::Environment& env) {
  const std::string value = UsersValue(variable.name, env);
  // CUDACXX may also name clang, which says nothing about the toolkit.
  if (variable.name == "CUDACXX") return Basename(value) == "nvcc";
  return !Unquote(value).empty();
}

// All the variables of each library for which the user has set at least one.
Words VariablesOfNamedLibraries(const os::Environment& env) {
  const auto is_set = [&](const Variable& variable) { return IsSetByUser(variable, env); };
  Words names;
  for (const Library& library : Libraries()) {
    const std::vector<Variable> variables = VariablesOf(library);
    if (absl::c_none_of(variables, is_set)) continue;
    for (const Variable& variable : variables) names.push_back(variable.name);
  }
  return names;
}

// Whether `value` is a relative form of the path in `assignment`, as "../cudnn" is of
// "CUDNN_ROOT=/src/cudnn".
bool IsRelativeFormOf(const std::string& assignment, absl::string_view value) {
  const std::string path = FirstMatch(Tidy(value), R"(^(?:\.\./)*([^/~$].*))");
  return !path.empty() && absl::EndsWith(Tidy(assignment), "/" + path);
}

// Sets the variables that a compiler link has recorded, where the user has not chosen otherwise. No
// program may be started here, because cushim has not yet checked whether it runs inside itself.
void ApplyDefaults(const Words& defaults, os::Environment& env) {
  if (defaults.empty()) return;
  const Words of_named_libraries = VariablesOfNamedLibraries(env);
  for (const std::string& assignment : defaults) {
    const std::string name = assignment.substr(0, assignment.find('='));
    if (absl::c_linear_search(of_named_libraries, name)) {
      // The user's CUDNN_ROOT must not lose to a recorded CUDNN_INCLUDE_DIR. But a relative path
      // has to mean what it meant in the directory where the build was set up.
      if (IsRelativeFormOf(assignment, env.Get(name))) env.Assign(assignment);
    } else if (!env.IsSet(name)) {
      env.Assign(assignment);
    }
  }
}

// Gives `env` the defaults of the `link` at `file`, and moves the links to the end of PATH, so that
// a cache which looks the compiler up finds the real one.
void EnterCompilerLink(const CompilerLink& link, const std::string& file, os::Environment& env) {
  ApplyDefaults(link.defaults, env);
  if (!env.IsSet("PATH")) return;
  // CMake takes its linker for CUDA from the PATH that nvcc reports while CMake identifies it, and
  // that linker should be a compiler link too.
  if (Basename(os::WorkingDirectory()) == "CompilerIdCUDA") return;
  // The directories stay on PATH, because the user may keep other programs in them.
  Words dirs = env.PathDirectories();
  absl::c_stable_partition(dirs, [&](const std::string& dir) {
    return !IsLinkDirectory(dir) && !os::SameFile(dir, Dirname(file));
  });
  env.Set("PATH", absl::StrJoin(dirs, ":"));
}

// If `words[0]` is a compiler link, replaces it with the words that it stands for, and returns
// true.
bool ExpandFirst(Words& words, os::Environment& env) {
  if (words.empty()) return false;
  const std::string file = absl::StrContains(words[0], "/") ? words[0] : env.FindProgram(words[0]);
  if (file.empty() || !IsCompilerLink(file)) return false;
  const std::optional<CompilerLink> link = ReadCompilerLink(file, env);
  if (!link) return false;
  EnterCompilerLink(*link, file, env);
  words.erase(words.begin());
  words.insert(words.begin(), link->command.begin(), link->command.end());
  return true;
}

// Replaces each compiler link in the chain with what it stands for, and returns whether there was
// one. The rounds are limited in case links lead to each other.
bool ExpandCompilerLinks(Chain& chain) {
  constexpr int kMostRounds = 8;
  for (int round = 0; round < kMostRounds; ++round) {
    bool found = ExpandFirst(chain.command, chain.env);
    for (Words& wrapper : chain.wrappers) {
      if (ExpandFirst(wrapper, chain.env)) found = true;
    }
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
  if (way != Way::kLauncher || chain.command.empty()) return "";
  if (IdentifyCompiler(chain.command[0])) return "";
  return chain.command[0];
}

// The chain is parsed from all of the call's words if possible, and otherwise from cushim onwards.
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
  std::optional<CompilerLink> record = ReadCompilerLink(link, env);
  if (!record) {
    return absl::NotFoundError(absl::StrCat(link, " leads to cushim, and no other ", Basename(link),
                                            " follows it on PATH"));
  }
  EnterCompilerLink(*record, link, env);
  Words words = std::move(record->command);
  Append(words, arguments);
  Route route = RouteOf(ParseChain(std::move(words), std::move(env)));
  route.way = Route::Way::kCompilerLink;
  return route;
}

}  // namespace cushim
