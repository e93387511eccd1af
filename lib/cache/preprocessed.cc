#include "lib/cache/preprocessed.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/cache/source_survey.h"
#include "lib/scan/directives.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Up to eight characters as one number, for comparing with `recent_`.
constexpr uint64_t Packed(absl::string_view text) {
  uint64_t value = 0;
  for (size_t i = 0; i < text.size(); ++i)
    value = value << 8 | static_cast<unsigned char>(text.data()[i]);
  return value;
}

bool Matches(absl::string_view line, const re2::LazyRE2& pattern) {
  return RE2::PartialMatch({line.data(), line.size()}, *pattern);
}

}  // namespace

Words ClockMarkers(const Words& command) {
  Words options = {"-Wno-builtin-macro-redefined"};
  for (const auto& [macro, marker] :
       {std::pair("__DATE__", "@date@@@"), std::pair("__TIME__", "@time@@@"),
        std::pair("__TIMESTAMP__", "@time@@@")}) {
    const std::string definition = absl::StrCat(macro, "=");
    const auto defines_it = [&](const auto& word) { return absl::StrContains(word, definition); };
    if (absl::c_none_of(command, defines_it))
      options.push_back(absl::StrCat("-D", definition, "\"", marker, "\""));
  }
  return options;
}

void PreprocessedReader::Add(absl::string_view chunk) {
  for (size_t end = chunk.find('\n'); end != absl::string_view::npos; end = chunk.find('\n')) {
    if (unfinished_.empty()) {
      AddLine(chunk.substr(0, end));
    } else {
      absl::StrAppend(&unfinished_, chunk.substr(0, end));
      AddLine(std::exchange(unfinished_, ""));
    }
    chunk.remove_prefix(end + 1);
  }
  absl::StrAppend(&unfinished_, chunk);
}

Preprocessed PreprocessedReader::Finish() {
  AddLine(unfinished_);
  result_.digest = hasher_.Finish();
  return std::move(result_);
}

// A line of a raw string can look like a marker or an #include, so those are hashed whole too.
void PreprocessedReader::AddLine(absl::string_view line) {
  if (absl::StartsWith(line, "#") && (AddMarker(line) || AddInclude(line))) {
    hasher_.AddWord(movable_.Abstract(line));
  } else {
    AddText(line);
  }
}

// # LINE "FILE" FLAGS, where the flag 1 enters the file and 2 returns to it.
bool PreprocessedReader::AddMarker(absl::string_view line) {
  const size_t open = line.find_first_not_of("# 0123456789");
  const size_t close = line.find_last_not_of(" 1234");
  // The shortest start is `# 1 "`, so the opening quote is at index 4 or later.
  const bool has_name = open >= 4 && open < close && line[open] == '"' && line[close] == '"';
  std::string file;
  if (!has_name || !absl::CUnescape(line.substr(open + 1, close - open - 1), &file)) return false;
  const absl::string_view flags = line.substr(close + 1);
  if (open_files_.empty() || absl::StartsWith(flags, " 1")) {
    open_files_.push_back(file);
    const bool is_pseudo_file = file.starts_with("<") || file == "/dev/null";  // As "<built-in>".
    if (!is_pseudo_file) result_.files.insert(file);
  }
  if (open_files_.size() > 1 && absl::StartsWith(flags, " 2")) open_files_.pop_back();
  return true;
}

// Notes the lookup of an `#include <a.h>` or `#include "a.h"` line, as -dI prints it.
bool PreprocessedReader::AddInclude(absl::string_view line) {
  absl::string_view rest = line.substr(1);
  if (!IsOneOf(TakeIdentifier(rest), {"include", "include_next", "import"})) return false;
  if (!absl::ConsumePrefix(&rest, " ")) return false;
  const bool is_quoted = absl::StartsWith(rest, "\"");
  const char closer = is_quoted ? '"' : '>';
  const size_t end = rest.find(closer, 1);
  if (end == absl::string_view::npos || open_files_.empty()) return false;
  HeaderLookup lookup = {std::string(rest.substr(1, end - 1))};
  if (is_quoted) lookup.beside = Dirname(open_files_.back());
  result_.lookups.insert(lookup);
  if (open_files_.size() == 1 && !result_.first_include) result_.first_include = lookup;
  return true;
}

