#include "lib/state/views.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool IsIntact(const std::string& path, const Entry& entry) {
  if (entry.type == Entry::Type::kSymlink) return os::ReadLink(path) == entry.content;
  const absl::StatusOr<std::string> text = os::ReadFile(path);
  return text.ok() && *text == entry.content && os::IsPrivate(path);
}

// The first component of each entry's name below `prefix`.
Words NamesUnder(const View& view, const std::string& prefix) {
  Words names;
  for (const Entry& entry : view.entries) {
    if (!absl::StartsWith(entry.name, prefix)) continue;
    names.push_back(
        entry.name.substr(prefix.size(), entry.name.find('/', prefix.size()) - prefix.size()));
  }
  absl::c_sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// Mends in place, one atomic step at a time: a compiler may be reading the parts that are right.
absl::Status Mend(const View& view, const std::string& root, const std::string& drafts) {
  Words dirs = {""};
  for (const Entry& entry : view.entries) {
    const std::string path = JoinPath(root, entry.name);
    if (absl::StrContains(entry.name, "/")) AddOnce(dirs, absl::StrCat(Dirname(entry.name), "/"));
    if (IsIntact(path, entry)) continue;
    ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                     os::TemporaryDirectory::Create(drafts, "draft-"));
    const std::string draft = JoinPath(scratch.path(), "entry");
    absl::Status status =
        entry.type == Entry::Type::kSymlink
            ? os::MakeSymlink(entry.content, draft)
            : os::WriteAtomically(draft, entry.content,
                                  entry.type == Entry::Type::kScript ? os::Access::kExecutable
                                                                     : os::Access::kPrivate);
    status.Update(os::MakeDirectories(Dirname(path)));
    if (os::IsDirectory(path) && os::ReadLink(path).empty()) os::Remove(path);
    if (status.ok()) status = os::Rename(draft, path);
    if (!status.ok()) return status;
  }
  for (const std::string& dir : dirs) {
    const Words wanted = NamesUnder(view, dir);
    for (const std::string& name : os::List(JoinPath(root, dir))) {
      if (!absl::c_binary_search(wanted, name)) {
        os::Remove(JoinPath(root, absl::StrCat(dir, name)));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EnsureView(const View& view) {
  const std::string parent = Dirname(view.path);
  RETURN_IF_ERROR(MakeTrustedDirectory(parent));
  if (!os::IsPrivate(view.path) || !os::IsDirectory(view.path)) {
    ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                     os::TemporaryDirectory::Create(parent, "draft-"));
    const std::string draft = JoinPath(scratch.path(), "view");
    absl::Status status = os::MakeDirectories(draft);
    if (status.ok()) status = Mend(view, draft, scratch.path());
    if (!status.ok()) return status;
    // Losing the race to another process is as good as winning it.
    const auto usable = [&] { return os::IsPrivate(view.path) && os::IsDirectory(view.path); };
    if (!os::Rename(draft, view.path).ok() && !usable()) {
      os::Rename(view.path, JoinPath(scratch.path(), "untrusted")).IgnoreError();
      if (status = os::Rename(draft, view.path); !usable()) return status;
    }
  }
  return Mend(view, view.path, parent);
}

View MakeView(const std::string& parent, std::vector<Entry> entries) {
  Words parts;
  for (const Entry& entry : entries) {
    Append(parts,
           {entry.name, entry.type == Entry::Type::kSymlink ? "link" : "file", entry.content});
  }
  // The version is in the name, so views of different formats can share a directory.
  return {JoinPath(parent, absl::StrCat("v1-", Digest(parts))), std::move(entries)};
}

}  // namespace cushim
