// Works out which files the dynamic loader would map for a program, by glibc's rules, without
// running anything of it.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The one file that torch loads with RTLD_GLOBAL.
inline constexpr char kTorchGlobals[] = "libtorch_global_deps.so";

struct Loaded {
  std::string name;  // As it was asked for.
  std::string file;  // Empty if it is not found.
  std::string via;   // The run path, variable or cache entry that decides.
  const Loaded* wanted_by = nullptr;
  os::ElfFile elf;
  std::string invalid_file;         // The search stopped at this file, which is no library.
  bool is_preloaded = false;        // It was in the process before the file came.
  bool is_used = false;             // The file needs it, at some remove.
  bool is_needed_at_start = false;  // Otherwise only a part that is opened later needs it.
  std::vector<Loaded*> needs;
};

class Loader {
 public:
  explicit Loader(const os::Environment& env) : env_(env) {}

  // The file itself, then all that it needs, and all that those open by name. The process has
  // loaded the files `earlier` already.
  absl::Status Load(const std::string& file, const Words& earlier = {});

  const std::list<Loaded>& loaded() const { return loaded_; }

  // What the run paths of `wanted_by` alone would give: where its builder meant it to come from.
  Loaded ByRunPath(const std::string& name, const Loaded& wanted_by) const {
    return Search(name, wanted_by, true);
  }

 private:
  struct Candidate {
    std::string file;
    std::string via;
  };

  void Require(const Words& names, Loaded& wanted_by);
  void RequireParts(Loaded& object);
  void RequireAll(Loaded& root);
  Loaded Search(const std::string& name, const Loaded& wanted_by, bool run_paths_only) const;
  std::string Expand(absl::string_view path, const Loaded& owner) const;
  void AddDirs(absl::string_view list, const std::string& name, const Loaded& owner,
               const std::string& via, std::vector<Candidate>& candidates) const;
  void AskSystem();

  const os::Environment& env_;
  std::list<Loaded> loaded_;
  std::multimap<std::string, std::string> cache_;
  Words subdirectories_;  // Tried in each directory, for the processor's features. "" is the last.
  std::string lib_;       // $LIB
  std::string platform_;  // $PLATFORM
};

}  // namespace cushim
