#include "lib/explain/context.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/build/target.h"
#include "lib/locate/layout.h"
#include "lib/locate/version.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

NvccUser NvccUserOf(BuildSystem::Id system) {
  if (system == BuildSystem::kCMake) return NvccUser::kCMake;
  if (system == BuildSystem::kSetuptools) return NvccUser::kPyTorch;
  return NvccUser::kMake;
}

}  // namespace

DiagnosisContext::DiagnosisContext(Machine& machine, const Invocation* invocation,
                                   const LogMessage* message)
    : machine_(machine),
      invocation_(invocation),
      system_(BuildSystemOf(machine.build(), invocation)) {
  if (message != nullptr) message_ = *message;
  if (system_ == BuildSystem::kNone && env().IsSet("MAKELEVEL")) system_ = BuildSystem::kMake;
}

DiagnosisContext::DiagnosisContext(Machine& machine, const LogFacts& log, const LogMessage& message)
    : machine_(machine), is_local_(false), log_(log), message_(message), system_(log.system) {
  if (system_ == BuildSystem::kNone)
    system_ = BuildSystemOf(machine.build(), /*invocation=*/nullptr);

  // A log may show several compilers, so those in the failed command override the others.
  LogFacts of_command;
  of_command.AddLine(message.command);
  if (!of_command.nvcc.empty() && of_command.nvcc != log.nvcc) {
    log_.nvcc = of_command.nvcc;
    log_.cuda_version = of_command.cuda_version;
  }
  if (!of_command.host_compiler.empty()) log_.host_compiler = of_command.host_compiler;
}

std::string DiagnosisContext::Label(absl::string_view tool) const {
  if (is_local_) return absl::StrCat(tool, ": ");
  return absl::StrCat(tool, " here: ");
}

bool DiagnosisContext::MayBeNvcc() const {
  if (is_local_) return runs_nvcc();
  if (!message_.command.empty()) return HasMatch(message_.command, R"((?:^|[ /])nvcc |-D__NVCC__)");
  // Without a command, only a source file that is not a .cu file rules nvcc out.
  if (absl::StrContains(message_.output, ".cu.")) return true;
  return !IsSourceFile(message_.source()) || Extension(message_.source()) == ".cu";
}

bool DiagnosisContext::ClangCompilesCuda() const {
  if (is_local_) return !runs_nvcc();
  return log_.clang_compiles_cuda;
}

bool DiagnosisContext::UsesFindCuda() const {
  if (invocation_ == nullptr) return log_.uses_find_cuda;
  return build().is_cmake && IsOfFindCuda(*invocation_);
}

bool DiagnosisContext::BuildsWithTorch() const {
  if (!is_local_) return log_.builds_with_torch;
  return Arguments().HasMatch("-DTORCH_(?:EXTENSION_NAME|API_INCLUDE_EXTENSION_H)");
}

std::string DiagnosisContext::Target() const {
  if (invocation_ == nullptr) return message_.target;
  return TargetOf(*invocation_);
}

CommandWords DiagnosisContext::Arguments() const {
  CommandWords words;
  if (invocation_ == nullptr) {
    if (!message_.command.empty())
      words.Add(absl::StrReplaceAll(message_.command, {{"\"", ""}, {"'", ""}}));
    return words;
  }
  // Only a command that was parsed in full has `arguments`, in which response files are expanded.
  if (invocation_->arguments.empty()) {
    for (const std::string& word : invocation_->command) words.Add(word);
  }
  for (const Argument& argument : invocation_->arguments) {
    for (const std::string& word : argument.words) words.Add(word);
  }
  if (runs_nvcc()) {
    words.Add(env().Get("NVCC_PREPEND_FLAGS"));
    words.Add(env().Get("NVCC_APPEND_FLAGS"));
  }
  return words;
}

