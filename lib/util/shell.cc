#include "lib/util/shell.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace cushim {
namespace {

bool Escapes(char next, char quote, Quoting quoting) {
  if (quoting != Quoting::kShell || quote == 0) return true;
  return quote == '"' && Has("$`\"\\\n", {&next, 1});
}

}  // namespace

absl::StatusOr<Words> SplitWords(std::string_view text, Quoting quoting) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    const bool escape = c == '\\' && i + 1 < text.size() && Escapes(text[i + 1], quote, quoting);
    if (escape && quoting == Quoting::kShell && text[i + 1] == '\n') {
      ++i;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (escape) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || (c == '\'' && quoting != Quoting::kNvccFile))) {
      quote = c;
    } else {
      size_t end = i + 1;  // Of this run of plain characters.
      while (end < text.size() && text[end] > '\'' && text[end] != '\\') ++end;
      words.back() += text.substr(i, end - i);
      i = end - 1;
    }
  }
  if (quote != 0) return absl::InvalidArgumentError("a quote is never closed");
  return words;
}

std::string ShellQuote(std::string_view word) {
  const auto plain = [](char c) { return IsWordChar(c) || Has("/.-+=:,@%", {&c, 1}); };
  // zsh expands a word that starts with "=".
  if (!word.empty() && word[0] != '=' && std::all_of(word.begin(), word.end(), plain)) {
    return std::string(word);
  }
  return Cat("'", absl::StrReplaceAll(ToAbsl(word), {{"'", "'\\''"}}), "'");
}

std::string ShellJoin(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(ShellQuote(word));
  return JoinWords(quoted, " ");
}

std::string ResponseFileText(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    text += Cat("\"", absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"\n");
  }
  return text;
}

bool IsSafeForNvcc(std::string_view path) {
  return std::all_of(path.begin(), path.end(), [](char c) {
    return IsWordChar(c) || Has("/.-+@:", {&c, 1}) || static_cast<unsigned char>(c) >= 0x80;
  });
}

}  // namespace cushim
