// The directory in which one build's state is kept. Losing any of it costs only time and history,
// so nothing here reports failure.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/util/record.h"
#include "lib/util/text.h"

namespace cushim {

class BuildState {
 public:
  // A CMake build keeps its state with it. Any other directory may be a source tree, so its state
  // is in the user's cache directory.
  BuildState(const Build& build, const os::Environment& env);

  // Where the state is, or would be.
  const std::string& dir() const { return dir_.empty() ? places_[0] : dir_; }
  bool is_in_build() const { return IsInBuild(dir()); }
  // Whether only the build's own users can have written `path`.
  bool IsTrusted(const std::string& path) const;

  // A name is a file in the directory, or "group/file". A group is pruned as it grows.
  std::optional<Record> Load(absl::string_view format, absl::string_view name) const;
  Words NamesIn(absl::string_view group) const;

  void Save(absl::string_view format, absl::string_view name, const Record& record);
  void Remove(absl::string_view name);

  // Keeps the build's other processes from taking the lock until the descriptor is closed.
  os::Descriptor Lock();

  // True for the first caller with this `topic`, among all of the build's processes. If the state
  // cannot be written, true for every caller.
  bool MarkPrinted(const Words& topic);

 private:
  bool IsInBuild(const std::string& path) const;
  absl::Status MakeDirectory(const std::string& dir) const;
  // Sets `dir_`, unless none of the places can be made and trusted.
  void CreateInBestPlace();
  // Makes the directories that `name` needs. Empty if there is nowhere to write.
  std::string PathForWriting(absl::string_view name);

  std::string build_dir_;
  bool is_cmake_;
  Words places_;     // Where the state may be, best first.
  std::string dir_;  // Empty until a trusted one exists.
};

// The directories below `dir` whose state is in the user's cache, as a recursive make leaves it.
Words DirectoriesWithStateBelow(const std::string& dir, const os::Environment& env);

}  // namespace cushim
