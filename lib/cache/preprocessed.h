// Reads the output of `-E -dI` as it arrives: what it is, and where it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/cache/file_inputs.h"
#include "lib/cache/movable_directories.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"

namespace cushim {

struct Preprocessed {
  std::string digest;           // Of every byte, but for movable directories in file names.
  std::set<std::string> files;  // Each that was entered.
  std::set<HeaderLookup> lookups;
  std::optional<HeaderLookup> first_include;  // Of the main file.
  std::string precompiled;                    // The .gch file that gcc has read.
  std::set<std::string> pragma_words;         // -E leaves the macros in most pragmas unexpanded.
  bool has_target_pragma = false;             // Such a pragma defines macros such as __AVX2__.
  bool has_assembler_input = false;           // .incbin or .include
  bool has_stray_text = false;  // Text from no file, so the markers were not understood.
  bool may_have_date = false;   // From __DATE__, or any date or time after a precompiled header.
  bool has_time = false;

  // These are looked for only if there are temporary directories.
  bool has_main = false;
  bool has_temporary_path = false;  // As from __FILE__.
  bool asks_for_file_name = false;  // As std::source_location does, which -E does not show.
};

// Options that turn __DATE__, __TIME__ and __TIMESTAMP__ into markers, unless `command` sets them.
Words ClockMarkers(const Words& command);

class PreprocessedReader {
 public:
  explicit PreprocessedReader(const MovableDirectories& movable) : movable_(movable) {}

  void Add(absl::string_view chunk);
  Preprocessed Finish();

 private:
  void AddLine(absl::string_view line);
  // AddMarker and AddInclude return false if the line is no such directive.
  bool AddMarker(absl::string_view line);
  bool AddInclude(absl::string_view line);
  void AddText(absl::string_view line);
  void LookAtPragma(absl::string_view line);
  void LookAtLiterals(absl::string_view line);
  // Sets `has_main` and `asks_for_file_name`.
  void LookAtNames(absl::string_view line);

  const MovableDirectories& movable_;
  Preprocessed result_;
  Hasher hasher_;
  std::string unfinished_;
  Words open_files_;     // The stack of includes, with the main file first.
  uint64_t recent_ = 0;  // The last eight characters that LookAtLiterals has kept.
};

}  // namespace cushim
