#include "lib/command/chain.h"

#include <span>
#include <string>
#include <utility>

#include "lib/util/path.h"

namespace cushim {
namespace {

using Rest = std::span<const std::string>;

// The name in a "name=value" word; empty for any other word.
std::string_view AssignedName(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return name.size() < word.size() && IsIdentifier(name) ? name : std::string_view();
}

// Each Take function returns how many words it used, and changes nothing if that is 0.

size_t TakeOwnWords(Rest rest, Chain& chain) {
  size_t used = 0;
  for (; used < rest.size(); ++used) {
    const std::string_view name = AssignedName(rest[used]);
    if (name.empty()) break;
    if (name == Lower(name)) {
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
    } else if (word.starts_with("--unset=") || (word.starts_with("-u") && word.size() > 2)) {
      env.Unset(word.substr(word[1] == 'u' ? 2 : word.find('=') + 1));
    } else if (word.starts_with('-')) {
      if (word != "--") return 0;
    } else if (Has(word, "=")) {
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
  if (used == rest.size() || rest[used].starts_with('-')) return 0;
  for (Words& earlier : chain.wrappers) {
    if (Basename(earlier[0]) != Basename(wrapper[0])) continue;
    earlier.insert(earlier.end(), wrapper.begin() + 1, wrapper.end());
    return used;
  }
  chain.wrappers.push_back(std::move(wrapper));
  return used;
}

size_t TakeLink(Rest rest, Chain& chain) {
  const std::string_view name = Basename(rest[0]);
  if (name == "cushim" && rest.size() > 1 && !rest[1].starts_with('-')) {
    return 1 + TakeOwnWords(rest.subspan(1), chain);
  }
  if (name == "env") return TakeEnv(rest, 1, chain);
  if (name == "cmake" && rest.size() > 3 && rest[1] == "-E" && rest[2] == "env") {
    return TakeEnv(rest, 3, chain);
  }
  return IsWrapper(name) ? TakeWrapper(rest, chain) : 0;
}

}  // namespace

Chain ParseChain(Words words, os::Environment env) {
  Chain chain = {.env = std::move(env)};
  size_t start = TakeOwnWords(words, chain);
  while (start < words.size()) {
    const size_t used = TakeLink(Rest(words).subspan(start), chain);
    if (used == 0) break;
    start += used;
  }
  words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(start));
  chain.command = std::move(words);
  return chain;
}

bool IsCache(std::string_view program) { return InList("ccache sccache", Basename(program)); }

bool IsWrapper(std::string_view program) {
  return IsCache(program) || InList("distcc icecc", Basename(program));
}

Words Wrap(const std::vector<Words>& wrappers, Words command) {
  Words front;
  for (const Words& wrapper : wrappers) Append(front, wrapper);
  command.insert(command.begin(), front.begin(), front.end());
  return command;
}

}  // namespace cushim
