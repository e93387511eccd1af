#include "lib/util/text.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace cushim {
namespace {

// The Levenshtein distance, computed one row of its matrix at a time.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t by_replacing = diagonal + (c != b[j - 1]);
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, by_replacing});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

absl::string_view TakeLine(absl::string_view& text) {
  const absl::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

bool SkipTo(absl::string_view part, absl::string_view& text) {
  if (text.empty()) return false;
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  if (found == nullptr) return false;
  text.remove_prefix(static_cast<const char*>(found) - text.data());
  return true;
}

absl::Status CheckIsText(absl::string_view text) {
  if (text.find('\0') == absl::string_view::npos) return absl::OkStatus();
  return absl::InvalidArgumentError("it is binary data or UTF-16; save it as UTF-8 text");
}

int LeadingNumber(absl::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string Count(size_t number, absl::string_view noun) {
  const char* plural = number == 1 ? "" : "s";
  return absl::StrCat(number, " ", noun, plural);
}

std::string Nearest(absl::string_view word, const Words& known) {
  // A longer word may have more mistakes: one in "ab", two in "abc", and three from "abcdef" on.
  const size_t most_mistakes = 1 + std::min<size_t>(word.size() / 3, 2);
  std::string nearest;
  size_t best = most_mistakes + 1;
  for (const std::string& candidate : known) {
    const size_t distance =
        EditDistance(absl::AsciiStrToLower(word), absl::AsciiStrToLower(candidate));
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string ListSome(const Words& names) {
  constexpr int kShown = 4;
  if (names.size() <= kShown) return absl::StrJoin(names, ", ");
  return absl::StrCat(absl::StrJoin(names.begin(), names.begin() + kShown, ", "), " and ",
                      names.size() - kShown, " more");
}

}  // namespace cushim
