#include "lib/locate/naming.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

struct Suffix {
  std::string_view text;
  Part part;
};

constexpr Suffix kEnvironmentSuffixes[] = {{"_INCLUDE_DIR", Part::kHeaders},
                                           {"_INCLUDE_PATH", Part::kHeaders},
                                           {"_LIBRARY", Part::kBinaries},
                                           {"_LIB_DIR", Part::kBinaries},
                                           {"_LIBRARY_PATH", Part::kBinaries},
                                           {"_ROOT", Part::kRoot},
                                           {"_ROOT_DIR", Part::kRoot},
                                           {"_HOME", Part::kRoot},
                                           {"_PATH", Part::kRoot}};

// A find module's result comes before its hint. PyTorch's results end in _PATH, and its hints
// have the names that other projects use for results.
constexpr Suffix kCacheSuffixes[] = {{"_INCLUDE_PATH", Part::kHeaders},
                                     {"_INCLUDE_DIR", Part::kHeaders},
                                     {"_INCLUDE_DIRS", Part::kHeaders},
                                     {"_LIBRARY_PATH", Part::kBinaries},
                                     {"_LIBRARY", Part::kBinaries},
                                     {"_LIBRARIES", Part::kBinaries},
                                     {"_LIB_DIR", Part::kBinaries},
                                     {"_ROOT", Part::kRoot},
                                     {"_ROOT_DIR", Part::kRoot},
                                     {"_HOME", Part::kRoot},
                                     {"_PATH", Part::kRoot}};

bool HasPrefix(std::string_view name, const Library& library) {
  return !library.prefix.empty() &&
         absl::StartsWithIgnoreCase(ToAbsl(name), ToAbsl(library.prefix));
}

std::string ExpandHome(std::string_view path, std::string_view home) {
  for (const std::string_view spelling : {"~", "$HOME", "${HOME}"}) {
    if (!home.empty() && IsWithin(path, spelling)) {
      return Cat(home, path.substr(spelling.size()));
    }
  }
  return std::string(path);
}

}  // namespace

std::vector<Variable> VariablesOf(const Library& library) {
  std::vector<Variable> variables;
  if (!library.prefix.empty()) {
    for (const Suffix& suffix : kEnvironmentSuffixes) {
      variables.push_back({Cat(library.prefix, suffix.text), suffix.part});
    }
  }
  for (const std::string_view name : Split(library.other_roots, " ")) {
    variables.push_back({std::string(name), Part::kRoot});
  }
  return variables;
}

NamedValues NamedByEnvironment(const Library& library, const os::Environment& env) {
  NamedValues values;
  // Each command asks this of each library, and most are not named at all.
  const bool mentioned = AnyOf(env.entries(), [&](std::string_view entry) {
    if (!library.prefix.empty() && entry.starts_with(library.prefix)) return true;
    return Has(library.other_roots, entry.substr(0, 5));
  });
  if (!mentioned) return values;
  for (Variable& variable : VariablesOf(library)) {
    const std::string_view value = env.Get(variable.name);
    if (Unquote(value).empty()) continue;
    values.push_back({std::move(variable.name), variable.part, std::string(value)});
  }
  return values;
}

NamedValues NamedByCMake(const Library& library, const CacheEntries& entries) {
  NamedValues values;
  const auto take = [&](std::string_view wanted, Part part) {
    for (const auto& [name, value] : entries) {
      if (absl::EqualsIgnoreCase(name, ToAbsl(wanted)) && !Unquote(value).empty() &&
          !value.ends_with("NOTFOUND")) {
        values.push_back({Cat(name, " in CMakeCache.txt"), part, value});
      }
    }
  };
  if (AnyOf(entries, [&](const auto& entry) { return HasPrefix(entry.first, library); })) {
    for (const Suffix& suffix : kCacheSuffixes) take(Cat(library.prefix, suffix.text), suffix.part);
    // find_library gives a file, so a directory is only somebody's hint.
    std::stable_partition(values.begin(), values.end(), [](const NamedValue& named) {
      return named.part == Part::kBinaries && !LinkNameOf(named.value).empty();
    });
  }
  for (const std::string_view name : Split(library.cache_roots, " ")) take(name, Part::kRoot);
  return values;
}

bool MayNameInstall(std::string_view entry) {
  return AnyOf(Libraries(), [&](const Library& library) {
    if (!HasPrefix(entry, library)) return InList(library.cache_roots, entry);
    const absl::string_view rest = ToAbsl(entry.substr(library.prefix.size()));
    return AnyOf(kCacheSuffixes, [&](const Suffix& suffix) {
      return absl::EqualsIgnoreCase(rest, ToAbsl(suffix.text));
    });
  });
}

Words PathsIn(std::string_view value, std::string_view home) {
  // A name that really holds a blank, a quote or a separator is taken as it is.
  for (const std::string_view whole : {value, Unquote(value)}) {
    const std::string path = ExpandHome(whole, home);
    const bool odd = AnyOf(std::string_view(":;\"' \t\r"),
                           [&](char c) { return path.find(c) != std::string::npos; });
    if (!path.empty() && (!odd || os::Exists(path))) return {Tidy(path)};
  }
  Words paths;
  for (const std::string_view item : Split(value, ":;\n")) {
    std::string_view bare = Trim(item);
    // The quotes may be around each item or around the whole list.
    while (!bare.empty() && Has("\"'", bare.substr(0, 1))) bare = Trim(bare.substr(1));
    while (!bare.empty() && Has("\"'", bare.substr(bare.size() - 1))) {
      bare = Trim(bare.substr(0, bare.size() - 1));
    }
    if (!bare.empty()) paths.push_back(Tidy(ExpandHome(bare, home)));
  }
  return paths;
}

std::string_view Unquote(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kQuotes[] = {
      {"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};
  text = Trim(text);
  for (const auto& [open, close] : kQuotes) {
    if (text.size() >= open.size() + close.size() && text.starts_with(open) &&
        text.ends_with(close)) {
      return Trim(text.substr(open.size(), text.size() - open.size() - close.size()));
    }
  }
  return text;
}

}  // namespace cushim
