#include "lib/scan/directives.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The characters that can end a line, or start a comment or a literal.
constexpr std::array<bool, 256> kLexerStops = [] {
  std::array<bool, 256> stops = {};
  for (const unsigned char c : {'\n', '\r', '/', '\\', '"', '\''}) stops[c] = true;
  return stops;
}();

// Yields each directive as one line, without comments and continuations.
class Lexer {
 public:
  explicit Lexer(absl::string_view source) : text_(WithoutBom(source)) {}

  // Moves to the next directive. False at the end of the file.
  bool Next() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (absl::ascii_isspace(c)) {
        ++at_;
      } else if (c == '#') {
        ReadDirective("#");
        return true;
      } else if (c == '%' && Sees("%:")) {
        ReadDirective("%:");  // The digraph for "#".
        return true;
      } else if (!SkipComment() && !SkipSplice()) {
        ReadLine(/*kept=*/nullptr);
      }
    }
    return false;
  }

  // What follows the "#" of the current directive.
  const std::string& directive() const { return directive_; }
  int line() const { return line_; }

 private:
  void ReadDirective(absl::string_view hash) {
    line_ += static_cast<int>(std::count(&text_[counted_], &text_[at_], '\n'));
    counted_ = at_;
    at_ += hash.size();
    directive_.clear();
    ReadLine(&directive_);
  }

  bool Sees(absl::string_view what) const { return absl::StartsWith(text_.substr(at_), what); }
  bool AtLineEnd() const { return at_ >= text_.size() || text_[at_] == '\n' || text_[at_] == '\r'; }

  void SkipPast(absl::string_view end, size_t from) {
    const size_t found = text_.find(end, from);
    if (found == absl::string_view::npos) {
      at_ = text_.size();
    } else {
      at_ = found + end.size();
    }
  }

  void SkipPlainText() {
    size_t at = at_;
    while (at < text_.size() && !kLexerStops[static_cast<unsigned char>(text_[at])]) ++at;
    at_ = at;
  }

  // Skips a backslash that continues the line. Compilers allow blanks before the line's end.
  bool SkipSplice() {
    if (text_[at_] != '\\') return false;
    const size_t end = text_.find_first_not_of(" \t", at_ + 1);
    if (end == absl::string_view::npos || (text_[end] != '\n' && text_[end] != '\r')) return false;
    at_ = end + 1;
    if (text_.substr(end, 2) == "\r\n") ++at_;
    return true;
  }

  bool SkipComment() {
    if (text_[at_] != '/') return false;
    if (Sees("/*")) {
      SkipPast("*/", at_ + 2);
      return true;
    }
    if (!Sees("//")) return false;
    for (; !AtLineEnd(); SkipPlainText()) {
      if (!SkipSplice()) ++at_;
    }
    return true;
  }

  // Skips the rest of R"end(text)end" after its opening quote. False if no "(" follows in time.
  bool SkipRawString() {
    constexpr size_t kLongestDelimiter = 16;
    const size_t open = text_.substr(at_, kLongestDelimiter + 1).find('(');
    if (open == absl::string_view::npos) return false;
    SkipPast(absl::StrCat(")", text_.substr(at_, open), "\""), at_ + open);
    return true;
  }

  // Skips the string or character literal whose opening quote is next. One that is not closed ends
  // with its line.
  void SkipLiteral() {
    size_t start = at_;
    while (start > 0 && IsWordChar(text_[start - 1])) --start;
    const absl::string_view prefix = text_.substr(start, at_ - start);
    const char quote = text_[at_++];
    const bool is_digit_separator =
        quote == '\'' && !prefix.empty() && absl::ascii_isdigit(prefix[0]);  // As in 1'000.
    if (is_digit_separator) {
      while (at_ < text_.size() && (IsWordChar(text_[at_]) || text_[at_] == '\'')) ++at_;
      return;
    }
    const bool is_raw = quote == '"' && IsOneOf(prefix, {"R", "u8R", "uR", "UR", "LR"});
    if (is_raw && SkipRawString()) return;
    while (!AtLineEnd()) {
      if (SkipSplice()) continue;
      const char inner = text_[at_++];
      if (inner == quote) return;
      if (inner == '\\' && at_ < text_.size()) ++at_;
    }
  }

  // Whether the `directive` read so far stops inside the <...> of an #include. In <a//b.h> the
  // slashes start no comment.
  static bool EndsInHeaderName(absl::string_view directive) {
    return directive.size() < 4096 && absl::StartsWith(TakeIdentifier(directive), "include") &&
           absl::StartsWith(absl::StripLeadingAsciiWhitespace(directive), "<") &&
           !absl::StrContains(directive, ">");
  }

  // Moves to the end of the line, and appends its text to `kept` unless that is null.
  void ReadLine(std::string* kept) {
    while (!AtLineEnd()) {
      const size_t start = at_;
      const char c = text_[at_];
      if (SkipSplice()) continue;
      const bool may_start_comment = c == '/' && (kept == nullptr || !EndsInHeaderName(*kept));
      if (may_start_comment && SkipComment()) {
        if (kept != nullptr) *kept += ' ';
        continue;
      }
      if (c == '"' || c == '\'') {
        SkipLiteral();
      } else {
        ++at_;
      }
      SkipPlainText();
      if (kept != nullptr) kept->append(&text_[start], at_ - start);
    }
  }

  absl::string_view text_;
  size_t at_ = 0;
  std::string directive_;
  size_t counted_ = 0;  // How much of the text `line_` accounts for.
  int line_ = 1;
};

