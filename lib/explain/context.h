// What is known about one failure, or about a set-up that may fail: the command or the log, and the
// machine. Where a log and the machine disagree, the log is right.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/command/invocation.h"
#include "lib/explain/log_facts.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/nvcc.h"
#include "lib/os/environment.h"

namespace cushim {

class DiagnosisContext {
 public:
  // A command that runs here, or with none, the set-up as a whole.
  explicit DiagnosisContext(Machine& machine, const Invocation* invocation = nullptr,
                            const LogMessage* message = nullptr);
  // A message of a log, which may be from another machine.
  DiagnosisContext(Machine& machine, const LogFacts& log, const LogMessage& message);

  Machine& machine() const { return machine_; }
  const os::Environment& env() const { return machine_.env(); }
  const Build& build() const { return machine_.build(); }
  const Invocation* invocation() const { return invocation_; }
  const LogFacts* log() const { return log_ ? &*log_ : nullptr; }
  const LogMessage& message() const { return message_; }
  BuildSystem::Id system() const { return system_; }

  bool runs_nvcc() const { return invocation_ != nullptr && invocation_->is_nvcc(); }
  // Whether the failed command is nvcc's, or may be as far as the log shows.
  bool MayBeNvcc() const;
  // Whether CMake's old FindCUDA module runs nvcc.
  bool UsesFindCuda() const;
  // The command's arguments, each with a blank before and after it. Empty if they are unknown.
  std::string Arguments() const;

  // The nvcc that the build uses. Not found if there is none, or the log's is not on this machine.
  const Nvcc& nvcc();
  // The root and the version of its toolkit, which a log may give although it is not here.
  std::string ToolkitRoot();
  std::string ToolkitVersion();
  // Says what could not be checked about the log's toolkit, if the finding rests on it.
  std::string Caveat() const;

  // The name by which nvcc runs its host compiler, and what chose it.
  std::pair<std::string, std::string> HostCompilerChoice();

  // Whether a small CUDA program builds with `nvcc`, and with `host` or else the build's own.
  bool Works(const Nvcc& nvcc, const std::string& host = "");
  // The first toolkit other than the build's that `fits` and works; null if there is none.
  const Nvcc* OtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits);
  // The first install in sight that `fits`, and that a small program builds with.
  std::optional<Install> WorkingInstall(const Library& library,
                                        absl::FunctionRef<bool(const Install&)> fits);

 private:
  bool IsAtLogsPath(const Nvcc& nvcc) const;
  Nvcc FindNvcc() const;

  Machine& machine_;
  const Invocation* invocation_ = nullptr;
  std::optional<LogFacts> log_;
  LogMessage message_;
  BuildSystem::Id system_;
  std::optional<Nvcc> nvcc_;
};

}  // namespace cushim
