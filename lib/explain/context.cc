#include "lib/explain/context.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
  return system == BuildSystem::kSetuptools ? NvccUser::kPyTorch : NvccUser::kMake;
}

}  // namespace

DiagnosisContext::DiagnosisContext(Machine& machine, const Invocation* invocation,
                                   const LogMessage* message)
    : machine_(machine),
      invocation_(invocation),
      message_(message != nullptr ? *message : LogMessage()),
      system_(BuildSystemOf(machine.build(), invocation)) {
  if (system_ == BuildSystem::kNone && env().IsSet("MAKELEVEL")) system_ = BuildSystem::kMake;
}

DiagnosisContext::DiagnosisContext(Machine& machine, const LogFacts& log, const LogMessage& message)
    : machine_(machine),
      log_(log),
      message_(message),
      system_(log.system != BuildSystem::kNone ? log.system
                                               : BuildSystemOf(machine.build(), nullptr)) {
  // The failed command knows better than the rest of the log.
  LogFacts own;
  own.AddLine(message.command);
  if (!own.nvcc.empty() && own.nvcc != log.nvcc) log_->cuda_version = own.cuda_version;
  if (!own.nvcc.empty()) log_->nvcc = own.nvcc;
  if (!own.host_compiler.empty()) log_->host_compiler = own.host_compiler;
}

bool DiagnosisContext::MayBeNvcc() const {
  if (!log_) return runs_nvcc();
  if (!message_.command.empty()) return HasMatch(message_.command, R"((?:^|[ /])nvcc |-D__NVCC__)");
  if (absl::StrContains(message_.output, ".cu.")) return true;
  return !IsSourceFile(message_.source()) || Extension(message_.source()) == ".cu";
}

bool DiagnosisContext::UsesFindCuda() const {
  if (log_) return log_->uses_find_cuda;
  return invocation_ != nullptr && build().is_cmake && IsOfFindCuda(*invocation_);
}

std::string DiagnosisContext::Arguments() const {
  if (invocation_ == nullptr)
    return message_.command.empty()
               ? ""
               : absl::StrCat(" ", absl::StrReplaceAll(message_.command, {{"\"", ""}, {"'", ""}}),
                              " ");
  Words words = invocation_->arguments.empty() ? invocation_->command : Words{""};
  for (const Argument& argument : invocation_->arguments) Append(words, argument.words);
  if (runs_nvcc()) {
    words.emplace_back(env().Get("NVCC_PREPEND_FLAGS"));
    words.emplace_back(env().Get("NVCC_APPEND_FLAGS"));
  }
  return absl::StrCat(absl::StrJoin(words, " "), " ");
}

bool DiagnosisContext::IsAtLogsPath(const Nvcc& nvcc) const {
  if (log_->nvcc.empty()) return machine_.RealPath(log_->toolkit_root) == nvcc.root;
  return machine_.RealPath(log_->nvcc) == machine_.RealPath(nvcc.file);
}

Nvcc DiagnosisContext::FindNvcc() const {
  Nvcc taken = machine_.NvccTakenBy(NvccUserOf(system_));
  if (runs_nvcc()) {
    Nvcc own = machine_.NvccAt(invocation_->compiler.file);
    return machine_.RealPath(own.file) == machine_.RealPath(taken.file) ? taken : own;
  }
  if (!log_) return taken;
  const std::vector<Nvcc>& all = machine_.Nvccs();
  if (!log_->names_toolkit()) return taken.found() || all.empty() ? taken : all[0];
  // A path alone may mean another toolkit on each machine, and a version alone is the next best.
  Nvcc same_version;
  for (const Nvcc& nvcc : all) {
    if (!log_->cuda_version.empty() && !VersionsAgree(nvcc.version, log_->cuda_version)) continue;
    if (IsAtLogsPath(nvcc)) return nvcc;
    if (!log_->cuda_version.empty() && !same_version.found()) same_version = nvcc;
  }
  return same_version;
}

const Nvcc& DiagnosisContext::nvcc() {
  if (!nvcc_) nvcc_ = FindNvcc();
  return *nvcc_;
}

std::string DiagnosisContext::ToolkitRoot() {
  if (nvcc().found() || !log_) return nvcc().root;
  return log_->nvcc.empty() ? log_->toolkit_root : Dirname(Dirname(machine_.RealPath(log_->nvcc)));
}

