// What a log says about the build that wrote it. No program that a log names is ever run.
#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/build/build_system.h"

namespace cushim {

struct LogFacts {
  BuildSystem::Id system = BuildSystem::kNone;
  bool uses_find_cuda = false;
  bool compiles_cuda = false;
  bool clang_compiles_cuda = false;
  bool builds_with_torch = false;  // PyTorch's own tools choose the number of jobs.
  bool runs_python = false;
  std::string nvcc;
  std::string toolkit_root;  // Taken from a path into the toolkit, for a log that names no nvcc.
  std::string cuda_version;
  std::string torch_cuda_version;
  std::string host_compiler;
  std::map<std::string, std::string> variables;  // Those that name an install, as last set.

  void AddLine(absl::string_view line);
  bool names_toolkit() const { return !nvcc.empty() || !cuda_version.empty(); }
};

}  // namespace cushim
