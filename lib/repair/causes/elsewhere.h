// Looks over the whole machine for something that the install in use lacks. What it finds is
// offered to the user, and never added to a command.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/repair/causes/scene.h"
#include "lib/util/text.h"

namespace cushim {

// Every install of `library` that is named, in the usual places, or beside one of those.
std::vector<Install> InstallsInSight(const Library& library, Scene& scene);

// The identifiers in the library's own headers.
Words DeclaredNames(const Install& install);

// The first of the installs in sight that meets the need.
std::optional<Install> FindElsewhere(const Need& need, Scene& scene);

// The shared libraries called `name` in those installs, in any toolkit and in any wheel. No stubs.
Words FilesInSight(const std::string& name, Scene& scene);

// The fix that makes the build use `install`.
std::string UseInstall(const Install& install, Scene& scene);

// The fix that makes the loader search `dir` first.
std::string LoadFromFix(const std::string& dir);

// Gives a finding about a shared library that cannot be loaded its evidence and its fix.
void SayWhereToLoad(const std::string& name, Scene& scene, Finding& finding);

// To each finding that reports one of `needs` as unmet, adds where else on this machine it is.
void OfferOtherInstalls(const Needs& needs, Scene& scene, Findings& findings);

// The library that a configure step means by a name: "cuDNN", "CUDNN_LIBRARY", "cudnn.h". Null if
// there is none, and for the toolkit itself.
const Library* LibraryCalled(absl::string_view name);

// "on this machine: CUDA 12.4 (...)", for each toolkit in sight.
Words ListToolkits(Scene& scene);

// "on this machine: torch 2.10.0 ...", or that there is none.
std::string DescribeTorchHere(const os::Environment& env);

}  // namespace cushim
