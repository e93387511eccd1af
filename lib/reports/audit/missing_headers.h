// Sorts the headers that a scan could not find by who can provide them.
#pragma once

#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/explain/causes/dropped.h"
#include "lib/locate/library.h"
#include "lib/reports/audit/obstacle.h"
#include "lib/reports/dry_runner.h"
#include "lib/scan/include_scan.h"
#include "lib/util/text.h"

namespace cushim {

struct MissingHeaders {
  std::vector<NeedSite> failures;  // For each library, the first header that a repair could add.
  Obstacle obstacle;               // Stands for all other headers.
  // The compiler would meet a failure, or what the scan could not decide, before any obstacle.
  bool compiler_can_tell = false;
};

// Gives the library from which a repair could add a header; null if there is none. `confirmable`
// says that no obstacle comes before the header, so that the compiler would get to it.
using LibraryFinder =
    absl::FunctionRef<const Library*(const std::string& header, bool confirmable)>;

// Each thread needs a classifier of its own.
class MissingHeaderClassifier {
 public:
  explicit MissingHeaderClassifier(FileOrigins& origins) : origins_(origins) {}

  // Goes through the scan's missing headers in order. One that a repair could add is a failure, and
  // the first of the others is the obstacle.
  MissingHeaders Classify(const ScanResult& scan, const Invocation& invocation,
                          const SearchOrder& order, LibraryFinder find_library);

  // The obstacle that stopped the compiler; none if it passed or lacks a library's header.
  Obstacle ObstacleAfter(const DryRunOutcome& outcome, const Invocation& invocation,
                         const SearchOrder& order);

 private:
  void SetOrder(const SearchOrder& order);
  const std::string& FutureOf(const std::string& dir);
  // Where a header is looked for. For #include "name", `beside` is the including file's directory;
  // for #include <name> it is empty.
  const Words& DirsFor(const std::string& beside);

  FileOrigins& origins_;
  SearchOrder order_;
  Words dirs_ = {""};  // The future paths of the order, after one place for `beside`.
  absl::node_hash_map<std::string, std::string> future_dirs_;
};

}  // namespace cushim
