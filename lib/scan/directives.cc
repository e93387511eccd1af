#include "lib/scan/directives.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace cushim {
namespace {

std::string_view TakeIdentifier(std::string_view& text) {
  text = Trim(text);
  const size_t size = std::find_if_not(text.begin(), text.end(), IsWordChar) - text.begin();
  const std::string_view name = text.substr(0, size);
  text = Trim(text.substr(size));
  return name;
}

// Yields each directive as one line, without comments and continuations.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : text_(WithoutBom(source)) {}

  bool Next(std::string& directive, int& line) {
    bool line_start = true;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (SkipCommentOrSplice()) continue;
      if (c == '#' && line_start) {
        line_ += static_cast<int>(std::count(text_.begin() + counted_, text_.begin() + at_, '\n'));
        counted_ = at_++;
        line = line_;
        ReadDirective(directive);
        return true;
      }
      line_start = c == '\n' || c == '\r' || (line_start && absl::ascii_isspace(c));
      SkipToken();
    }
    return false;
  }

 private:
  bool Sees(std::string_view what) const { return text_.substr(at_).starts_with(what); }
  void SkipPast(std::string_view end, size_t from) {
    const size_t found = text_.find(end, from);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  bool SkipSplice() {
    const size_t size = Sees("\\\n") ? 2 : (Sees("\\\r\n") ? 3 : 0);
    at_ += size;
    return size > 0;
  }

  bool SkipCommentOrSplice() {
    if (text_[at_] == '\\') return SkipSplice();
    if (text_[at_] != '/') return false;
    if (Sees("/*")) {
      SkipPast("*/", at_ + 2);
      return true;
    }
    if (!Sees("//")) return false;
    while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') {
      if (text_[at_] != '\\' || !SkipSplice()) ++at_;
    }
    return true;
  }

  void SkipToken() {
    const size_t start = at_;
    const char c = text_[at_++];
    if (IsWordChar(c)) {
      // A quote inside a number separates digits.
      const bool number = absl::ascii_isdigit(c);
      while (at_ < text_.size() && (IsWordChar(text_[at_]) || (number && text_[at_] == '\''))) {
        ++at_;
      }
      if (!Sees("\"") || !InList("R u8R uR UR LR", text_.substr(start, at_ - start))) return;
      const size_t open = text_.substr(at_, 18).find('(');
      if (open != std::string_view::npos) {
        SkipPast(Cat(")", text_.substr(at_ + 1, open - 1), "\""), at_ + open);
      }
    } else if (c == '"' || c == '\'') {
      while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') {
        if (SkipSplice()) continue;
        const char inner = text_[at_++];
        if (inner == c) return;
        if (inner == '\\' && at_ < text_.size()) ++at_;
      }
    }
  }

  void ReadDirective(std::string& directive) {
    directive.clear();
    while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') {
      const size_t start = at_;
      const bool in_header_name = directive.size() < 4096 && Has(directive, "include") &&
                                  Has(directive, "<") && !Has(directive, ">");
      if (text_[at_] == '/' && in_header_name) {
        directive += text_[at_++];
      } else if (SkipCommentOrSplice()) {
        if (text_[start] == '/') directive += ' ';
      } else {
        SkipToken();
        directive += text_.substr(start, at_ - start);
      }
    }
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t counted_ = 0;
  int line_ = 1;
};

// The macro in "defined(X)", "defined X" or "X"; empty for any other expression.
std::string_view MacroRequiredBy(std::string_view term) {
  const std::vector<std::string_view> words = Split(term, " \t()");
  if (words.size() == 2 && words[0] == "defined") return words[1];
  return words.size() == 1 && IsIdentifier(Trim(term)) ? words[0] : std::string_view();
}

