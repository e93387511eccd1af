// Takes apart what stands in front of the compiler: settings, variables and wrappers.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Chain {
  Words settings;  // The "key=value" words given to cushim, outermost first.
  Words outer;     // Programs that only time or log the command, and that cushim goes inside.
  std::vector<Words> wrappers;  // Caches, distributors and checkers, each with its own arguments.
  Words command;                // The program that they wrap, and its arguments.
  os::Environment env;          // After "NAME=value" words, `env` and `cmake -E env`.
};

// `words` is what follows "cushim". A nested cushim is folded in, and a repeated wrapper dropped.
// Whatever is not understood is left as the start of `command`.
Chain ParseChain(Words words, os::Environment env);

bool IsCache(absl::string_view program);
bool IsWrapper(absl::string_view program);  // A cache or a distributor.

// The wrappers and then `command`, as one argument list.
Words Wrap(const std::vector<Words>& wrappers, Words command);

// Whether running `word`, a name or a path, would run cushim.
bool IsCushim(const std::string& word);

// The second line of a compiler link's script. Version 0.2 put the path of a symlink after it.
inline constexpr absl::string_view kLinkMark = "# cushim link: ";

// The file that runs cushim in another program's place, if `file` is one or leads to one: a link's
// script, or a symlink to cushim. Otherwise empty.
std::string CompilerLinkAt(const std::string& file);

inline bool IsCompilerLink(const std::string& file) { return !CompilerLinkAt(file).empty(); }

// Whether the wrapper is CMake's, which runs clang-tidy or another checker beside the compiler.
bool IsCoCompile(const Words& wrapper);

}  // namespace cushim
