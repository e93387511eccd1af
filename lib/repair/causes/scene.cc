#include "lib/repair/causes/scene.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/cmake_cache.h"
#include "lib/command/purpose.h"
#include "lib/diagnose/pattern.h"
#include "lib/locate/bad_path.h"
#include "lib/locate/library.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {

Scene::Scene(Resolver& resolver, const Invocation* invocation, const LogFacts* log)
    : resolver_(resolver),
      invocation_(invocation),
      log_(log),
      system_(BuildSystemOf(resolver.build(), invocation)) {
  if (log != nullptr && log->system != BuildSystem::kNone) system_ = log->system;
  if (log == nullptr && system_ == BuildSystem::kNone && env().IsSet("MAKELEVEL"))
    system_ = BuildSystem::kMake;
}

bool Scene::uses_find_cuda() const {
  if (log_ != nullptr) return log_->uses_find_cuda;
  return invocation_ != nullptr && build().is_cmake && IsOfFindCuda(*invocation_);
}

std::string Scene::Arguments() const {
  if (invocation_ == nullptr) return "";
  Words words = invocation_->arguments.empty() ? invocation_->command : Words{""};
  for (const Argument& argument : invocation_->arguments) Append(words, argument.words);
  if (runs_nvcc()) {
    words.emplace_back(env().Get("NVCC_PREPEND_FLAGS"));
    words.emplace_back(env().Get("NVCC_APPEND_FLAGS"));
  }
  return absl::StrCat(absl::StrJoin(words, " "), " ");
}

const std::vector<Nvcc>& Scene::toolkits() {
  if (!toolkits_) toolkits_ = NvccsInSight(build(), env());
  return *toolkits_;
}

Nvcc Scene::FindNvcc() {
  Nvcc taken = NvccTakenBy(system_, build(), env());
  if (runs_nvcc()) {
    const Nvcc own = NvccAt(invocation_->compiler.file, env());
    return os::SameFile(own.file, taken.file) ? taken : own;
  }
  if (log_ == nullptr) return taken;
  const std::string& version = log_->cuda_version;
  if (log_->nvcc.empty() && version.empty())
    return taken.found() || toolkits().empty() ? taken : toolkits()[0];
  for (const Nvcc& nvcc : toolkits()) {
    if (version.empty() ? os::SameFile(nvcc.file, log_->nvcc)
                        : VersionsAgree(nvcc.version, version))
      return nvcc;
  }
  return {};
}

const Nvcc& Scene::nvcc() {
  used_nvcc_ = true;
  if (!nvcc_) nvcc_ = FindNvcc();
  return *nvcc_;
}

const Nvcc* Scene::OtherToolkit(absl::FunctionRef<bool(const Nvcc&)> fits) {
  for (const Nvcc& other : toolkits()) {
    if (other.version != nvcc().version && fits(other)) return &other;
  }
  return nullptr;
}

std::string Scene::TakeCaveat() {
  if (!std::exchange(used_nvcc_, false) || log_ == nullptr || !nvcc_) return "";
  if (log_->cuda_version.empty() && (log_->nvcc.empty() || nvcc_->found())) {
    return nvcc_->found() ? "not checked: whether the log's build used this machine's nvcc"
                          : "not checked: the toolkit, since this machine has no nvcc";
  }
  if (nvcc_->found()) return "";
  return absl::StrCat(
      "not checked: the log's toolkit (",
      log_->cuda_version.empty() ? log_->nvcc : absl::StrCat("CUDA ", log_->cuda_version),
      "), which is not on this machine");
}

std::string Scene::Phrase(const Change& change) const {
  const std::string dir = ShellQuote(build().path);
  switch (system_) {
    case BuildSystem::kCMake:
      if (change.cmake.empty()) return absl::StrCat("in the project's CMake files, ", change.flags);
      if (!build().is_cmake)
        return absl::StrCat("configure a new build directory with: ", ShellJoin(change.cmake));
      return absl::StrCat(
          "reconfigure: ",
          change.changes_compiler ? absl::StrCat("rm -rf ", dir, "/CMakeFiles && ") : "", "cmake ",
          ShellJoin(change.cmake), " ", dir);
    case BuildSystem::kMeson:
      if (change.meson.empty()) return absl::StrCat("in meson.build, ", change.flags);
      if (!IsMesonBuild(build()))
        return absl::StrCat("give meson setup: ", ShellJoin(change.meson));
      return absl::StrCat("reconfigure: meson configure ", ShellJoin(change.meson), " ", dir);
    case BuildSystem::kSetuptools:
      return change.setuptools.empty()
                 ? absl::StrCat("in setup.py's extra_compile_args, ", change.flags)
                 : change.setuptools;
    case BuildSystem::kMake:
      return absl::StrCat("in the Makefile, ", change.flags);
    case BuildSystem::kNone:
      break;
  }
  return change.flags;
}

std::string Scene::UseToolkit(const Nvcc& nvcc) const {
  if (system_ == BuildSystem::kCMake && build().is_cmake) {
    // CMake caches the old compiler's default architecture, or an empty one if there was none.
    const auto is_list = [](absl::string_view name) { return name == "CMAKE_CUDA_ARCHITECTURES"; };
    const Words known = Architectures(nvcc, env());
    bool is_stale = false;
    for (const auto& [name, value] : ReadCMakeCache(build().cache_file(), is_list)) {
      is_stale = value.empty() ||
                 absl::c_any_of(AllMatches(value, R"((\d+))"), [&](const std::string& cached) {
                   return !absl::c_linear_search(known, cached);
                 });
    }
    return absl::StrCat(ReconfigureFix(Toolkit(), resolver_.NamingOf(Toolkit()), nvcc.root),
                        is_stale ? " -UCMAKE_CUDA_ARCHITECTURES" : "");
  }
  if (system_ == BuildSystem::kCMake) {
    return Phrase({.cmake = {absl::StrCat("-DCMAKE_CUDA_COMPILER=", nvcc.file),
                             absl::StrCat("-DCUDAToolkit_ROOT=", nvcc.root)}});
  }
  if (runs_nvcc() && system_ != BuildSystem::kSetuptools &&
      IsAbsolute(invocation_->compiler.word)) {
    return Phrase({.flags = absl::StrCat("replace ", invocation_->compiler.word,
                                         " with: ", ShellQuote(nvcc.file))});
  }
  return ExportToolkit(nvcc);
}

std::string Scene::ExportToolkit(const Nvcc& nvcc) const {
  const auto agrees = [&](const Nvcc& other) {
    return log_ == nullptr && other.version == nvcc.version;
  };
  Words settings;
  for (const absl::string_view name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"}) {
    const std::string value(env().Get(name));
    const bool matters = !value.empty() || (name == "CUDA_HOME" && log_ != nullptr);
    if (matters && (value.empty() || !agrees(NvccUnder(value, env()))))
      settings.push_back(absl::StrCat(name, "=", ShellQuote(nvcc.root)));
  }
  if (const std::string value(env().Get("CUDACXX"));
      !value.empty() && !agrees(NvccAt(env().FindProgram(value), env()))) {
    settings.push_back(absl::StrCat("CUDACXX=", ShellQuote(nvcc.file)));
  }
  if (settings.empty() || !agrees(NvccAt(env().FindProgram("nvcc"), env()))) {
    settings.push_back(absl::StrCat("PATH=", ShellQuote(Dirname(nvcc.file)), ":\"$PATH\""));
  }
  return absl::StrCat("use CUDA ", nvcc.version, " throughout: export ",
                      absl::StrJoin(settings, " "));
}

}  // namespace cushim
