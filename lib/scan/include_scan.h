// Runs the directives of a compile as its preprocessor would, to learn which headers it includes
// and which it cannot find. Unlike the compiler it goes on after a missing header, as if that were
// empty.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"  // IWYU pragma: keep
#include "absl/container/node_hash_map.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/locate/library.h"
#include "lib/scan/compiler_facts.h"
#include "lib/scan/directives.h"
#include "lib/scan/header_search.h"
#include "lib/scan/macros.h"
#include "lib/scan/source_cache.h"
#include "lib/scan/symbols.h"
#include "lib/scan/tokens.h"
#include "lib/util/text.h"

namespace cushim {

struct ScanResult {
  // A file that was entered, and from where.
  struct Inclusion {
    const SourceFile* file;
    int parent;  // The index of the including one; -1 for the source and for a forced include.
    int line;
  };
  // A line that names a header.
  struct Mention {
    std::string header;
    bool quoted = false;
    int inclusion = -1;  // The file that has the line; -1 for the command itself.
    int line = 0;
    const SourceFile* found = nullptr;
  };

  std::vector<Inclusion> inclusions;
  std::vector<Mention> missing;          // The first of each name, in order.
  std::vector<Mention> tested;           // What __has_include asks the search path for.
  std::vector<const Library*> included;  // Those with a header found on the search path.
  // Before anything was missing, the scan met something that only the compiler can answer for.
  bool inexact = false;
  // The includes or macros multiply past any real file's, and a compiler might never finish.
  bool is_endless = false;

  // "file:line", from the source on.
  Words ChainTo(const Mention& mention) const;
};

// Each thread needs an IncludeScanner of its own.
class IncludeScanner {
 public:
  IncludeScanner(SourceCache& cache, CompilerFacts& facts)
      : cache_(cache), facts_(facts), search_(cache), expander_(macros_, cache.symbols()) {}

  // `invocation` must have been parsed in full detail.
  ScanResult Scan(const Invocation& invocation, const SearchOrder& order, const SourceFile& source);

  // From now on, adds each path at which a header is sought in vain to `absent`.
  void NoteAbsentIn(std::set<std::string>& absent) { search_.NoteAbsentIn(absent); }

 private:
  struct Node;
  // Where an #include leads under one generation of the search order.
  struct Edge {
    Node* to = nullptr;
    const Library* library = nullptr;
    int dir = HeaderSearch::kOffPath;
    int generation = -1;
  };
  // An #if has the same value whenever the macros that it read have the same definitions.
  struct KnownValue {
    MacroReads reads;
    bool holds;
  };
  using KnownValues = absl::InlinedVector<KnownValue, 1>;  // The latest first.
  // What this thread has worked out about a file.
  struct Node {
    const SourceFile* file;
    std::vector<Edge> edges;
    std::vector<KnownValues> conditions;
  };
  // A file that is being run.
  struct Frame {
    Node& node;
    int dir;        // As in HeaderSearch::Hit.
    int inclusion;  // The index in ScanResult::inclusions.
    int depth;
  };

  void RunPass(const Invocation& invocation, const Words& definitions, const SourceFile& source);
  void Enter(const Edge& edge, int parent, int line, int depth);
  void Run(const Frame& frame);
  size_t SkipToTakenBranch(const Frame& frame, size_t at);
  bool Holds(const Frame& frame, const Directive& directive);
  bool ExpressionHolds(const Frame& frame, const Directive& directive);
  void Remember(KnownValues& known, const PpTokens& tokens, bool holds);
  std::optional<PpTokens> Expand(const Frame& frame, const Directive& directive);
  std::optional<int64_t> HasInclude(const Frame& frame, int line, bool next,
                                    const PpTokens& operand);
  std::optional<int64_t> CompilerTest(std::string test);
  void Include(const Frame& frame, const Directive& directive);
  HeaderSearch::Hit Find(const Frame& frame, const std::string& name, bool quoted, bool next);
  Edge EdgeTo(HeaderSearch::Hit hit, const std::string& name);
  const Library* LibraryNamed(const std::string& header);
  void NoteMissing(const std::string& header, bool quoted, int inclusion, int line);
  Symbol IdentityOf(const SourceFile& file) const {
    return is_clang_ ? file.clang_identity : file.gcc_identity;
  }
  // The compiler stops at a missing header, so nothing after one makes the scan inexact.
  void NoteInexact() {
    if (result_.missing.empty()) result_.inexact = true;
  }

  SourceCache& cache_;
  CompilerFacts& facts_;
  HeaderSearch search_;
  MacroTable macros_;
  MacroExpander expander_;
  absl::node_hash_map<const SourceFile*, Node> nodes_;
  absl::flat_hash_map<std::string, const Library*> libraries_;
  Symbol cplusplus_ = cache_.symbols().Intern("__cplusplus");
  Symbol unsigned_wchar_ = cache_.symbols().Intern("__WCHAR_UNSIGNED__");

  // The rest is the state of the current scan.
  ScanResult result_;
  absl::flat_hash_set<std::string> missing_;
  PreprocessorPass* pass_ = nullptr;
  bool is_clang_ = false;
  Words unasked_;  // Tests that the compiler has yet to answer, taken as false so far.
  std::vector<Symbol> may_be_popped_;
  bool is_repeatable_ = true;  // The last expansion depended on nothing but macros.
};

}  // namespace cushim
