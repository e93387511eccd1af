// How each object of a build was compiled: one record for each, replaced when it is compiled again.
#pragma once

#include <string>
#include <vector>

#include "lib/util/text.h"

namespace cushim {

// A __has_include of `header` that is written in `file`.
struct HeaderTest {
  std::string file;
  std::string header;

  bool operator==(const HeaderTest&) const = default;
};

struct Compile {
  std::string directory;
  std::string source;
  std::string output;  // Its full path.
  Words command;       // As it ran, with any repair.
  Words variables;     // "NAME=value" for each that adds to the header search path.
  std::vector<HeaderTest> changed_tests;  // Those that only its repair made true.
  std::string fix;                        // What would end the need for that repair.
  bool has_run = true;                    // False if it is known only from the build files.
};

}  // namespace cushim
