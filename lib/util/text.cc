#include "lib/util/text.h"

#include <xxhash.h>

#include <charconv>
#include <numeric>

#include "absl/strings/ascii.h"

namespace cushim {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string CatPieces(std::initializer_list<std::string_view> pieces) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  std::string text;
  text.reserve(size);
  for (const std::string_view piece : pieces) text += piece;
  return text;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    // find_first_of makes a call for each character.
    const size_t at =
        separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
    const size_t end = std::min(at, text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string JoinWords(const Words& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

std::string_view Trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(ToAbsl(text));
  return {trimmed.data(), trimmed.size()};
}

std::string_view WithoutBom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(ToAbsl(text)); }
std::string Upper(std::string_view text) { return absl::AsciiStrToUpper(ToAbsl(text)); }

int LeadingNumber(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string Count(size_t number, std::string_view noun) {
  return Cat(std::to_string(number), " ", noun, number == 1 ? "" : "s");
}

std::string Nearest(std::string_view word, const Words& known) {
  std::string nearest;
  size_t best = std::min<size_t>(word.size() / 3, 2) + 2;
  for (const std::string& candidate : known) {
    const size_t distance = EditDistance(Lower(word), Lower(candidate));
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string Digest(const Words& parts) {
  XXH64_hash_t hash = 0;
  for (const std::string& part : parts) hash = XXH64(part.data(), part.size(), hash);
  std::string digits(16, '0');
  for (char& digit : digits) {
    digit = "0123456789abcdef"[hash & 15];
    hash >>= 4;
  }
  return digits;
}

bool InList(std::string_view list, std::string_view word) {
  return AnyInList(list, [word](std::string_view listed) { return listed == word; });
}

}  // namespace cushim
