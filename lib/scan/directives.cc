#include "lib/scan/directives.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/util/digest.h"
#include "lib/util/encoding.h"

namespace cushim {
namespace {

absl::string_view TakeIdentifier(absl::string_view& text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t size = absl::c_find_if_not(text, IsWordChar) - text.begin();
  const absl::string_view name = text.substr(0, size);
  text = absl::StripAsciiWhitespace(text.substr(size));
  return name;
}

// Yields each directive as one line, without comments and continuations.
class Lexer {
 public:
  explicit Lexer(absl::string_view source) : text_(WithoutBom(source)) {}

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
  bool Sees(absl::string_view what) const { return absl::StartsWith(text_.substr(at_), what); }
  void SkipPast(absl::string_view end, size_t from) {
    const size_t found = text_.find(end, from);
    at_ = found == absl::string_view::npos ? text_.size() : found + end.size();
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
      if (!Sees("\"") || !IsOneOf(text_.substr(start, at_ - start), {"R", "u8R", "uR", "UR", "LR"}))
        return;
      const size_t open = text_.substr(at_, 18).find('(');
      if (open != absl::string_view::npos) {
        SkipPast(absl::StrCat(")", text_.substr(at_ + 1, open - 1), "\""), at_ + open);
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
      const bool in_header_name =
          directive.size() < 4096 && absl::StrContains(directive, "include") &&
          absl::StrContains(directive, "<") && !absl::StrContains(directive, ">");
      if (text_[at_] == '/' && in_header_name) {
        directive += text_[at_++];
      } else if (SkipCommentOrSplice()) {
        if (text_[start] == '/') directive += ' ';
      } else {
        SkipToken();
        absl::StrAppend(&directive, text_.substr(start, at_ - start));
      }
    }
  }

  absl::string_view text_;
  size_t at_ = 0;
  size_t counted_ = 0;
  int line_ = 1;
};

// The macro in "defined(X)", "defined X" or "X"; empty for any other expression.
absl::string_view MacroRequiredBy(absl::string_view term) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(term, absl::ByAnyChar(" \t()"), absl::SkipEmpty());
  if (words.size() == 2 && words[0] == "defined") return words[1];
  return words.size() == 1 && IsIdentifier(absl::StripAsciiWhitespace(term)) ? words[0]
                                                                             : absl::string_view();
}

// What must be defined for `expression` to be true, as far as is plain to see.
std::vector<Words> Requirements(absl::string_view expression) {
  if (absl::StripAsciiWhitespace(expression) == "0") return {{}};
  const bool any = absl::StrContains(expression, "||");
  // With both operators, a negated group or a choice, one term says nothing of the whole.
  if ((any && absl::StrContains(expression, "&&")) || absl::StrContains(expression, "?") ||
      absl::StrContains(expression, ",") ||
      absl::c_linear_search(absl::StrSplit(expression, absl::ByAnyChar(" \t()"), absl::SkipEmpty()),
                            "or")) {
    return {};
  }
  std::vector<Words> requirements(any ? 1 : 0);
  const Words terms = absl::StrSplit(expression, any ? "||" : "&&");
  for (const std::string& term : terms) {
    if (absl::c_count(term, '(') != absl::c_count(term, ')')) {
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
  void Add(absl::string_view text, int line) {
    const absl::string_view name = TakeIdentifier(text);
    if (name == "include" || name == "import" || name == "include_next") {
      AddInclude(name == "include_next" ? Directive::Kind::kIncludeNext : Directive::Kind::kInclude,
                 text, line);
      return;
    }
    if (name == "define" || name == "undef") {
      result_.definitions = Digest({result_.definitions, std::string(text)});
      absl::string_view rest = text;
      if (name == "define") result_.defined.push_back(MacroKey(TakeIdentifier(rest)));
    } else if (absl::StartsWith(name, "if")) {
      open_.push_back({guard_});
      Branch(name.substr(2), text);
    } else if (!open_.empty() &&
               (absl::StartsWith(name, "elif") || name == "else" || name == "endif")) {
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
  void Branch(absl::string_view form, absl::string_view text) {
    if (form == "def") return Require({std::string(TakeIdentifier(text))});
    if (form == "ndef") {
      open_.back().required_by_else = std::string(TakeIdentifier(text));
    } else if (!absl::StrContains(text, "__has_include")) {
      for (Words& any_of : Requirements(text)) Require(std::move(any_of));
    }
  }

  void AddInclude(Directive::Kind kind, absl::string_view text, int line) {
    const bool quoted = absl::StartsWith(text, "\"");
    absl::string_view name = text;
    if (quoted || absl::StartsWith(text, "<")) {
      name = text.substr(1, text.find(quoted ? '"' : '>', 1) - 1);
    } else {
      name = TakeIdentifier(text);
      if (kind == Directive::Kind::kTest) return;
      kind = Directive::Kind::kComputed;
    }
    if (!name.empty()) result_.includes.push_back({kind, quoted, line, guard_, std::string(name)});
  }

  void AddTests(absl::string_view text, int line) {
    constexpr absl::string_view kTest = "__has_include";
    for (size_t at = text.find(kTest); at != absl::string_view::npos; at = text.find(kTest)) {
      text = absl::StripAsciiWhitespace(text.substr(at + kTest.size()));
      if (absl::StartsWith(text, "(")) {
        AddInclude(Directive::Kind::kTest, absl::StripAsciiWhitespace(text.substr(1, 4096)), line);
      }
    }
  }

  Directives result_;
  std::vector<Conditional> open_;
  int guard_ = -1;
};

}  // namespace

Directives ScanDirectives(absl::string_view source) {
  Lexer lexer(source);
  Collector collector;
  std::string directive;
  for (int line = 0; lexer.Next(directive, line);) collector.Add(directive, line);
  return collector.Take();
}

size_t MacroKey(absl::string_view name) { return std::hash<std::string>()(std::string(name)); }

}  // namespace cushim