std::string DiagnosisContext::ToolkitVersion() {
  return nvcc().found() || !log_ ? nvcc().version : log_->cuda_version;
}

std::string DiagnosisContext::Caveat() const {
  if (!log_ || !nvcc_) return "";
  if (log_->names_toolkit() && !nvcc_->found()) {
    return absl::StrCat(
        "not checked: the log's toolkit (",
        log_->cuda_version.empty() ? log_->nvcc : absl::StrCat("CUDA ", log_->cuda_version),
        "), which is not among this machine's");
  }
  if (const std::string& named = log_->nvcc.empty() ? log_->toolkit_root : log_->nvcc;
      !named.empty() && !IsAtLogsPath(*nvcc_)) {
    return absl::StrCat("not checked: the log's ", named,
                        "; a toolkit of the same version stood in for it");
  }
  if (!log_->cuda_version.empty()) return "";
  return nvcc_->found() ? "not checked: whether the log's build used this machine's nvcc"
                        : "not checked: the toolkit, since this machine has no nvcc";
}

std::pair<std::string, std::string> DiagnosisContext::HostCompilerChoice() {
  if (runs_nvcc()) {
    const char* origin = env().Get("NVCC_CCBIN").empty() ? "nvcc's default" : "NVCC_CCBIN";
    return {machine_.HostCompilerOf(*invocation_),
            invocation_->host_compiler.empty() ? origin : "-ccbin"};
  }
  for (const char* variable :
       {system_ == BuildSystem::kSetuptools ? "CC" : "CUDAHOSTCXX", "NVCC_CCBIN"}) {
    const std::string value(env().Get(variable));
    const bool log_agrees = !log_ || log_->host_compiler.empty() || log_->host_compiler == value;
    if (!value.empty() && log_agrees) return {value, variable};
  }
  // What only the log names is not run.
  if (log_ && !log_->host_compiler.empty())
    return {"", absl::StrCat("the log's -ccbin ", log_->host_compiler)};
  if (!nvcc().found()) return {"gcc", "nvcc's default"};
  return {machine_.HostCompilerOf({.compiler = {.word = nvcc().file}, .directory = "."}),
          "nvcc's default"};
}

bool DiagnosisContext::Works(const Nvcc& nvcc, const std::string& host) {
  Words compiler = {nvcc.file};
  for (const std::string& option : runs_nvcc() ? invocation_->host_options : Words()) {
    if (absl::StartsWith(option, "--sysroot=")) Append(compiler, {"-Xcompiler", option});
  }
  if (absl::StrContains(Arguments(), "-allow-unsupported-compiler"))
    compiler.emplace_back("-allow-unsupported-compiler");
  const auto [own_host, origin] =
      host.empty() ? HostCompilerChoice() : std::pair(host, std::string());
  const bool is_default = runs_nvcc() && host.empty() && invocation_->host_compiler.empty();
  if (!own_host.empty() && !is_default) Append(compiler, {"-ccbin", own_host});
  return machine_.Try({compiler}).passed();
}

const Nvcc* DiagnosisContext::OtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits) {
  for (const Nvcc& other : machine_.Nvccs()) {
    if (other.root != ToolkitRoot() && fits(other) && Works(other)) return &other;
  }
  return nullptr;
}

std::optional<Install> DiagnosisContext::WorkingInstall(
    const Library& library, absl::FunctionRef<bool(const Install&)> fits) {
  for (const Install& install : machine_.Installs(library)) {
    if (!fits(install)) continue;
    if (library.is_of_toolkit()) {
      const Nvcc own = machine_.NvccAt(JoinPath(AboveTargets(RootOf(install.place())), "bin/nvcc"));
      if (!own.found() || Works(own)) return install;
      continue;
    }
    Words compiler = {"c++"};
    const Install toolkit = machine_.InstallInUse(Toolkit(), nullptr);
    if (toolkit.headers.found()) Append(compiler, {"-isystem", toolkit.headers.dir});
    // The install is not at fault if the toolkit's headers or a compiler are missing.
    const std::string errors = machine_.Try({compiler, &install}).errors;
    if (errors.empty() || !absl::StrContains(errors, install.library->key) ||
        HasMatch(errors, R"(error: (?:cuda|crt/|driver_|library_|cudnn\.h))"))
      return install;
  }
  return std::nullopt;
}

}  // namespace cushim