// Whether `nvcc` is the file that the log names, or is in the log's toolkit if it names no nvcc.
bool DiagnosisContext::IsAtLogsPath(const Nvcc& nvcc) const {
  if (log_.nvcc.empty()) return machine_.RealPath(log_.toolkit_root) == nvcc.root;
  return machine_.RealPath(log_.nvcc) == machine_.RealPath(nvcc.file);
}

// Takes the nvcc that the log names or the command runs, and otherwise the one that the build
// system would choose here. If there is none of those, a log gets the first nvcc in sight as a
// guess.
Nvcc DiagnosisContext::FindNvcc() const {
  if (log_.names_toolkit()) return FindLogsNvcc();
  Nvcc by_default = machine_.NvccTakenBy(NvccUserOf(system_));
  if (runs_nvcc()) {
    Nvcc own = machine_.NvccAt(invocation_->compiler.file);
    // If both are the same file, `by_default` is better, since it says which setting chose it.
    if (machine_.RealPath(own.file) == machine_.RealPath(by_default.file)) return by_default;
    return own;
  }
  if (is_local_ || by_default.found() || machine_.Nvccs().empty()) return by_default;
  return machine_.Nvccs()[0];
}

// This machine's copy of the toolkit that the log names; not found if there is none. A path such as
// /usr/local/cuda may mean another toolkit on each machine, so the version must agree too. A
// toolkit of that version at another path is the next best.
Nvcc DiagnosisContext::FindLogsNvcc() const {
  const bool knows_version = !log_.cuda_version.empty();
  Nvcc same_version;
  for (const Nvcc& nvcc : machine_.Nvccs()) {
    if (knows_version && !VersionsAgree(nvcc.version, log_.cuda_version)) continue;
    if (IsAtLogsPath(nvcc)) return nvcc;
    if (knows_version && !same_version.found()) same_version = nvcc;
  }
  return same_version;
}

const Nvcc& DiagnosisContext::nvcc() {
  if (!nvcc_) nvcc_ = FindNvcc();
  return *nvcc_;
}

std::string DiagnosisContext::NvccAsRun() const {
  if (runs_nvcc()) return invocation_->compiler.file;
  return log_.nvcc;
}

std::string DiagnosisContext::ToolkitRoot() {
  if (nvcc().found() || is_local_) return nvcc().root;
  if (log_.nvcc.empty()) return log_.toolkit_root;
  return Dirname(Dirname(machine_.RealPath(log_.nvcc)));
}

std::string DiagnosisContext::ToolkitVersion() {
  if (nvcc().found() || is_local_) return nvcc().version;
  return log_.cuda_version;
}

std::string DiagnosisContext::Caveat() const {
  if (is_local_ || !nvcc_) return "";
  const bool knows_version = !log_.cuda_version.empty();
  if (log_.names_toolkit() && !nvcc_->found()) {
    const std::string toolkit = knows_version ? "CUDA " + log_.cuda_version : log_.nvcc;
    return absl::StrCat("not checked: the log's toolkit (", toolkit,
                        "), which is not among this machine's");
  }
  const std::string& path = log_.nvcc.empty() ? log_.toolkit_root : log_.nvcc;
  if (!path.empty() && !IsAtLogsPath(*nvcc_)) {
    return absl::StrCat("not checked: the log's ", path,
                        "; a toolkit of the same version stood in for it");
  }
  if (knows_version) return "";
  if (nvcc_->found()) return "not checked: whether the log's build used this machine's nvcc";
  return "not checked: the toolkit, since this machine has no nvcc";
}

