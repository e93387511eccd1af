// The directories whose place does not matter to a cached result, and the fixed words that stand
// for them in a key and in what is stored.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/record.h"
#include "lib/util/text.h"

namespace cushim {

class MovableDirectories {
 public:
  // Adds the directories among `words` that pip, uv, a build backend or cushim has made for one
  // build.
  void AddTemporary(const Words& words, const os::Environment& env);

  // Adds ccache's base_dir. As in ccache, a path below it counts by the way to it from the working
  // `directory`. A Python environment below it, which `words` may mention, counts by no name.
  void AddBase(absl::string_view base_dir, const std::string& directory, const std::string& source,
               const Words& words);

  // A stored depfile would have such a path in another spelling.
  void DropThoseThatNeedEscapes();

  const Words& temporary() const { return temporary_; }
  bool IsTemporary(absl::string_view path) const;
  bool IsMentionedIn(absl::string_view text) const;

  // Puts its word in the place of each root that starts a path.
  std::string Abstract(absl::string_view text) const;
  std::string Restore(absl::string_view text) const;

  void AppendTo(Record& record) const;
  static MovableDirectories From(const Record& record);

 private:
  void Add(const std::string& path, const std::string& word);

  std::vector<std::pair<std::string, std::string>> movable_;  // Path and word, longest first.
  Words temporary_;
};

}  // namespace cushim
