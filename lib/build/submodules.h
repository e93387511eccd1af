// The Git submodules of a source tree that have not been checked out.
#pragma once

#include <string>
#include <vector>

#include "lib/util/path.h"

namespace cushim {

struct Submodule {
  std::string repository;  // The directory that has the .gitmodules.
  std::string path;        // Below that.

  std::string dir() const { return JoinPath(repository, path); }
  std::string CheckOutCommand() const;
};

// Those of the repository that holds `dir`, and of its submodules that are there.
std::vector<Submodule> AbsentSubmodules(const std::string& dir);

}  // namespace cushim
