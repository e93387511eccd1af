// Lists the files that make up an install, as the entries of a directory that exposes only them.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/util/text.h"

namespace cushim {

struct ViewEntry {
  enum class Type { kFile, kSymlink, kScript };
  std::string name;
  Type type = Type::kFile;
  std::string content;  // The file's text, or the link's target.
};

struct Contents {
  std::vector<ViewEntry> entries;
  // No view is needed: the real directory holds nothing else, and has the names that builds use.
  bool real_dir_will_do = false;

  bool HasEntry(absl::string_view name) const;
};

// The install's headers. Those with a suffix, such as cudnn_v9.h, also get their plain names.
Contents HeaderContents(const Install& install);
// The install's libraries, under their own names and under those that -l looks for.
Contents LibraryContents(const Install& install);

// A toolkit's include directory, less the headers of the `hidden` libraries.
Contents ToolkitContents(const Install& install, const std::vector<const Library*>& hidden);

// The install's archives, or else its shared libraries of the main one's version. The main
// library's file comes first.
Words LibraryFiles(const Install& install, bool archives);

// Whether an entry of an include directory belongs to the library.
bool OwnsHeader(const Library& library, const std::string& name);

}  // namespace cushim