ChosenHostCompiler DiagnosisContext::HostCompilerChoice() {
  if (runs_nvcc()) {
    const std::string name = machine_.HostCompilerOf(*invocation_);
    if (!invocation_->host_compiler.empty()) return {name, "-ccbin"};
    if (!env().Get("NVCC_CCBIN").empty()) return {name, "NVCC_CCBIN"};
    return {name, "nvcc's default"};
  }
  // No nvcc command is at hand, so this shell's variables are taken, unless the log shows another
  // -ccbin. PyTorch's setuptools extension passes $CC to nvcc, and CMake passes $CUDAHOSTCXX.
  const char* builds_variable = system_ == BuildSystem::kSetuptools ? "CC" : "CUDAHOSTCXX";
  for (const char* variable : {builds_variable, "NVCC_CCBIN"}) {
    const std::string value(env().Get(variable));
    const bool log_agrees = log_.host_compiler.empty() || log_.host_compiler == value;
    if (!value.empty() && log_agrees) return {value, variable};
  }
  // A compiler that a log names is never run, so it gets no name to run it by.
  if (!log_.host_compiler.empty())
    return {.origin = absl::StrCat("the log's -ccbin ", log_.host_compiler)};
  if (!nvcc().found()) return {"gcc", "nvcc's default"};
  const Invocation plain_nvcc = {.compiler = {.word = nvcc().file}, .directory = "."};
  return {machine_.HostCompilerOf(plain_nvcc), "nvcc's default"};
}

// The value of -ccbin for a trial; empty if the nvcc on trial is to choose its own host compiler.
std::string DiagnosisContext::HostCompilerForTrial() {
  const bool leaves_it_to_nvcc = runs_nvcc() && invocation_->host_compiler.empty();
  if (leaves_it_to_nvcc) return "";
  return HostCompilerChoice().name;
}

bool DiagnosisContext::Works(const Nvcc& nvcc, const std::string& host) {
  Words compiler = {nvcc.file};
  if (runs_nvcc()) {
    for (const std::string& option : invocation_->host_options) {
      if (absl::StartsWith(option, "--sysroot=")) Append(compiler, {"-Xcompiler", option});
    }
  }
  if (Arguments().HasMatch("-allow-unsupported-compiler"))
    compiler.emplace_back("-allow-unsupported-compiler");
  const std::string ccbin = host.empty() ? HostCompilerForTrial() : host;
  if (!ccbin.empty()) Append(compiler, {"-ccbin", ccbin});
  return machine_.Try({compiler}).passed();
}

const Nvcc* DiagnosisContext::OtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits) {
  for (const Nvcc& other : machine_.Nvccs()) {
    if (other.root != ToolkitRoot() && fits(other) && Works(other)) return &other;
  }
  return nullptr;
}

const Nvcc* DiagnosisContext::OwnOrOtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits) {
  if (fits(nvcc())) return &nvcc();
  return OtherToolkit(fits);
}

// Whether the nvcc of the toolkit that holds `install` passes a trial. True if it has no nvcc.
bool DiagnosisContext::ToolkitPartWorks(const Install& install) {
  const Nvcc own = machine_.NvccAt(JoinPath(AboveTargets(RootOf(install.place())), "bin/nvcc"));
  return !own.found() || Works(own);
}

// Tries a standalone library in a small C++ program. False only if the trial fails and its errors
// point to the library itself.
bool DiagnosisContext::LibraryWorks(const Install& install) {
  Words compiler = {"c++"};
  const Install toolkit = machine_.InstallInUse(Toolkit(), /*via=*/nullptr);
  if (toolkit.headers.found()) Append(compiler, {"-isystem", toolkit.headers.dir});
  const std::string errors = machine_.Try({compiler, &install}).errors;
  // The install is not at fault if a compiler, or the headers of another library, are missing.
  if (errors.empty() || !absl::StrContains(errors, install.library->key)) return true;
  return HasMatch(errors, R"(error: (?:cuda|crt/|driver_|library_|cudnn\.h))");
}

std::optional<Install> DiagnosisContext::WorkingInstall(
    const Library& library, absl::FunctionRef<bool(const Install&)> fits) {
  for (const Install& install : machine_.Installs(library)) {
    if (!fits(install)) continue;
    const bool works = library.is_of_toolkit() ? ToolkitPartWorks(install) : LibraryWorks(install);
    if (works) return install;
  }
  return std::nullopt;
}

}  // namespace cushim
