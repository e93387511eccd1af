// Reads what one directory or file holds of a library. The files decide, not the names around them.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"

namespace cushim {

// The library's headers directly in `dir`. Where there are several sets, as with cudnn_v8.h and
// cudnn_v9.h, those of `major` are preferred. The result may be of another major.
Headers HeadersIn(const Library& library, const std::string& dir, absl::string_view major = "");

// The library's main file directly in `dir`: a shared library of `major`, or else any shared one,
// or else an archive.
Binaries BinariesIn(const Library& library, const std::string& dir, absl::string_view major = "");

// What one library file says of itself. The version may be no more than a major, and an archive has
// none. Not found if the file is missing, or is a shared library that cannot be read as ELF.
Binaries BinariesAt(const Library& library, const std::string& file);

// The text at the top of a header, where its version and its includes are.
std::string TopOf(const std::string& header);

// Whether the main header in `dir` is the library's, and not a project's own of the same name.
bool IsCopyOf(const Library& library, const std::string& dir);

}  // namespace cushim
