#include "lib/scan/include_scan.h"

#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/scan/expression.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr int kDeepestInclude = 200;  // As in g++ and clang.
constexpr size_t kMostInclusions = size_t{1} << 21;
constexpr size_t kMostKnownValues = 8;

// The includer of the source file and of a forced include.
constexpr int kCommandLine = -1;

// Whether the token's value may depend on the ExpressionRules: it may be a keyword such as `true`
// or `and`, or the prefix of a wide character.
bool DependsOnRules(const PpToken& token) {
  return token.name != 0 && (absl::ascii_islower(token.text[0]) || token.text == "L");
}

struct HeaderName {
  std::string name;
  bool quoted = false;
};

// Empty unless the tokens spell "a.h" or <a.h>.
std::optional<HeaderName> HeaderNameIn(const PpTokens& tokens) {
  const std::string text = Spell(tokens);
  if (text.size() < 3) return std::nullopt;
  const bool quoted = tokens.size() == 1 && tokens[0].kind == PpToken::Kind::kString;
  const bool angled = text.front() == '<' && text.back() == '>';
  if (!quoted && !angled) return std::nullopt;
  return HeaderName{text.substr(1, text.size() - 2), quoted};
}

}  // namespace

Words ScanResult::ChainTo(const Mention& mention) const {
  Words chain;
  int line = mention.line;
  for (int at = mention.inclusion; at >= 0; at = inclusions[at].parent) {
    chain.push_back(absl::StrCat(inclusions[at].file->path, ":", line));
    line = inclusions[at].line;
  }
  absl::c_reverse(chain);
  return chain;
}

ScanResult IncludeScanner::Scan(const Invocation& invocation, const SearchOrder& order,
                                const SourceFile& source) {
  search_.Use(order);
  const CompilerFacts::Passes& passes = facts_.PassesOf(invocation);
  const Words definitions = OwnDefinitions(invocation);
  // A test such as __has_builtin is taken as false until the compiler has been asked. So the scan
  // is repeated with the answers, until a round meets no new test.
  bool guessed = true;
  while (guessed) {
    guessed = false;
    result_ = {.inexact = passes.empty() || invocation.sources.size() > 1};
    missing_.clear();
    for (const std::unique_ptr<PreprocessorPass>& pass : passes) {
      pass_ = pass.get();
      RunPass(invocation, definitions, source);
      if (unasked_.empty()) continue;
      facts_.Ask(*pass, std::exchange(unasked_, {}));
      guessed = true;
    }
  }
  return std::move(result_);
}

// Runs the forced includes and then the source, starting from the macros of `pass_` and the -D
// `definitions`.
void IncludeScanner::RunPass(const Invocation& invocation, const Words& definitions,
                             const SourceFile& source) {
  macros_.Clear();
  for (const Directive* macro : pass_->predefined()) macros_.Set(macro->name, macro);
  is_clang_ = macros_.Find(cache_.symbols().Intern("__clang__")) != nullptr;
  for (const std::string& option : definitions) {
    const Directive& macro = cache_.Definition(option);
    macros_.Set(macro.name, &macro);
  }
  Words forced = pass_->forced_includes();
  for (const std::string& name : invocation.forced_includes) AddOnce(forced, name);
  for (const std::string& name : forced) {
    const Edge edge = EdgeTo(search_.Find(name, /*quoted=*/true, invocation.directory), name);
    if (edge.to == nullptr) NoteMissing(name, /*quoted=*/true, kCommandLine, /*line=*/0);
    Enter(edge, kCommandLine, /*line=*/0, /*depth=*/1);
  }
  Enter(EdgeTo({&source}, source.path), kCommandLine, /*line=*/0, /*depth=*/0);
  // Thrust pops `min` and `max` with _Pragma, which changes nothing unless something defines them.
  for (const Symbol name : std::exchange(may_be_popped_, {})) {
    if (macros_.WasEverDefined(name)) NoteInexact();
  }
}

// Runs the file that `edge` leads to, unless it is missing, or has #pragma once and was run before.
// `parent` and `line` say where it is included.
void IncludeScanner::Enter(const Edge& edge, int parent, int line, int depth) {
  if (edge.to == nullptr) return;
  if (edge.library != nullptr) AddOnce(result_.included, edge.library);
  const SourceFile* file = edge.to->file;
  // #pragma once works as an include guard whose macro is the file's identity.
  const Symbol guard = IdentityOf(*file);
  if (guard != 0 && macros_.Find(guard) != nullptr) return;
  if (depth > kDeepestInclude || result_.inclusions.size() > kMostInclusions) {
    result_.is_endless = true;
    NoteInexact();
    return;
  }
  result_.inclusions.push_back({file, parent, line});
  const int inclusion = static_cast<int>(result_.inclusions.size()) - 1;
  Run({.node = *edge.to, .dir = edge.dir, .inclusion = inclusion, .depth = depth});
}

