#include "lib/scan/macros.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// These limits are far above real use, and stop a macro that doubles in size at each level.
constexpr size_t kMostExpansionSteps = size_t{1} << 20;
constexpr int kDeepestExpansion = 200;

bool HasOnly(const PpTokens& tokens, absl::string_view text) {
  return tokens.size() == 1 && tokens[0].text == text;
}

// The index of the parenthesis that closes the one at `open`; the size if there is none.
size_t ClosingParenthesis(std::span<const PpToken> tokens, size_t open) {
  for (int depth = 0; open < tokens.size(); ++open) {
    if (tokens[open].text == "(") ++depth;
    if (tokens[open].text == ")" && --depth == 0) break;
  }
  return open;
}

}  // namespace

void MacroTable::Set(Symbol name, const Directive* definition) {
  if (name >= definitions_.size()) definitions_.resize(name + 1);
  definitions_[name] = definition;
  if (definition != nullptr) set_.push_back(name);
}

void MacroTable::Pop(Symbol name) {
  std::vector<const Directive*>& stack = pushed_[name];
  if (stack.empty()) return;
  Set(name, stack.back());
  stack.pop_back();
}

void MacroTable::Clear() {
  for (const Symbol name : set_) definitions_[name] = nullptr;
  set_.clear();
  pushed_.clear();
}

std::optional<PpTokens> MacroExpander::Expand(absl::string_view text, Operators operators) {
  active_.clear();
  made_.clear();
  reads_.clear();
  steps_ = 0;
  failed_ = false;
  PpTokens tokens = ExpandAll(Tokenize(text, symbols_), &operators);
  absl::c_sort(reads_);
  reads_.erase(std::unique(reads_.begin(), reads_.end()), reads_.end());
  if (failed_) return std::nullopt;
  return tokens;
}

bool MacroExpander::is_exhausted() const { return steps_ > kMostExpansionSteps; }

// Splits a definition into its parameters and its body, once.
const MacroExpander::Macro& MacroExpander::Parsed(const Directive& definition) {
  const auto [at, added] = parsed_.try_emplace(&definition);
  Macro& macro = at->second;
  if (!added) return macro;
  macro.body = Tokenize(definition.text, symbols_);
  macro.takes_arguments = absl::StartsWith(definition.text, "(");
  if (!macro.takes_arguments) return macro;
  const size_t close = ClosingParenthesis(macro.body, 0);
  for (size_t i = 1; i < close; ++i) {
    if (macro.body[i].name != 0) macro.parameters.push_back(macro.body[i].name);
    if (macro.body[i].text != "...") continue;
    macro.is_variadic = true;
    // In the GNU form `args...`, the variable arguments have a name of their own.
    const bool is_named = macro.body[i - 1].name != 0;
    if (!is_named) macro.parameters.push_back(symbols_.Intern("__VA_ARGS__"));
  }
  macro.body.erase(macro.body.begin(), macro.body.begin() + std::min(close + 1, macro.body.size()));
  return macro;
}

// Looks a macro up, and notes that the expansion depends on it.
const Directive* MacroExpander::Read(Symbol name) {
  const Directive* definition = table_.Find(name);
  reads_.emplace_back(name, definition);
  return definition;
}

// Empty at the end of the input, and once the expansion has failed.
std::optional<PpToken> MacroExpander::Next(Input& input) {
  if (failed_) return std::nullopt;
  ++steps_;
  if (is_exhausted()) failed_ = true;
  while (!input.empty() && !failed_) {
    PpToken token = input.back();
    input.pop_back();
    if (token.text.empty()) {
      active_.pop_back();
      continue;
    }
    token.never_expands = token.never_expands || absl::c_linear_search(active_, token.name);
    return token;
  }
  return std::nullopt;
}

// Takes the next token only if it is "(".
bool MacroExpander::TakeOpening(Input& input) {
  const auto next = std::find_if(input.rbegin(), input.rend(),
                                 [](const PpToken& token) { return !token.text.empty(); });
  if (next == input.rend() || next->text != "(") return false;
  return Next(input).has_value();
}

