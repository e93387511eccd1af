// The CUDA compilers and host compilers on this machine. Each limit is read from the toolkit
// itself, so that none goes out of date.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/diagnose/build_system.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Nvcc {
  std::string file;  // The real one, behind any wrapper.
  std::string root;
  std::string version;
  std::string include_dir;
  Words named_by;  // "PATH", a variable, or a CMake cache entry. Empty if it was only found.

  bool found() const { return !file.empty(); }
};

// The nvcc that running `file` leads to. Not found if it belongs to no toolkit.
Nvcc NvccAt(const std::string& file, const os::Environment& env);
Nvcc NvccUnder(const std::string& root, const os::Environment& env);

// Those that the build or the environment names, and then those in the usual places.
std::vector<Nvcc> NvccsInSight(const Build& build, const os::Environment& env);

// The one that a build system takes if the project has no say. For setuptools, that is PyTorch's
// choice. Its `named_by` is the one setting that decides.
Nvcc NvccTakenBy(BuildSystem system, const Build& build, const os::Environment& env);

// "CUDA 12.4 (FILE, from PATH)".
std::string Describe(const Nvcc& nvcc);

// "75", "90a", ..., in rising order. Empty if nvcc does not say.
Words Architectures(const Nvcc& nvcc, const os::Environment& env);

// "03", "11", ...
Words Standards(const Nvcc& nvcc, const os::Environment& env);

bool HasOption(const Nvcc& nvcc, absl::string_view option, const os::Environment& env);

struct HostCompiler {
  std::string file;
  std::string family;  // "gcc" or "clang"; empty for any other, or for one that does not run.
  int major = 0;
};

HostCompiler HostCompilerAt(const std::string& program, const os::Environment& env);

// The C++ compilers on PATH and in the usual places, with gcc and the newest first.
std::vector<HostCompiler> InstalledHostCompilers(const os::Environment& env);

// The newest major version of a family that the toolkit accepts; 0 if it does not say.
int NewestHostCompiler(const Nvcc& nvcc, absl::string_view family);

// "gcc 12 (FILE)".
std::string Describe(const HostCompiler& compiler);

// Whether version `a` is older than `b`.
bool IsOlder(absl::string_view a, absl::string_view b);

}  // namespace cushim
