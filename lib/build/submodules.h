// The Git submodules of a source tree that have not been checked out.
#pragma once

#include <string>
#include <vector>

#include "lib/util/path.h"

namespace cushim {

struct Submodule {
  std::string repository;  // The directory that has the .gitmodules.
  std::string path;        // Relative to `repository`.

  std::string dir() const { return JoinPath(repository, path); }
  std::string CheckOutCommand() const;
};

// The absent submodules of the repository that holds `dir`, at any depth.
std::vector<Submodule> AbsentSubmodules(const std::string& dir);

}  // namespace cushim
