// An installed PyTorch, read from its files: a wheel, a conda package or libtorch.
#pragma once

#include <optional>
#include <string>

#include "lib/command/invocation.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Torch {
  std::string root;  // Holds `include` and `lib`.
  std::string version;
  std::string cuda_version;  // "12.8", or only "12"; empty if it was built without CUDA.
  Words loads;               // The files of known libraries that it loads through its run path.

  // The install of `library` that it loads. Not found if it loads none.
  Install InstallOf(const Library& library) const;

  // Whether it was built with _GLIBCXX_USE_CXX11_ABI=1; empty if that does not show.
  std::optional<bool> UsesCxx11Abi() const;
};

// The PyTorch that Python would import.
std::optional<Torch> ActiveTorch(const os::Environment& env);

// The PyTorch whose headers or libraries the command uses, unless the command builds that PyTorch.
std::optional<Torch> TorchOf(const Invocation& invocation);

// Whether `dir` is in a checkout of PyTorch itself.
bool IsInTorchSource(const std::string& dir);

}  // namespace cushim
