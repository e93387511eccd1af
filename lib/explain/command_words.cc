#include "lib/explain/command_words.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace cushim {

void CommandWords::Add(absl::string_view text) {
  for (const absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(" \t\n")))
    words_.emplace_back(word);
}

bool CommandWords::HasMatch(const std::string& pattern) const {
  const RE2 compiled(pattern, RE2::Latin1);
  return absl::c_any_of(words_,
                        [&](const std::string& word) { return RE2::PartialMatch(word, compiled); });
}

Words CommandWords::ValuesOf(const std::string& option_pattern) const {
  const RE2 option(option_pattern, RE2::Latin1);
  Words values;
  for (size_t i = 0; i < words_.size(); ++i) {
    re2::StringPiece value(words_[i]);
    if (!RE2::Consume(&value, option)) continue;
    if (value.empty() && i + 1 < words_.size()) value = words_[i + 1];
    if (!value.empty()) values.emplace_back(value.data(), value.size());
  }
  return values;
}

}  // namespace cushim
