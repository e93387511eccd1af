// A set of environment variables as a value, so that nothing reads or changes the process's own.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/util/text.h"

namespace cushim::os {

class Environment {
 public:
  Environment() = default;
  explicit Environment(const Words& assignments);
  static Environment Inherited();

  // Empty if the variable is unset.
  std::string_view Get(std::string_view name) const;
  bool IsSet(std::string_view name) const;

  void Set(std::string_view name, std::string_view value) { Assign(Cat(name, "=", value)); }
  void Assign(std::string assignment);  // "NAME=value"
  void Unset(std::string_view name);

  // Each is "NAME=value", followed in memory by a NUL.
  const std::vector<std::string_view>& entries() const { return entries_; }

  // The directories of PATH in order, with "." for an empty entry.
  Words PathDirectories() const;

  // The file that a shell would run for `name`; empty if there is none.
  std::string FindProgram(const std::string& name) const;

  // The XDG base directory in `variable`, else `under_home` in the home; empty with no home.
  std::string BaseDirectory(std::string_view variable, std::string_view under_home) const;

  std::string TemporaryDirectory() const;

 private:
  const std::string_view* Find(std::string_view name) const;

  std::vector<std::string_view> entries_;
  std::vector<std::shared_ptr<const std::string>> owned_;
};

// The entries of a colon-separated search path. An empty entry means the working directory.
Words SearchPathEntries(std::string_view value);

}  // namespace cushim::os
