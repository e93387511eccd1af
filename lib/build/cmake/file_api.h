// What CMake's file API says of each target: its include directories and its dependencies.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/util/text.h"

namespace cushim {

struct TargetModel {
  struct Include {
    std::string dir;
    std::string place;  // "CMakeLists.txt:12", where the target got it; may be empty.
  };

  std::string name;
  std::vector<Include> includes;
  Words dependencies;
};

// Fails with NotFound if CMake has written no reply for the build.
absl::StatusOr<std::vector<TargetModel>> ReadFileApi(const std::string& build_dir);

// The shell command that makes CMake write a reply.
std::string FileApiCommand(const std::string& build_dir);

}  // namespace cushim
