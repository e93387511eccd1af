// The table of libraries that cushim can supply. No other module spells out a library's name.
#pragma once

#include <span>
#include <string_view>

namespace cushim {

enum class Kind {
  kStandalone,   // Installed on its own, and named by its own setting and variables.
  kToolkit,      // The CUDA runtime, which stands for the toolkit as a whole.
  kToolkitPart,  // Comes from whichever toolkit the command uses.
};

// Each list is space-separated, and "*" in it matches any text.
struct Library {
  std::string_view key;  // Its setting, and its name in JSON.
  std::string_view name;
  Kind kind = Kind::kStandalone;
  std::string_view prefix;           // Of its variables: PREFIX_ROOT, PREFIX_INCLUDE_DIR, ...
  std::string_view other_roots;      // Variables that name its root and do not fit that pattern.
  std::string_view cache_roots;      // Likewise, CMake cache entries.
  std::string_view headers;          // The first is the one that every install has.
  std::string_view header_dirs;      // Subdirectories that its headers include from.
  std::string_view version_headers;  // The first that defines the macros decides.
  std::string_view version_macros;   // Major, minor and patch; or alternatives, split by "|".
  std::string_view libraries;        // As -l takes them. The first is the main one.
  std::string_view symbols;  // Prefixes, which a capital must follow unless they end in "_"; or
                             // whole names, ending in "$".
  std::string_view wheels;   // Its roots below site-packages.
  std::string_view cuda_witnesses;  // Libraries that name the cuBLAS they were built for.
  bool opens_parts = false;         // The main library loads the others by name at run time.

  std::string_view main_header() const { return headers.substr(0, headers.find(' ')); }
  std::string_view main_library() const { return libraries.substr(0, libraries.find(' ')); }

  bool HasHeader(std::string_view header) const;
  bool HasLinkName(std::string_view link_name) const;
  bool HasSymbol(std::string_view symbol) const;
};

std::span<const Library> Libraries();

// The row that cushim is for above all: `inject=always` and `doctor` look for it even unasked.
const Library& PrimaryLibrary();
const Library& Toolkit();

// Each is null if no row matches.
const Library* LibraryByKey(std::string_view key);
const Library* LibraryOfHeader(std::string_view header);
const Library* LibraryOfLinkName(std::string_view link_name);
const Library* LibraryOfFile(std::string_view path);
const Library* LibraryOfSymbol(std::string_view symbol);

// "foo" for ".../libfoo.so.1" or "libfoo.a"; empty if the path does not name a library.
std::string_view LinkNameOf(std::string_view path);

// The start of a soname that ends in the CUDA major, and that a cuda_witness holds as a string.
std::string_view CudaMajorMarker();

}  // namespace cushim
