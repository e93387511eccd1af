// The C++ compilers that nvcc could run on host code.
#pragma once

#include <string>
#include <vector>

#include "lib/os/environment.h"

namespace cushim {

struct HostCompiler {
  std::string file;
  std::string family;  // "gcc" or "clang"; empty for any other, or for one that does not run.
  int major = 0;
};

HostCompiler HostCompilerAt(const std::string& program, const os::Environment& env);

// The compilers on PATH and in the usual places: gcc before clang, and the newest of each first.
std::vector<HostCompiler> InstalledHostCompilers(const os::Environment& env);

// "gcc 12 (FILE)".
std::string Describe(const HostCompiler& compiler);

}  // namespace cushim
