#include "lib/setup/compilers.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/toolkit.h"
#include "lib/locate/contents.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/setup/hook.h"
#include "lib/state/alias.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr absl::string_view kGroup = "compilers";

class Interposer {
 public:
  Interposer(const Words& defaults, os::Environment& env) : defaults_(defaults), env_(env) {}

  absl::Status Run() {
    if (DataRoot(env_).find_first_of(":;") != std::string::npos) {
      return absl::InvalidArgumentError(absl::StrCat(
          DataRoot(env_), ": PATH and CMake cannot carry a \":\" or \";\"; set XDG_DATA_HOME"));
    }
    FindPrograms();
    ASSIGN_OR_RETURN(const std::string root, StorePermanently(kGroup, MainEntries(), env_));
    bin_ = JoinPath(root, "bin");
    absl::Status status = WrapCompiler("CC", "cc");
    status.Update(WrapCompiler("CXX", "c++"));
    status.Update(SetUpCMake());
    SetUpToolkit();
    env_.Set("PATH", absl::StrCat(bin_, ":", absl::StrJoin(env_.PathDirectories(), ":")));
    return status;
  }

 private:
  std::string Launcher() const { return JoinPath(bin_, kLauncherAlias); }

  // The caches too, so that a makefile's "ccache g++" has cushim outside.
  void FindPrograms() {
    for (const std::string& dir : env_.PathDirectories()) {
      for (const std::string& name : IsAbsolute(dir) ? os::List(dir) : Words()) {
        if (!IsWrapper(name) && !IdentifyCompiler(name)) continue;
        const std::string file = JoinPath(dir, name);
        if (os::IsExecutable(file) && !IsAlias(file)) programs_.try_emplace(name, file);
      }
    }
  }

  std::vector<Entry> MainEntries() const {
    std::vector<Entry> entries = AliasEntries(std::string(kLauncherAlias), {{}, defaults_}, self_);
    for (const auto& [name, file] : programs_) {
      Append(entries, AliasEntries(name, {{file}, defaults_}, self_));
    }
    // Makefiles find the toolkit as $(dirname $(which nvcc))/.. .
    const std::string toolkit = ToolkitOnPath();
    for (const char* name : {"include", "lib", "lib64", "nvvm", "targets", "extras"}) {
      if (!toolkit.empty() && toolkit != "/usr" && os::Exists(JoinPath(toolkit, name))) {
        entries.push_back({name, Entry::Type::kSymlink, JoinPath(toolkit, name)});
      }
    }
    return entries;
  }

  std::string ToolkitOnPath() const {
    return programs_.contains("nvcc") ? ToolkitRootOf(programs_.at("nvcc"), env_) : "";
  }

  // By full path, because Meson and autoconf record the word as it is.
  absl::Status WrapCompiler(absl::string_view variable, const std::string& usual) {
    const absl::string_view value = absl::StripAsciiWhitespace(env_.Get(variable));
    absl::StatusOr<Words> words = SplitWords(value.empty() ? usual : value, Quoting::kShell);
    if (os::IsExecutable(std::string(value))) words = Words{std::string(value)};
    if (!words.ok()) return absl::OkStatus();
    const auto compiler = std::find_if_not(words->begin(), words->end(), IsWrapper);
    if (compiler == words->end() || !IdentifyCompiler(*compiler)) return absl::OkStatus();
    Alias alias = {.defaults = defaults_};
    for (auto word = words->begin(); word <= compiler; ++word) {
      const std::string file =
          programs_.contains(*word) ? programs_.at(*word) : env_.FindProgram(*word);
      if (file.empty() || IsAlias(file)) return absl::OkStatus();
      alias.command.push_back(JoinPath(os::WorkingDirectory(), file));
    }
    const std::string name(Basename(*compiler));
    std::string path = JoinPath(bin_, name);
    const bool is_usual = programs_.contains(name) && alias.command == Words{programs_.at(name)};
    if (!is_usual) {
      ASSIGN_OR_RETURN(const std::string root,
                       StorePermanently(kGroup, AliasEntries(name, alias, self_), env_));
      path = absl::StrCat(root, "/bin/", name);
    }
    // Build systems split this variable at blanks, each in its own way.
    if (!IsSafeForNvcc(path) && !is_usual) {
      return absl::InvalidArgumentError(absl::StrCat(variable, " cannot carry the path ", path,
                                                     "; set XDG_DATA_HOME to a plainer one"));
    }
    const Words flags(compiler + 1, words->end());
    env_.Set(variable, absl::StrCat(IsSafeForNvcc(path) ? path : name, flags.empty() ? "" : " ",
                                    ShellJoin(flags)));
    return absl::OkStatus();
  }

