#include "lib/setup/torch_build.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/compiler_link.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

// A Ninja file that wraps torch's, and puts cushim in front of its `nvcc` variable. Ninja looks a
// rule's variables up when it runs the rule, so this later value counts.
constexpr absl::string_view kTorchNinja = R"(include build.ninja
nvcc = "$$CUSHIM_SETUP/cushim-run" $nvcc
)";

// The script for PYTORCH_NVCC. It runs, through cushim, the nvcc and the cache that torch would
// have chosen. A setup.py may change torch's CUDA_HOME, so the toolkit is taken from the build
// file, where its include directory follows torch's own. Failing that, the script searches as torch
// does.
constexpr absl::string_view kTorchNvcc = R"sh(#!/bin/sh
home=${CUDA_HOME:-$CUDA_PATH}
[ -n "$home" ] && nvcc=$home/bin/nvcc || nvcc=$(command -v nvcc) || nvcc=/usr/local/cuda/bin/nvcc
set -f
torch= cache=
for word in $(sed -n 's/^cuda_cflags = //p' build.ninja 2>/dev/null); do
  dir=${word#-I}
  case $dir in
    */include/torch/csrc/api/include*) torch=${dir%/include/torch/csrc/*} ;;
    */include) [ -n "$torch" ] && [ -x "${dir%include}bin/nvcc" ] && nvcc=${dir%include}bin/nvcc && break ;;
  esac
done
if [ -z "$TORCH_NO_COMPILER_WRAPPER" ] && grep -qs _wrap_compiler "$torch/utils/cpp_extension.py"; then
  cache=$(command -v ccache || command -v sccache)
fi
exec "${0%/*}/cushim-run" ${cache:+"$cache"} "$nvcc" "$@"
)sh";

// False if the command is known to build in the active environment. pip, uv and `python -m build`
// make a new one unless they are told not to, and any other command may run one of those.
bool MayIsolateBuild(const Words& command) {
  const auto has = [&](const char* word) { return absl::c_linear_search(command, word); };
  const bool runs_script =
      !command.empty() && absl::StartsWith(Basename(command[0]), "python") && !has("-m");
  return !runs_script && !has("--no-build-isolation") && !has("--no-isolation");
}

}  // namespace

// The script knows torch's call by `ninja -v` and the rule cuda_compile, and then has ninja read
// kTorchNinja. Any other call runs unchanged.
std::string NinjaLinkScript(const std::string& ninja) {
  return absl::StrCat(R"sh(#!/bin/sh
if [ "$1" = -v ] && [ -f "$CUSHIM_SETUP/torch.ninja" ] && grep -qs '^rule cuda_compile$' build.ninja; then
  set -- -f "$CUSHIM_SETUP/torch.ninja" "$@"
fi
exec )sh",
                      ShellQuote(ninja), " \"$@\"\n");
}

std::vector<ViewEntry> TorchFiles() {
  return {{"torch.ninja", ViewEntry::Type::kFile, std::string(kTorchNinja)},
          {"torch-nvcc", ViewEntry::Type::kScript, std::string(kTorchNvcc)}};
}

void CoverIsolatedTorch(const Words& command, const std::string& setup_dir, os::Environment& env) {
  if (!MayIsolateBuild(command)) return;
  const std::string own(env.Get("PYTORCH_NVCC"));
  if (own.empty()) {
    env.Set("PYTORCH_NVCC", ShellQuote(JoinPath(setup_dir, "torch-nvcc")));
  } else {
    env.Set("PYTORCH_NVCC", absl::StrCat(ShellQuote(JoinPath(setup_dir, kLauncherLink)), " ", own));
  }
}

}  // namespace cushim
