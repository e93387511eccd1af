// Compiler links: programs with the compilers' names that run them through cushim.
//
// Each directory on PATH that holds a compiler gets a directory of links right in front of it. So a
// search for a compiler ends at the link to the one that it would have found anyway.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

class CompilerLinkMaker {
 public:
  // `defaults` are recorded with each link, for a later build from a shell that lacks them.
  CompilerLinkMaker(std::string root, Words defaults, os::Environment env)
      : root_(std::move(root)), defaults_(std::move(defaults)), env_(std::move(env)) {}

  // PATH with the directories of links in it.
  absl::StatusOr<std::string> SearchPath() const;

  // A link that runs `command`: a compiler by its full path, after any wrappers.
  absl::StatusOr<std::string> LinkTo(const Words& command) const;

  // The text of a link that stands for cushim itself.
  std::string LauncherScript() const;

 private:
  using Commands = std::map<std::string, Words>;

  absl::StatusOr<std::string> StoreLinks(const Commands& commands,
                                         std::vector<ViewEntry> entries) const;
  std::vector<ViewEntry> Surroundings(const std::string& dir, const Commands& commands) const;

  std::string root_;
  Words defaults_;
  os::Environment env_;
};

}  // namespace cushim