  absl::Status SetUpCMake() {
    // These still apply when a preset or -D names a toolchain file in place of the one below.
    for (const char* kind :
         {"C_COMPILER", "CXX_COMPILER", "CUDA_COMPILER", "C_LINKER", "CXX_LINKER"}) {
      const std::string variable = absl::StrCat("CMAKE_", kind, "_LAUNCHER");
      const absl::string_view own = env_.Get(variable);
      env_.Set(variable, absl::StrCat(Launcher(), own.empty() ? "" : ";", own));
    }
    const absl::string_view own = env_.Get("CMAKE_TOOLCHAIN_FILE");
    const std::string preamble =
        own.empty()
            ? ""
            : absl::StrCat("include(", CMakeLiteral(JoinPath(os::WorkingDirectory(), own)), ")\n");
    const absl::StatusOr<std::string> toolchain = WriteHook({Launcher()}, preamble, env_);
    if (toolchain.ok()) env_.Set("CMAKE_TOOLCHAIN_FILE", *toolchain);
    return toolchain.status();
  }

  void SetUpToolkit() {
    // Whatever derives the toolkit from nvcc's place must get the same answer as without the alias.
    const std::string toolkit = ToolkitOnPath();
    if (!toolkit.empty() && env_.Get("CUDACXX").empty()) env_.Set("CUDACXX", programs_.at("nvcc"));
    if (!toolkit.empty() && env_.Get("CUDA_PATH").empty()) {
      const bool has_home = !env_.Get("CUDA_HOME").empty();
      if (!has_home) env_.Set("CUDA_HOME", toolkit);
      if (!has_home || os::SameFile(std::string(env_.Get("CUDA_HOME")), toolkit)) {
        env_.Set("CUDA_PATH", toolkit);
      }
    }
    // torch.utils.cpp_extension calls nvcc by full path, and may put ccache in front of CXX.
    env_.Set("TORCH_NO_COMPILER_WRAPPER", "1");
    const absl::string_view home =
        env_.Get("CUDA_HOME").empty() ? env_.Get("CUDA_PATH") : env_.Get("CUDA_HOME");
    const std::string nvcc = home.empty() ? "" : env_.FindProgram(JoinPath(home, "bin/nvcc"));
    const std::string own(env_.Get("PYTORCH_NVCC"));
    if (!own.empty() || !nvcc.empty()) {
      env_.Set("PYTORCH_NVCC",
               absl::StrCat(ShellQuote(Launcher()), " ", own.empty() ? ShellQuote(nvcc) : own));
    }
    if (const absl::string_view old = env_.Get("CUDA_NVCC_EXECUTABLE"); !old.empty()) {
      env_.Set("CUDA_NVCC_EXECUTABLE", absl::StrCat(Launcher(), ";", old));
    }
  }

  const Words& defaults_;
  os::Environment& env_;
  std::string self_ = os::OwnExecutable();
  std::map<std::string, std::string> programs_;
  std::string bin_;
};

}  // namespace

absl::Status InterposeCompilers(const Words& defaults, os::Environment& env) {
  return Interposer(defaults, env).Run();
}

void RemoveAliasesFromPath(os::Environment& env) {
  Words dirs = env.PathDirectories();
  if (std::erase_if(dirs, [](const std::string& dir) {
        return IsAlias(JoinPath(dir, kLauncherAlias));
      }) > 0) {
    env.Set("PATH", absl::StrJoin(dirs, ":"));
  }
}

}  // namespace cushim
