#include "lib/locate/naming.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/command/toolkit.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

struct Suffix {
  absl::string_view text;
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
                                           {"_PATH", Part::kRoot},
                                           {"_DIR", Part::kRoot}};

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
                                     {"_PATH", Part::kRoot},
                                     {"_DIR", Part::kRoot}};

// Whether `name` starts with the library's prefix, in either case.
bool HasPrefix(absl::string_view name, const Library& library) {
  return !library.prefix.empty() && !name.empty() &&
         absl::ascii_toupper(name[0]) == library.prefix[0] &&
         absl::StartsWithIgnoreCase(name, library.prefix);
}

std::string ExpandHome(absl::string_view path, absl::string_view home) {
  for (const absl::string_view spelling : {"~", "$HOME", "${HOME}"}) {
    if (!home.empty() && IsWithin(path, spelling)) {
      return absl::StrCat(home, path.substr(spelling.size()));
    }
  }
  return std::string(path);
}

// The toolkit that CUDACXX names; empty if it is clang, a bare name, or a compiler with flags.
std::string ToolkitOfCudaCxx(const std::string& value, const os::Environment& env) {
  const bool is_nvcc_file = IsAbsolute(value) && Basename(value) == "nvcc" && os::IsFile(value);
  if (!is_nvcc_file) return "";
  return ToolkitRootOf(value, env);
}

// The quotes of a list may be around each item or around the whole, so an item's need not pair up.
absl::string_view StripLooseQuotes(absl::string_view item) {
  const auto is_quote = [](char c) { return c == '"' || c == '\''; };
  item = absl::StripAsciiWhitespace(item);
  while (!item.empty() && is_quote(item.front())) {
    item = absl::StripAsciiWhitespace(item.substr(1));
  }
  while (!item.empty() && is_quote(item.back())) {
    item = absl::StripAsciiWhitespace(item.substr(0, item.size() - 1));
  }
  return item;
}

}  // namespace

std::vector<Variable> VariablesOf(const Library& library) {
  std::vector<Variable> variables;
  if (!library.prefix.empty()) {
    for (const Suffix& suffix : kEnvironmentSuffixes) {
      variables.push_back({absl::StrCat(library.prefix, suffix.text), suffix.part});
    }
  }
  for (const absl::string_view name : library.other_roots) {
    variables.push_back({std::string(name), Part::kRoot});
  }
  return variables;
}

std::string CacheValue(const CacheEntries& entries, absl::string_view name) {
  for (const auto& [entry, value] : entries) {
    if (entry == name) return value;
  }
  return "";
}

NamedValues NamedByEnvironment(const Library& library, const os::Environment& env) {
  NamedValues values;
  for (Variable& variable : VariablesOf(library)) {
    std::string value = UsersValue(variable.name, env);
    if (variable.name == "CUDACXX") value = ToolkitOfCudaCxx(value, env);
    if (!Unquote(value).empty()) {
      values.push_back({FromVariable(variable.name), variable.part, std::move(value)});
    }
  }
  return values;
}

NamedValues NamedByCMake(const Library& library, const CacheEntries& entries) {
  NamedValues values;
  const auto take = [&](absl::string_view wanted, Part part) {
    for (const auto& [name, value] : entries) {
      if (!absl::EqualsIgnoreCase(name, wanted)) continue;
      const bool is_unset = Unquote(value).empty() || absl::EndsWith(value, "NOTFOUND");
      if (!is_unset) values.push_back({{Origin::Kind::kCMakeCache, name}, part, value});
    }
  };
  if (absl::c_any_of(entries, [&](const auto& entry) { return HasPrefix(entry.first, library); })) {
    for (const Suffix& suffix : kCacheSuffixes) {
      take(absl::StrCat(library.prefix, suffix.text), suffix.part);
    }
    // Entries that name a library file go first. Those are results of find_library, whereas a
    // directory is only a hint to it.
    absl::c_stable_partition(values, [](const NamedValue& named) {
      return named.part == Part::kBinaries && !LinkNameOf(named.value).empty();
    });
  }
  for (const absl::string_view name : library.cache_roots) take(name, Part::kRoot);
  return values;
}

bool MayNameInstall(absl::string_view entry) {
  return absl::c_any_of(Libraries(), [&](const Library& library) {
    if (!HasPrefix(entry, library)) return absl::c_linear_search(library.cache_roots, entry);
    return absl::c_any_of(kCacheSuffixes, [&](const Suffix& suffix) {
      return absl::EqualsIgnoreCase(entry.substr(library.prefix.size()), suffix.text);
    });
  });
}

Words PathsIn(absl::string_view value, absl::string_view home) {
  // A name that really holds a blank, a quote or a separator is taken as it is.
  for (const absl::string_view whole : {value, Unquote(value)}) {
    const std::string path = ExpandHome(whole, home);
    if (path.empty()) continue;
    const bool may_be_list = absl::c_any_of(
        absl::string_view(":;\"' \t\r"), [&](char c) { return path.find(c) != std::string::npos; });
    if (!may_be_list || os::Exists(path)) return {Tidy(path)};
  }
  Words paths;
  for (const absl::string_view item :
       absl::StrSplit(value, absl::ByAnyChar(":;\n"), absl::SkipEmpty())) {
    const absl::string_view bare = StripLooseQuotes(item);
    if (!bare.empty()) paths.push_back(Tidy(ExpandHome(bare, home)));
  }
  return paths;
}

absl::string_view Unquote(absl::string_view text) {
  constexpr std::pair<absl::string_view, absl::string_view> kQuotes[] = {
      {"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};
  text = absl::StripAsciiWhitespace(text);
  for (const auto& [open, close] : kQuotes) {
    if (text.size() >= open.size() + close.size() && absl::StartsWith(text, open) &&
        absl::EndsWith(text, close)) {
      return absl::StripAsciiWhitespace(
          text.substr(open.size(), text.size() - open.size() - close.size()));
    }
  }
  return text;
}

std::string Naming::Fingerprint() const {
  Words parts = {home, relative_to};
  Words paths;
  for (const NamedValues* level : {&setting, &cmake, &environment}) {
    for (const NamedValue& named : *level) {
      Append(parts, {named.origin.Text(), named.value});
      for (const std::string& path : PathsIn(named.value, home)) {
        if (AddOnce(paths, path)) parts.push_back(os::Stamp(JoinPath(relative_to, path)));
      }
    }
  }
  return Digest(parts);
}

Words AbsolutePathsIn(absl::string_view value, const os::Environment& env) {
  Words paths = PathsIn(value, env.Get("HOME"));
  std::erase_if(paths, [](const std::string& path) { return !IsAbsolute(path); });
  return paths;
}

}  // namespace cushim
