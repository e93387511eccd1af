// Reads compiler links: programs with a compiler's name that run the compiler through cushim.
// Each link has a record of what it stands for, because a configure step stores the link's path,
// and a later shell may have another PATH and none of the variables of `run`.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Set for the children of a compiler that cushim is in charge of, such as nvcc's host compiler.
inline constexpr absl::string_view kActiveVariable = "CUSHIM_ACTIVE";

// How many launchers stand between this process and the build.
inline constexpr absl::string_view kDepthVariable = "CUSHIM_DEPTH";

// The link that stands for no program: it is cushim itself, with recorded defaults.
inline constexpr absl::string_view kLauncherLink = "cushim-run";

struct CompilerLink {
  Words command;   // Wrappers and a program, by absolute path.
  Words defaults;  // "NAME=value" words, which give way to the variables of the user's shell.
};

// The text that ends a link's script. For a symlink bin/NAME it is in aliases/NAME.
std::string CompilerLinkRecord(const CompilerLink& link);

// What the link at `file` stands for: its record, or else the next program of that name on PATH.
// Empty if there is neither, except for kLauncherLink, which needs no program.
std::optional<CompilerLink> ReadCompilerLink(const std::string& file, const os::Environment& env);

// The program that `file` comes down to if it is a compiler link, and else `file` itself.
std::string RealProgram(const std::string& file, const os::Environment& env);

// Whether `dir` is one of the directories of links that `run` puts on PATH.
bool IsLinkDirectory(const std::string& dir);

void RemoveLinksFromPath(os::Environment& env);

}  // namespace cushim
