// The options through which a CMake or Meson project takes a library, and how to set them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/util/text.h"

namespace cushim {

// An option that says where the library is.
struct PathOption {
  enum class Kind { kRoot, kIncludeDir, kLibraryDir, kLibraryFile };
  std::string name;
  Kind kind = Kind::kRoot;
  Words values;
  bool is_list = false;
  bool is_not_found = false;  // The option is the result of a search that found nothing.
};

// An option that turns the use of the library on and off.
struct Switch {
  std::string name;
  bool is_on = false;
  bool is_default = true;  // The project has chosen this value, and not the user.
  std::string on;          // The value that turns it on.
};

struct ProjectOptions {
  std::vector<PathOption> paths;
  std::vector<Switch> switches;
  std::vector<Switch> cuda_switches;  // Those for CUDA as a whole.
  bool has_missed = false;            // The project has looked for the library, and not found it.

  // Keeps the switch if it is named for the library, or for CUDA.
  void AddSwitch(const Switch& option, const Library& library);
};

// The option that `name` is, if it is named for the library, as CUDNN_INCLUDE_DIR is.
std::optional<PathOption> PathOptionNamed(absl::string_view name, const Library& library);

// Where the install has what such an option asks for.
std::string PathFor(PathOption::Kind kind, const Install& install);

// The command that has a configured build take `install`; empty if it would change no option.
std::string CommandToTake(const Install& install, const ProjectOptions& options,
                          const Build& build);

// The words that start a command under `run` with this install.
Words UnderRunWith(const Install& install);

}  // namespace cushim
