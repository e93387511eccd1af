// What a compile would run, as its own driver tells it: `gcc -###`, or `nvcc --dryrun`.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/cache/known_options.h"
#include "lib/cache/tool_runner.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// A driver, a script in front of one, or the program of a step.
struct StepProgram {
  std::string file;
  os::Environment env;  // The one that it runs in.
};

// A command that prints what one step's preprocessor makes of the source.
struct Pass {
  enum class Kind {
    kInCompiler,  // The step compiles the sources itself, and sees more of them than -E prints.
    kToFile,      // The step is one of nvcc's, whose later steps read only the preprocessed text.
    kStandIn,     // The step compiles a file that nvcc has yet to make; the pass has its headers.
  };

  Kind kind = Kind::kInCompiler;
  Words command;
  os::Environment env;
  Words depfile_option;  // Followed by a path, it has the pass write the step's depfile there.
  Words forced_includes;
  bool is_gcc_for_c = false;
  bool tries_gch = false;   // gcc looks for NAME.gch before its first headers.
  std::string precompiled;  // The precompiled header that clang is given.
};

struct CompileSteps {
  std::string directory;
  std::string debug_directory;  // As debug information would spell it.
  std::string source;
  std::string output;     // Its full path.
  Words side_extensions;  // Of the files that are written beside the output.
  std::string depfile;
  bool stores_depfile = false;  // No pass can write it, so it is kept with the output.
  std::string depfile_head;     // "TARGET :", which is not stored with the rest of the depfile.

  std::vector<StepProgram> programs;
  std::vector<StepOptions> options;  // Of each step, with fixed names for temporaries.
  std::vector<Pass> passes;
  Words remarks;    // What else the drivers say or do that the result depends on.
  Words variables;  // "NAME=value" for those that lead a step to headers or libraries.

  std::set<Effect> effects;  // Of all the options.
  bool is_nvcc = false;
  bool has_script = false;
  bool is_for_shared_library = false;  // The code is compiled with -fPIC.
  bool makes_precompiled = false;
  bool checks_file_times = false;  // clang refuses a precompiled header whose files were touched.

  // The output, and then the files beside it.
  Words OutputFiles() const;

  std::vector<const StepOption*> AllOptions() const;
  bool Has(Effect effect) const { return effects.contains(effect); }
  bool is_debug() const {
    return Has(Effect::kDebug) || Has(Effect::kEmbedsMacros) || Has(Effect::kEmbedsSources);
  }
};

// Fails if the command has an input, an option or a step that cannot be accounted for.
// `invocation` needs Detail::kFull.
absl::StatusOr<CompileSteps> AskForSteps(const Invocation& invocation, const os::Environment& env,
                                         ToolRunner& tools);

}  // namespace cushim
