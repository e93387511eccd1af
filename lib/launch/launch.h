// The launcher: runs a compiler command, and repairs it if it fails for want of a known library.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/build/route.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {

// Why cushim has no business with a command.
enum class PassThrough { kDisabled, kNoCompileOrLink, kProbe, kIntermediateFile };

std::optional<PassThrough> ReasonToRunAsGiven(const Settings& settings,
                                              const Invocation& invocation);
absl::string_view Describe(PassThrough reason);

// Returns the status to exit with, unless this process becomes the command.
int Launch(Route route);

// As Launch, when cushim was started through the symlink `link` under another program's name.
int LaunchAs(const std::string& link, const Words& arguments, os::Environment env);

// Replaces this process by `words`. Returns a status only if that failed, having said why.
int ExecCommand(const Words& words, const os::Environment& env);

}  // namespace cushim
