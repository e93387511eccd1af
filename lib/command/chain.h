// Takes apart what stands in front of the compiler: settings, variables and wrappers.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Chain {
  Words settings;               // The "key=value" words given to cushim, outermost first.
  std::vector<Words> wrappers;  // Caches and distributors, each with its own arguments.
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

// Whether `file` is a symlink that runs cushim under another program's name.
bool IsAlias(const std::string& file);

}  // namespace cushim