// Hashes a line that is neither a marker nor an #include, and notes what it shows.
void PreprocessedReader::AddText(absl::string_view line) {
  if (open_files_.empty() && !line.empty()) result_.has_stray_text = true;
  if (absl::StrContains(line, '#')) LookAtPragma(line);
  if (!movable_.temporary().empty()) LookAtNames(line);
  const bool has_quote = absl::StrContains(line, '"');
  if (has_quote || absl::StrContains(line, '\\')) LookAtLiterals(line);
  if (!has_quote || !movable_.IsMentionedIn(line)) {
    hasher_.AddWord(line);
    return;
  }
  // A literal that names an included file comes from __FILE__, perhaps stringified as \"a.h\", and
  // gets a placeholder. Any other path is the program's data, and is hashed as it is.
  for (const absl::string_view piece : absl::StrSplit(line, '"')) {
    const std::string name(absl::StripSuffix(piece, "\\"));
    const bool is_file = result_.files.contains(name) || name == result_.precompiled;
    if (is_file && movable_.IsTemporary(name)) result_.has_temporary_path = true;
    std::string hashed(piece);
    if (is_file) hashed = movable_.Abstract(piece);
    hasher_.Add(hashed);
    hasher_.Add("\"");
  }
  hasher_.AddWord("");
}

void PreprocessedReader::LookAtPragma(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, "#pragma ")) return;
  if (absl::ConsumePrefix(&line, "GCC pch_preprocess \"")) {
    result_.precompiled = std::string(absl::StripSuffix(line, "\""));
    return;
  }
  static const re2::LazyRE2 kTarget = {R"(^\s*GCC\s+(?:target|optimize))", RE2::Latin1};
  if (Matches(line, kTarget)) result_.has_target_pragma = true;
  for (const absl::string_view word : IdentifiersIn(line)) result_.pragma_words.emplace(word);
}

// Looks for the assembler's .include and .incbin, and for the ClockMarkers. Blanks, quotes and case
// are ignored, because the assembler ignores case, and a word may be spread over several string
// literals or lines.
void PreprocessedReader::LookAtLiterals(absl::string_view line) {
  for (const char c : line) {
    if (c == ' ' || c == '\t') continue;
    // A quote must follow, perhaps escaped, so that code such as `x.includes` does not count.
    if (recent_ == Packed(".include") && (c == '\\' || c == '"'))
      result_.has_assembler_input = true;
    if (c == '"') continue;
    recent_ = recent_ << 8 | static_cast<unsigned char>(absl::ascii_tolower(c));
    // The shifts drop the oldest character, since this word has only seven.
    if (recent_ << 8 == Packed(".incbin") << 8) result_.has_assembler_input = true;
    if (recent_ == Packed("@date@@@")) result_.may_have_date = true;
    if (recent_ == Packed("@time@@@")) result_.has_time = true;
  }
  // A precompiled header hides the markers, so a literal that looks like a date or time counts.
  static const re2::LazyRE2 kClock = {R"(\d\d:\d\d:\d\d|[A-Z][a-z]{2} [ \d]\d \d{4})", RE2::Latin1};
  if (!result_.precompiled.empty() && Matches(line, kClock)) result_.may_have_date = true;
}

void PreprocessedReader::LookAtNames(absl::string_view line) {
  static const re2::LazyRE2 kMain = {R"(\bmain\s*(?:$|[(\[)]))", RE2::Latin1};
  static const re2::LazyRE2 kFileName = {"__builtin_(?:FILE|source_location)", RE2::Latin1};
  if (absl::StrContains(line, "main") && Matches(line, kMain)) result_.has_main = true;
  if (absl::StrContains(line, "__builtin_") && Matches(line, kFileName))
    result_.asks_for_file_name = true;
}

}  // namespace cushim
