// Causes that show when a program starts. `cushim check` finds them without starting it.
#pragma once

#include <string>

#include "lib/explain/context.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/util/text.h"

namespace cushim {

// The shared libraries called `name` in any install, toolkit or wheel in sight. No stubs.
Words FilesInSight(const std::string& name, Machine& machine);

// Why the loader finds no `name`, and where it is.
Finding NotFoundAtLoad(const std::string& name, DiagnosisContext& context);

// `file` lacks a symbol version, such as GLIBCXX_3.4.30, that `needed_by` has. Empty unless that is
// the C or C++ library's.
Diagnosis OldSystemLibrary(const std::string& file, const std::string& version,
                           const std::string& needed_by, DiagnosisContext& context);

// The pip command for the library `name` that a package in `site` loads; empty if no wheel has it.
// An empty `site` stands for the active Python environment.
std::string PipFix(const std::string& name, const std::string& site, DiagnosisContext& context);

}  // namespace cushim
