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

// Releases are often kept under a name with their version.
bool HasCushimsName(absl::string_view path) {
  absl::string_view name = Basename(path);
  return absl::ConsumePrefix(&name, "cushim") &&
         (name.empty() || (name.size() > 1 && absl::ascii_isdigit(name[1])));
}

// The name in a "name=value" word; empty for any other word.
absl::string_view AssignedName(absl::string_view word) {
  const absl::string_view name = word.substr(0, word.find('='));
  return name.size() < word.size() && IsIdentifier(name) ? name : absl::string_view();
}

// Each Take function returns how many words it used, and changes nothing if that is 0.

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

// `env` and `cmake -E env`, whose options start at `used`.
size_t TakeEnv(Rest rest, size_t used, Chain& chain) {
  os::Environment env = chain.env;
  for (; used < rest.size(); ++used) {
    const std::string& word = rest[used];
    if (word == "-i" || word == "-" || word == "--ignore-environment") {
      env = os::Environment();
    } else if ((word == "-u" || word == "--unset") && used + 1 < rest.size()) {
      env.Unset(rest[++used]);
    } else if (absl::StartsWith(word, "--unset=") ||
               (absl::StartsWith(word, "-u") && word.size() > 2)) {
      env.Unset(word.substr(word[1] == 'u' ? 2 : word.find('=') + 1));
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

// The tools that CMake itself puts between a launch rule and the compiler.
size_t TakeCMakeTool(Rest rest, Chain& chain) {
  const absl::string_view name = Basename(rest[0]);
  const absl::string_view tool =
      name == "cmake" && rest.size() > 3 && rest[1] == "-E" ? rest[2] : absl::string_view();
  const size_t used = tool == "time" ? 3 : absl::c_find(rest, "--") - rest.begin() + 1;
  if (used >= rest.size()) return 0;
  const Words words(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(used));
  if (chain.wrappers.empty() && (tool == "time" || (name == "ctest" && rest[1] == "--launch"))) {
    Append(chain.outer, words);
  } else if (tool == "__run_co_compile" || absl::StartsWith(name, "clang-scan-deps")) {
    chain.wrappers.push_back(words);
  } else {
    return 0;
  }
  return used;
}

size_t TakeProgram(Rest rest, Chain& chain) {
  const absl::string_view name = Basename(rest[0]);
  if (!IdentifyCompiler(name) && IsCushim(rest[0]) && !IsCompilerLink(rest[0]) && rest.size() > 1 &&
      !absl::StartsWith(rest[1], "-")) {
    return 1 + TakeOwnWords(rest.subspan(1), chain);
  }
  if (name == "env") return TakeEnv(rest, 1, chain);
  if (name == "cmake" && rest.size() > 3 && rest[1] == "-E" && rest[2] == "env") {
    return TakeEnv(rest, 3, chain);
  }
  return IsWrapper(name) ? TakeWrapper(rest, chain) : TakeCMakeTool(rest, chain);
}

bool IsCushimsFile(const std::string& path) {
  const std::string file = os::FollowLinks(path);
  return HasCushimsName(file) ||
         (!IdentifyCompiler(file) && os::SameFile(file, os::OwnExecutable()));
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
  return absl::StrContains(word, '/') ? IsCushimsFile(word) || IsCompilerLink(word)
                                      : HasCushimsName(word);
}

std::string CompilerLinkAt(const std::string& file) {
  if (file.empty() || HasCushimsName(file)) return "";
  if (!os::ReadLink(file).empty() && IsCushimsFile(file)) return file;
  const std::string head = os::ReadHead(file, 1024);
  absl::string_view text = head;
  if (TakeLine(text) != "#!/bin/sh" || !absl::ConsumePrefix(&text, kLinkMark)) return "";
  const absl::string_view symlink = TakeLine(text);
  return IsAbsolute(symlink) ? std::string(symlink) : file;
}

bool IsCoCompile(const Words& wrapper) {
  return wrapper.size() > 2 && wrapper[2] == "__run_co_compile";
}

}  // namespace cushim