void IncludeScanner::Run(const Frame& frame) {
  using enum Directive::Kind;
  const std::vector<Directive>& all = frame.node.file->directives.all;
  for (size_t at = 0; at < all.size() && !result_.is_endless; ++at) {
    const Directive& directive = all[at];
    switch (directive.kind) {
      case kInclude:
      case kIncludeNext:
        Include(frame, directive);
        break;
      case kDefine:
        macros_.Set(directive.name, &directive);
        break;
      case kUndef:
        macros_.Set(directive.name, nullptr);
        break;
      case kPushMacro:
        macros_.Push(directive.name);
        break;
      case kPopMacro:
        macros_.Pop(directive.name);
        break;
      case kMayPopMacro:
        AddOnce(may_be_popped_, directive.name);
        break;
      case kOnce:
        macros_.Set(IdentityOf(*frame.node.file), &directive);
        break;
      case kIf:
      case kIfdef:
      case kIfndef:
      case kElse:
        // An #elif is a kIf. After a branch that was taken, this skips to the #endif.
        at = SkipToTakenBranch(frame, at);
        break;
      case kEndif:
        break;
      case kUnsupported:
        NoteInexact();
        break;
    }
  }
}

// Returns the index of the first branch from `at` on that is taken, or else that of the #endif.
size_t IncludeScanner::SkipToTakenBranch(const Frame& frame, size_t at) {
  const std::vector<Directive>& all = frame.node.file->directives.all;
  // Running into an #elif or #else means that an earlier branch was taken.
  const bool is_decided = all[at].is_later_branch;
  while (all[at].kind != Directive::Kind::kEndif) {
    if (!is_decided && Holds(frame, all[at])) break;
    at = all[at].next;
  }
  return at;
}

bool IncludeScanner::Holds(const Frame& frame, const Directive& directive) {
  using enum Directive::Kind;
  if (directive.kind == kElse) return true;
  if (directive.kind == kIf) return ExpressionHolds(frame, directive);
  const bool is_defined = macros_.Find(directive.name) != nullptr;
  if (directive.kind == kIfdef) return is_defined;
  return !is_defined;
}

// The value of an #if or #elif, from an earlier evaluation if its macros are unchanged. An
// expression that cannot be evaluated counts as false, and makes the scan inexact.
bool IncludeScanner::ExpressionHolds(const Frame& frame, const Directive& directive) {
  KnownValues& known = frame.node.conditions[directive.slot];
  const auto unchanged = [&](const auto& read) { return macros_.Find(read.first) == read.second; };
  for (const KnownValue& value : known) {
    if (absl::c_all_of(value.reads, unchanged)) return value.holds;
  }
  const std::optional<PpTokens> tokens = Expand(frame, directive);
  if (!tokens) {
    NoteInexact();
    return false;
  }
  const ExpressionRules rules = {.has_booleans = macros_.Find(cplusplus_) != nullptr,
                                 .has_unsigned_wchar = macros_.Find(unsigned_wchar_) != nullptr};
  const std::optional<bool> holds = EvaluateCondition(*tokens, rules);
  if (!holds.has_value()) {
    NoteInexact();
    return false;
  }
  if (is_repeatable_) Remember(known, *tokens, *holds);
  return *holds;
}

// Keeps the value of the expression that was last expanded, with the macros that it depends on.
void IncludeScanner::Remember(KnownValues& known, const PpTokens& tokens, bool holds) {
  if (known.size() == kMostKnownValues) known.pop_back();
  known.insert(known.begin(), {expander_.reads(), holds});
  if (absl::c_none_of(tokens, DependsOnRules)) return;
  for (const Symbol name : {cplusplus_, unsigned_wchar_})
    known.front().reads.emplace_back(name, macros_.Find(name));
}

// Expands the text of an #if or a computed #include; empty if that fails. Sets `is_repeatable_`.
std::optional<PpTokens> IncludeScanner::Expand(const Frame& frame, const Directive& directive) {
  is_repeatable_ = true;
  const auto apply_operator = [&](absl::string_view name, const PpTokens& operand) {
    if (name == "__has_include") return HasInclude(frame, directive.line, /*next=*/false, operand);
    // The only other operator that starts so is __has_include_next.
    if (absl::StartsWith(name, "__has_include"))
      return HasInclude(frame, directive.line, /*next=*/true, operand);
    return CompilerTest(absl::StrCat(name, "(", Spell(operand), ")"));
  };
  std::optional<PpTokens> tokens = expander_.Expand(directive.text, apply_operator);
  if (expander_.is_exhausted()) result_.is_endless = true;
  return tokens;
}

