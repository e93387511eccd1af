// The repairs made in a build: one record for each output, replaced when its command changes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/need.h"
#include "lib/os/environment.h"
#include "lib/state/compiles.h"
#include "lib/state/snapshot.h"
#include "lib/util/text.h"

namespace cushim {

struct RepairEffects {
  // The files that brought the need about, and the places that lacked a header. Empty if they are
  // not all known, and then the repair is not used again.
  Snapshot inputs;
  std::vector<HeaderTest> changed_tests;
};

struct Repair {
  struct Item {
    Need need;
    std::string fingerprint;  // Of the install that met it.
    Words added;
    std::string account;  // What was added and why, as a sentence.
    std::string fix;
    CMakeFix cmake;
    // Set only if `run` supplied the install and the command needed no repair: the command's own
    // path into that install, in full. Of the members above, such an item stores only `need`.
    std::string supplied_path;
    std::string root;   // Of the real install.
    std::string title;  // "cuDNN 9.1.0"

    bool is_supplied() const { return !supplied_path.empty(); }
  };

  std::string identity;  // See IdentityOf.
  std::string directory;
  std::string target;
  std::string output;
  std::string source;
  Words command;  // As the build gave it. Empty in the one record for a configure step's checks.
  std::vector<Item> items;
  RepairEffects effects;

  bool is_of_configure_step() const { return command.empty(); }
};

// Equal for two runs only if they have the same directory, compiler, arguments, response files,
// include-path variables and source text. Empty if a source cannot be read, or is standard input.
std::string IdentityOf(const Invocation& invocation, const os::Environment& env);

std::string SerializeRepair(const Repair& repair);
// Empty if the text is damaged.
std::optional<Repair> DeserializeRepair(absl::string_view text);

}  // namespace cushim
