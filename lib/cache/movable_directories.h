// The directories whose place does not matter to a cached result, and the placeholders that stand
// for them in a key and in what is stored.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/record.h"
#include "lib/util/text.h"

namespace cushim {

class MovableDirectories {
 public:
  // Adds the directories in `words` that pip, uv, a build backend or cushim made for one build.
  void AddTemporary(const Words& words, const os::Environment& env);

  // Adds ccache's base_dir. As in ccache, a path below it counts as relative to the working
  // `directory`. The name of a Python environment below it, which `words` may mention, is ignored.
  void AddBase(absl::string_view base_dir, const std::string& directory, const std::string& source,
               const Words& words);

  // Forgets each directory with a blank or another special character in its path. A depfile spells
  // "/my dir" as "/my\ dir", which could be neither replaced nor restored.
  void DropThoseThatNeedEscapes();

  const Words& temporary() const { return temporary_; }
  bool IsTemporary(absl::string_view path) const;
  bool IsMentionedIn(absl::string_view text) const;

  // Replaces each directory that starts a path in `text` by its placeholder. Restore undoes that.
  std::string Abstract(absl::string_view text) const;
  std::string Restore(absl::string_view text) const;

  void AppendTo(Record& record) const;
  static MovableDirectories From(const Record& record);

 private:
  struct Directory {
    std::string path;
    std::string placeholder;
  };

  // Does nothing for "/", or if the path or the name has been added before.
  void Add(const std::string& path, const std::string& name);

  std::vector<Directory> movable_;  // The longest path comes first.
  Words temporary_;
};

}  // namespace cushim
