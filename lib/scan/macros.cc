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

// Far above real use. They bound a macro that doubles in size at each level.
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
  return failed_ ? std::nullopt : std::optional(std::move(tokens));
}

bool MacroExpander::is_exhausted() const { return steps_ > kMostExpansionSteps; }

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
    if (macro.body[i - 1].name == 0) macro.parameters.push_back(symbols_.Intern("__VA_ARGS__"));
  }
  macro.body.erase(macro.body.begin(), macro.body.begin() + std::min(close + 1, macro.body.size()));
  return macro;
}

const Directive* MacroExpander::Read(Symbol name) {
  return reads_.emplace_back(name, table_.Find(name)).second;
}

bool MacroExpander::Next(Input& input, PpToken& token) {
  failed_ = failed_ || ++steps_ > kMostExpansionSteps;
  while (!input.empty() && !failed_) {
    token = input.back();
    input.pop_back();
    if (token.text.empty()) {
      active_.pop_back();
      continue;
    }
    token.exhausted = token.exhausted || absl::c_linear_search(active_, token.name);
    return true;
  }
  return false;
}

bool MacroExpander::TakeOpening(Input& input) {
  const auto next = std::find_if(input.rbegin(), input.rend(),
                                 [](const PpToken& token) { return !token.text.empty(); });
  PpToken opening;
  return next != input.rend() && next->text == "(" && Next(input, opening);
}

// The last of `most` arguments takes the remaining commas.
MacroExpander::Arguments MacroExpander::TakeArguments(Input& input, size_t most) {
  Arguments arguments(1);
  int depth = 0;
  for (PpToken token; Next(input, token);) {
    if (token.text == "(") ++depth;
    if (token.text == ")" && depth-- == 0) return arguments;
    if (token.text == "," && depth == 0 && arguments.size() < most) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(token);
    }
  }
  failed_ = true;
  return arguments;
}

// Without `operators` this expands a macro's argument, where they and `defined` are mere names.
PpTokens MacroExpander::ExpandAll(const PpTokens& tokens, const Operators* operators) {
  const absl::Cleanup leave = [this] { --depth_; };
  if (++depth_ > kDeepestExpansion) failed_ = true;
  Input input(tokens.rbegin(), tokens.rend());
  PpTokens output;
  for (PpToken token; Next(input, token);) {
    const Directive* definition = token.name == 0 || token.exhausted ? nullptr : Read(token.name);
    if (definition == nullptr) {
      output.push_back(operators != nullptr && token.text == "defined" ? Defined(input) : token);
      continue;
    }
    const Macro& macro = Parsed(*definition);
    if (HasOnly(macro.body, kVaryingMark)) {
      failed_ = true;
    } else if (HasOnly(macro.body, kOperatorMark)) {
      output.push_back(operators != nullptr ? ApplyOperator(token.text, input, *operators) : token);
    } else if (macro.takes_arguments && !TakeOpening(input)) {
      output.push_back(token);
    } else {
      Replace(token, macro, input);
    }
  }
  return output;
}

PpToken MacroExpander::Defined(Input& input) {
  const bool enclosed = TakeOpening(input);
  PpToken name;
  PpToken closing;
  if (!Next(input, name) || name.name == 0 ||
      (enclosed && (!Next(input, closing) || closing.text != ")"))) {
    failed_ = true;
  }
  return {.kind = PpToken::Kind::kNumber, .text = Read(name.name) != nullptr ? "1" : "0"};
}

PpToken MacroExpander::ApplyOperator(absl::string_view name, Input& input, Operators operators) {
  PpTokens operand;
  if (TakeOpening(input)) operand = TakeArguments(input, 1)[0];
  // Compilers expand the name of an attribute, and that of a header unless it is written out.
  const bool names_header = absl::StartsWith(name, "__has_include");
  if (absl::EndsWith(name, "attribute") ||
      (names_header && !operand.empty() && operand[0].text != "<")) {
    operand = ExpandAll(operand, nullptr);
  }
  const std::optional<int64_t> value = operand.empty() ? std::nullopt : operators(name, operand);
  failed_ = failed_ || !value;
  return MakeToken(absl::StrCat(value.value_or(0)));
}

