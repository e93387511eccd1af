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

// The program that the link at `file` hides on PATH; empty if there is none.
std::string NextOnPath(const std::string& file, const os::Environment& env) {
  Words dirs = env.PathDirectories();
  // A program that comes before the link on PATH may be the very wrapper that ran the link.
  const auto own = absl::c_find_if(
      dirs, [&](const std::string& dir) { return os::SameFile(dir, Dirname(file)); });
  if (own != dirs.end()) dirs.erase(dirs.begin(), own);
  for (const std::string& dir : dirs) {
    std::string other = JoinPath(dir, Basename(file));
    if (os::IsExecutable(other) && !IsCushim(other)) return other;
  }
  return "";
}

// A compiler link is a script that ends in its record, or else a symlink whose record is in
// ../aliases, under the name by which it was called.
//
// The record's owner is not checked. A record is as trustworthy as the link itself, and
// `sudo make install` must find the same compiler as `make` did.
std::optional<Record> ReadLinkRecord(const std::string& file) {
  std::string link = CompilerLinkAt(file);
  if (link.empty()) link = file;
  const bool is_script = os::ReadHead(link, 2) == "#!";
  if (!is_script) {
    const std::string path = absl::StrCat(Dirname(link), "/../aliases/", Basename(file));
    return Deserialize(kCompilerLinkFormat, os::ReadFile(path).value_or(""));
  }
  const std::string script = os::ReadFile(link).value_or("");
  const size_t newline = script.rfind(absl::StrCat("\n", kCompilerLinkFormat, "\n"));
  if (newline == std::string::npos) return std::nullopt;
  return Deserialize(kCompilerLinkFormat, script.substr(newline + 1));
}

}  // namespace

std::string CompilerLinkRecord(const CompilerLink& link) {
  Record record;
  AddEach(record, "word", link.command);
  AddEach(record, "default", link.defaults);
  return Serialize(kCompilerLinkFormat, record);
}

std::optional<CompilerLink> ReadCompilerLink(const std::string& file, const os::Environment& env) {
  const std::optional<Record> record = ReadLinkRecord(file);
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
  if (!IsCompilerLink(file)) return file;
  const std::optional<CompilerLink> link = ReadCompilerLink(file, env);
  if (!link || link->command.empty()) return file;
  return link->command.back();
}

bool IsLinkDirectory(const std::string& dir) {
  return !os::ReadLink(JoinPath(dir, kLauncherLink)).empty();
}

void RemoveLinksFromPath(os::Environment& env) {
  Words dirs = env.PathDirectories();
  const size_t removed = std::erase_if(dirs, IsLinkDirectory);
  if (removed > 0) env.Set("PATH", absl::StrJoin(dirs, ":"));
}

}  // namespace cushim
