// One install of a library: its headers and its binaries, either of which may be absent.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/half.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/util/text.h"

namespace cushim {

struct Headers {
  std::string dir;      // With symlinks resolved.
  std::string suffix;   // "_v9" where the headers must be reached by such names.
  std::string version;  // Empty if unknown.
  Words missing;        // Siblings that the main header includes and the directory lacks.
  std::string seen_at;  // The main header, by the path that led to it.

  bool found() const { return !dir.empty(); }
  bool operator==(const Headers&) const = default;
};

struct Binaries {
  std::string file;    // The main library, under its soname, in its real directory.
  std::string soname;  // Empty for an archive.
  std::string version;
  std::string machine;
  int cuda_major = 0;   // 0 if unknown.
  std::string seen_at;  // The main library, by the path that led to it.

  bool found() const { return !file.empty(); }
  bool is_archive() const { return IsArchivePath(file); }
  bool RunsOn(absl::string_view other) const { return machine.empty() || machine == other; }
  std::string dir() const;
  bool operator==(const Binaries&) const = default;
};

// What is true of either half of an install.
struct InstallHalf {
  std::string dir;
  std::string version;
  Origin origin;
};

struct Install {
  const Library* library = nullptr;
  Headers headers;
  Binaries binaries;
  Origin origin;           // What named or revealed the headers, or the install as a whole.
  Origin binaries_origin;  // What named the binaries.

  bool found() const { return headers.found() || binaries.found(); }
  // Whether the headers and the binaries are of different versions.
  bool is_mixed() const;
  // Whether the install is one of several in a package, which has one for each CUDA major.
  bool is_variant() const;
  const std::string& version() const {
    return headers.version.empty() ? binaries.version : headers.version;
  }
  std::string place() const { return headers.found() ? headers.dir : binaries.dir(); }

  InstallHalf HalfOf(Half half) const;

  // Gives both halves the same origin.
  void SetOrigin(const Origin& both);

  // Where `header` is in this install; empty if it is not there.
  std::string PathOf(absl::string_view header) const;

  // A digest that changes when the install is upgraded, replaced or removed.
  std::string Fingerprint() const;
};

// "cuDNN 8.9.7", or just the name if the version is unknown.
std::string Title(const Library& library, absl::string_view version);

// "cuDNN 8.9.7 in DIR".
std::string TitleAndPlace(const Install& install);

// "cuDNN 8.9.7 in DIR (from ORIGIN)".
std::string Describe(const Install& install);

// Whether it makes no difference which of the two a build uses: the same files, or the same
// version built for the same CUDA.
bool Interchangeable(const Headers& a, const Headers& b);
bool Interchangeable(const Binaries& a, const Binaries& b);
bool Interchangeable(const Install& a, const Install& b);

// `header` with `suffix` before its extension.
std::string WithSuffix(absl::string_view header, absl::string_view suffix);

// "_v9" for "cudnn_ops_v9.h"; empty if the name has no such suffix.
absl::string_view SuffixOf(absl::string_view header);

}  // namespace cushim
