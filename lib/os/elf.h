// Reads facts from programs and libraries as files. Nothing is ever loaded.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim::os {

struct ElfFile {
  std::string machine;  // "x86_64", "aarch64", ...
  std::string soname;
  Words needed;
  std::string rpath;
  std::string runpath;
  Words versions;  // The symbol versions that the file defines.
  std::vector<std::pair<std::string, std::string>> needed_versions;  // File and version.
  bool is_program = false;
};

absl::StatusOr<ElfFile> ReadElf(const std::string& path);

struct Symbols {
  Words defined;
  Words undefined;  // Weak references are left out: they may stay undefined.
};

// The dynamic symbols of a program or shared library, or the index of an archive.
Symbols ReadSymbols(const std::string& path);

// The text from each `prefix` in the read-only data to the next NUL, in the order found and without
// repeats.
Words ReadStrings(const std::string& path, absl::string_view prefix, size_t at_most);

// The part of an object or library that holds the names of its symbols. That is all of it if the
// object is for link-time optimization, or of an unknown format.
absl::string_view SymbolText(absl::string_view object);

// The symbols that an object defines, and that no other object of its link may define too.
Words StrongSymbols(absl::string_view object);

// A run path with $ORIGIN replaced, as the loader does for a file in the directory `origin`.
std::string WithOrigin(absl::string_view run_path, absl::string_view origin);

// The machine type that cushim itself was built for, spelled as in ElfFile.
std::string HostMachine();

}  // namespace cushim::os
