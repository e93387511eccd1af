// All that is kept about the files that a build's commands make. Each kind of record has a format
// and a source file of its own: repairs.cc, compiles.cc, objects.cc and peaks.cc.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/state/build_state.h"
#include "lib/state/compile_log.h"
#include "lib/state/compiles.h"
#include "lib/state/objects.h"
#include "lib/state/repairs.h"

namespace cushim {

class OutputRecords {
 public:
  OutputRecords(BuildState build, const os::Environment& env)
      : build_(std::move(build)), env_(env) {}

  // The repair of each command, replaced when the command changes.
  std::optional<Repair> LoadRepair(const Invocation& command) const;
  std::vector<Repair> LoadAllRepairs() const;
  void SaveRepair(const Invocation& command, const Repair& repair);
  void ForgetRepair(const Invocation& command);

  // How each object was compiled. An object that has since been removed or replaced is left out.
  std::vector<Compile> LoadCompiles() const;
  std::vector<Compile> LoadCompilesWithChangedTests() const;
  void SaveCompile(const Compile& compile);

  // The library's headers that went into `object`, the bytes of the file at `path`. Empty if there
  // is no record of that, as for an object that cushim did not make.
  std::optional<HeadersUsed> LoadHeaders(absl::string_view object, const std::string& path,
                                         const Library& library) const;
  void SaveHeaders(absl::string_view object, const std::string& path,
                   const std::vector<HeadersUsed>& used);

  // The most memory that one thread of the compile took last time; 0 if the file is new.
  int64_t LoadPeak(const Invocation& compile) const;
  void SavePeak(const Invocation& compile, int64_t bytes);

  // Adds to the log for `stats`, and to the journal of the `run` that the build is under.
  void Log(const LoggedCompile& compile) const;
  // Adds to the journal of the `run` that the build is under.
  void Log(const Repair& repair) const;

 private:
  // The state that all of the user's builds share.
  BuildState UsersState() const;
  // The states that keep an object's record: the user's, for other builds that link the object, and
  // also the build's own if that is in the build directory, for the build's other users.
  std::vector<BuildState> StatesOfObjects() const;

  BuildState build_;
  const os::Environment& env_;
};

}  // namespace cushim
