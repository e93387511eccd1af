// cushim under another program's name. `run` makes such symlinks, each with a record of what it
// stands for, because a configure step stores the symlink's path and a later shell may have another
// PATH and none of the variables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Set for the children of a compiler that cushim is in charge of, such as nvcc's host compiler.
inline constexpr absl::string_view kActiveVariable = "CUSHIM_ACTIVE";

// The alias that stands for no program: it is cushim itself, with recorded defaults.
inline constexpr absl::string_view kLauncherAlias = "cushim-run";

struct Alias {
  Words command;   // Wrappers and a program, by absolute path.
  Words defaults;  // "NAME=value", for a shell that says nothing on the matter.
};

// The symlink "bin/NAME" and its record.
std::vector<Entry> AliasEntries(const std::string& name, const Alias& alias,
                                const std::string& cushim);

// What the alias at `file` stands for: its record, or else the next program of that name on PATH.
std::optional<Alias> ReadAlias(const std::string& file, const os::Environment& env);

// The program that `file` comes down to if it is an alias, and else `file` itself.
std::string RealProgram(const std::string& file, const os::Environment& env);

// Whether `dir` is one of the directories of links that `run` puts on PATH.
bool IsLinkDirectory(const std::string& dir);

}  // namespace cushim
