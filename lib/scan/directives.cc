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

  bool Next(std::string& directive, int& line) {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (absl::ascii_isspace(c)) {
        ++at_;
      } else if (c == '#' || (c == '%' && Sees("%:"))) {
        line = line_ += static_cast<int>(std::count(&text_[counted_], &text_[at_], '\n'));
        counted_ = at_;
        at_ += c == '#' ? 1 : 2;
        directive.clear();
        ReadLine(&directive);
        return true;
      } else if (!SkipComment() && !SkipSplice()) {
        ReadLine(nullptr);
      }
    }
    return false;
  }

 private:
  bool Sees(absl::string_view what) const { return absl::StartsWith(text_.substr(at_), what); }
  bool AtLineEnd() const { return at_ >= text_.size() || text_[at_] == '\n' || text_[at_] == '\r'; }

  void SkipPast(absl::string_view end, size_t from) {
    const size_t found = text_.find(end, from);
    at_ = found == absl::string_view::npos ? text_.size() : found + end.size();
  }

  void SkipPlainText() {
    size_t at = at_;
    while (at < text_.size() && !kLexerStops[static_cast<unsigned char>(text_[at])]) ++at;
    at_ = at;
  }

  // Compilers allow blanks between the backslash and the end of the line.
  bool SkipSplice() {
    if (text_[at_] != '\\') return false;
    const size_t end = text_.find_first_not_of(" \t", at_ + 1);
    if (end == absl::string_view::npos || (text_[end] != '\n' && text_[end] != '\r')) return false;
    at_ = end + (text_.substr(end, 2) == "\r\n" ? 2 : 1);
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

  void SkipLiteral() {
    size_t start = at_;
    while (start > 0 && IsWordChar(text_[start - 1])) --start;
    const absl::string_view prefix = text_.substr(start, at_ - start);
    const char quote = text_[at_++];
    if (quote == '\'' && !prefix.empty() && absl::ascii_isdigit(prefix[0])) {
      // A quote inside a number separates digits.
      while (at_ < text_.size() && (IsWordChar(text_[at_]) || text_[at_] == '\'')) ++at_;
      return;
    }
    if (quote == '"' && IsOneOf(prefix, {"R", "u8R", "uR", "UR", "LR"})) {
      if (const size_t open = text_.substr(at_, 17).find('('); open != absl::string_view::npos) {
        return SkipPast(absl::StrCat(")", text_.substr(at_, open), "\""), at_ + open);
      }
    }
    while (!AtLineEnd()) {
      if (SkipSplice()) continue;
      const char inner = text_[at_++];
      if (inner == quote) return;
      if (inner == '\\' && at_ < text_.size()) ++at_;
    }
  }

  // In <a//b.h> the slashes start no comment.
  static bool EndsInHeaderName(absl::string_view directive) {
    return directive.size() < 4096 && absl::StartsWith(TakeIdentifier(directive), "include") &&
           absl::StartsWith(absl::StripLeadingAsciiWhitespace(directive), "<") &&
           !absl::StrContains(directive, ">");
  }

  void ReadLine(std::string* kept) {
    while (!AtLineEnd()) {
      const size_t start = at_;
      const char c = text_[at_];
      if (SkipSplice()) continue;
      if (c == '/' && (kept == nullptr || !EndsInHeaderName(*kept)) && SkipComment()) {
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
  size_t counted_ = 0;
  int line_ = 1;
};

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
    } else if (name == "include" || name == "include_next") {
      AddInclude(name == "include" ? kInclude : kIncludeNext, absl::StripAsciiWhitespace(text));
    } else if (IsOneOf(name, {"if", "ifdef", "ifndef"})) {
      open_.push_back(result_.all.size());
      AddBranch(name.substr(2), text);
    } else if (IsOneOf(name, {"elif", "elifdef", "elifndef"})) {
      EndBranch();
      AddBranch(name.substr(4), text).continues = true;
    } else if (name == "else") {
      EndBranch();
      Push(kElse).continues = true;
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
    if (absl::string_view rest = source; SkipTo("_Pragma(\"once", rest))
      Push(Directive::Kind::kUnsupported);
    if (absl::string_view rest = source; !SkipTo("pop_macro", rest)) return;
    for (const std::string& name : AllMatches(source, R"(["(]\s*pop_macro\s*\(\s*(?:\\?"(\w+))?)"))
      Push(name.empty() ? Directive::Kind::kUnsupported : Directive::Kind::kMayPopMacro, name);
  }

  Directives Take() {
    if (!balanced_ || !open_.empty()) return {.all = {Directive()}};
    result_.all.shrink_to_fit();
    return std::move(result_);
  }

 private:
  Directive& Push(Directive::Kind kind, absl::string_view name = "") {
    return result_.all.emplace_back(
        Directive{.kind = kind, .line = line_, .name = name.empty() ? 0 : symbols_.Intern(name)});
  }

  // `form` is what follows "if" or "elif" in the directive's name.
  Directive& AddBranch(absl::string_view form, absl::string_view text) {
    using enum Directive::Kind;
    if (!form.empty()) return Push(form == "def" ? kIfdef : kIfndef, TakeIdentifier(text));
    Directive& directive = Push(kIf);
    directive.slot = result_.conditions++;
    directive.text = std::string(text);
    return directive;
  }

  void EndBranch() {
    balanced_ = balanced_ && !open_.empty();
    if (open_.empty()) return;
    result_.all[open_.back()].next = result_.all.size();
    open_.back() = result_.all.size();
  }

  void AddInclude(Directive::Kind kind, absl::string_view text) {
    const bool quoted = absl::StartsWith(text, "\"");
    const bool literal = quoted || absl::StartsWith(text, "<");
    if (literal) text = text.substr(1, text.find(quoted ? '"' : '>', 1) - 1);
    Directive& directive = Push(kind, literal ? text : "");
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
    Push(name == "push_macro" ? kPushMacro : kPopMacro, TakeIdentifier(text));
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
  std::string directive;
  for (int line = 0; lexer.Next(directive, line);) lines.push_back(directive);
  return lines;
}

Directives ScanDirectives(absl::string_view source, SymbolTable& symbols) {
  Lexer lexer(source);
  DirectiveCollector collector(symbols);
  std::string directive;
  for (int line = 0; lexer.Next(directive, line);) collector.Add(directive, line);
  collector.AddPragmaOperators(source);
  return collector.Take();
}

}  // namespace cushim
