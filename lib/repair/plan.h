// Decides which words to add to a command. Pure: all that it knows of the files is in its input.
#pragma once

#include <string>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/locate/contents.h"
#include "lib/locate/install.h"
#include "lib/locate/need.h"
#include "lib/state/views.h"
#include "lib/util/text.h"

namespace cushim {

// What a link would have to name to need no repair.
struct Replacement {
  Words names;  // The -l names that give way.
  Words files;
};

// A need, and the install that meets it.
struct Remedy {
  Need need;
  Install install;
  Contents contents;

  Via place = Via::kSystem;       // Headers: where in the search order they go.
  bool also_quoted = false;       // Headers: ahead of -iquote directories too.
  Words files;                    // Links: libraries that the command does not name, and must.
  Words run_paths;                // Links: where the loader is to find the library.
  bool run_path_last = false;     // Links: after the command's own run paths.
  Words run_paths_ahead;          // Links: entries that go before all others.
  std::string replaced_run_path;  // Links: the command's own entry that `run_paths` stand in for.
  Replacement replacement;        // Links: empty if the install's main library will do.
  std::string unknown_object;  // Links: one that uses the library, and that cushim did not compile.
};

struct Addition {
  Need need;
  Install install;
  Replacement replacement;
  Words before;  // Straight after the compiler.
  Words after;   // After the user's arguments.
  Words caveats;
  Words run_paths;
  std::string replaced_run_path;

  Words words() const;
};

struct Plan {
  std::vector<Addition> additions;
  std::vector<View> views;
};

struct PlanOptions {
  std::string views_dir;
  bool add_run_path = true;
  std::string ld_run_path;  // The linker ignores this variable once a run path is given.
};

Plan MakePlan(const Invocation& invocation, const std::vector<Remedy>& remedies,
              const PlanOptions& options);

// `command` is the compiler and its arguments, which keep their order.
Words ApplyPlan(const Plan& plan, Words command);

}  // namespace cushim
