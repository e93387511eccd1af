// Recognises compilers by name, and looks at the file behind the name without running it.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"

namespace cushim {

enum class Dialect { kGnu, kNvcc };

struct Compiler {
  std::string word;  // As the command spells it. Resolving it would turn clang++ into clang.
  Dialect dialect = Dialect::kGnu;
  bool is_cxx = false;
  bool is_mpi = false;
  std::string triplet;  // The target prefix of the name, if any.

  std::string file;  // Filled in by Locate: the program behind any compiler link, or else empty.

  // What the file shows. The file is read on first use, because most commands never need this.
  struct Traits {
    bool is_script = false;
    std::string cache;  // The cache that the file is a symlink to, or that the script calls.
    bool hides_sysroot = false;  // The compiler's default directories cannot be guessed.
  };
  const Traits& traits() const;
  mutable std::optional<Traits> known_traits;
};

// Empty unless the name is that of a compiler which cushim knows.
std::optional<Compiler> IdentifyCompiler(absl::string_view word);

// Sets `compiler.file`, for a command that runs in `directory`.
void Locate(Compiler& compiler, const os::Environment& env, const std::string& directory);

}  // namespace cushim
