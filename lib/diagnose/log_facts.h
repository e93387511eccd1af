// What a log says about the build that wrote it. Nothing that it names is ever run.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/diagnose/build_system.h"
#include "lib/finding/finding.h"

namespace cushim {

struct LogFacts {
  BuildSystem system = BuildSystem::kNone;
  bool uses_find_cuda = false;
  std::string nvcc;
  std::string cuda_version;
  std::string torch_cuda_version;
  std::string first_error;  // The first line that reads like one.
  Stage first_error_stage = Stage::kUnknown;

  void AddLine(absl::string_view line);

 private:
  bool wants_next_line_ = false;  // CMake puts the message below "CMake Error at ...:".
};

}  // namespace cushim
