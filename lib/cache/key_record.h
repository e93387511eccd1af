// What is kept of a compile's inputs on this machine, so that the next compile need not read them
// again, or can say why it has another key.
#pragma once

#include <optional>
#include <string>

#include "lib/cache/inputs.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"

namespace cushim {

struct KeyRecord {
  std::string key;
  std::string request_digest;
  CompileInputs inputs;  // Of its request, only what the reason for a miss needs.
  Snapshot::Change change = Snapshot::Change::kChanged;  // On the disk, since it was saved.
};

// The name of a command's record. The name does not depend on the steps, so the record can be
// checked while the compiler is asked for them.
std::string NameOfCompile(const Invocation& invocation, const os::Environment& env);

// Loads the record, and sets its `change` by comparing its files with the disk. A record that is
// not reusable counts as changed. Empty if there is no record.
std::optional<KeyRecord> CheckKeyRecord(const std::string& name, const os::Environment& env);

// The inputs that ReadInputs would give for `request`, if the record shows that for certain.
std::optional<CompileInputs> RecallInputs(KeyRecord record, const KeyRequest& request);

void SaveKeyRecord(const std::string& name, const CompileInputs& inputs, const std::string& key,
                   const os::Environment& env);

// The last compile that had the same output, or else one of the same source in another directory.
std::optional<KeyRecord> EarlierCompileLike(const CompileInputs& inputs,
                                            const os::Environment& env);

// Makes the compile of this `name` the one that EarlierCompileLike finds.
void NoteAsLatest(const std::string& name, const CompileInputs& inputs, const os::Environment& env);

}  // namespace cushim
