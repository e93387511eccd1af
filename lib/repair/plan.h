// Decides which words to add to a command. Planning reads no files: a Remedy has all the facts.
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

// How a link would have to change to need no repair: it would name `files` in place of `names`.
struct Replacement {
  Words names;  // As -l takes them.
  Words files;
};

// A need, and the install that meets it.
struct Remedy {
  Need need;
  Install install;
  Contents contents;

  // For headers.
  Via place = Via::kSystem;  // Where in the search order the directory goes.
  bool also_quoted = false;  // The directory goes ahead of the -iquote directories too.

  // For links.
  Words files;                    // Libraries that the command does not name, and must.
  Words run_paths;                // Where the loader is to find the library.
  bool run_path_last = false;     // `run_paths` go after the command's own.
  Words run_paths_ahead;          // Entries that go before all others.
  std::string replaced_run_path;  // The command's own entry that `run_paths` stand in for.
  Replacement replacement;        // Empty if the install's main library will do.
  std::string unknown_object;  // An object that uses the library and that cushim did not compile.
};

// The words that one remedy adds to the command.
struct Addition {
  Need need;
  Install install;
  Replacement replacement;
  Words before;   // Straight after the compiler.
  Words after;    // After the user's arguments.
  Words caveats;  // What the user should know of the addition's limits.
  Words run_paths;
  std::string replaced_run_path;  // If set, `run_paths` replace this entry of the command's.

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
