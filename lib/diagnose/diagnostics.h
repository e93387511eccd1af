// Reads a failed command's diagnostics. Compilers translate, colour, wrap and restructure their
// messages, but the name of the header, library or symbol survives, so only names are looked for.
#pragma once

#include <string>
#include <string_view>

#include "lib/command/invocation.h"
#include "lib/diagnose/need.h"

namespace cushim {

// What the text suggests that the command lacks. The caller checks each against the files.
Needs SuspectedNeeds(std::string_view diagnostics, const Invocation& invocation);

// A well-known mistake in the command that explains the failure; empty if there is none.
std::string KnownCause(std::string_view diagnostics, const Invocation& invocation);

// Without colour codes and terminal hyperlinks.
std::string WithoutEscapes(std::string_view text);

}  // namespace cushim
