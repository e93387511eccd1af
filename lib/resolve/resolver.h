// Decides which install of a library the commands of one build get, without writing anything.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/locate/discovery.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/locate/torch.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"
#include "lib/state/build_state.h"
#include "lib/state/choices.h"
#include "lib/state/output_records.h"
#include "lib/util/text.h"

namespace cushim {

struct Query {
  Wanted wanted;
  std::optional<SearchHints> search;  // Empty if only an install that is already known will do.
  const Torch* torch = nullptr;       // The one that the command uses.
};

// What a command shows of the toolkit that it belongs to.
struct ToolkitEvidence {
  Install own;             // The toolkit whose headers or libraries it names.
  HeadersUsed of_objects;  // The runtime headers that the objects of a link were compiled with.
};

class Resolver {
 public:
  // With `reuse_stored`, an answer that the build has stored is taken as it is. Such an answer
  // comes faster, but lacks the installs that were passed over.
  Resolver(Settings settings, os::Environment env, Build build, bool reuse_stored = false);

  const Settings& settings() const { return settings_; }
  const os::Environment& env() const { return env_; }
  const Build& build() const { return build_; }
  const BuildState& state() const { return state_; }
  OutputRecords records() const { return {state_, env_}; }
  const Choices& stored() const { return stored_; }

  Naming NamingOf(const Library& library) const;

  // False if Resolve can find nothing without a search or a PyTorch. This is cheaper than a Query.
  bool MayKnow(const Library& library) const;

  // What Resolve answers for any query on `machine`, if the build has stored that and it still
  // holds.
  std::optional<Resolution> StoredAnswer(const Library& library, const std::string& machine) const;

  // Tries these in turn, and the first that has an install decides: a setting, CMake's cache, the
  // environment, the command's PyTorch, a wheel in the build environment, the build's earlier
  // choice, and a search. A named path that holds no install decides too, and gives a problem.
  Resolution Resolve(const Library& library, const Query& query = {});

  // Like Resolve, but the toolkit that the evidence shows comes first. Such a toolkit belongs to no
  // level, so its resolution has an install and yet is not decided(). A search prefers the CUDA
  // major of the objects, or else of PyTorch.
  Resolution ResolveToolkit(Query query, const ToolkitEvidence& evidence);

  // The resolution of `toolkit`, with the install of `part` in place of its own. The part comes
  // from that toolkit, or else from a PyTorch of the same CUDA major. `header`, if not empty, is
  // the one that the part must have.
  static Resolution ResolvePart(const Library& part, Resolution toolkit, const std::string& header,
                                const Torch* torch);

  // The toolkit that is named, or else that of the nvcc on PATH.
  Install ToolkitOfShell();

  // What CMake's cache names, whether or not a setting overrules it.
  Resolution CachedByCMake(const Library& library) {
    return Named(library, NamingOf(library), Level::kCMake, {});
  }

  // The installs that a search would have found, had `chosen` not been named.
  std::vector<PassedOver> NotSearchedFor(const Install& chosen, const SearchHints& hints) const;

 private:
  // What one level names. The answer is kept for later calls.
  Resolution Named(const Library& library, const Naming& naming, Level level,
                   const Preference& preference);
  Resolution NamedByUser(const Library& library, const Naming& naming,
                         const Preference& preference);
  Resolution FromPython(const Library& library, const Query& query) const;
  // The build's earlier choice, read again if its files have changed. Undecided if it is gone.
  Resolution Earlier(const Choice& choice, const Preference& preference) const;
  Finding ChangeFinding(const Choice& choice, const Install& now) const;

  Settings settings_;
  os::Environment env_;
  Build build_;
  BuildState state_;
  Choices stored_;
  bool reuse_stored_;
  Words build_sites_;  // Of the temporary Python environment that the build runs in.
  // The answers of Named, by library, level, machine and CUDA major.
  std::map<std::tuple<const Library*, Level, std::string, int>, Resolution> named_;
};

}  // namespace cushim
