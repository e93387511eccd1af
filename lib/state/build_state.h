// The directory in which one build's state is kept. Losing any of it costs only time and history,
// so nothing here reports failure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/os/environment.h"
#include "lib/state/record.h"
#include "lib/util/text.h"

namespace cushim {

class BuildState {
 public:
  // A CMake build keeps its state with it. Any other directory may be a source tree.
  BuildState(const std::string& build_dir, bool is_cmake, const os::Environment& env,
             bool writable);

  // Where the state is, or would be.
  const std::string& dir() const { return dir_.empty() ? own_dir_ : dir_; }

  // A name is a file in the directory, or "group/file". A group is pruned as it grows.
  std::optional<Record> Load(std::string_view format, std::string_view name) const;
  void Save(std::string_view format, std::string_view name, const Record& record);
  void Remove(std::string_view name);
  Words NamesIn(std::string_view group) const;

  // True for the first caller with this `topic`, among all of the build's processes.
  bool MarkPrinted(const Words& topic);

 private:
  Words SharedDirs() const;
  std::string PathForWriting(std::string_view name);

  const os::Environment& env_;
  std::string build_dir_;
  std::string own_dir_;
  std::string dir_;  // Empty until a trusted one exists.
  bool writable_;
};

}  // namespace cushim
