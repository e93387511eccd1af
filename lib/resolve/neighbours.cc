#include "lib/resolve/neighbours.h"

#include "absl/strings/str_cat.h"
#include "lib/command/invocation.h"
#include "lib/command/parents.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/state/build_state.h"
#include "lib/state/choices.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

Words NeighbourDirectories(CommandLookup& lookup) {
  const Invocation& invocation = lookup.invocation();
  Words dirs;
  for (const Words& files : {invocation.link_inputs, lookup.LinkedFiles()}) {
    for (const std::string& file : files) {
      AddOnce(dirs, Dirname(JoinPath(invocation.directory, file)));
    }
  }
  // Make may have run above the directory that it put its output in. So the parents count too, up
  // to but not including the first that also holds this command's directory.
  Words neighbours;
  for (const std::string& given : dirs) {
    std::string dir = os::RealPath(given);
    while (IsAbsolute(dir) && !IsWithin(invocation.directory, dir)) {
      AddOnce(neighbours, dir);
      dir = Dirname(dir);
    }
  }
  const std::string top = TopMakeDirectory(lookup.resolver().env());
  if (!top.empty()) neighbours.push_back(top);
  return neighbours;
}

std::optional<Finding> CheckNeighbours(CommandLookup& lookup, const Resolution& used) {
  const Library& library = *used.install.library;
  // A CMake build has one state for all its directories, and a change of install within this
  // directory has a finding of its own.
  if (lookup.resolver().build().is_cmake || used.is_change || library.is_of_toolkit()) {
    return std::nullopt;
  }
  for (const std::string& dir : NeighbourDirectories(lookup)) {
    const Choices choices = LoadChoices(BuildState({dir}, lookup.resolver().env()));
    const Choice* choice = FindChoice(choices, library);
    if (choice == nullptr || !IsChange(*choice, used)) continue;
    const Install& other = choice->resolution.install;
    return Finding{.id = FindingId::kInstallChanged,
                   .message = absl::StrCat(dir, " was built with ", Title(library, other.version()),
                                           ", and this directory gets ",
                                           Title(library, used.install.version())),
                   .evidence = {absl::StrCat("there: ", Describe(other)),
                                absl::StrCat("here: ", Describe(used.install))},
                   .fix = "rebuild both from clean, with one install",
                   .library = std::string(library.key),
                   .warn_once_key = absl::StrCat(dir, choice->changes, used.install.place())};
  }
  return std::nullopt;
}

}  // namespace cushim
