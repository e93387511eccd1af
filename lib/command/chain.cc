#include "lib/command/chain.h"

#include <span>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/command/compiler.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

using Rest = std::span<const std::string>;

// Releases are often kept under a name with their version, such as cushim-0.3.
bool HasCushimsName(absl::string_view path) {
  absl::string_view name = Basename(path);
  if (!absl::ConsumePrefix(&name, "cushim")) return false;
  const bool has_version = name.size() > 1 && absl::ascii_isdigit(name[1]);
  return name.empty() || has_version;
}

// The name in a "name=value" word; empty for any other word.
absl::string_view AssignedName(absl::string_view word) {
  const size_t equals = word.find('=');
  if (equals == absl::string_view::npos) return {};
  const absl::string_view name = word.substr(0, equals);
  if (!IsIdentifier(name)) return {};
  return name;
}

// Whether the words are `cmake -E TOOL` and at least one argument.
bool IsCMakeTool(Rest rest, absl::string_view tool) {
  return Basename(rest[0]) == "cmake" && rest.size() > 3 && rest[1] == "-E" && rest[2] == tool;
}

// Whether the words run another cushim as a launcher.
bool IsNestedCushim(Rest rest) {
  if (IdentifyCompiler(Basename(rest[0]))) return false;
  const bool is_cushim_itself = IsCushim(rest[0]) && !IsCompilerLink(rest[0]);
  return is_cushim_itself && rest.size() > 1 && !absl::StartsWith(rest[1], "-");
}

// Each Take function returns how many words it used, and changes nothing if that is 0.

// Takes the assignments that follow "cushim". A lower-case name is a setting, not a variable.
size_t TakeOwnWords(Rest rest, Chain& chain) {
  size_t used = 0;
  for (; used < rest.size(); ++used) {
    const absl::string_view name = AssignedName(rest[used]);
    if (name.empty()) break;
    if (name == absl::AsciiStrToLower(name)) {
      chain.settings.push_back(rest[used]);
    } else {
      chain.env.Assign(rest[used]);
    }
  }
  return used;
}

// Takes `env` or `cmake -E env`, whose options start at index `used`, and applies it to the chain's
// environment. Takes nothing if an option is unknown, or no program follows.
size_t TakeEnv(Rest rest, size_t used, Chain& chain) {
  os::Environment env = chain.env;
  for (; used < rest.size(); ++used) {
    const std::string& word = rest[used];
    if (word == "-i" || word == "-" || word == "--ignore-environment") {
      env = os::Environment();
    } else if ((word == "-u" || word == "--unset") && used + 1 < rest.size()) {
      env.Unset(rest[++used]);
    } else if (absl::StartsWith(word, "--unset=")) {
      env.Unset(absl::StripPrefix(word, "--unset="));
    } else if (absl::StartsWith(word, "-u") && word != "-u") {
      env.Unset(absl::StripPrefix(word, "-u"));
    } else if (absl::StartsWith(word, "-")) {
      if (word != "--") return 0;
    } else if (absl::StrContains(word, "=")) {
      env.Assign(word);
    } else {
      chain.env = std::move(env);
      return used;
    }
  }
  return 0;
}

// Takes a cache or a distributor, with the "key=value" words after it. If the chain has that
// program already, only those words are added to it.
size_t TakeWrapper(Rest rest, Chain& chain) {
  Words wrapper = {rest[0]};
  while (wrapper.size() < rest.size() && !AssignedName(rest[wrapper.size()]).empty()) {
    wrapper.push_back(rest[wrapper.size()]);
  }
  const size_t used = wrapper.size();
  // `ccache -s` and `distcc -c a.c` wrap no program.
  if (used == rest.size() || absl::StartsWith(rest[used], "-")) return 0;
  for (Words& earlier : chain.wrappers) {
    if (Basename(earlier[0]) != Basename(wrapper[0])) continue;
    earlier.insert(earlier.end(), wrapper.begin() + 1, wrapper.end());
    return used;
  }
  chain.wrappers.push_back(std::move(wrapper));
  return used;
}

// Takes a tool that CMake itself puts between a launch rule and the compiler. All but `cmake -E
// time`, which is three words, end their own arguments with "--".
size_t TakeCMakeTool(Rest rest, Chain& chain) {
  const absl::string_view name = Basename(rest[0]);
  const bool is_timer = IsCMakeTool(rest, "time");
  size_t used = 3;
  if (!is_timer) used = absl::c_find(rest, "--") - rest.begin() + 1;
  if (used >= rest.size()) return 0;

  const Words words(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(used));
  const bool is_logger = name == "ctest" && rest[1] == "--launch";
  if (chain.wrappers.empty() && (is_timer || is_logger)) {
    Append(chain.outer, words);
  } else if (IsCMakeTool(rest, "__run_co_compile") || absl::StartsWith(name, "clang-scan-deps")) {
    chain.wrappers.push_back(words);
  } else {
    return 0;
  }
  return used;
}

size_t TakeProgram(Rest rest, Chain& chain) {
  const absl::string_view name = Basename(rest[0]);
  if (IsNestedCushim(rest)) return 1 + TakeOwnWords(rest.subspan(1), chain);
  if (name == "env") return TakeEnv(rest, /*used=*/1, chain);
  if (IsCMakeTool(rest, "env")) return TakeEnv(rest, /*used=*/3, chain);
  if (IsWrapper(name)) return TakeWrapper(rest, chain);
  return TakeCMakeTool(rest, chain);
}

// Whether the symlinks at `path` end in a file with cushim's name, or in this very executable under
// a name that is no compiler's.
bool IsCushimsFile(const std::string& path) {
  const std::string file = os::FollowLinks(path);
  if (HasCushimsName(file)) return true;
  return !IdentifyCompiler(file) && os::SameFile(file, os::OwnExecutable());
}

}  // namespace

Chain ParseChain(Words words, os::Environment env) {
  Chain chain = {.env = std::move(env)};
  size_t start = TakeOwnWords(words, chain);
  while (start < words.size()) {
    const size_t used = TakeProgram(Rest(words).subspan(start), chain);
    if (used == 0) break;
    start += used;
  }
  words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(start));
  chain.command = std::move(words);
  return chain;
}

bool IsCache(absl::string_view program) {
  return IsOneOf(Basename(program), {"ccache", "sccache"});
}

bool IsWrapper(absl::string_view program) {
  return IsCache(program) || IsOneOf(Basename(program), {"distcc", "icecc"});
}

Words Wrap(const std::vector<Words>& wrappers, Words command) {
  Words front;
  for (const Words& wrapper : wrappers) Append(front, wrapper);
  command.insert(command.begin(), front.begin(), front.end());
  return command;
}

bool IsCushim(const std::string& word) {
  if (!absl::StrContains(word, '/')) return HasCushimsName(word);
  return IsCushimsFile(word) || IsCompilerLink(word);
}

std::string CompilerLinkAt(const std::string& file) {
  if (file.empty() || HasCushimsName(file)) return "";
  if (!os::ReadLink(file).empty() && IsCushimsFile(file)) return file;
  const std::string head = os::ReadHead(file, 1024);
  absl::string_view text = head;
  if (TakeLine(text) != "#!/bin/sh") return "";
  if (!absl::ConsumePrefix(&text, kLinkMark)) return "";
  // A script of version 0.2 names the symlink that it runs.
  const absl::string_view symlink = TakeLine(text);
  if (IsAbsolute(symlink)) return std::string(symlink);
  return file;
}

bool IsCoCompile(const Words& wrapper) {
  return wrapper.size() > 2 && wrapper[2] == "__run_co_compile";
}

}  // namespace cushim
