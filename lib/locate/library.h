// The table of the libraries that cushim knows. Outside it, only diagnoses name a library.
#pragma once

#include <initializer_list>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace cushim {

enum class LibraryKind {
  kStandalone,   // Installed on its own, and named by its own setting and variables.
  kToolkit,      // The CUDA runtime, which stands for the toolkit as a whole.
  kToolkitPart,  // Comes from whichever toolkit the command uses.
};

// The name of a header or library may hold one "*", which matches any text.
using Names = std::initializer_list<absl::string_view>;

inline absl::string_view FirstName(Names names) {
  if (std::empty(names)) return "";
  return *names.begin();
}

struct Library {
  absl::string_view key;  // Its setting, and its name in JSON.
  absl::string_view name;
  LibraryKind kind = LibraryKind::kStandalone;
  absl::string_view prefix;  // Of its variables: PREFIX_ROOT, PREFIX_INCLUDE_DIR, ...
  Names other_roots;         // Variables that name its root and do not fit that pattern.
  Names cache_roots;         // CMake cache entries that name its root and do not fit it either.
  Names headers;             // The first is the one that every install has.
  // Subdirectories that its headers include from. One that user code includes from directly must
  // also be in `headers`, as "DIR/*".
  Names header_dirs;
  Names version_headers;     // The first that defines the macros decides.
  Names version_macros;      // Major, minor and patch. The toolkit's each hold a whole version.
  Names libraries;           // As -l takes them. The first is the main one.
  Names symbols;             // Prefixes, which a capital must follow unless they end in "_"; or
                             // whole names, ending in "$".
  Names wheels;              // Its roots below site-packages.
  Names cuda_witnesses;      // Libraries that name the cuBLAS they were built for.
  bool opens_parts = false;  // The main library loads the others by name at run time.
  Names optional_parts;      // Parts that the main library runs without, and some releases omit.
  int last_major_before_cuda_11 = 0;  // Such old versions do not say which CUDA they are for.

  absl::string_view main_header() const { return FirstName(headers); }
  absl::string_view main_library() const { return FirstName(libraries); }

  bool is_standalone() const { return kind == LibraryKind::kStandalone; }
  bool is_of_toolkit() const { return !is_standalone(); }
  // The row whose setting and variables name this library: the toolkit's, for a part of it.
  const Library& owner() const;
  bool HasHeader(absl::string_view header) const;
  bool HasLinkName(absl::string_view link_name) const;
  bool HasSymbol(absl::string_view symbol) const;
};

std::span<const Library> Libraries();
std::span<const Library> StandaloneLibraries();

// The row that cushim is for above all: `inject=always` and `doctor` look for it even unasked.
const Library& PrimaryLibrary();
const Library& Toolkit();

// Stands for whatever else a toolkit holds: the driver's stubs, NVTX, CUPTI, NPP and so on. It
// lists no names, and is not among Libraries(). See toolkit_files.h.
const Library& RestOfToolkit();

// Each is null if no row matches.
const Library* LibraryByKey(absl::string_view key);
const Library* LibraryOfHeader(absl::string_view header);
const Library* LibraryOfLinkName(absl::string_view link_name);
// `value` is what follows -l: a link name, or a colon and a file name.
const Library* LibraryOfLinkOption(absl::string_view value);
const Library* LibraryOfFile(absl::string_view path);
const Library* LibraryOfSymbol(absl::string_view symbol);

// Whether a library belongs to the driver, or to a part of the toolkit that has no row.
bool IsOtherNvidiaLibrary(absl::string_view link_name);
// Whether a library's file, or a symbol, is known to be NVIDIA's, with or without a row.
bool IsNvidiaFile(absl::string_view path);
bool IsNvidiaSymbol(absl::string_view symbol);
// Whether a header, link name or symbol starts as NVIDIA's do. So does "curl", so this only says
// that a look at the toolkit is worth its time.
bool StartsLikeNvidiaName(absl::string_view name);

// "foo" for ".../libfoo.so.1" or "libfoo.a". Empty for a path of any other form, which includes a
// library with a dot in its name, such as libpython3.12.so.
absl::string_view LinkNameOf(absl::string_view path);

inline bool IsArchivePath(absl::string_view path) { return absl::EndsWith(path, ".a"); }

// The start of cuBLASLt's soname, which the CUDA major follows. Each of a library's
// `cuda_witnesses` holds that soname as a string.
absl::string_view CudaMajorMarker();

}  // namespace cushim
