// Follows every include that a compile might take, to narrow down which compiles the real
// preprocessor must see. It may suspect a file wrongly, and must never clear one wrongly.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/locate/library.h"
#include "lib/scan/directives.h"
#include "lib/scan/source_cache.h"
#include "lib/util/text.h"

namespace cushim {

struct ScanResult {
  struct Sighting {
    const Library* library;
    std::string header;
    Words chain;  // "file:line", from the source on.
  };
  std::vector<Sighting> missing;  // One for each library whose header may be out of reach.
  std::vector<Sighting> tested;   // One for each library that __has_include asks about.
  std::vector<const Library*> included;

  bool opaque = false;     // It has an include that only the preprocessor can follow.
  std::string unresolved;  // Equal for compiles that lack other headers in the same places.
};

// For one thread.
class IncludeScanner {
 public:
  explicit IncludeScanner(SourceCache& cache) : cache_(cache) {}

  // `invocation` must have been parsed in full detail.
  ScanResult Scan(const Invocation& invocation, const SearchOrder& order, const SourceFile& source);

 private:
  struct Node;
  struct Edge {
    const Directive* directive;
    Node* to;                // Null if the header is out of reach.
    const Library* library;  // Whose header it names, if the search path decides that.
  };
  struct Node {
    const SourceFile* file = nullptr;
    bool built_in = false;
    std::vector<Edge> fixed;  // One for each directive, as far as the search order has no say.
    std::vector<Edge> edges;
    int edges_order = -1;  // The search order that the edges were made for.
    int seen = -1;         // The last compile whose closure held it.
    int walked = -1;       // The last walk that reached it.
    const Node* parent = nullptr;
    int parent_line = 0;
  };

  void UseOrder(const SearchOrder& order);
  Node* NodeOf(const SourceFile* file);
  Node* Search(const std::string& name, bool quoted, std::vector<Node*>* every);
  const std::vector<Edge>& EdgesOf(Node& node);
  bool MayBeDefined(const std::string& macro) const;
  bool IsLive(const Node& node, const Directive& directive) const;
  ScanResult Walk(const std::vector<Node*>& roots, bool heed_guards);

  SourceCache& cache_;
  SearchOrder order_;
  std::vector<const SourceCache::Listing*> listings_;
  // By name under the current order, for <> and for "".
  absl::flat_hash_map<std::string, Node*> found_[2];
  absl::node_hash_map<const SourceFile*, Node> nodes_;
  absl::flat_hash_map<size_t, std::vector<const Node*>> definers_;
  absl::flat_hash_set<std::string> command_defines_;
  bool is_gpu_code_ = false;
  bool knows_macros_ = true;
  int order_number_ = 0;
  int compile_number_ = 0;
  int walk_number_ = 0;
};

}  // namespace cushim
