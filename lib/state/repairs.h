// The repairs made in a build: one record for each output, replaced when its command changes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/diagnose/need.h"
#include "lib/os/environment.h"
#include "lib/state/build_state.h"
#include "lib/util/text.h"

namespace cushim {

struct Repair {
  struct Item {
    Need need;
    std::string fingerprint;  // Of the install that met it.
    Words added;
    std::string account;
    std::string fix;
  };

  std::string identity;
  std::string directory;
  std::string target;
  std::string output;
  std::string source;
  Words command;  // As the build gave it.
  std::vector<Item> items;
};

// Equal for two runs only if they have the same directory, arguments, response files,
// include-path variables and source text. Empty if a source cannot be read twice.
std::string IdentityOf(const Invocation& invocation, const os::Environment& env);

std::optional<Repair> LoadRepair(const BuildState& state, const Invocation& invocation);
void SaveRepair(BuildState& state, const Invocation& invocation, const Repair& repair);
void ForgetRepair(BuildState& state, const Invocation& invocation);
std::vector<Repair> LoadAllRepairs(const BuildState& state);

// Those made outside CMake in the directories below `dir`, as by a recursive make.
std::vector<Repair> LoadRepairsBelow(const std::string& dir, const os::Environment& env);

}  // namespace cushim
