// What `run` and `shellenv` say of their own changes to the environment, so that a variable which
// they set is never taken for one that the user set.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"

namespace cushim {

// For each variable that they set: its name, a digest of its new value, and "=OLD" or "unset".
inline constexpr absl::string_view kExportedVariable = "CUSHIM_EXPORTED";

// The user's own variables that name an install, as "NAME=value" words with absolute paths.
inline constexpr absl::string_view kNamedVariable = "CUSHIM_NAMED";

// "KEY=PREFIX" words: where each library was shown to the build. Set even if there are none.
inline constexpr absl::string_view kPresentedVariable = "CUSHIM_PRESENTED";

// The value for kExportedVariable.
std::string DescribeExports(const os::Environment& before, const os::Environment& after);

// Restores each variable that they set, unless the user has changed it since.
void UndoExports(os::Environment& env);

// What the user set the variable `name` to, which names an install.
std::string UsersValue(absl::string_view name, const os::Environment& env);

// The prefix in which `run` showed the library with this key; empty if it did not.
std::string PresentedPrefix(absl::string_view key, const os::Environment& env);

// Whether `file`, a header or library of `library`, is in that prefix.
bool IsPresented(const Library* library, const std::string& file, const os::Environment& env);

}  // namespace cushim
