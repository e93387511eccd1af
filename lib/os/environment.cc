#include "lib/os/environment.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim::os {
namespace {

bool IsEntryFor(absl::string_view entry, absl::string_view name) {
  return entry.size() > name.size() && entry[name.size()] == '=' && absl::StartsWith(entry, name);
}

}  // namespace

Environment::Environment(const Words& assignments) {
  for (const std::string& assignment : assignments) Assign(assignment);
}

Environment Environment::Inherited() {
  Environment env;
  size_t count = 0;
  while (environ[count] != nullptr) ++count;
  env.entries_.assign(environ, environ + count);
  return env;
}

const absl::string_view* Environment::Find(absl::string_view name) const {
  for (const absl::string_view& entry : entries_) {
    if (IsEntryFor(entry, name)) return &entry;
  }
  return nullptr;
}

absl::string_view Environment::Get(absl::string_view name) const {
  const absl::string_view* entry = Find(name);
  if (entry == nullptr) return {};
  return entry->substr(name.size() + 1);
}

bool Environment::IsSet(absl::string_view name) const { return Find(name) != nullptr; }

void Environment::Assign(std::string assignment) {
  owned_.push_back(std::make_shared<const std::string>(std::move(assignment)));
  const absl::string_view entry = *owned_.back();
  Unset(entry.substr(0, entry.find('=')));
  entries_.push_back(entry);
}

void Environment::Unset(absl::string_view name) {
  std::erase_if(entries_, [name](absl::string_view entry) { return IsEntryFor(entry, name); });
}

Words Environment::NamesChangedSince(const Environment& before) const {
  Words names;
  for (const absl::string_view entry : entries_) {
    if (!absl::c_linear_search(before.entries_, entry))
      names.emplace_back(entry.substr(0, entry.find('=')));
  }
  absl::c_sort(names);
  return names;
}

Words Environment::PathDirectories() const {
  if (!IsSet("PATH")) return {"/bin", "/usr/bin"};
  return SearchPathEntries(Get("PATH"));
}

std::string Environment::FindProgram(const std::string& name) const {
  if (absl::StrContains(name, "/")) {
    if (IsExecutable(name)) return name;
    return "";
  }
  for (const std::string& dir : PathDirectories()) {
    std::string path = JoinPath(dir, name);
    if (IsExecutable(path)) return path;
  }
  return "";
}

std::string Environment::BaseDirectory(absl::string_view variable,
                                       absl::string_view under_home) const {
  if (IsAbsolute(Get(variable))) return Tidy(Get(variable));
  if (IsAbsolute(Get("HOME"))) return Tidy(JoinPath(Get("HOME"), under_home));
  return "";
}

std::string Environment::TemporaryDirectory() const {
  std::string dir = Tidy(Get("TMPDIR"));
  if (IsAbsolute(dir) && IsDirectory(dir)) return dir;
  return "/tmp";
}

Words SearchPathEntries(absl::string_view value) {
  Words entries;
  if (value.empty()) return entries;
  for (size_t start = 0; start <= value.size();) {
    const size_t end = std::min(value.find(':', start), value.size());
    absl::string_view entry = value.substr(start, end - start);
    if (entry.empty()) entry = ".";
    entries.emplace_back(entry);
    start = end + 1;
  }
  return entries;
}

}  // namespace cushim::os
