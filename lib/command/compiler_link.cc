#include "lib/command/compiler_link.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/record.h"

namespace cushim {
namespace {

constexpr absl::string_view kCompilerLinkFormat = "cushim-alias 1";

std::string NextOnPath(const std::string& file, const os::Environment& env) {
  Words dirs = env.PathDirectories();
  // What comes before the link has had its turn: it may be the very wrapper that ran it.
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

std::string CompilerLinkRecord(const CompilerLink& link) {
  Record record;
  AddEach(record, "word", link.command);
  AddEach(record, "default", link.defaults);
  return Serialize(kCompilerLinkFormat, record);
}

std::optional<CompilerLink> ReadCompilerLink(const std::string& file, const os::Environment& env) {
  // The record is as trustworthy as the link itself, whoever owns it: `sudo make install` must find
  // the same compiler as `make` did.
  const std::string at = IsCompilerLink(file) ? CompilerLinkAt(file) : file;
  const bool is_script = os::ReadHead(at, 2) == "#!";
  const std::string text =
      os::ReadFile(is_script ? at : absl::StrCat(Dirname(at), "/../aliases/", Basename(file)))
          .value_or("");
  const size_t start =
      is_script ? text.rfind(absl::StrCat("\n", kCompilerLinkFormat, "\n")) + 1 : 0;
  const std::optional<Record> record = Deserialize(kCompilerLinkFormat, text.substr(start));
  CompilerLink link;
  for (const auto& [key, value] : record.value_or(Record())) {
    if (key == "word") link.command.push_back(value);
    if (key == "default") link.defaults.push_back(value);
  }
  if (record || Basename(file) == kLauncherLink) return link;
  std::string next = NextOnPath(file, env);
  if (next.empty()) return std::nullopt;
  return CompilerLink{.command = {std::move(next)}};
}

std::string RealProgram(const std::string& file, const os::Environment& env) {
  const std::optional<CompilerLink> link =
      IsCompilerLink(file) ? ReadCompilerLink(file, env) : std::nullopt;
  return link && !link->command.empty() ? link->command.back() : file;
}

bool IsLinkDirectory(const std::string& dir) {
  return !os::ReadLink(JoinPath(dir, kLauncherLink)).empty();
}

void RemoveLinksFromPath(os::Environment& env) {
  Words dirs = env.PathDirectories();
  if (std::erase_if(dirs, IsLinkDirectory) > 0) env.Set("PATH", absl::StrJoin(dirs, ":"));
}

}  // namespace cushim
