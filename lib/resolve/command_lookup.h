// One command in its build: what it can reach, which toolkit it uses, and which install it should
// get.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/locate/discovery.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/resolution.h"
#include "lib/locate/torch.h"
#include "lib/resolve/link_objects.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

class CommandLookup {
 public:
  CommandLookup(Resolver& resolver, const Invocation& invocation)
      : resolver_(resolver), invocation_(invocation) {}

  Resolver& resolver() const { return resolver_; }
  const Invocation& invocation() const { return invocation_; }

  // The header search order. The compiler's own directories are guessed until AskCompiler is
  // called.
  const SearchOrder& order();
  void AskCompiler();

  // The first directory of the search order with the library's main header. Empty if there is none,
  // or if that header is a project's own of the same name. For a command that only links, just the
  // directories of its flags count, and for the runtime also nvcc's own.
  std::optional<SearchDir> ReachedHeaders(const Library& library);

  // The headers that the link's objects were compiled with, as far as cushim ran those compiles.
  // `library` is a standalone one or the toolkit.
  const ObjectHeaders& CompiledWith(const Library& library);

  // The headers that a CMake build gives to the link's objects by flags of their own.
  std::optional<SearchDir> HeadersGivenToObjects(const Library& library) const;

  // The full path of each object, archive and library that the link takes.
  Words InputFiles();

  // The library files that the link takes, by path or through -l.
  Words LinkedFiles() const { return FindLinkedFiles(/*only=*/nullptr); }
  Words LinkedFiles(const Library& library) const { return FindLinkedFiles(&library); }

  // The toolkit that the command already uses. Not found if it uses none.
  const Install& OwnToolkit();

  // The PyTorch that the command uses; null if there is none.
  const Torch* torch();

  // The install that the build knows of without a search.
  Resolution Known(const Library& library);

  // The install that the command should get, after a search if need be. `first` are the places to
  // search before the usual ones. Of `wanted.preference`, only `major` is read; the command decides
  // the rest.
  Resolution Resolve(const Library& library, Wanted wanted, std::vector<Place> first = {});

  // The toolkit that the command uses, or else the one that it should get.
  Resolution ResolveToolkit();

  // Whether the user has named the install or has it in the active Python or conda environment. An
  // nvcc on PATH names its toolkit. False for an install that only a search of the machine has
  // found.
  bool IsUsersOwn(const Install& install);

 private:
  Words FindLinkedFiles(const Library* only) const;
  Install ToolkitOfLink() const;
  Install OwnOrKnownToolkit();
  ToolkitEvidence EvidenceOfToolkit();
  Preference Prefer(const Library& library);
  SearchHints BasicHints() const;

  Resolver& resolver_;
  const Invocation& invocation_;
  std::optional<SearchOrder> order_;
  std::optional<Install> own_toolkit_;
  std::map<const Library*, ObjectHeaders> compiled_with_;
  bool knows_torch_ = false;
  std::optional<Torch> torch_;
};

// A stand-in for the build's compiles, for questions about the set-up as a whole. It uses the
// toolkit that is named or on PATH, and no default directories.
Invocation TypicalCompile(Resolver& resolver);

}  // namespace cushim
