// Makes Meson run its compilers through cushim, by means of a native file.
#pragma once

#include <string>

#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The directory that `command` sets up; empty if it sets up none.
std::string MesonBuildDirectory(const Words& command);

// If `command` sets a build directory up, prepares that directory, and changes `command` and `env`
// to use what is in it.
void AdaptMeson(Words& command, os::Environment& env);

// Call this after `command` has ended. If it has set up a project that found the link to nvcc with
// find_program, Meson will go through cushim also when it regenerates the build in another shell.
void KeepMesonsNvcc(const Words& command);

}  // namespace cushim
