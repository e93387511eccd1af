// The directories and symlinks that the kernel passes through to reach some files.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/os/files.h"

namespace cushim::os {

class PathSnapshot {
 public:
  // Notes the directories and symlinks on the way to `path`, and on the way to each symlink's
  // target. A regular file itself is not noted.
  void Add(const std::string& path);

  // While this digest of the symlinks stays the same, so does the real path of each file.
  std::string DigestOfLinks() const;

  bool HasLinkNewerThan(int64_t time) const;

  // Whether no symlink or directory was replaced since it was added, even if it was put back.
  bool IsUntouched() const;

 private:
  std::map<std::string, FileStatus> directories_;
  std::map<std::string, FileStatus> links_;
};

}  // namespace cushim::os
