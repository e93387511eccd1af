#include "lib/cache/source_survey.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/scan/directives.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The offset of the first `name` at or after `from` that is a whole word.
size_t FindWord(absl::string_view text, absl::string_view name, size_t from = 0) {
  for (absl::string_view rest = text.substr(from); SkipTo(name, rest); rest.remove_prefix(1)) {
    const size_t start = text.size() - rest.size();
    const bool starts_word = start == 0 || !IsWordChar(text[start - 1]);
    const bool ends_word = rest.size() == name.size() || !IsWordChar(rest[name.size()]);
    if (starts_word && ends_word) return start;
  }
  return absl::string_view::npos;
}

// `operand` is <NAME> or "NAME", in a file of `directory`.
HeaderLookup LookupFor(const std::string& operand, const std::string& directory) {
  HeaderLookup lookup = {operand.substr(1, operand.size() - 2)};
  if (operand[0] == '"') lookup.beside = directory;
  return lookup;
}

}  // namespace

bool HasWord(absl::string_view text, absl::string_view name) {
  return FindWord(text, name) != absl::string_view::npos;
}

std::vector<absl::string_view> IdentifiersIn(absl::string_view text) {
  std::vector<absl::string_view> words;
  while (!text.empty()) {
    const absl::string_view word = TakeIdentifier(text);
    if (!word.empty()) words.push_back(word);
    if (word.empty() && !text.empty()) text.remove_prefix(1);
  }
  return words;
}

std::string MacroName(absl::string_view definition) {
  return std::string(TakeIdentifier(definition));
}

// Each -D or -U is surveyed as if it were a #define line, since its value may hold a header test.
SourceSurvey::SourceSurvey(const Words& definitions) {
  Words lines;
  for (std::string definition : definitions) {
    unmentioned_.insert(MacroName(definition));
    const size_t equals = definition.find('=');
    if (equals != std::string::npos) definition[equals] = ' ';
    lines.push_back("define " + definition);
  }
  AddDirectives(".", lines);
}

void SourceSurvey::Add(const std::string& path, absl::string_view bytes) {
  AddDirectives(Dirname(path), DirectiveLines(bytes));
  if (unmentioned_.empty()) return;
  // A name may be continued on the next line.
  const std::string joined = absl::StrReplaceAll(bytes, {{"\\\n", ""}, {"\\\r\n", ""}});
  std::erase_if(unmentioned_, [&](const std::string& name) { return HasWord(joined, name); });
}

// Keeps the `lines` of one file that can hold a header test, and notes the macros that they define.
void SourceSurvey::AddDirectives(const std::string& directory, const Words& lines) {
  FileDirectives& file = files_.emplace_back(FileDirectives{directory});
  for (const std::string& line : lines) {
    absl::string_view rest = line;
    const absl::string_view kind = TakeIdentifier(rest);
    if (IsOneOf(kind, {"if", "elif", "define"})) absl::StrAppend(&file.lines, kind, rest, "\n");
    if (kind == "define") macros_.emplace(TakeIdentifier(rest));
    const bool reads_file = kind == "embed" || (kind == "pragma" && HasWord(rest, "dependency"));
    if (reads_file) written_out_.is_complete = false;
    if (!IsOneOf(kind, {"if", "elif"})) continue;
    // In an #if, (<a.h>) or ("a.h") can only name a header, whichever macro it is given to.
    static const re2::LazyRE2 kOperand = {R"(\(\s*(<[^<>]+>|"[^"]+")\s*\))", RE2::Latin1};
    re2::StringPiece condition(rest.data(), rest.size());
    for (std::string operand; RE2::FindAndConsume(&condition, *kOperand, &operand);)
      written_out_.lookups.insert(LookupFor(operand, directory));
  }
}

// Goes through each mention of __has_include, and then of each macro that turns out to stand for
// it.
SourceSurvey::HeaderTests SourceSurvey::FindHeaderTests() const {
  HeaderTests tests = written_out_;
  Words names = {"__has_include", "__has_include_next", "__has_embed"};
  const size_t built_in = names.size();
  // NOLINTNEXTLINE(modernize-loop-convert): each synonym that is found is added to the list.
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string name = names[i];
    for (const FileDirectives& file : files_) {
      const absl::string_view lines = file.lines;
      for (size_t at = FindWord(lines, name); at != absl::string_view::npos;
           at = FindWord(lines, name, at + 1)) {
        const size_t line_start = lines.rfind('\n', at) + 1;
        absl::string_view rest = lines.substr(at + name.size());
        const Mention mention = {lines.substr(line_start, at - line_start), TakeLine(rest)};
        const Meaning meaning = MeaningOf(mention, /*is_synonym=*/i >= built_in, file.directory);
        if (!meaning.is_understood) tests.is_complete = false;
        if (meaning.test) tests.lookups.insert(*meaning.test);
        if (meaning.synonym) AddOnce(names, *meaning.synonym);
      }
    }
  }
  return tests;
}

// Decides whether a mention tests for a header, defines a synonym, does neither, or cannot be read
// for certain. `is_synonym` says that the mention is of a macro, and not of the built-in name.
// `directory` is that of the file which has the mention.
SourceSurvey::Meaning SourceSurvey::MeaningOf(const Mention& mention, bool is_synonym,
                                              const std::string& directory) const {
  static const re2::LazyRE2 kNoUse = {R"(^define\s*$|\bdefined[\s(]*$)", RE2::Latin1};
  static const re2::LazyRE2 kDefinition = {R"(^define\s+(\w+)(?:\(\s*([^)]*?)\s*\))?)",
                                           RE2::Latin1};
  static const re2::LazyRE2 kOperand = {R"(^\s*\(\s*(<[^>]*>|"[^"]*"|\w+)\s*\))", RE2::Latin1};
  const std::string before(mention.before);
  // `#define __has_include(x) 0` and `defined(__has_include)` test for no header.
  if (RE2::PartialMatch(before, *kNoUse)) return {};
  std::string macro;
  std::string parameters;
  std::string operand;
  const bool is_in_macro = RE2::PartialMatch(before, *kDefinition, &macro, &parameters);
  RE2::PartialMatch(std::string(mention.after), *kOperand, &operand);

  const bool is_quoted = operand.starts_with("\"");
  if (!is_quoted && !operand.starts_with("<")) {
    // With no header written out, only two forms are understood: `#define HAS(x) __has_include(x)`
    // passes its parameter on, and `#define HAS __has_include` renames.
    const bool passes_parameter =
        !parameters.empty() &&
        (operand == parameters || (parameters == "..." && operand == "__VA_ARGS__"));
    const bool renames =
        RE2::FullMatch(std::string(absl::StripAsciiWhitespace(before)), *kDefinition) &&
        parameters.empty() && absl::StripAsciiWhitespace(mention.after).empty();
    if (passes_parameter || renames) return {.synonym = macro};
    return {.is_understood = false};
  }
  // A quoted name is looked for beside the file in which the macro is used, which could be any.
  if (is_quoted && is_in_macro) return {.is_understood = false};
  const HeaderLookup test = LookupFor(operand, directory);
  // Only __has_include itself, in an #if, keeps the words between < and > from being expanded.
  const bool is_expanded = !is_quoted && (is_synonym || is_in_macro);
  if (!is_expanded) return {.test = test};
  for (const absl::string_view word : IdentifiersIn(test.name)) {
    if (MayBeMacro(word) || HasWord(parameters, word)) return {.is_understood = false};
  }
  return {.test = test};
}

}  // namespace cushim
