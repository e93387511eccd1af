#include "lib/command/depfile.h"

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace cushim {

Words PrerequisitesIn(absl::string_view text) {
  // No file name holds a NUL, so a NUL can stand for an escaped blank while the words are split.
  const absl::string_view blank("\0", 1);
  const std::string rules =
      absl::StrReplaceAll(text, {{"\\\n", " "}, {"\\ ", blank}, {"\\#", "#"}, {"$$", "$"}});
  Words files;
  for (const absl::string_view rule : absl::StrSplit(rules, '\n')) {
    bool is_target = true;
    for (const absl::string_view word : absl::StrSplit(rule, ' ', absl::SkipEmpty())) {
      if (!is_target) files.push_back(absl::StrReplaceAll(word, {{blank, " "}}));
      if (absl::EndsWith(word, ":")) is_target = false;
    }
  }
  return files;
}

}  // namespace cushim
