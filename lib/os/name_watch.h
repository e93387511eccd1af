// Notices a file that appears, vanishes or is written, even if it is put back before anyone looks.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "lib/os/descriptor.h"
#include "lib/util/text.h"

namespace cushim::os {

class NameWatch {
 public:
  struct Events {
    std::set<std::string> added_or_removed;  // Names, in any of the directories.
    std::multiset<std::string> written;      // A file's name, once for each write.
  };

  explicit NameWatch(const Words& dirs);

  // Also counts the writes to files in `dir`.
  void CountWritesIn(const std::string& dir);

  // Ends the watches. Empty if a directory has changed and the kernel does not say how, as when
  // the user has run out of watches.
  std::optional<Events> Stop();

 private:
  void Add(const std::string& dir, unsigned mask);

  Descriptor events_;
  std::map<std::string, std::string> stamps_;  // Each directory's Stamp when its watch began.
  std::set<int> watches_;
  bool is_complete_ = true;
};

}  // namespace cushim::os
