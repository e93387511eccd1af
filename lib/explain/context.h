// What is known about one failure, or about a set-up that may fail: the command or the log, and the
// machine. Where a log and the machine disagree, the log is right.
#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/command/invocation.h"
#include "lib/explain/command_words.h"
#include "lib/explain/log_facts.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/nvcc.h"
#include "lib/os/environment.h"

namespace cushim {

struct ChosenHostCompiler {
  std::string name;    // Empty if only a log names the compiler, since such a name is never run.
  std::string origin;  // What chose the compiler, such as "-ccbin" or "CUDAHOSTCXX".
};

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
  // Null for a log, and for the set-up as a whole.
  const Invocation* invocation() const { return invocation_; }
  // Without a log, every fact is empty or false.
  const LogFacts& log() const { return log_; }
  const LogMessage& message() const { return message_; }
  BuildSystem::Id system() const { return system_; }

  // Whether the machine and the environment are surely those of the failure. A log's may not be.
  bool is_local() const { return is_local_; }
  // The start of a line of evidence about one of this machine's tools: "nvcc: ", or for a log
  // "nvcc here: ".
  std::string Label(absl::string_view tool) const;

  // Whether there is an invocation, and its compiler is nvcc.
  bool runs_nvcc() const { return invocation_ != nullptr && invocation_->is_nvcc(); }
  // Whether the failed command is nvcc's, or may be as far as the log shows.
  bool MayBeNvcc() const;
  // False only for a log that shows no CUDA source.
  bool MayCompileCuda() const { return is_local_ || log_.compiles_cuda; }
  // Whether it is clang that runs the toolkit's tools, such as ptxas. Ask only about an error from
  // such a tool: any command here that is not nvcc's counts as clang's.
  bool ClangCompilesCuda() const;
  // Whether CMake's old FindCUDA module runs nvcc.
  bool UsesFindCuda() const;
  // Whether PyTorch's own tools drive the build.
  bool BuildsWithTorch() const;
  // The build's target that failed; empty if it is unknown.
  std::string Target() const;
  // The command's arguments, with those that nvcc takes from its variables.
  CommandWords Arguments() const;

  // The nvcc that the build uses. Not found if there is none, or the log's is not on this machine.
  // Calling this has a side effect: from then on, Caveat() says what is uncertain about that nvcc.
  const Nvcc& nvcc();
  // Whether nvcc() is only this machine's default, because the log names no toolkit.
  bool NvccIsAGuess() const { return !is_local_ && !log_.names_toolkit(); }
  // Whether the log names a toolkit that this machine does not have.
  bool ToolkitIsElsewhere() { return !nvcc().found() && log_.names_toolkit(); }
  // The path by which the build runs nvcc, which may be a symlink; empty if it is unknown.
  std::string NvccAsRun() const;
  // The root and the version of the build's toolkit, which a log may give although it is not here.
  std::string ToolkitRoot();
  std::string ToolkitVersion();
  // A line of evidence on what could not be checked about the log's toolkit. Empty if there is no
  // doubt, or if the check never asked for nvcc().
  std::string Caveat() const;

  // The host compiler that the build's nvcc runs, and the setting that chose it.
  ChosenHostCompiler HostCompilerChoice();

  // Whether a small CUDA program builds with `nvcc` and the host compiler `host`. An empty `host`
  // stands for the build's own.
  bool Works(const Nvcc& nvcc, const std::string& host = "");
  // The first toolkit other than the build's that `fits` and works; null if there is none.
  const Nvcc* OtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits);
  // The build's own toolkit if that `fits`, and otherwise OtherToolkit.
  const Nvcc* OwnOrOtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits);
  // The first install in sight that `fits`, and that a small program builds with.
  std::optional<Install> WorkingInstall(const Library& library,
                                        absl::FunctionRef<bool(const Install&)> fits);

 private:
  bool IsAtLogsPath(const Nvcc& nvcc) const;
  Nvcc FindNvcc() const;
  Nvcc FindLogsNvcc() const;
  std::string HostCompilerForTrial();
  bool ToolkitPartWorks(const Install& install);
  bool LibraryWorks(const Install& install);

  Machine& machine_;
  const Invocation* invocation_ = nullptr;
  bool is_local_ = true;
  LogFacts log_;
  LogMessage message_;
  BuildSystem::Id system_;
  std::optional<Nvcc> nvcc_;
};

}  // namespace cushim
