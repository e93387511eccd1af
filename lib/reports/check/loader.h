// Works out which files the dynamic loader would map for a program, by glibc's rules, without
// running anything of it.
#pragma once

#include <list>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Loaded {
  std::string name;  // As it was asked for.
  std::string file;  // Empty if it is not found.
  std::string via;   // The run path, variable or cache entry that decides.
  const Loaded* wanted_by = nullptr;
  os::ElfFile elf;
};

class Loader {
 public:
  explicit Loader(const os::Environment& env) : env_(env) {}

  // The file itself, then all that it needs, and all that those open by name.
  absl::Status Load(const std::string& file);
  const std::list<Loaded>& loaded() const { return loaded_; }

  // What the run paths alone would give: where the file's builder meant it to come from.
  Loaded ByRunPath(const Loaded& object) const;

 private:
  void Require(const Words& names, const Loaded& wanted_by);
  void RequireParts(const Loaded& object);
  Loaded Search(const std::string& name, const Loaded& wanted_by, bool run_paths_only) const;
  void ReadCache();

  const os::Environment& env_;
  std::list<Loaded> loaded_;
  std::multimap<std::string, std::string> cache_;
};

}  // namespace cushim
