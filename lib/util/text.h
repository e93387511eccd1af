// The few helpers for text and lists that Abseil lacks.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace cushim {

using Words = std::vector<std::string>;

// Removes the first line from `text` and returns it without its newline.
absl::string_view TakeLine(absl::string_view& text);

// Advances `text` to the first occurrence of `part`. Returns false, and leaves `text` alone, if
// there is none. On long texts this is many times as fast as `find`.
bool SkipTo(absl::string_view part, absl::string_view& text);

// Without the byte-order mark that some editors put before UTF-8.
inline absl::string_view WithoutBom(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

// Fails if `text` holds a NUL, as binary data and UTF-16 do.
absl::Status CheckIsText(absl::string_view text);

// The number that `text` starts with, or 0.
int LeadingNumber(absl::string_view text);

// "1 file", "2 files".
std::string Count(size_t number, absl::string_view noun);

// The first few of `names`, and how many more there are.
std::string ListSome(const Words& names);

// The one of `known` that `word` is most likely a typing mistake for; empty if none is close.
std::string Nearest(absl::string_view word, const Words& known);

inline bool IsWordChar(char c) { return c == '_' || absl::ascii_isalnum(c); }

inline bool IsIdentifier(absl::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) && absl::c_all_of(text, IsWordChar);
}

inline bool IsOneOf(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return absl::c_linear_search(words, word);
}

template <typename T>
void Append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Returns whether `value` was new.
template <typename T>
bool AddOnce(std::vector<T>& to, const typename std::vector<T>::value_type& value) {
  if (absl::c_linear_search(to, value)) return false;
  to.push_back(value);
  return true;
}

}  // namespace cushim
