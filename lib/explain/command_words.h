// The words of a failed command, for the causes that look for an option. A log's command cannot be
// parsed as an Invocation, since its response files and its environment are not at hand.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim {

class CommandWords {
 public:
  // Splits `text` at blanks, since one argument may hold several options, as the value of
  // NVCC_APPEND_FLAGS or of -Xcompiler "-O2 -std=c++17" does.
  void Add(absl::string_view text);

  // False if a log does not show the command.
  bool known() const { return !words_.empty(); }
  const Words& words() const { return words_; }

  // Whether the regular expression matches within any one word.
  bool HasMatch(const std::string& pattern) const;

  // The value of each option whose start matches the regular expression: the rest of its word, or
  // else the next word. For "-D", the words "-DA -D B" give A and B.
  Words ValuesOf(const std::string& option_pattern) const;

 private:
  Words words_;
};

}  // namespace cushim
