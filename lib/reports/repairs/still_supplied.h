// Decides whether a command would have had what `run` supplied to it without `run`.
#pragma once

#include <string>
#include <vector>

#include "lib/build/build.h"
#include "lib/build/cmake_project.h"
#include "lib/build/compilation_database.h"
#include "lib/command/invocation.h"
#include "lib/locate/naming.h"
#include "lib/os/environment.h"
#include "lib/state/repairs.h"

namespace cushim {

class SupplyChecker {
 public:
  // `env` has the variables that the user set when the build was set up.
  SupplyChecker(const Build& build, const os::Environment& env);

  // Gives the item its account and its fix.
  void Describe(Repair::Item& item, const Invocation& invocation) const;

  // False if the project shows that it finds the path by itself, or the step works without it.
  bool DependsOnRun(const Repair::Item& item, const Step& step) const;

  // The cache entries that only `run` has filled, and that the configure step or one of the fixes
  // in `repairs` cannot do without.
  std::vector<Repair::Item> NeededEntries(const std::vector<Repair>& repairs) const;

 private:
  std::string EntryFromRun(const Repair::Item& item) const;
  bool LeadsToInstall(const std::string& text, const Repair::Item& item) const;
  std::string RunsVariableIn(const Repair::Item& item) const;
  bool FindsItItself(const Repair::Item& item) const;
  void DescribeEntry(const std::string& entry, Repair::Item& item) const;

  const Build& build_;
  const os::Environment& env_;
  CacheEntries cache_;
  CMakeProject project_;
  std::string text_;  // Of the build files, without comments.
};

}  // namespace cushim
