// Finds the two halves of an install from any one path into it, in every known layout.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/util/text.h"

namespace cushim {

// What decides between the variants that one place may hold.
struct Preference {
  std::string machine;  // Empty for the machine that cushim runs on.
  int cuda_major = 0;   // 0 for any.
  std::string major;    // Of the library itself, or its whole version. Empty for any.

  std::string MachineOrHost() const;
};

// `path` may be a root, an include or library directory, or a file. A half that the path does not
// lead to directly is derived from the other, and is left out if its version differs.
Install InstallAt(const Library& library, const std::string& path,
                  const Preference& preference = {});

// Where `part` is in the toolkit that `runtime` belongs to. A part's headers may be spread over
// several directories; `header` picks the one that has it.
Install ToolkitPart(const Library& part, const Install& runtime, absl::string_view header = "");

// The prefixes that the toolkit of `runtime` is spread over, starting with the runtime's own.
Words ToolkitRoots(const Install& runtime);

// The prefix that an include or library directory belongs to.
std::string RootOf(const std::string& dir);

// The prefix that holds `root` as its targets/<machine>; for any other, `root` itself.
std::string AboveTargets(const std::string& root);

// A toolkit's targets/MACHINE directory, if its headers are only there, as conda's are; else empty.
std::string TargetDirOnly(const std::string& root);

}  // namespace cushim
