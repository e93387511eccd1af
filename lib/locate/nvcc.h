// The CUDA compilers on this machine. Each limit is read from the toolkit itself, so that none goes
// out of date.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/naming.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Nvcc {
  std::string file;  // The real one, behind any wrapper.
  std::string root;
  std::string version;
  std::string include_dir;
  Words named_by;       // "PATH", a variable, or a CMake cache entry. Empty if it was only found.
  Words architectures;  // "75", "90a", ..., in rising order.
  Words standards;      // "03", "11", ...
  Words options;        // Without their dashes.
  int newest_gcc = 0;   // The newest major version that it accepts; 0 if it does not say.
  int newest_clang = 0;

  bool found() const { return !file.empty(); }
  // `family` is "gcc" or "clang". 0 if the toolkit states no limit for it.
  int NewestAccepted(absl::string_view family) const;
};

// The nvcc that running `file` leads to. Not found if it belongs to no toolkit.
Nvcc NvccAt(const std::string& file, const os::Environment& env);

// The nvccs that CMake's cache or the environment names, and then all others in sight.
std::vector<Nvcc> NvccsInSight(const CacheEntries& cache, const os::Environment& env);

// CMake, PyTorch and Make each have their own way to choose an nvcc.
enum class NvccUser { kCMake, kPyTorch, kMake };

// The nvcc that `user` takes if the project has no say. Its `named_by` is the setting that decides.
Nvcc NvccTakenBy(NvccUser user, const CacheEntries& cache, const os::Environment& env);

// "CUDA 12.4 (FILE, from PATH)".
std::string Describe(const Nvcc& nvcc);

}  // namespace cushim
