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

// A program or shared library that the process needs.
struct Loaded {
  std::string name;               // As it was asked for.
  std::string file;               // Empty if it is not found.
  std::string via;                // The run path, variable or cache entry that decides.
  bool is_from_variable = false;  // `via` is LD_LIBRARY_PATH or LD_PRELOAD.
  const Loaded* wanted_by = nullptr;
  os::ElfFile elf;
  std::string invalid_file;         // The search stopped at this file, which is no library.
  bool is_preloaded = false;        // The process had it before the checked file came.
  bool is_used = false;             // The checked file needs it, directly or not.
  bool is_needed_at_start = false;  // Otherwise only a part that is opened later needs it.
  std::vector<Loaded*> needs;

  bool found() const { return !file.empty(); }
};

class Loader {
 public:
  explicit Loader(const os::Environment& env) : env_(env) {}

  // Replaces loaded() with the file itself, then all that it needs, and all that those open by
  // name. The process has loaded the files `earlier` already.
  absl::Status Load(const std::string& file, const Words& earlier = {});

  const std::list<Loaded>& loaded() const { return loaded_; }

  // What the run paths of `wanted_by` alone would give: where its builder meant it to come from.
  Loaded ByRunPath(const std::string& name, const Loaded& wanted_by) const {
    return Search(name, wanted_by, Places::kRunPaths);
  }

 private:
  enum class Places { kAll, kRunPaths };

  struct Candidate {
    std::string file;
    std::string via;
    bool is_from_variable = false;
  };
  using Candidates = std::vector<Candidate>;

  void AskSystem();
  std::string Expand(absl::string_view path, const Loaded& owner) const;
  Candidates InPath(absl::string_view path, const std::string& name, const Loaded& owner,
                    const std::string& via) const;
  Candidates InRpaths(const std::string& name, const Loaded& wanted_by) const;
  Candidates InLibraryPath(const std::string& name) const;
  Candidates InSystem(const std::string& name) const;
  Candidates CandidatesFor(const std::string& name, const Loaded& wanted_by, Places places) const;
  Loaded Search(const std::string& name, const Loaded& wanted_by, Places places) const;
  Loaded* LoadFirstOf(const Words& names, const Loaded& wanted_by);
  void Require(const Words& names, Loaded& wanted_by);
  void RequireParts(Loaded& object);
  void RequireAll(Loaded& root);

  const os::Environment& env_;
  std::list<Loaded> loaded_;
  std::multimap<std::string, std::string> cache_;  // The files in /etc/ld.so.cache, by soname.
  Words subdirectories_;  // Tried in each directory, for the processor's features. "" is the last.
  std::string lib_;       // $LIB
  std::string platform_;  // $PLATFORM
};

}  // namespace cushim
