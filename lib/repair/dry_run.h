// Tries a command without writing its outputs: a compile is only preprocessed, and a link goes to a
// temporary directory. Messages are in English.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/repair/plan.h"

namespace cushim {

// Runs `given` with `plan`. For a compile, the output lists the files that it reads, as a depfile
// does. With `list_includes`, even a link is only preprocessed, and the output is the preprocessed
// source with its #include lines kept.
absl::StatusOr<os::Captured> DryRun(const Invocation& given, const Plan& plan, bool list_includes,
                                    const os::Environment& env);

// The full path of each file that the preprocessor reads, as it lists them itself.
absl::StatusOr<Words> FilesIncluded(const Invocation& invocation, const Plan& plan,
                                    const os::Environment& env);

struct IncludeLine {
  std::string header;
  std::string place;  // "file:line"
};

// The #include lines in a dry run's output that name a header from the library table.
std::vector<IncludeLine> KnownIncludes(absl::string_view preprocessed);

}  // namespace cushim
