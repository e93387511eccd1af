// A set of environment variables as a value, so that nothing reads or changes the process's own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim::os {

class Environment {
 public:
  Environment() = default;
  explicit Environment(const Words& assignments);
  static Environment Inherited();

  // Empty if the variable is unset.
  absl::string_view Get(absl::string_view name) const;
  bool IsSet(absl::string_view name) const;

  void Set(absl::string_view name, absl::string_view value) {
    Assign(absl::StrCat(name, "=", value));
  }
  void Assign(std::string assignment);  // "NAME=value"
  void Unset(absl::string_view name);

  // Each entry is "NAME=value", followed in memory by a NUL.
  const std::vector<absl::string_view>& entries() const { return entries_; }

  // The sorted names of the variables that `before` lacks, or has another value for.
  Words NamesChangedSince(const Environment& before) const;

  // The directories of PATH in order, with "." for an empty entry.
  Words PathDirectories() const;

  // The file that a shell would run for `name`; empty if there is none.
  std::string FindProgram(const std::string& name) const;

  // The XDG base directory in `variable`, else `under_home` in the home; empty with no home.
  std::string BaseDirectory(absl::string_view variable, absl::string_view under_home) const;

  // TMPDIR if that is the absolute path of a directory, and otherwise /tmp.
  std::string TemporaryDirectory() const;

 private:
  const absl::string_view* Find(absl::string_view name) const;

  std::vector<absl::string_view> entries_;
  // The text of the entries that were not inherited. Copies of an Environment share it.
  std::vector<std::shared_ptr<const std::string>> owned_;
};

// The entries of a colon-separated search path. An empty entry means the working directory.
Words SearchPathEntries(absl::string_view value);

}  // namespace cushim::os
