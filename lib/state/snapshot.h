// What some paths held at one moment, so that a later command can tell whether they still do.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/os/files.h"
#include "lib/util/record.h"

namespace cushim {

class Snapshot {
 public:
  struct Item {
    os::FileStatus status;  // Not stored.
    std::string stamp;      // Empty if the file was too new for its times to prove anything.
    // "f" and a digest of a file's text, or "d" and a digest of the real path of anything else.
    // Empty if the path held nothing.
    std::string content;
    bool is_symlink = false;  // Not stored.

    bool is_file() const { return content.starts_with('f'); }
  };

  // The status and the stamp of `path`, without its content.
  static Item Glance(const std::string& path);

  // Notes what `path` holds now, unless it has been noted already. A path may hold nothing.
  const Item& Add(const std::string& path);

  // Reads a file, and notes the text that it returns, unless the path has been noted already.
  absl::StatusOr<std::string> Read(const std::string& path);

  // Takes over the paths of `other` that have not been noted here.
  void Merge(Snapshot other) { items_.merge(other.items_); }

  void RemoveBelow(const std::string& dir);

  const std::map<std::string, Item>& items() const { return items_; }

  enum class Change {
    kNone,
    kTouched,  // Each path holds the same, but a file had to be read to see that.
    kChanged,
  };

  // Compares each path with what it holds now, and takes over the status of those that are the
  // same.
  Change Refresh();

  // Whether each path holds the same as it did. A file that was only touched does.
  bool Holds() const { return Snapshot(*this).Refresh() != Change::kChanged; }

  // Whether a file may have changed between `time` and the moment at which it was noted.
  bool HasFileNewerThan(int64_t time) const;

  // Whether no file was written to or replaced since it was noted, even if it was put back.
  bool IsUntouched() const;

  void AppendTo(Record& record) const;
  static Snapshot From(const Record& record);

 private:
  std::map<std::string, Item> items_;
};

}  // namespace cushim