// Takes the arguments up to the closing parenthesis; the opening one has been taken. The last of
// `most` arguments takes the remaining commas.
MacroExpander::Arguments MacroExpander::TakeArguments(Input& input, size_t most) {
  Arguments arguments(1);
  int depth = 0;
  while (const std::optional<PpToken> token = Next(input)) {
    if (token->text == "(") ++depth;
    if (token->text == ")") {
      if (depth == 0) return arguments;
      --depth;
    }
    const bool ends_argument = token->text == "," && depth == 0 && arguments.size() < most;
    if (ends_argument) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(*token);
    }
  }
  failed_ = true;
  return arguments;
}

// Expands every macro in `tokens`. `operators` is null for a macro's argument, in which `defined`
// and operators such as __has_include are left as they are.
PpTokens MacroExpander::ExpandAll(const PpTokens& tokens, const Operators* operators) {
  const absl::Cleanup leave = [this] { --depth_; };
  if (++depth_ > kDeepestExpansion) failed_ = true;
  Input input(tokens.rbegin(), tokens.rend());
  PpTokens output;
  while (const std::optional<PpToken> next = Next(input)) {
    const PpToken& token = *next;
    const Directive* definition = nullptr;
    if (token.name != 0 && !token.never_expands) definition = Read(token.name);
    if (definition == nullptr) {
      if (operators != nullptr && token.text == "defined") {
        output.push_back(Defined(input));
      } else {
        output.push_back(token);
      }
      continue;
    }
    const Macro& macro = Parsed(*definition);
    const bool is_operator = HasOnly(macro.body, kOperatorMark);
    if (HasOnly(macro.body, kVaryingMark)) {
      failed_ = true;
    } else if (is_operator && operators != nullptr) {
      output.push_back(ApplyOperator(token.text, input, *operators));
    } else if (is_operator || (macro.takes_arguments && !TakeOpening(input))) {
      output.push_back(token);
    } else {
      Replace(token, macro, input);
    }
  }
  return output;
}

// The value of `defined NAME` or `defined(NAME)`, whose first word has been taken.
PpToken MacroExpander::Defined(Input& input) {
  const bool enclosed = TakeOpening(input);
  const Symbol name = Next(input).value_or(PpToken()).name;
  if (name == 0) failed_ = true;
  if (enclosed && Next(input).value_or(PpToken()).text != ")") failed_ = true;
  const char* value = Read(name) != nullptr ? "1" : "0";
  return {.kind = PpToken::Kind::kNumber, .text = value};
}

// Takes the operand of an operator such as __has_include from `input`, and returns the value.
PpToken MacroExpander::ApplyOperator(absl::string_view name, Input& input, Operators operators) {
  PpTokens operand;
  if (TakeOpening(input)) operand = TakeArguments(input, /*most=*/1)[0];
  // Compilers expand the name of an attribute, and that of a header unless it is written out.
  const bool is_computed_header =
      absl::StartsWith(name, "__has_include") && !operand.empty() && operand[0].text != "<";
  if (absl::EndsWith(name, "attribute") || is_computed_header) {
    operand = ExpandAll(operand, /*operators=*/nullptr);
  }
  std::optional<int64_t> value;
  if (!operand.empty()) value = operators(name, operand);
  if (!value.has_value()) failed_ = true;
  return MakeToken(absl::StrCat(value.value_or(0)));
}

