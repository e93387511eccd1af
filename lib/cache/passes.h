// Runs the preprocessor passes of a compile.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/cache/movable_directories.h"
#include "lib/cache/preprocessed.h"
#include "lib/cache/steps.h"
#include "lib/cache/tool_runner.h"
#include "lib/command/search_order.h"

namespace cushim {

struct PassOutput {
  Preprocessed text;
  SearchList search_list;
  std::string messages;
  std::string depfile;
  std::set<HeaderLookup> first_headers;  // Those for which gcc would take a precompiled one.
  bool skips_compiled_code = false;      // The compiler may take other branches than the pass did.
};

// How many of the `passes` run side by side. Up to two share a core, so that no core is idle while
// the last pass runs.
size_t PassesAtOnce(size_t passes);

// Gives one output for each pass, in their order.
absl::StatusOr<std::vector<PassOutput>> RunPasses(const std::vector<Pass>& passes,
                                                  const MovableDirectories& movable,
                                                  ToolRunner& tools);

}  // namespace cushim
