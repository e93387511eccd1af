// All that one compile reads. The key, the record that saves making it again, the watch for changes
// and the reason for a miss all come from this one value.
#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "lib/cache/file_inputs.h"
#include "lib/cache/movable_directories.h"
#include "lib/cache/steps.h"
#include "lib/cache/tool_runner.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// ccache's settings of the same names.
struct KeyRules {
  std::string base_dir;
  bool hash_dir = true;
  bool ignores_time_macros = false;
};

// What is known of a compile before any source file is read.
struct KeyRequest {
  Words words;  // The options as the user wrote them, for the reason of a miss.
  CompileSteps steps;
  KeyRules rules;
  MovableDirectories movable;
};

KeyRequest MakeKeyRequest(const Invocation& invocation, CompileSteps steps, KeyRules rules,
                          const os::Environment& env);

struct CompileInputs {
  KeyRequest request;
  FileInputs disk;
  Words sources;        // The source and its headers, sorted.
  std::string depfile;  // As a pass has written it.

  // Digests.
  Words programs;            // Of each of the steps' programs, with the libraries that it loads.
  Words named_files;         // Of the other files that are read, such as a precompiled header.
  Words texts;               // Of the text and the messages of each pass.
  std::string source_bytes;  // Of each source that a step reads as it is.
  std::string times;         // Of the date, and of the times of files, where they matter.

  std::set<std::string> unused_macros;  // Those that no source mentions.
  bool needs_own_directories = false;   // The key holds the real temporary directories.
  bool is_reusable = true;              // While `disk` is unchanged, so is all the rest.
};

// Runs the preprocessor passes. Fails if the inputs cannot be accounted for, or keep changing.
absl::StatusOr<CompileInputs> ReadInputs(const KeyRequest& request, ToolRunner& tools,
                                         const os::Environment& env);

// For a compile that has made a precompiled header: notes what went into it, for those that use it.
void RememberPrecompiled(const CompileInputs& inputs, const os::Environment& env);

}  // namespace cushim
