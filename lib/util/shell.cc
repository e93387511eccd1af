#include "lib/util/shell.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace cushim {
namespace {

// Whether a backslash escapes `next`. `quote` is the quote that is open, or 0.
bool Escapes(char next, char quote, Quoting quoting) {
  if (quoting != Quoting::kShell || quote == 0) return true;
  return quote == '"' && absl::StrContains("$`\"\\\n", next);
}

bool OpensQuote(char c, Quoting quoting) {
  return c == '"' || (c == '\'' && quoting != Quoting::kNvccFile);
}

// The end of the run of characters from `at` that SplitWords may copy at once, since none is a
// blank, a quote or a backslash. In ASCII, all blanks and both quotes are at most '\''.
size_t EndOfPlainRun(absl::string_view text, size_t at) {
  while (at < text.size() && text[at] > '\'' && text[at] != '\\') ++at;
  return at;
}

// Whether a shell acts on the character at `at`, if no quote is open.
bool IsSpecialUnquoted(absl::string_view text, size_t at) {
  if (absl::StrContains("$`;&|<>()*?[\n", text[at])) return true;
  const bool starts_word = at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t';
  return starts_word && (text[at] == '~' || text[at] == '#');
}

}  // namespace

absl::StatusOr<Words> SplitWords(absl::string_view text, Quoting quoting) {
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
    const bool continues_line = escape && quoting == Quoting::kShell && text[i + 1] == '\n';
    if (continues_line) {
      ++i;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (escape) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && OpensQuote(c, quoting)) {
      quote = c;
    } else {
      const size_t end = EndOfPlainRun(text, i + 1);
      absl::StrAppend(&words.back(), text.substr(i, end - i));
      i = end - 1;
    }
  }
  if (quote != 0) return absl::InvalidArgumentError("a quote is never closed");
  return words;
}

bool IsLiteralForShell(absl::string_view text) {
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == '\'') {
      continue;
    } else if (c == '\\') {
      ++i;
    } else if (quote == '"') {
      if (c == '$' || c == '`') return false;
    } else if (OpensQuote(c, Quoting::kShell)) {
      quote = c;
    } else if (IsSpecialUnquoted(text, i)) {
      return false;
    }
  }
  return true;
}

std::string ShellQuote(absl::string_view word) {
  const auto plain = [](char c) { return IsWordChar(c) || absl::StrContains("/.-+=:,@%", c); };
  // zsh expands a word that starts with "=".
  if (!word.empty() && word[0] != '=' && absl::c_all_of(word, plain)) {
    return std::string(word);
  }
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string ShellJoin(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(ShellQuote(word));
  return absl::StrJoin(quoted, " ");
}

std::string ResponseFileText(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    absl::StrAppend(&text, "\"", absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}}),
                    "\"\n");
  }
  return text;
}

bool IsSafeForNvcc(absl::string_view path) {
  return absl::c_all_of(path, [](char c) {
    return IsWordChar(c) || absl::StrContains("/.-+@:", c) || static_cast<unsigned char>(c) >= 0x80;
  });
}

}  // namespace cushim
