#include "lib/explain/log_line.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/repair/diagnostics.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kLongestPrefix = 256;

// How tools begin a message.
const re2::LazyRE2 kMessageStart = {
    R"((?:^|[\s>]|warning=)(?:CMake (?:Error|Warning|Deprecation)|-- [A-Z]|Traceback \(most|FAILED: |)"
    R"(In file included from|\[\d+/\d+\] |\[ *\d+%\] |g?make(?:\[\d+\])?: |ninja: |collect2: |)"
    R"((?:nvcc|ptxas|nvlink|fatbinary) +(?:fatal|error|warning)|[\w.]+(?:Error|Exception):|)"
    R"((?:\S*[/-])?ld(?:\.\w+)?: |[^\s:]*[a-zA-Z+_>](?::\d+:(?:\d+:)?|\(\d+\):) |<command.line>:|)"
    R"(undefined reference|[^\s:]+:\(\.[^)]*\): ))",
    RE2::Latin1};

// Where the first message starts; npos if none does.
size_t MessageStartIn(absl::string_view line) {
  constexpr size_t kMostSearched = 4 * kLongestPrefix;
  const re2::StringPiece text(line.data(), std::min(line.size(), kMostSearched));
  re2::StringPiece found;
  if (!kMessageStart->Match(text, 0, text.size(), RE2::UNANCHORED, &found, 1))
    return absl::string_view::npos;
  const absl::string_view start(found.data(), found.size());
  // The match includes what separates the message from its prefix, and that is skipped.
  size_t separator = 0;
  if (absl::ascii_isspace(start[0]) || start[0] == '>') separator = 1;
  if (absl::StartsWith(start, "warning=")) separator = start.find('=') + 1;  // Cargo's prefix.
  return found.data() - text.data() + separator;
}

// `line` without `prefix`; empty if it does not start with that. A prefix may hold a time or a
// counter, so any number matches any other, and blanks match any blanks or none.
std::optional<absl::string_view> WithoutPrefix(absl::string_view line, absl::string_view prefix) {
  const auto skip = [](absl::string_view& text, bool (*is_in_run)(unsigned char)) {
    while (!text.empty() && is_in_run(text[0])) text.remove_prefix(1);
  };
  while (!prefix.empty()) {
    if (absl::ascii_isspace(prefix[0])) {
      skip(prefix, absl::ascii_isspace);
      skip(line, absl::ascii_isspace);
    } else if (absl::ascii_isdigit(prefix[0]) && !line.empty() && absl::ascii_isdigit(line[0])) {
      skip(prefix, absl::ascii_isdigit);
      skip(line, absl::ascii_isdigit);
    } else if (absl::ConsumePrefix(&line, prefix.substr(0, 1))) {
      prefix.remove_prefix(1);
    } else {
      return std::nullopt;
    }
  }
  return line;
}

}  // namespace

std::string WithoutDecoration(absl::string_view line) {
  static const re2::LazyRE2 kLeftOver = {R"((?:\^\[|\\e|\\033|\\x1b|\\u001b)?\[(?:[0-9;]*m|K))",
                                         RE2::Latin1};
  std::string plain = WithoutEscapes(line);
  if (absl::StrContains(plain, "[K") || absl::StrContains(plain, "[0m"))
    RE2::GlobalReplace(&plain, *kLeftOver, "");
  absl::StrReplaceAll({{"\xC2\xA0", " "}}, &plain);
  return plain;
}

bool StartsMessage(absl::string_view line) { return MessageStartIn(line) == 0; }

absl::string_view PrefixRemover::Remove(absl::string_view line) {
  // What looks like a prefix may be part of the message, as in "error in /my dir/a.c:1: ...".
  static const re2::LazyRE2 kMayBeMessage = {
      R"((?i)error|warn|fatal|fail|^(?:from )?\.*/| /|\bfrom $)", RE2::Latin1};
  // A pasted log often has the quotation mark of Markdown before it.
  line = absl::StripPrefix(absl::StripAsciiWhitespace(line), "`");
  const size_t start = MessageStartIn(line);
  // On a line where a message starts, the text before it becomes the new prefix if the previous
  // line started the same way, if the message is CMake's, or if that text cannot be part of a
  // message.
  if (start <= kLongestPrefix) {
    const std::string before(line.substr(0, start));
    // g++ starts each line of an include chain with "from ", which is no prefix.
    const bool is_shared = WithoutPrefix(previous_, before) && !absl::StrContains(before, "from ");
    const bool is_cmakes = absl::StartsWith(line.substr(start), "CMake ");
    if (is_shared || is_cmakes || !RE2::PartialMatch(before, *kMayBeMessage)) prefix_ = before;
  }
  previous_.assign(line.data(), std::min(line.size(), kLongestPrefix));
  return absl::StripLeadingAsciiWhitespace(WithoutPrefix(line, prefix_).value_or(line));
}

}  // namespace cushim