void MacroExpander::Replace(const PpToken& name, const Macro& macro, Input& input) {
  Arguments arguments;
  if (macro.takes_arguments) {
    const size_t count = macro.parameters.size();
    arguments = TakeArguments(input, macro.is_variadic ? count : SIZE_MAX);
    if (macro.is_variadic && arguments.size() + 1 == count) arguments.emplace_back();
    if (count == 0 && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
    failed_ = failed_ || arguments.size() != count;
  }
  if (failed_) return;
  PpTokens replacement = Substitute(macro, macro.body, arguments);
  if (!replacement.empty()) replacement[0].after_space = name.after_space;
  active_.push_back(name.name);
  input.emplace_back();
  input.insert(input.end(), replacement.rbegin(), replacement.rend());
}

PpTokens MacroExpander::Substitute(const Macro& macro, std::span<const PpToken> body,
                                   const Arguments& arguments) {
  const absl::Cleanup leave = [this] { --depth_; };
  if (++depth_ > kDeepestExpansion) failed_ = true;
  const auto argument_at = [&](size_t i) -> const PpTokens* {
    if (i >= body.size()) return nullptr;
    const auto found = absl::c_find(macro.parameters, body[i].name);
    return found != macro.parameters.end() ? &arguments[found - macro.parameters.begin()] : nullptr;
  };
  PpTokens output;
  bool left_is_empty = true;  // The left operand of a ## that may follow.
  for (size_t i = 0; i < body.size() && !failed_; ++i) {
    if (body[i].text == "##") continue;
    const bool pasted = i > 0 && body[i - 1].text == "##";
    const bool after_space = body[i].after_space;
    PpTokens piece = {body[i]};
    if (const PpTokens* argument = argument_at(i)) {
      const bool raw = pasted || (i + 1 < body.size() && body[i + 1].text == "##");
      piece = raw ? *argument : ExpandAll(*argument, nullptr);
      // In ", ## __VA_ARGS__" nothing is pasted, and the comma goes if there are no arguments.
      if (pasted && macro.is_variadic && argument == &arguments.back() && !left_is_empty &&
          output.back().text == ",") {
        // With no other parameter that depends on the compiler and the standard.
        failed_ = failed_ || (piece.empty() && arguments.size() == 1);
        if (piece.empty()) output.pop_back();
        left_is_empty = true;
      }
    } else if (body[i].text == "#" && argument_at(i + 1) != nullptr) {
      piece = {MakeToken(absl::StrCat(
          "\"", absl::StrReplaceAll(Spell(*argument_at(++i)), {{"\\", "\\\\"}, {"\"", "\\\""}}),
          "\""))};
    } else if (body[i].text == "__VA_OPT__" && macro.is_variadic) {
      const size_t close = ClosingParenthesis(body, i + 1);
      failed_ = failed_ || close >= body.size() || body[i + 1].text != "(";
      piece.clear();
      if (!failed_ && !ExpandAll(arguments.back(), nullptr).empty()) {
        piece = Substitute(macro, body.subspan(i + 2, close - i - 2), arguments);
      }
      i = close;
    }
    if (!piece.empty()) piece[0].after_space = after_space && !pasted;
    if (pasted && !left_is_empty && !piece.empty()) {
      piece[0] = MakeToken(absl::StrCat(output.back().text, piece[0].text));
      piece[0].after_space = output.back().after_space;
      output.pop_back();
    }
    left_is_empty = piece.empty() && (left_is_empty || !pasted);
    steps_ += piece.size();
    failed_ = failed_ || steps_ > kMostExpansionSteps;
    Append(output, piece);
  }
  return output;
}

PpToken MacroExpander::MakeToken(std::string text) {
  steps_ += text.size();
  const PpTokens tokens = Tokenize(made_.emplace_back(std::move(text)), symbols_);
  failed_ = failed_ || tokens.size() != 1;
  return tokens.empty() ? PpToken{.text = "0"} : tokens[0];
}

}  // namespace cushim
