// What a compile includes, and what it tests for with __has_include.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/scan/include_scan.h"
#include "lib/state/compiles.h"
#include "lib/util/text.h"

namespace cushim {

struct Includes {
  struct Test {
    HeaderTest asked;
    std::string found;  // The file that makes it true; empty if it is false.
  };

  Words files;
  Words missing;
  std::vector<Test> tests;
  // False if the scanner gave up. Then the compiler has listed the files, and `tests` has every
  // test that is written in them, whether or not it was evaluated.
  bool is_exact = false;
};

// Reads the includes of compiles, and keeps what it has read so that each further one costs little.
class IncludeReader {
 public:
  explicit IncludeReader(const os::Environment& env);

  // Empty, and not exact, if the command cannot be parsed or its source cannot be read.
  Includes Of(const Compile& compile);

  // Where the compiles so far looked for a header and found none.
  const std::set<std::string>& absent() const { return absent_; }

 private:
  const os::Environment& env_;
  SourceCache cache_;
  CompilerFacts facts_;
  IncludeScanner scanner_;
  std::set<std::string> absent_;
};

}  // namespace cushim
