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

bool IsTrusted(const View& view, const std::string& path) {
  if (view.build_dir.empty()) return os::IsPrivate(path);
  return os::IsAsSafeAs(path, view.build_dir);
}

bool IsInPlace(const View& view) {
  return IsTrusted(view, view.path) && os::IsDirectory(view.path);
}

absl::Status MakeParentOf(const View& view) {
  const std::string parent = Dirname(view.path);
  if (view.build_dir.empty()) return MakeTrustedDirectory(parent);
  return MakeDirectoryInBuild(parent, view.build_dir);
}

absl::Status MakeDirectories(const View& view, const std::string& dir) {
  if (view.build_dir.empty()) return os::MakeDirectories(dir);
  if (os::IsDirectory(dir)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectories(view, Dirname(dir)));
  return os::MakeDirectoryLike(dir, view.build_dir);
}

// Adds the files and symlinks under `root`/`below` to `entries`, named by their paths from `root`.
void ReadEntries(const std::string& root, const std::string& below,
                 std::vector<ViewEntry>& entries) {
  for (const std::string& file : os::List(JoinPath(root, below))) {
    const std::string name = JoinPath(below, file);
    const std::string path = JoinPath(root, name);
    if (std::string target = os::ReadLink(path); !target.empty()) {
      entries.push_back({name, ViewEntry::Type::kSymlink, std::move(target)});
    } else if (os::IsDirectory(path)) {
      ReadEntries(root, name, entries);
    } else if (os::IsExecutable(path)) {
      entries.push_back({name, ViewEntry::Type::kScript, os::ReadFile(path).value_or("")});
    } else {
      entries.push_back({name, ViewEntry::Type::kFile, os::ReadFile(path).value_or("")});
    }
  }
}

bool IsIntact(const View& view, const std::string& path, const ViewEntry& entry) {
  if (entry.type == ViewEntry::Type::kSymlink) return os::ReadLink(path) == entry.content;
  if (entry.type == ViewEntry::Type::kScript && !os::IsExecutable(path)) return false;
  const absl::StatusOr<std::string> text = os::ReadFile(path);
  return text.ok() && *text == entry.content && IsTrusted(view, path);
}

// The first component of each entry's name below `prefix`.
Words NamesUnder(const View& view, const std::string& prefix) {
  Words names;
  for (const ViewEntry& entry : view.entries) {
    if (!absl::StartsWith(entry.name, prefix)) continue;
    const std::string rest = entry.name.substr(prefix.size());
    names.push_back(rest.substr(0, rest.find('/')));
  }
  absl::c_sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

absl::Status WriteViewEntry(const ViewEntry& entry, const std::string& path) {
  if (entry.type == ViewEntry::Type::kSymlink) return os::MakeSymlink(entry.content, path);
  if (entry.type == ViewEntry::Type::kScript)
    return os::WriteAtomically(path, entry.content, os::Access::kExecutable);
  return os::WriteAtomically(path, entry.content, os::Access::kPrivate);
}

// Writes the entry in a new directory below `drafts`, and then renames it to `path`, so that no
// compiler sees half of it. Both must be on one file system.
absl::Status ReplaceViewEntry(const View& view, const ViewEntry& entry, const std::string& path,
                              const std::string& drafts) {
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(drafts, "draft-"));
  const std::string draft = JoinPath(scratch.path(), "entry");
  RETURN_IF_ERROR(WriteViewEntry(entry, draft));
  RETURN_IF_ERROR(MakeDirectories(view, Dirname(path)));
  // A rename cannot replace a directory with a file.
  if (os::IsDirectory(path) && os::ReadLink(path).empty()) os::Remove(path);
  return os::Rename(draft, path);
}

// Removes what does not belong to the view from each directory of `root` that holds an entry.
void RemoveStrays(const View& view, const std::string& root) {
  Words dirs = {""};
  for (const ViewEntry& entry : view.entries) {
    if (absl::StrContains(entry.name, "/")) AddOnce(dirs, absl::StrCat(Dirname(entry.name), "/"));
  }
  for (const std::string& dir : dirs) {
    const Words wanted = NamesUnder(view, dir);
    for (const std::string& name : os::List(JoinPath(root, dir))) {
      if (!absl::c_binary_search(wanted, name)) os::Remove(JoinPath(root, absl::StrCat(dir, name)));
    }
  }
}

// Makes `root` hold the view's entries and nothing else. Intact entries are left alone, because a
// compiler may be reading them.
absl::Status Mend(const View& view, const std::string& root, const std::string& drafts) {
  for (const ViewEntry& entry : view.entries) {
    const std::string path = JoinPath(root, entry.name);
    if (!IsIntact(view, path, entry)) RETURN_IF_ERROR(ReplaceViewEntry(view, entry, path, drafts));
  }
  RemoveStrays(view, root);
  return absl::OkStatus();
}

}  // namespace

absl::Status EnsureView(const View& view) {
  RETURN_IF_ERROR(MakeParentOf(view));
  const std::string parent = Dirname(view.path);
  // A new view is built in a draft and renamed into place, so that no compiler sees half of it.
  if (!IsInPlace(view)) {
    ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                     os::TemporaryDirectory::Create(parent, "draft-"));
    const std::string draft = JoinPath(scratch.path(), "view");
    RETURN_IF_ERROR(MakeDirectories(view, draft));
    RETURN_IF_ERROR(Mend(view, draft, scratch.path()));
    // Losing the race to another process is as good as winning it.
    const bool is_placed = os::Rename(draft, view.path).ok() || IsInPlace(view);
    if (!is_placed) {
      // Something untrusted has the view's name. It is moved into the scratch directory, to be
      // removed with that.
      os::Rename(view.path, JoinPath(scratch.path(), "untrusted")).IgnoreError();
      os::Rename(draft, view.path).IgnoreError();
      if (!IsInPlace(view))
        return absl::PermissionDeniedError(absl::StrCat("cannot replace ", view.path));
    }
  }
  return Mend(view, view.path, parent);
}

View ReadView(const std::string& path) {
  View view = {path};
  ReadEntries(path, "", view.entries);
  return view;
}

View MakeView(const std::string& parent, std::vector<ViewEntry> entries) {
  Words parts;
  for (const ViewEntry& entry : entries) {
    const char* type = entry.type == ViewEntry::Type::kSymlink ? "link" : "file";
    Append(parts, {entry.name, type, entry.content});
  }
  // The version is in the name, so views of different formats can share a directory.
  return {JoinPath(parent, absl::StrCat("v1-", Digest(parts))), std::move(entries)};
}

}  // namespace cushim
