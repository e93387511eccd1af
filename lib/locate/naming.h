// The variables and cache entries that name an install, and their values as people type them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// What a variable names: one half of an install, or its root.
enum class Part { kHeaders, kBinaries, kRoot };

struct Variable {
  std::string name;
  Part part = Part::kRoot;
};

// The library's environment variables. Of those for one part, the earlier wins.
std::vector<Variable> VariablesOf(const Library& library);

struct NamedValue {
  Origin origin;
  Part part = Part::kRoot;
  std::string value;  // As given.
};

using NamedValues = std::vector<NamedValue>;
using CacheEntries = std::vector<std::pair<std::string, std::string>>;

// Empty if there is no such entry.
std::string CacheValue(const CacheEntries& entries, absl::string_view name);

// Every value that names an install of one library, by level.
struct Naming {
  NamedValues setting;
  NamedValues cmake;
  NamedValues environment;

  // What "~" and $HOME stand for in a value.
  std::string home;
  // The directory that a relative path starts from. If this is empty, such a path is refused.
  std::string relative_to;
  // The directories that a refused path may have been meant to start from.
  Words nearby;
  // For the command in a fix.
  std::string build_dir;

  bool empty() const { return setting.empty() && cmake.empty() && environment.empty(); }

  // A digest that changes when any value does, or what it points to.
  std::string Fingerprint() const;
};

// Each gives the values that are not blank, in order of precedence.
NamedValues NamedByEnvironment(const Library& library, const os::Environment& env);
NamedValues NamedByCMake(const Library& library, const CacheEntries& entries);

// Whether a CMake cache entry of this name could name an install.
bool MayNameInstall(absl::string_view entry);

// The paths in a value: without blanks or quotes, with "~" expanded, and a list taken apart.
// The paths may still be relative.
Words PathsIn(absl::string_view value, absl::string_view home);

Words AbsolutePathsIn(absl::string_view value, const os::Environment& env);

// `text` without surrounding blanks and quotes.
absl::string_view Unquote(absl::string_view text);

}  // namespace cushim
