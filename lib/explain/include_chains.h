// Ties a compiler's message to the "In file included from" lines before it, although the lines of
// parallel jobs are interleaved.
#pragma once

#include <vector>

#include "absl/strings/string_view.h"
#include "lib/explain/log_message.h"
#include "lib/util/text.h"

namespace cushim {

class IncludeChains {
 public:
  // Returns whether the line is part of a chain.
  bool AddLine(absl::string_view line);

  // Gives a compiler's message its file, and the chain that leads there.
  void Place(LogMessage& message);

 private:
  // A chain whose message has yet to come.
  struct Pending {
    Words places;          // "file:line", with the outermost first.
    bool is_open = false;  // g++ ends a line with a comma if the next names the including file.
  };

  std::vector<Pending> pending_;
};

}  // namespace cushim
