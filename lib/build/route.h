// How a compiler command reaches cushim, and what else stands on its way to the compiler.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/command/chain.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Route {
  enum class Way {
    kBypass,        // The command does not reach cushim.
    kLauncher,      // "cushim g++ ...", as CMake's launcher variables and the hook write it.
    kCompilerLink,  // The compiler's name, or a wrapper's, leads to cushim.
  };

  Way way = Way::kBypass;
  Words in_front;  // The words before cushim, or before the compiler if cushim is no launcher.
  Chain chain;     // Each compiler link in it is replaced by the program that it stands for.

  bool reaches_cushim() const { return way != Way::kBypass; }
  // The name of the compiler cache that starts cushim; empty if none does.
  std::string CacheInFront() const;
  // The program between cushim and the compiler that cushim does not know; empty if there is none.
  std::string UnknownWrapper() const;
};

// The route of one of a build's commands.
Route RouteOf(const CompilerCall& call, const os::Environment& env);

// The route of the words that follow "cushim".
Route RouteOf(Chain chain);

// The route of a cushim that was started through the compiler link at `link`. Fails if the link
// stands for no program.
absl::StatusOr<Route> RouteThrough(const std::string& link, const Words& arguments,
                                   os::Environment env);

}  // namespace cushim
