// Writes the text of fixes, in the terms of the build's own system. A fix that holds a command has
// the form "ADVICE: COMMAND", with nothing after the command.
#pragma once

#include <string>

#include "lib/build/fix.h"
#include "lib/explain/context.h"
#include "lib/explain/machine.h"
#include "lib/locate/install.h"
#include "lib/locate/nvcc.h"
#include "lib/util/text.h"

namespace cushim {

// Tells the user where and how to make `change` in this kind of build.
std::string Phrase(const Change& change, const DiagnosisContext& context);

// Makes the build use the toolkit of `nvcc`.
std::string UseToolkit(const Nvcc& nvcc, const DiagnosisContext& context);

// Makes the shell's variables name the toolkit of `nvcc`, whatever the build has cached.
std::string ExportToolkit(const Nvcc& nvcc, const DiagnosisContext& context);

// Makes the build use `install`.
std::string UseInstall(const Install& install, const DiagnosisContext& context);

// Makes the loader search `dir` first.
std::string LoadFrom(const std::string& dir);

// Lines of evidence that many causes give.
Words ListToolkits(Machine& machine);
std::string DescribeTorchHere(Machine& machine);
std::string DescribeNvcc(DiagnosisContext& context);  // Empty if it is not on this machine.

}  // namespace cushim