// Takes the macro's arguments from `input`, and puts its replacement there to be read again.
void MacroExpander::Replace(const PpToken& name, const Macro& macro, Input& input) {
  Arguments arguments;
  if (macro.takes_arguments) {
    const size_t count = macro.parameters.size();
    const size_t most = macro.is_variadic ? count : SIZE_MAX;
    arguments = TakeArguments(input, most);
    const bool omits_variable_arguments = macro.is_variadic && arguments.size() + 1 == count;
    if (omits_variable_arguments) arguments.emplace_back();
    // F() has one empty argument, unless F has no parameters.
    if (count == 0 && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
    if (arguments.size() != count) failed_ = true;
  }
  if (failed_) return;
  PpTokens replacement = Substitute(macro, macro.body, arguments);
  if (!replacement.empty()) replacement[0].after_space = name.after_space;
  active_.push_back(name.name);
  input.emplace_back();  // Marks the end of this macro's expansion.
  input.insert(input.end(), replacement.rbegin(), replacement.rend());
}

// The argument that the first of `tokens` stands for; null if that is no parameter.
const PpTokens* MacroExpander::ArgumentFor(const Macro& macro, const Arguments& arguments,
                                           std::span<const PpToken> tokens) {
  if (tokens.empty()) return nullptr;
  const auto found = absl::c_find(macro.parameters, tokens[0].name);
  if (found == macro.parameters.end()) return nullptr;
  return &arguments[found - macro.parameters.begin()];
}

// Replaces the parameters in `body` by the arguments, and applies #, ## and __VA_OPT__.
PpTokens MacroExpander::Substitute(const Macro& macro, std::span<const PpToken> body,
                                   const Arguments& arguments) {
  const absl::Cleanup leave = [this] { --depth_; };
  if (++depth_ > kDeepestExpansion) failed_ = true;
  PpTokens output;
  bool has_left_operand = false;  // Whether a ## here would have a token to paste to.
  for (size_t i = 0; i < body.size() && !failed_; ++i) {
    const PpToken& token = body[i];
    if (token.text == "##") continue;
    const std::span<const PpToken> rest = body.subspan(i + 1);
    const bool follows_paste = i > 0 && body[i - 1].text == "##";
    bool is_pasted = follows_paste && has_left_operand;
    // `piece` is what this token of the body becomes.
    PpTokens piece = {token};
    if (const PpTokens* argument = ArgumentFor(macro, arguments, body.subspan(i))) {
      const bool precedes_paste = !rest.empty() && rest[0].text == "##";
      if (follows_paste || precedes_paste) {
        piece = *argument;
      } else {
        piece = ExpandAll(*argument, /*operators=*/nullptr);
      }
      // In ", ## __VA_ARGS__" nothing is pasted, and the comma goes if there are no arguments.
      const bool is_va_args = macro.is_variadic && argument == &arguments.back();
      if (is_pasted && is_va_args && output.back().text == ",") {
        // If "..." is the only parameter, the comma's fate depends on the compiler and the
        // standard.
        if (piece.empty() && arguments.size() == 1) failed_ = true;
        if (piece.empty()) output.pop_back();
        is_pasted = false;
      }
    } else if (token.text == "#" && ArgumentFor(macro, arguments, rest) != nullptr) {
      piece = {Stringize(*ArgumentFor(macro, arguments, rest))};
      ++i;
    } else if (token.text == "__VA_OPT__" && macro.is_variadic) {
      piece = SubstituteOptional(macro, rest, arguments);
      i = ClosingParenthesis(body, i + 1);
    }
    if (!piece.empty()) piece[0].after_space = token.after_space && !follows_paste;
    if (is_pasted && !piece.empty()) {
      piece[0] = Paste(output.back(), piece[0]);
      output.pop_back();
    }
    has_left_operand = is_pasted || !piece.empty();
    steps_ += piece.size();
    if (is_exhausted()) failed_ = true;
    Append(output, piece);
  }
  return output;
}

// __VA_OPT__(x) gives x only if there are variable arguments. `group` starts at the "(".
PpTokens MacroExpander::SubstituteOptional(const Macro& macro, std::span<const PpToken> group,
                                           const Arguments& arguments) {
  const size_t close = ClosingParenthesis(group, 0);
  if (close >= group.size() || group[0].text != "(") {
    failed_ = true;
    return {};
  }
  if (ExpandAll(arguments.back(), /*operators=*/nullptr).empty()) return {};
  return Substitute(macro, group.subspan(1, close - 1), arguments);
}

PpToken MacroExpander::Stringize(const PpTokens& argument) {
  const std::string escaped =
      absl::StrReplaceAll(Spell(argument), {{"\\", "\\\\"}, {"\"", "\\\""}});
  return MakeToken(absl::StrCat("\"", escaped, "\""));
}

PpToken MacroExpander::Paste(const PpToken& left, const PpToken& right) {
  PpToken pasted = MakeToken(absl::StrCat(left.text, right.text));
  pasted.after_space = left.after_space;
  return pasted;
}

// Fails the expansion unless `text` is exactly one token.
PpToken MacroExpander::MakeToken(std::string text) {
  steps_ += text.size();
  const PpTokens tokens = Tokenize(made_.emplace_back(std::move(text)), symbols_);
  if (tokens.size() != 1) failed_ = true;
  if (tokens.empty()) return {.text = "0"};
  return tokens[0];
}

}  // namespace cushim
