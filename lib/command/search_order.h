// Where a command looks for headers and libraries, in order. All paths given out are absolute.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The variables that add to the header search path.
inline constexpr absl::string_view kIncludeVariables[] = {
    "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};

using SearchOrder = std::vector<SearchDir>;

// The compiler's default directories that could hold an NVIDIA library, without running it.
Words GuessBuiltInDirs(const Invocation& invocation);

// All the default directories. The compiler is asked once, and they are guessed if it is silent.
Words AskBuiltInDirs(const Invocation& invocation, const os::Environment& env);

// What a preprocessor prints under -v.
struct SearchList {
  Words quoted;
  Words angled;
  Words missing;         // Directories that would be searched if they existed.
  Words repeated;        // Other names for directories that are searched.
  std::string messages;  // All other lines.

  bool operator==(const SearchList&) const = default;
};

SearchList ParseSearchList(absl::string_view verbose_output);

// All directories that the command searches for headers. `built_in` is from GuessBuiltInDirs or
// AskBuiltInDirs.
SearchOrder HeaderSearchOrder(const Invocation& invocation, const os::Environment& env,
                              const Words& built_in);

// The directory in which the compiler finds `header`; empty if the command cannot reach it.
std::optional<SearchDir> FindHeader(const SearchOrder& order, absl::string_view header);

// How a user would write it: "-I", "CPATH", ...
absl::string_view Describe(Via via);

// The file that "-lNAME" stands for; empty if the linker will not find one.
std::string FindLibrary(const Invocation& invocation, const os::Environment& env,
                        const LinkedLibrary& library);

// Whether the loader searches `dir` on every system, so that no run path is needed.
bool IsSystemLibraryDir(absl::string_view dir);

// The machine type that the command builds for, spelled as in os::ElfFile.
std::string MachineOf(const Invocation& invocation);

}  // namespace cushim
