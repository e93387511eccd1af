// All that a cause may ask about the machine and the build directory. A unit test answers from
// plain data; local_machine.h answers from the real ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/locate/host_compiler.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/torch.h"
#include "lib/locate/wheels.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/repair/remedy.h"
#include "lib/util/text.h"

namespace cushim {

// A small program that is really compiled and linked.
struct Trial {
  Words compiler;                    // The compiler and its flags.
  const Install* install = nullptr;  // If set, the program uses this library instead of CUDA.
};

struct TrialResult {
  enum class Kind { kPassed, kFailed, kNotRun };
  Kind kind = Kind::kPassed;
  std::string errors;  // What the compiler printed, or why it was not run.

  bool passed() const { return kind == Kind::kPassed; }
};

class Machine {
 public:
  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  virtual const os::Environment& env() = 0;
  virtual const Build& build() = 0;
  virtual CacheEntries WholeCMakeCache() = 0;  // Empty outside a CMake build.
  virtual size_t CoreCount() = 0;

  virtual Words Glob(const std::string& root, absl::string_view pattern) = 0;
  virtual std::string RealPath(const std::string& path) = 0;
  virtual bool Exists(const std::string& path) = 0;
  virtual std::string Read(const std::string& path) = 0;  // Empty if it cannot be read.
  virtual os::ElfFile ReadElf(const std::string& path) = 0;
  virtual const Words& SymbolsDefinedBy(const std::string& path) = 0;

  // Every nvcc in sight, with those that a setting names first.
  virtual const std::vector<Nvcc>& Nvccs() = 0;
  virtual Nvcc NvccAt(const std::string& program) = 0;
  virtual Nvcc NvccTakenBy(NvccUser user) = 0;
  virtual std::vector<HostCompiler> HostCompilers() = 0;
  virtual HostCompiler HostCompilerAt(const std::string& program) = 0;
  virtual std::string HostCompilerOf(const Invocation& nvcc) = 0;

  virtual TrialResult Try(const Trial& trial) = 0;

  // Every install in sight, with the one in use first.
  virtual const std::vector<Install>& Installs(const Library& library) = 0;
  // The install whose headers the command compiles with; `*via` then says how it reaches them. If
  // it reaches none, the install that a repair would add, and `*via` is left alone. `via` may be
  // null.
  virtual Install InstallInUse(const Library& library, Via* via) = 0;
  // What the launcher would add. A part of CUDA comes from the toolkit at `root`, if that is not
  // empty.
  virtual RemedyResult Remedy(const Need& need, const std::string& root) = 0;
  virtual Naming NamingOf(const Library& library) = 0;
  // The text of the library's own headers, without comments.
  virtual const std::string& HeaderText(const Install& install) = 0;
  // The header or library of that name in the toolkit, outside the library table; else empty.
  virtual std::string ToolkitFile(const Install& toolkit, const std::string& name) = 0;

  virtual std::optional<Torch> ActiveTorch() = 0;
  virtual Words SitePackages() = 0;
  virtual std::vector<WheelClash> WheelClashes(const std::string& site) = 0;
};

}  // namespace cushim
