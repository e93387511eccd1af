// The macros of one pass over a source file, and their expansion in #if and #include lines.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"  // IWYU pragma: keep
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "lib/scan/directives.h"
#include "lib/scan/symbols.h"
#include "lib/scan/tokens.h"

namespace cushim {

class MacroTable {
 public:
  // Null if the macro is not defined.
  const Directive* Find(Symbol name) const {
    if (name >= definitions_.size()) return nullptr;
    return definitions_[name];
  }
  // A null `definition` undefines the macro.
  void Set(Symbol name, const Directive* definition);
  bool WasEverDefined(Symbol name) const { return absl::c_linear_search(set_, name); }

  // #pragma push_macro and pop_macro.
  void Push(Symbol name) { pushed_[name].push_back(Find(name)); }
  void Pop(Symbol name);

  void Clear();

 private:
  std::vector<const Directive*> definitions_;
  std::vector<Symbol> set_;  // Each name that was defined since Clear, perhaps repeatedly.
  absl::flat_hash_map<Symbol, std::vector<const Directive*>> pushed_;
};

// A macro that is defined as one of these stands for something that is built into the compiler.
inline constexpr absl::string_view kOperatorMark = "__cushim_operator";  // __has_include, ...
inline constexpr absl::string_view kVaryingMark = "__cushim_varying";    // __LINE__, ...

// The definitions, or their absence, that an expansion depended on.
using MacroReads = absl::InlinedVector<std::pair<Symbol, const Directive*>, 2>;

// Each thread needs a MacroExpander of its own, which the definitions must outlive.
class MacroExpander {
 public:
  // Gives the value of an operator such as __has_include, or nothing if it has none.
  using Operators =
      absl::FunctionRef<std::optional<int64_t>(absl::string_view name, const PpTokens& operand)>;

  MacroExpander(const MacroTable& table, SymbolTable& symbols) : table_(table), symbols_(symbols) {}

  // Expands the text of a directive, and replaces `defined` and the operators by their values.
  // Empty if that fails or exceeds the limits. The tokens last until the next call.
  std::optional<PpTokens> Expand(absl::string_view text, Operators operators);

  // These two tell about the last call of Expand.
  const MacroReads& reads() const { return reads_; }
  bool is_exhausted() const;  // Whether the call ran into the limit on its work.

 private:
  struct Macro {
    bool takes_arguments = false;
    bool is_variadic = false;
    std::vector<Symbol> parameters;
    PpTokens body;
  };
  // What is left to read, last token first. A token without text ends the expansion of its macro.
  using Input = PpTokens;
  using Arguments = std::vector<PpTokens>;

  const Macro& Parsed(const Directive& definition);
  const Directive* Read(Symbol name);
  std::optional<PpToken> Next(Input& input);
  bool TakeOpening(Input& input);
  Arguments TakeArguments(Input& input, size_t most);
  PpTokens ExpandAll(const PpTokens& tokens, const Operators* operators);
  PpToken Defined(Input& input);
  PpToken ApplyOperator(absl::string_view name, Input& input, Operators operators);
  void Replace(const PpToken& name, const Macro& macro, Input& input);
  PpTokens Substitute(const Macro& macro, std::span<const PpToken> body,
                      const Arguments& arguments);
  static const PpTokens* ArgumentFor(const Macro& macro, const Arguments& arguments,
                                     std::span<const PpToken> tokens);
  PpTokens SubstituteOptional(const Macro& macro, std::span<const PpToken> group,
                              const Arguments& arguments);
  PpToken Stringize(const PpTokens& argument);
  PpToken Paste(const PpToken& left, const PpToken& right);
  PpToken MakeToken(std::string text);

  const MacroTable& table_;
  SymbolTable& symbols_;
  absl::node_hash_map<const Directive*, Macro> parsed_;
  std::vector<Symbol> active_;    // The macros that are being expanded.
  std::deque<std::string> made_;  // The text of pasted and stringized tokens.
  MacroReads reads_;
  size_t steps_ = 0;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace cushim
