#include "lib/state/alias.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/state/record.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr absl::string_view kAliasFormat = "cushim-alias 1";

std::string NextOnPath(const std::string& file, const os::Environment& env) {
  Words dirs = env.PathDirectories();
  // What comes before the alias has had its turn: it may be the very wrapper that ran it.
  const auto own = absl::c_find_if(
      dirs, [&](const std::string& dir) { return os::SameFile(dir, Dirname(file)); });
  if (own != dirs.end()) dirs.erase(dirs.begin(), own);
  for (const std::string& dir : dirs) {
    std::string other = JoinPath(dir, Basename(file));
    if (os::IsExecutable(other) && !IsCushim(other)) {
      return other;
    }
  }
  return "";
}

}  // namespace

std::vector<Entry> AliasEntries(const std::string& name, const Alias& alias,
                                const std::string& cushim) {
  Record record;
  AddEach(record, "word", alias.command);
  AddEach(record, "default", alias.defaults);
  return {{absl::StrCat("bin/", name), Entry::Type::kSymlink, cushim},
          {absl::StrCat("aliases/", name), Entry::Type::kFile, Serialize(kAliasFormat, record)}};
}

std::optional<Alias> ReadAlias(const std::string& file, const os::Environment& env) {
  // Not LoadRecord: the record is as trustworthy as the symlink beside it, and `sudo make install`
  // must find the same compiler as `make` did.
  const std::string text = os::ReadFile(absl::StrCat(Dirname(IsAlias(file) ? AliasAt(file) : file),
                                                     "/../aliases/", Basename(file)))
                               .value_or("");
  Alias alias;
  for (const auto& [key, value] : Deserialize(kAliasFormat, text).value_or(Record())) {
    if (key == "word") alias.command.push_back(value);
    if (key == "default") alias.defaults.push_back(value);
  }
  if (!alias.command.empty() || Basename(file) == kLauncherAlias) return alias;
  std::string next = NextOnPath(file, env);
  if (next.empty()) return std::nullopt;
  return Alias{.command = {std::move(next)}};
}

std::string RealProgram(const std::string& file, const os::Environment& env) {
  const std::optional<Alias> alias = IsAlias(file) ? ReadAlias(file, env) : std::nullopt;
  return alias && !alias->command.empty() ? alias->command.back() : file;
}

bool IsLinkDirectory(const std::string& dir) {
  return !os::ReadLink(JoinPath(dir, kLauncherAlias)).empty();
}

}  // namespace cushim
