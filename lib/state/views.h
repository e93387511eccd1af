// Views on disk. A view is checked before each use, and each entry that is missing, altered or open
// to other users is written again.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/locate/contents.h"

namespace cushim {

// A private directory that exposes one library and nothing else.
struct View {
  std::string path;  // The last component holds a digest of the entries.
  std::vector<ViewEntry> entries;
  std::string build_dir;  // Set for a view in a build directory, whose users may all change it.
};

// Names a view of `entries` below `parent`, and writes nothing.
View MakeView(const std::string& parent, std::vector<ViewEntry> entries);

// The view that is at `path`.
View ReadView(const std::string& path);

// Creates or mends the view on disk. Other processes may do so at the same time, and any of them
// may be killed at any point.
absl::Status EnsureView(const View& view);

}  // namespace cushim
