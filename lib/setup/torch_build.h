// Puts cushim in front of the nvcc that torch.utils.cpp_extension runs by its full path, without
// changing which nvcc that is or which cache it goes through.
//
// A new torch runs `ccache nvcc` or `sccache nvcc`, and so reaches the link to that cache. For the
// others, a link to ninja adds cushim to the build file that torch has written.
#pragma once

#include <string>
#include <vector>

#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The script that stands in front of the `ninja` at this path.
std::string NinjaLinkScript(const std::string& ninja);

// What that script and PYTORCH_NVCC need in the directory of the set-up.
std::vector<ViewEntry> TorchFiles();

// An isolated build has a ninja of its own, ahead of the link. If `command` may start one, this
// sets PYTORCH_NVCC to a script in `setup_dir`.
void CoverIsolatedTorch(const Words& command, const std::string& setup_dir, os::Environment& env);

}  // namespace cushim
