// Small helpers for text held as std::string_view. Debian's Abseil has a string_view of its own,
// so its functions cannot take or return the standard one.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace cushim {

using Words = std::vector<std::string>;

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string Message(const absl::Status& status) { return std::string(status.message()); }

std::string CatPieces(std::initializer_list<std::string_view> pieces);

template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  return CatPieces({std::string_view(pieces)...});
}

// The non-empty pieces of `text` between any of the `separators`.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);

// Removes the first line from `text` and returns it without its newline.
std::string_view TakeLine(std::string_view& text);

std::string JoinWords(const Words& words, std::string_view separator);
std::string_view Trim(std::string_view text);
std::string_view WithoutBom(std::string_view text);
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);

// The number that `text` starts with, or 0.
int LeadingNumber(std::string_view text);

// "1 file", "2 files".
std::string Count(size_t number, std::string_view noun);

// The one of `known` that `word` is most likely a typing mistake for; empty if none is close.
std::string Nearest(std::string_view word, const Words& known);

// 16 hexadecimal digits that identify the sequence `parts`.
std::string Digest(const Words& parts);

inline bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool IsWordChar(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

inline bool IsIdentifier(std::string_view text) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') &&
         std::all_of(text.begin(), text.end(), IsWordChar);
}

// Whether `predicate` holds for a word of the space-separated `list`.
template <typename Predicate>
bool AnyInList(std::string_view list, Predicate predicate) {
  while (!list.empty()) {
    const size_t end = std::min(list.find(' '), list.size());
    if (predicate(list.substr(0, end))) return true;
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return false;
}

bool InList(std::string_view list, std::string_view word);

template <typename Range, typename Value>
bool Contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Range, typename Predicate>
bool AnyOf(const Range& range, Predicate predicate) {
  return std::any_of(std::begin(range), std::end(range), predicate);
}

template <typename T>
void Append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Returns whether `value` was new.
template <typename T>
bool AddOnce(std::vector<T>& to, const typename std::vector<T>::value_type& value) {
  if (Contains(to, value)) return false;
  to.push_back(value);
  return true;
}

}  // namespace cushim