// On a whole file this is many times as fast as absl::StrContains.
bool LongTextContains(absl::string_view text, absl::string_view part) { return SkipTo(part, text); }

class DirectiveCollector {
 public:
  explicit DirectiveCollector(SymbolTable& symbols) : symbols_(symbols) {}

  void Add(absl::string_view text, int line) {
    using enum Directive::Kind;
    line_ = line;
    const absl::string_view name = TakeIdentifier(text);
    if (name == "define") {
      Directive& directive = Push(kDefine, TakeIdentifier(text));
      directive.text = std::string(text);
    } else if (name == "undef") {
      Push(kUndef, TakeIdentifier(text));
    } else if (name == "include") {
      AddInclude(kInclude, text);
    } else if (name == "include_next") {
      AddInclude(kIncludeNext, text);
    } else if (IsOneOf(name, {"if", "ifdef", "ifndef"})) {
      open_.push_back(result_.all.size());
      AddBranch(name.substr(2), text);
    } else if (IsOneOf(name, {"elif", "elifdef", "elifndef"})) {
      EndBranch();
      AddBranch(name.substr(4), text).is_later_branch = true;
    } else if (name == "else") {
      EndBranch();
      Push(kElse).is_later_branch = true;
    } else if (name == "endif") {
      EndBranch();
      Push(kEndif);
      if (!open_.empty()) open_.pop_back();
    } else if (name == "pragma") {
      AddPragma(text);
    } else if (IsOneOf(name, {"error", "import", "embed", "assert"})) {
      Push(kUnsupported);
    }
  }

  // A _Pragma takes effect in ordinary code, perhaps through a macro, where the scan cannot follow.
  void AddPragmaOperators(absl::string_view source) {
    using enum Directive::Kind;
    if (LongTextContains(source, "_Pragma(\"once")) Push(kUnsupported);
    if (!LongTextContains(source, "pop_macro")) return;
    // This matches _Pragma("pop_macro(\"min\")") and PRAGMA(pop_macro("min")). The name is empty if
    // it is not written out.
    for (const std::string& name :
         AllMatches(source, R"(["(]\s*pop_macro\s*\(\s*(?:\\?"(\w+))?)")) {
      if (name.empty()) {
        Push(kUnsupported);
      } else {
        Push(kMayPopMacro, name);
      }
    }
  }

  // A default Directive is kUnsupported, which stands for the whole file if it is not balanced.
  Directives Take() {
    if (!balanced_ || !open_.empty()) return {.all = {Directive()}};
    result_.all.shrink_to_fit();
    return std::move(result_);
  }

 private:
  Directive& Push(Directive::Kind kind, absl::string_view name = "") {
    Directive& directive = result_.all.emplace_back(Directive{.kind = kind, .line = line_});
    if (!name.empty()) directive.name = symbols_.Intern(name);
    return directive;
  }

  // `form` is what follows "if" or "elif" in the directive's name.
  Directive& AddBranch(absl::string_view form, absl::string_view text) {
    using enum Directive::Kind;
    if (form == "def") return Push(kIfdef, TakeIdentifier(text));
    if (form == "ndef") return Push(kIfndef, TakeIdentifier(text));
    Directive& directive = Push(kIf);
    directive.slot = result_.conditions++;
    directive.text = std::string(text);
    return directive;
  }

  // Points the open branch at the directive that is about to be pushed, which becomes the open one.
  void EndBranch() {
    if (open_.empty()) {
      balanced_ = false;
      return;
    }
    result_.all[open_.back()].next = result_.all.size();
    open_.back() = result_.all.size();
  }

  void AddInclude(Directive::Kind kind, absl::string_view text) {
    text = absl::StripAsciiWhitespace(text);
    const bool quoted = absl::StartsWith(text, "\"");
    absl::string_view header;  // Stays empty for a computed name, as in `#include HEADER`.
    if (quoted || absl::StartsWith(text, "<")) {
      const char closing = quoted ? '"' : '>';
      header = text.substr(1, text.find(closing, 1) - 1);
      text = header;
    }
    Directive& directive = Push(kind, header);
    directive.quoted = quoted;
    directive.slot = result_.includes++;
    directive.text = std::string(text);
  }

  void AddPragma(absl::string_view text) {
    using enum Directive::Kind;
    const absl::string_view name = TakeIdentifier(text);
    if (name == "once") Push(kOnce);
    if (name != "push_macro" && name != "pop_macro") return;
    text = text.substr(text.find('"') + 1);
    const Directive::Kind kind = name == "push_macro" ? kPushMacro : kPopMacro;
    Push(kind, TakeIdentifier(text));
  }

  SymbolTable& symbols_;
  Directives result_;
  std::vector<size_t> open_;  // The latest branch of each conditional that has not ended.
  bool balanced_ = true;
  int line_ = 0;
};

}  // namespace

absl::string_view TakeIdentifier(absl::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const size_t size =
      absl::c_find_if_not(text, [](char c) { return IsWordChar(c) || c == '$'; }) - text.begin();
  const absl::string_view name = text.substr(0, size);
  text.remove_prefix(size);
  return name;
}

Words DirectiveLines(absl::string_view source) {
  Lexer lexer(source);
  Words lines;
  while (lexer.Next()) lines.push_back(lexer.directive());
  return lines;
}

Directives ScanDirectives(absl::string_view source, SymbolTable& symbols) {
  Lexer lexer(source);
  DirectiveCollector collector(symbols);
  while (lexer.Next()) collector.Add(lexer.directive(), lexer.line());
  collector.AddPragmaOperators(source);
  return collector.Take();
}

}  // namespace cushim