// What must be defined for `expression` to be true, as far as is plain to see.
std::vector<Words> Requirements(std::string_view expression) {
  if (Trim(expression) == "0") return {{}};
  const bool any = Has(expression, "||");
  // With both operators, a negated group or a choice, one term says nothing of the whole.
  if ((any && Has(expression, "&&")) || Has(expression, "?") || Has(expression, ",") ||
      Contains(Split(expression, " \t()"), "or")) {
    return {};
  }
  std::vector<Words> requirements(any ? 1 : 0);
  const Words terms = absl::StrSplit(ToAbsl(expression), any ? "||" : "&&");
  for (const std::string& term : terms) {
    if (std::count(term.begin(), term.end(), '(') != std::count(term.begin(), term.end(), ')')) {
      return {};
    }
    const std::string macro(MacroRequiredBy(term));
    if (any && macro.empty()) return {};
    if (any) requirements[0].push_back(macro);
    if (!any && !macro.empty()) requirements.push_back({macro});
  }
  return requirements;
}

class Collector {
 public:
  void Add(std::string_view text, int line) {
    const std::string_view name = TakeIdentifier(text);
    if (name == "include" || name == "import" || name == "include_next") {
      AddInclude(name == "include_next" ? Directive::Kind::kIncludeNext : Directive::Kind::kInclude,
                 text, line);
      return;
    }
    if (name == "define" || name == "undef") {
      result_.definitions = Digest({result_.definitions, std::string(text)});
      std::string_view rest = text;
      if (name == "define") result_.defined.push_back(MacroKey(TakeIdentifier(rest)));
    } else if (name.starts_with("if")) {
      open_.push_back({guard_});
      Branch(name.substr(2), text);
    } else if (!open_.empty() && (name.starts_with("elif") || name == "else" || name == "endif")) {
      guard_ = open_.back().enclosing;
      if (name == "endif") return open_.pop_back();
      if (!open_.back().required_by_else.empty()) Require({open_.back().required_by_else});
      if (name != "else") Branch(name.substr(4), text);
    }
    AddTests(text, line);
  }

  Directives Take() { return std::move(result_); }

 private:
  struct Conditional {
    int enclosing;
    std::string required_by_else;
  };

  void Require(Words any_of) {
    result_.guards.push_back({std::move(any_of), guard_});
    guard_ = static_cast<int>(result_.guards.size()) - 1;
  }

  // `form` is what follows "if" or "elif" in the directive's name.
  void Branch(std::string_view form, std::string_view text) {
    if (form == "def") return Require({std::string(TakeIdentifier(text))});
    if (form == "ndef") {
      open_.back().required_by_else = TakeIdentifier(text);
    } else if (!Has(text, "__has_include")) {
      for (Words& any_of : Requirements(text)) Require(std::move(any_of));
    }
  }

  void AddInclude(Directive::Kind kind, std::string_view text, int line) {
    const bool quoted = text.starts_with('"');
    std::string_view name = text;
    if (quoted || text.starts_with('<')) {
      name = text.substr(1, text.find(quoted ? '"' : '>', 1) - 1);
    } else {
      name = TakeIdentifier(text);
      if (kind == Directive::Kind::kTest) return;
      kind = Directive::Kind::kComputed;
    }
    if (!name.empty()) result_.includes.push_back({kind, quoted, line, guard_, std::string(name)});
  }

  void AddTests(std::string_view text, int line) {
    constexpr std::string_view kTest = "__has_include";
    for (size_t at = text.find(kTest); at != std::string_view::npos; at = text.find(kTest)) {
      text = Trim(text.substr(at + kTest.size()));
      if (text.starts_with('(')) {
        AddInclude(Directive::Kind::kTest, Trim(text.substr(1, 4096)), line);
      }
    }
  }

  Directives result_;
  std::vector<Conditional> open_;
  int guard_ = -1;
};

}  // namespace

Directives ScanDirectives(std::string_view source) {
  Lexer lexer(source);
  Collector collector;
  std::string directive;
  for (int line = 0; lexer.Next(directive, line);) collector.Add(directive, line);
  return collector.Take();
}

size_t MacroKey(std::string_view name) { return std::hash<std::string_view>()(name); }

}  // namespace cushim
