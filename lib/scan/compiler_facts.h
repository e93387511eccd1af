// What only the compiler knows about preprocessing: its predefined macros, the passes that it
// makes, and the value of tests such as __has_builtin. The compiler is asked once for each set of
// flags.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/scan/directives.h"
#include "lib/scan/source_cache.h"
#include "lib/util/text.h"

namespace cushim {

// One run of the preprocessor. nvcc makes one for the host and one for each architecture.
class PreprocessorPass {
 public:
  // `command` preprocesses the file that is appended to it, which must end in `extension`.
  PreprocessorPass(Words command, Words forced_includes, std::string extension,
                   std::string directory, os::Environment env);

  // Asks the compiler for the predefined macros.
  absl::Status AskMacros(SourceCache& cache);
  const std::vector<const Directive*>& predefined() const { return predefined_; }
  const Words& forced_includes() const { return forced_includes_; }

  struct TestValue {
    bool asked = false;
    std::optional<int64_t> value;  // Empty if the compiler rejects the test.
  };
  // `test` is written as in an #if: "__has_builtin(__builtin_trap)".
  TestValue ValueOfTest(const std::string& test) const;
  // Does nothing if all `needed` tests have been asked. Otherwise asks, in one run, all `likely`
  // tests that are new. `likely` must include `needed`.
  void AskTests(const Words& needed, const Words& likely);

 private:
  absl::StatusOr<os::Captured> Preprocess(absl::string_view text, const Words& flags) const;

  Words command_;
  Words forced_includes_;
  std::string extension_;
  std::string directory_;
  os::Environment env_;
  std::vector<const Directive*> predefined_;
  // The stand-ins for what is built in. Another pass has its own, as it may give other answers.
  Directives built_in_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, std::optional<int64_t>> answers_;
};

// Safe to use from many threads.
class CompilerFacts {
 public:
  using Passes = std::vector<std::unique_ptr<PreprocessorPass>>;

  CompilerFacts(os::Environment env, SourceCache& cache);

  // None if the compiler does not answer, or the command preprocesses in a way of its own.
  // `invocation` must have been parsed in full detail.
  const Passes& PassesOf(const Invocation& invocation);

  // Has `pass` ask about `tests`, and about all that other passes have met, which saves runs.
  void Ask(PreprocessorPass& pass, const Words& tests);

 private:
  struct PassesOnce {
    std::once_flag asked;
    Passes passes;
  };

  Passes AskPasses(const Invocation& invocation, const Words& command,
                   const std::string& extension);

  os::Environment env_;
  SourceCache& cache_;
  std::mutex mutex_;
  absl::node_hash_map<Words, PassesOnce> entries_;
  std::set<std::string> tests_;
};

// The values of the -D options that the scanner must apply itself. They are left out when the
// compiler is asked for its macros, so that commands which differ only in those share the answer.
Words OwnDefinitions(const Invocation& invocation);

}  // namespace cushim
