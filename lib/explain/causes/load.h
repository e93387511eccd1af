// Causes that show when a program starts. `cushim check` finds them without starting it.
#pragma once

#include <string>

#include "lib/explain/context.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/util/text.h"

namespace cushim {

// The shared libraries that match `name`, which may be a glob, in any install, toolkit or wheel in
// sight. No stubs.
Words FilesInSight(const std::string& name, Machine& machine);

// The finding for a library file `name` that the loader did not find, with where this machine has
// it.
Finding NotFoundAtLoad(const std::string& name, DiagnosisContext& context);

// For a library `file` that lacks a symbol version, such as GLIBCXX_3.4.30, which `needed_by`
// requires. Empty unless the version is one of glibc's or libstdc++'s.
Diagnosis OldSystemLibrary(const std::string& file, const std::string& version,
                           const std::string& needed_by, DiagnosisContext& context);

// The pip command that installs the library `name` for a package in `site`. Empty if no wheel has
// it, or if nothing tells which CUDA it must be for. An empty `site` stands for the active Python
// environment.
std::string PipFix(const std::string& name, const std::string& site, DiagnosisContext& context);

}  // namespace cushim
