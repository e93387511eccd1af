#include "lib/cache/nvcc.h"

#include <initializer_list>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/cache/cache.h"
#include "lib/command/options.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/state/alias.h"
#include "lib/state/record.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// ccache takes these options apart itself, to apply base_dir among other things.
constexpr std::pair<Role, const char*> kShortNames[] = {{Role::kOutput, "-o"},
                                                        {Role::kLanguage, "-x"},
                                                        {Role::kIncludeDir, "-I"},
                                                        {Role::kSystemDir, "-isystem"},
                                                        {Role::kForcedInclude, "-include"},
                                                        {Role::kDefine, "-D"},
                                                        {Role::kUndefine, "-U"}};

Words Spell(const Argument& argument) {
  const Words& words = argument.words;
  // ccache would hash the link, which is particular to this machine, in place of the compiler.
  if (argument.role == Role::kHostCompiler) return {"-ccbin", RealProgram(argument.value, {})};
  for (const auto& [role, name] : kShortNames) {
    if (argument.role == role) return {name, argument.value};
  }
  switch (argument.role) {
    case Role::kDepfile:
    case Role::kUserDepfile:
    case Role::kDepfileName:
    case Role::kDepfileTarget:
      return {};
    case Role::kPhonyTargets:
      return {"-MP"};
    case Role::kCompile:
      if (words[0] == "-dc" || words[0] == "--device-c") return {"-rdc=true"};
      return words[0] == "-dw" || words[0] == "--device-w" ? Words{"-rdc=false"} : Words();
    default:
      // ccache would take a separate value such as -fPIC for an option, and move or drop it.
      return words.size() == 2 && !words[1].empty() ? Words{absl::StrJoin(words, "=")} : words;
  }
}

// The last argument with one of the `roles`; null if there is none.
const Argument* Last(const Invocation& invocation, std::initializer_list<Role> roles) {
  const Argument* last = nullptr;
  for (const Argument& argument : invocation.arguments) {
    if (absl::c_linear_search(roles, argument.role)) last = &argument;
  }
  return last;
}

std::string ValueOr(const Argument* argument, const std::string& usual) {
  return argument != nullptr ? argument->value : usual;
}

std::string WithExtension(absl::string_view path, absl::string_view extension) {
  return absl::StrCat(path.substr(0, path.size() - Extension(path).size()), extension);
}

// Only the preprocessor knows which headers are system headers, since a pragma can make one. Its
// answer is kept for as long as the cache gives the same object.
absl::StatusOr<std::string> UserDependencies(const Invocation& invocation,
                                             const std::string& object, const std::string& all,
                                             const os::Environment& env, BuildState& state) {
  constexpr absl::string_view kFormat = "cushim-depfile 1";
  const std::string name = absl::StrCat("depfiles/", Digest({invocation.directory, object}));
  const std::string key = Digest({ShellJoin(invocation.command), all, os::DigestOfFile(object)});
  const Record stored = state.Load(kFormat, name).value_or(Record());
  if (!stored.empty() && stored[0].first == key) return stored[0].second;

  Words command = {invocation.compiler.file, "-MM", "-MT", "object"};
  Append(command, NeutralArguments(invocation));
  if (Last(invocation, {Role::kPhonyTargets}) != nullptr) command.emplace_back("-MP");
  if (absl::c_linear_search(SpellForCcache(invocation, ""), "-rdc=true"))
    command.emplace_back("-rdc=true");
  os::Environment uncached = env;
  uncached.Set(kCcacheDisable, "1");
  ASSIGN_OR_RETURN(const os::Captured listed, os::Capture(command, uncached, invocation.directory));
  if (!listed.succeeded) return absl::UnavailableError("nvcc -MM fails");
  state.Save(kFormat, name, {{key, listed.output}});
  return listed.output;
}

}  // namespace

Words SpellForCcache(const Invocation& invocation, const std::string& depfile) {
  Words command = {invocation.command[0]};
  for (const Argument& argument : invocation.arguments) Append(command, Spell(argument));
  command.emplace_back("-c");
  // Plain C++ has one pass, which ccache hashes correctly. For -MD nvcc would add a second, and
  // repeat the preprocessor's warnings.
  const std::string language = ValueOr(Last(invocation, {Role::kLanguage}), invocation.sources[0]);
  if (absl::EndsWith(language, "cu") ||
      Last(invocation, {Role::kDepfile, Role::kUserDepfile}) != nullptr) {
    Append(command, {"-MD", "-MF", depfile, "-MT", "object"});
  }
  return command;
}

absl::Status DeliverDepfile(const Invocation& invocation, const std::string& depfile,
                            const os::Environment& env, BuildState& state) {
  const Argument* wanted = Last(invocation, {Role::kDepfile, Role::kUserDepfile});
  if (wanted == nullptr) return absl::OkStatus();
  const std::string object = invocation.output.empty()
                                 ? WithExtension(Basename(invocation.sources[0]), ".o")
                                 : invocation.output;
  absl::StatusOr<std::string> text = os::ReadFile(depfile);
  if (text.ok() && wanted->role == Role::kUserDepfile)
    text = UserDependencies(invocation, object, *text, env, state);
  if (!text.ok()) return text.status();

  // nvcc puts a blank before the colon, and on a hit ccache does not.
  return os::WriteInPlace(
      ValueOr(Last(invocation, {Role::kDepfileName}), WithExtension(object, ".d")),
      absl::StrCat(ValueOr(Last(invocation, {Role::kDepfileTarget}), object), " :",
                   text->substr(text->find(':') + 1)));
}

}  // namespace cushim
