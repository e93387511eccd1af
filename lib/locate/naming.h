// The variables and cache entries that name an install, and their values as people type them.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

enum class Part { kHeaders, kBinaries, kRoot };

struct Variable {
  std::string name;
  Part part = Part::kRoot;
};

// The library's environment variables. Of those for one part, the earlier wins.
std::vector<Variable> VariablesOf(const Library& library);

struct NamedValue {
  std::string origin;
  Part part = Part::kRoot;
  std::string value;  // As given.
};

using NamedValues = std::vector<NamedValue>;
using CacheEntries = std::vector<std::pair<std::string, std::string>>;

// Each gives the values that are not blank, in order of precedence.
NamedValues NamedByEnvironment(const Library& library, const os::Environment& env);
NamedValues NamedByCMake(const Library& library, const CacheEntries& entries);

// Whether a CMake cache entry of this name could name an install.
bool MayNameInstall(std::string_view entry);

// The paths in a value: without blanks or quotes, with "~" expanded, and a list taken apart.
// They may still be relative.
Words PathsIn(std::string_view value, std::string_view home);

// `text` without surrounding blanks and quotes.
std::string_view Unquote(std::string_view text);

}  // namespace cushim
