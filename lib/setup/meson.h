// Makes Meson run its compilers through cushim, by means of a native file.
#pragma once

#include <string>

#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The directory that a `command` of Meson sets up; empty if it sets up none. The program's name is
// not checked.
std::string MesonBuildDirectory(const Words& command);

// If `command` sets a build directory up, prepares that directory, and changes `command` and `env`
// to use what is in it.
void AdaptMeson(Words& command, os::Environment& env);

// Call this after `command` has ended. If the project has found the link to nvcc with find_program,
// this adds nvcc to the native file. Meson then goes through cushim even when it regenerates the
// build in a shell without the links.
void KeepMesonsNvcc(const Words& command);

}  // namespace cushim
