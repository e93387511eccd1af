// What holds for all commands of one build: its settings, its state, and the installs it knows of.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <utility>

#include "lib/build/cmake_cache.h"
#include "lib/command/invocation.h"
#include "lib/locate/discovery.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/named_install.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"
#include "lib/state/build_state.h"
#include "lib/state/choices.h"
#include "lib/util/text.h"

namespace cushim {

class Resolver {
 public:
  // Only the launcher writes state, and not for a configure probe.
  enum class Access { kReadOnly, kReadWrite };

  Resolver(const Settings& settings, const os::Environment& env, BuildDirectory build,
           Access access);

  const Settings& settings() const { return settings_; }
  const os::Environment& env() const { return env_; }
  const BuildDirectory& build() const { return build_; }
  BuildState& state() { return state_; }
  std::string CacheEntry(std::string_view name);

  Naming NamingOf(const Library& library);

  // Asked for only when the answer is not stored.
  using Prefer = std::function<Preference()>;

  // Levels 1 to 4. Cheap for a library that nothing names.
  const Resolution& Known(const Library& library, const Prefer& prefer);

  // Whether another copy of the library counts as a conflict.
  bool IsNamed(const Resolution& resolution);

  // All five levels.
  Resolution Resolve(const Library& library, SearchHints hints, const Wanted& wanted);

  void RecordUse(const Resolution& resolution, Use use);

  const Words& BuiltInDirs(const Invocation& invocation);  // Asks each compiler once.

 private:
  void Load();  // On first use, which for the launcher is while the compiler runs.
  Resolution LookUp(const Library& library, const Prefer& prefer);
  Resolution Previous(const Choice& choice) const;
  void NoteChange(Resolution& resolution);
  void Store(Choice choice);

  const Settings& settings_;
  const os::Environment& env_;
  BuildDirectory build_;
  bool writes_;
  BuildState state_;
  bool loaded_ = false;
  Choices stored_;
  std::string cache_stamp_;
  CacheEntries cache_entries_;
  std::list<Resolution> known_;
  std::list<std::pair<Words, Words>> built_in_dirs_;
};

}  // namespace cushim
