// Which version of each library's headers an object was compiled with. A record is named for the
// object's bytes, so it is found again wherever the object is copied to, and inside an archive.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"

namespace cushim {

struct HeadersUsed {
  const Library* library = nullptr;
  std::string version;  // Empty if it uses the library's names without any of its headers.
  std::string dir;
  std::string user;  // The object or the source file, for messages.
};

// The libraries that have a symbol in `object`, which is the bytes of a file. A part of the toolkit
// counts as the toolkit.
std::vector<const Library*> LibrariesNamedIn(absl::string_view object);

}  // namespace cushim
