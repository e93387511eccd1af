// What the bytes of a compile's sources show that its preprocessed text does not: which macros they
// mention, and which headers they test for.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "lib/cache/file_inputs.h"
#include "lib/util/text.h"

namespace cushim {

// Whether `text` has `name` with no letter, digit or underscore beside it.
bool HasWord(absl::string_view text, absl::string_view name);

std::vector<absl::string_view> IdentifiersIn(absl::string_view text);

// The name in the value of a -D or -U.
std::string MacroName(absl::string_view definition);

class SourceSurvey {
 public:
  // `definitions` are the values of the compile's -D and -U options.
  explicit SourceSurvey(const Words& definitions);

  void Add(const std::string& path, absl::string_view bytes);

  // The macros of those options that no source mentions.
  const std::set<std::string>& unmentioned() const { return unmentioned_; }

  // Whether a source or an option defines `name`, even in code that is skipped.
  bool MayBeMacro(absl::string_view name) const { return macros_.contains(name); }

  struct HeaderTests {
    std::set<HeaderLookup> lookups;  // For each __has_include, also in code that is skipped.
    // False if a test cannot be read for certain, or a directive such as #embed reads another file.
    bool is_complete = true;
  };
  HeaderTests FindHeaderTests() const;

 private:
  struct FileDirectives {
    std::string directory;
    std::string lines;  // Each #if, #elif and #define, without its "#".
  };

  // One mention of __has_include, or of a macro that stands for it.
  struct Mention {
    absl::string_view before;  // From the start of the directive.
    absl::string_view after;   // To its end.
  };

  struct Meaning {
    bool is_understood = true;
    std::optional<HeaderLookup> test;    // The header that the mention tests for.
    std::optional<std::string> synonym;  // HAS, for `#define HAS(x) __has_include(x)`.
  };

  void AddDirectives(const std::string& directory, const Words& lines);
  Meaning MeaningOf(const Mention& mention, bool is_synonym, const std::string& directory) const;

  std::set<std::string> unmentioned_;
  absl::flat_hash_set<std::string> macros_ = {"linux", "unix", "i386"};  // gcc defines these.
  std::vector<FileDirectives> files_;
  HeaderTests written_out_;  // What AddDirectives can tell from one line alone.
};

}  // namespace cushim
