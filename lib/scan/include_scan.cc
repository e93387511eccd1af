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

// Whether the token may be a keyword, or the prefix of a wide character.
bool DependsOnRules(const PpToken& token) {
  return token.name != 0 && (absl::ascii_islower(token.text[0]) || token.text == "L");
}

// The name in "a.h" or <a.h>, and whether it is quoted.
std::optional<std::pair<std::string, bool>> HeaderNameIn(const PpTokens& tokens) {
  const std::string text = Spell(tokens);
  const bool quoted = tokens.size() == 1 && tokens[0].kind == PpToken::Kind::kString;
  if (text.size() < 3 || (!quoted && (text.front() != '<' || text.back() != '>')))
    return std::nullopt;
  return std::pair(text.substr(1, text.size() - 2), quoted);
}

}  // namespace

Words ScanResult::ChainTo(const Mention& mention) const {
  Words chain;
  for (int at = mention.inclusion, line = mention.line; at >= 0; at = inclusions[at].parent) {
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
  // Each round learns the answers that the one before had to guess, so the last guesses none.
  for (bool guessed = true; std::exchange(guessed, false);) {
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
    const Edge edge = EdgeTo(search_.Find(name, true, invocation.directory), name);
    if (edge.to == nullptr) NoteMissing(name, true, -1, 0);
    Enter(edge, -1, 0, 1);
  }
  Enter(EdgeTo({&source}, source.path), -1, 0, 0);
  // Thrust pops `min` and `max` in this way, which changes nothing unless something defines them.
  for (const Symbol name : std::exchange(may_be_popped_, {})) {
    if (macros_.WasEverDefined(name)) NoteInexact();
  }
}

void IncludeScanner::Enter(const Edge& edge, int parent, int line, int depth) {
  if (edge.to == nullptr) return;
  if (edge.library != nullptr) AddOnce(result_.included, edge.library);
  const SourceFile* file = edge.to->file;
  if (IdentityOf(*file) != 0 && macros_.Find(IdentityOf(*file)) != nullptr) return;
  if (depth > kDeepestInclude || result_.inclusions.size() > kMostInclusions) {
    result_.is_endless = true;
    return NoteInexact();
  }
  result_.inclusions.push_back({file, parent, line});
  Run({*edge.to, edge.dir, static_cast<int>(result_.inclusions.size()) - 1, depth});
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
      case kUndef:
        macros_.Set(directive.name, directive.kind == kDefine ? &directive : nullptr);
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
        // Running into a later branch means that an earlier one was taken.
        while (all[at].kind != kEndif && (directive.continues || !Holds(frame, all[at])))
          at = all[at].next;
        break;
      case kEndif:
        break;
      case kUnsupported:
        NoteInexact();
        break;
    }
  }
}

bool IncludeScanner::Holds(const Frame& frame, const Directive& directive) {
  using enum Directive::Kind;
  if (directive.kind == kElse) return true;
  if (directive.kind != kIf)
    return (macros_.Find(directive.name) != nullptr) == (directive.kind == kIfdef);
  KnownValues& known = frame.node.conditions[directive.slot];
  const auto unchanged = [&](const auto& read) { return macros_.Find(read.first) == read.second; };
  for (const KnownValue& value : known) {
    if (absl::c_all_of(value.reads, unchanged)) return value.holds;
  }
  const std::optional<PpTokens> tokens = Expand(frame, directive);
  const ExpressionRules rules = {macros_.Find(cplusplus_) != nullptr,
                                 macros_.Find(unsigned_wchar_) != nullptr};
  const std::optional<bool> holds = tokens ? EvaluateCondition(*tokens, rules) : std::nullopt;
  if (!holds) NoteInexact();
  if (!holds || !is_repeatable_) return holds.value_or(false);
  if (known.size() == kMostKnownValues) known.pop_back();
  MacroReads& reads = known.insert(known.begin(), {expander_.reads(), *holds})->reads;
  if (absl::c_any_of(*tokens, DependsOnRules)) {
    for (const Symbol name : {cplusplus_, unsigned_wchar_})
      reads.emplace_back(name, macros_.Find(name));
  }
  return *holds;
}

std::optional<PpTokens> IncludeScanner::Expand(const Frame& frame, const Directive& directive) {
  is_repeatable_ = true;
  std::optional<PpTokens> tokens =
      expander_.Expand(directive.text, [&](absl::string_view name, const PpTokens& operand) {
        return absl::StartsWith(name, "__has_include")
                   ? HasInclude(frame, directive.line, name != "__has_include", operand)
                   : CompilerTest(absl::StrCat(name, "(", Spell(operand), ")"));
      });
  if (expander_.is_exhausted()) result_.is_endless = true;
  return tokens;
}

std::optional<int64_t> IncludeScanner::HasInclude(const Frame& frame, int line, bool next,
                                                  const PpTokens& operand) {
  is_repeatable_ = false;
  const auto header = HeaderNameIn(operand);
  if (!header) return std::nullopt;
  const auto& [name, quoted] = *header;
  const HeaderSearch::Hit hit = Find(frame, name, quoted, next);
  const bool is_local = hit.file != nullptr && hit.dir == HeaderSearch::kOffPath;
  if (!is_local) result_.tested.push_back({name, quoted, frame.inclusion, line, hit.file});
  return hit.file != nullptr ? 1 : 0;
}

// An answer is good for its pass only. So is a known value, which has read the pass's own operator.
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
  if (directive.name != 0) {
    Edge& edge = frame.node.edges[directive.slot];
    if (next || edge.generation != search_.generation()) {
      edge = EdgeTo(Find(frame, directive.text, directive.quoted, next), directive.text);
    }
    return follow(edge, directive.text, directive.quoted);
  }
  const std::optional<PpTokens> tokens = Expand(frame, directive);
  const auto header = tokens ? HeaderNameIn(*tokens) : std::nullopt;
  if (!header) return NoteInexact();
  const auto& [name, quoted] = *header;
  follow(EdgeTo(Find(frame, name, quoted, next), name), name, quoted);
}

HeaderSearch::Hit IncludeScanner::Find(const Frame& frame, const std::string& name, bool quoted,
                                       bool next) {
  if (next && frame.depth > 0) return search_.FindNext(name, frame.dir);
  return search_.Find(name, quoted, quoted ? Dirname(frame.node.file->path) : "");
}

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
