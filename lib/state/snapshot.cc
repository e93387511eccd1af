#include "lib/state/snapshot.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

using FileType = os::FileStatus::Type;

// Each path is stored as "input=STAMP CONTENT PATH", where the content is a digest.
constexpr absl::string_view kInputKey = "input";

std::string ContentOf(const std::string& path, FileType type) {
  switch (type) {
    case FileType::kAbsent:
      return "";
    case FileType::kFile:
      return absl::StrCat("f", os::DigestOfFile(path));
    case FileType::kDirectory:
    case FileType::kSymlink:
    case FileType::kOther:
      return absl::StrCat("d", Digest({os::RealPath(path)}));
  }
  return "";
}

// Whether the file that had the status `before` has been neither written to nor replaced.
bool IsUntouchedFile(const std::string& path, const os::FileStatus& before) {
  os::FileStatus now = os::StatusOf(path);
  // Package managers add and remove hard links to a file while others read it, which moves the
  // file's change time.
  if (now.links != before.links || now.links > 1) {
    now.links = before.links;
    now.changed = before.changed;
  }
  return now == before;
}

}  // namespace

// Callers take the status before they read the content, so that a write in between shows as a later
// change.
Snapshot::Item Snapshot::Glance(const std::string& path) {
  const int64_t now = os::FileClock();
  Item item = {.status = os::LinkStatusOf(path)};
  item.is_symlink = item.status.type == FileType::kSymlink;
  if (item.is_symlink) item.status = os::StatusOf(path);
  if (!item.status.ChangedSince(now)) item.stamp = item.status.stamp();
  return item;
}

const Snapshot::Item& Snapshot::Add(const std::string& path) {
  const auto [at, is_new] = items_.try_emplace(path);
  if (is_new) {
    at->second = Glance(path);
    at->second.content = ContentOf(path, at->second.status.type);
  }
  return at->second;
}

absl::StatusOr<std::string> Snapshot::Read(const std::string& path) {
  Item item = Glance(path);
  ASSIGN_OR_RETURN(std::string text, os::ReadFile(path));
  item.content = absl::StrCat("f", DigestOfBytes(text));
  items_.try_emplace(path, std::move(item));
  return text;
}

void Snapshot::RemoveBelow(const std::string& dir) {
  std::erase_if(items_, [&](const auto& entry) { return IsWithin(entry.first, dir); });
}

Snapshot::Change Snapshot::Refresh() {
  Change change = Change::kNone;
  for (auto& [path, item] : items_) {
    Item now = Glance(path);
    if (item.stamp.empty() || now.stamp != item.stamp) {
      if (ContentOf(path, now.status.type) != item.content) return Change::kChanged;
      if (item.is_file()) change = Change::kTouched;
    }
    now.content = std::move(item.content);
    item = std::move(now);
  }
  return change;
}

bool Snapshot::HasFileNewerThan(int64_t time) const {
  return absl::c_any_of(items_, [&](const auto& entry) {
    const os::FileStatus& status = entry.second.status;
    return status.type == FileType::kFile && status.ChangedSince(time);
  });
}

bool Snapshot::IsUntouched() const {
  if (!Holds()) return false;
  return absl::c_all_of(items_, [](const auto& entry) {
    const auto& [path, item] = entry;
    return item.status.type != FileType::kFile || IsUntouchedFile(path, item.status);
  });
}

void Snapshot::AppendTo(Record& record) const {
  for (const auto& [path, item] : items_)
    record.emplace_back(kInputKey, absl::StrCat(item.stamp, " ", item.content, " ", path));
}

Snapshot Snapshot::From(const Record& record) {
  Snapshot snapshot;
  for (const auto& [key, value] : record) {
    if (key != kInputKey) continue;
    Words fields = absl::StrSplit(value, absl::MaxSplits(' ', 2));
    fields.resize(3);
    snapshot.items_.emplace_hint(
        snapshot.items_.end(), std::move(fields[2]),
        Item{.stamp = std::move(fields[0]), .content = std::move(fields[1])});
  }
  return snapshot;
}

}  // namespace cushim