// 1 or 0, or empty if the operand is no header name. The test is noted in the result, unless the
// header is found without the search path.
std::optional<int64_t> IncludeScanner::HasInclude(const Frame& frame, int line, bool next,
                                                  const PpTokens& operand) {
  is_repeatable_ = false;
  const std::optional<HeaderName> header = HeaderNameIn(operand);
  if (!header) return std::nullopt;
  const auto& [name, quoted] = *header;
  const HeaderSearch::Hit hit = Find(frame, name, quoted, next);
  const bool is_local = hit.file != nullptr && hit.dir == HeaderSearch::kOffPath;
  if (!is_local) result_.tested.push_back({name, quoted, frame.inclusion, line, hit.file});
  return static_cast<int64_t>(hit.file != nullptr);
}

// The value of a test such as __has_builtin(x); empty if the compiler rejects it. A test that has
// not been asked yet is queued, and counts as 0 for now. The answer holds for one pass only. A
// KnownValue that uses it cannot reach another pass, because its reads include this pass's own
// definition of the operator.
std::optional<int64_t> IncludeScanner::CompilerTest(std::string test) {
  const PreprocessorPass::TestValue answer = pass_->ValueOfTest(test);
  if (answer.asked) return answer.value;
  is_repeatable_ = false;
  unasked_.push_back(std::move(test));
  return 0;
}

void IncludeScanner::Include(const Frame& frame, const Directive& directive) {
  const bool next = directive.kind == Directive::Kind::kIncludeNext;
  const auto follow = [&](const Edge& edge, const std::string& name, bool quoted) {
    if (edge.to == nullptr) NoteMissing(name, quoted, frame.inclusion, directive.line);
    Enter(edge, frame.inclusion, directive.line, frame.depth + 1);
  };
  // A name that is written out is looked up once for each search order. #include_next is looked up
  // every time, since it depends on where the including file was found.
  if (directive.name != 0) {
    Edge& edge = frame.node.edges[directive.slot];
    if (next || edge.generation != search_.generation()) {
      edge = EdgeTo(Find(frame, directive.text, directive.quoted, next), directive.text);
    }
    follow(edge, directive.text, directive.quoted);
    return;
  }
  const std::optional<PpTokens> tokens = Expand(frame, directive);
  std::optional<HeaderName> header;
  if (tokens) header = HeaderNameIn(*tokens);
  if (!header) {
    NoteInexact();
    return;
  }
  const auto& [name, quoted] = *header;
  follow(EdgeTo(Find(frame, name, quoted, next), name), name, quoted);
}

HeaderSearch::Hit IncludeScanner::Find(const Frame& frame, const std::string& name, bool quoted,
                                       bool next) {
  // In the source file itself, #include_next acts as #include.
  if (next && frame.depth > 0) return search_.FindNext(name, frame.dir);
  if (!quoted) return search_.Find(name, quoted, /*beside=*/"");
  return search_.Find(name, quoted, Dirname(frame.node.file->path));
}

// The edge for a `hit` on the header `name`. Its `to` is null if the header was not found.
IncludeScanner::Edge IncludeScanner::EdgeTo(HeaderSearch::Hit hit, const std::string& name) {
  Edge edge = {.dir = hit.dir, .generation = search_.generation()};
  if (hit.file == nullptr) return edge;
  const auto [at, added] = nodes_.try_emplace(hit.file, Node{hit.file});
  edge.to = &at->second;
  if (added) {
    edge.to->edges.resize(hit.file->directives.includes);
    edge.to->conditions.resize(hit.file->directives.conditions);
  }
  if (hit.dir != HeaderSearch::kOffPath) edge.library = LibraryNamed(name);
  return edge;
}

const Library* IncludeScanner::LibraryNamed(const std::string& header) {
  const auto [at, added] = libraries_.try_emplace(header);
  if (added) at->second = LibraryOfHeader(header);
  return at->second;
}

void IncludeScanner::NoteMissing(const std::string& header, bool quoted, int inclusion, int line) {
  if (missing_.insert(header).second) result_.missing.push_back({header, quoted, inclusion, line});
}

}  // namespace cushim
