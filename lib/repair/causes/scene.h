// What is known about a failure, or about a set-up that may fail: the build, the command or the
// log, and this machine. It also words a change in the language of the build's own system.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/log_facts.h"
#include "lib/diagnose/toolchain.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

// One change, for each kind of build.
struct Change {
  Words cmake;  // Options. Without any, `flags` goes into the project's CMake files.
  Words meson;
  std::string setuptools;         // A whole instruction. Without one, `flags` goes into setup.py.
  std::string flags;              // What to do to the command: "add -fPIC".
  bool changes_compiler = false;  // CMake records its compilers once, outside its cache.
};

class Scene {
 public:
  // With neither a command nor a log, the scene is the set-up as a whole.
  explicit Scene(Resolver& resolver, const Invocation* invocation = nullptr,
                 const LogFacts* log = nullptr);

  Resolver& resolver() const { return resolver_; }
  const os::Environment& env() const { return resolver_.env(); }
  const Build& build() const { return resolver_.build(); }
  const Invocation* invocation() const { return invocation_; }
  const LogFacts* log() const { return log_; }
  BuildSystem system() const { return system_; }
  bool runs_nvcc() const { return invocation_ != nullptr && invocation_->is_nvcc(); }

  // Whether CMake's old FindCUDA module runs nvcc.
  bool uses_find_cuda() const;

  // The command's arguments, and what nvcc's variables add, joined by blanks.
  std::string Arguments() const;

  const std::vector<Nvcc>& toolkits();

  // The nvcc that the build uses. Not found if there is none, or the log's is not on this machine.
  const Nvcc& nvcc();

  // The first toolkit other than that one which `fits`; null if there is none.
  const Nvcc* OtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits);

  // Says what could not be checked about the log's toolkit, if nvcc() was used since the last call.
  std::string TakeCaveat();

  // A fix. Where it holds a command, that is all that follows the first ": ".
  std::string Phrase(const Change& change) const;
  std::string UseToolkit(const Nvcc& nvcc) const;
  // The same for the shell alone, whatever the build has cached.
  std::string ExportToolkit(const Nvcc& nvcc) const;

 private:
  Nvcc FindNvcc();

  Resolver& resolver_;
  const Invocation* invocation_;
  const LogFacts* log_;
  BuildSystem system_;
  std::optional<std::vector<Nvcc>> toolkits_;
  std::optional<Nvcc> nvcc_;
  bool used_nvcc_ = false;
};

}  // namespace cushim
