// The files that a compile reads, the symlinks that lead to them, and the directories in which it
// looks for headers. Tells whether a later compile, or the real one, would find the same.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "lib/command/search_order.h"
#include "lib/os/name_watch.h"
#include "lib/os/path_snapshot.h"
#include "lib/state/snapshot.h"
#include "lib/util/record.h"
#include "lib/util/text.h"

namespace cushim {

// An #include or a __has_include.
struct HeaderLookup {
  std::string name;
  std::string beside;  // For a quoted name, the directory of the file that has it.

  bool operator==(const HeaderLookup&) const = default;
  bool operator<(const HeaderLookup& other) const {
    return std::tie(name, beside) < std::tie(other.name, other.beside);
  }
};

class FileInputs {
 public:
  Snapshot& files() { return files_; }
  const Snapshot& files() const { return files_; }

  // Notes and returns each path at which one of the `lookups` finds something, including the copies
  // that an earlier directory hides.
  Words Search(const std::set<HeaderLookup>& lookups, const SearchList& list);

  // Says that some lookups are unknown, so any header that comes or goes disturbs an InputWatch.
  void ExpectOtherLookups() { has_other_lookups_ = true; }

  // Call this once, after all files and lookups have been added.
  void Complete();

  // Whether something may have changed between `time` and the moment at which it was noted.
  bool MayHaveChangedSince(int64_t time) const;

  // Compares the files, symlinks and directories with the disk.
  Snapshot::Change Refresh();

  void AppendTo(Record& record) const;
  static FileInputs From(const Record& record);

 private:
  friend class InputWatch;

  // Most lookups find nothing, so a directory's listing is noted rather than each absent path.
  struct Directory {
    std::string stamp;
    std::string digest;  // Of those of its names that are among `names_`.
  };

  // Whether `dir` has an entry `name`. The first question about a directory notes it as searched.
  bool Lists(const std::string& dir, const std::string& name);
  std::string DigestOfNames(const Words& listing) const;
  Words SearchedDirectories() const;
  // Whether no name among `names_` has appeared in a searched directory, or vanished from one.
  bool DirectoriesHold() const;
  std::string DigestOfLayout() const;
  // Fills `paths_` with the directories and symlinks that lead to the files now.
  void TraceRoute();

  Snapshot files_;
  std::map<std::string, Directory> directories_;
  absl::flat_hash_set<std::string> names_;  // Of each file, and of each part of each lookup.
  absl::flat_hash_map<std::string, Words> listings_;  // By directory, until Complete.
  bool has_other_lookups_ = false;
  os::PathSnapshot paths_;
  std::string layout_;  // DigestOfLayout at the time of Complete.
};

// Tells whether an input has changed, appeared or vanished, even if it has been put back since.
class InputWatch {
 public:
  // With an `output`, it also counts as a disturbance if that file is written more than once.
  explicit InputWatch(const FileInputs& inputs, const std::string& output = "");

  // Ends the watch.
  bool IsUndisturbed();

 private:
  const FileInputs& inputs_;
  std::string output_name_;
  os::NameWatch names_;
};

}  // namespace cushim
