// The files that a build will generate, and the target to build for each.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/build/build.h"
#include "lib/util/text.h"

namespace cushim {

// `path` with the symlinks of its existing part resolved and its ".." folded, so that two names of
// a file that is yet to be made compare equal.
std::string FuturePath(const std::string& path);

class BuildOutputs {
 public:
  explicit BuildOutputs(const Build& build);

  // False if the build is neither Ninja's nor that of CMake's Makefiles.
  bool known() const { return known_; }

  // The target that makes `name` in one of `dirs`, which are future paths; empty if none does.
  std::string TargetFor(const Words& dirs, const std::string& name) const;

 private:
  struct Output {
    std::string path;
    std::string target;
  };

  void ReadNinja(const Build& build);
  void ReadMakefiles(const Words& target_dirs);
  void Add(const std::string& path, const std::string& target);

  absl::flat_hash_map<std::string, std::vector<Output>> by_file_name_;
  absl::flat_hash_map<std::string, std::string> future_dirs_;
  bool known_ = false;
};

}  // namespace cushim
