#include "lib/command/options.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace cushim {
namespace {

bool IsUseOf(const Option& option, absl::string_view word) {
  const absl::string_view name = option.name;
  if (!absl::StartsWith(word, name)) return false;
  if (word.size() == name.size()) return true;
  if (option.form == Form::kEquals) return word[name.size()] == '=';
  return option.form == Form::kJoined || option.form == Form::kEither;
}

}  // namespace

const Option* FindOption(OptionTable table, absl::string_view word) {
  if (word.size() < 2) return nullptr;
  // Every prefix of a word sorts before the word, the longest last. So the search runs backwards
  // from the word's place, for as long as the names have the same character after the dash.
  auto row = std::upper_bound(table.begin(), table.end(), word,
                              [](absl::string_view w, const Option& o) { return w < o.name; });
  while (row != table.begin()) {
    --row;
    if (row->name[1] != word[1]) break;
    if (IsUseOf(*row, word)) return &*row;
  }
  return nullptr;
}

}  // namespace cushim
