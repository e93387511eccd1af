// Reads what a failed command reports as missing. Compilers translate, colour, wrap and restructure
// their messages, so a name is recognised by where it stands in a message, not by the words around
// it.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/need.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"

namespace cushim {

// What the text suggests that the command lacks. The caller checks each against the files.
// A Need::Kind::kUndeclared is only a mention, which the preprocessor must confirm.
Needs SuspectedNeeds(absl::string_view diagnostics, const Invocation& invocation,
                     const os::Environment& env);

// The missing names that are not in the library table, as needs of RestOfToolkit().
Needs OtherNeeds(absl::string_view diagnostics, const Invocation& invocation,
                 const os::Environment& env);

// What one line from a linker reports as missing. It may be `translated` from English.
// A name that is not in the library table is left out, or else put down to `otherwise`.
Needs NeedsInLinkerLine(absl::string_view line, bool translated,
                        const Library* otherwise = nullptr);

// Without colour codes and terminal hyperlinks.
std::string WithoutEscapes(absl::string_view text);

}  // namespace cushim
