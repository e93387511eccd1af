// The answer of a reporting command, and its two forms: text and JSON.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// A flat JSON object. Empty strings and lists are left out.
using Fields = std::vector<std::pair<std::string, std::variant<std::string, int64_t, Words>>>;

struct Report {
  // For people: titled groups of lines, shown before the findings.
  struct Section {
    std::string title;
    Words lines;
  };
  std::vector<Section> sections;
  std::string conclusion;  // The last line of the text.

  // For programs: the same facts as JSON members.
  std::map<std::string, Fields> libraries;
  std::map<std::string, Fields> objects;
  std::map<std::string, std::vector<Fields>> lists;

  Findings findings;
  Words hints;
};

std::string FormatText(const Report& report, bool colour);
std::string FormatJson(const Report& report);

// Whether to colour what is written to `fd`.
bool WantsColour(int fd, const os::Environment& env);

}  // namespace cushim
