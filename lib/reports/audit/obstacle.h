// Why a file cannot be judged yet, and what would change that.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/outputs.h"
#include "lib/build/submodules.h"
#include "lib/explain/table.h"
#include "lib/util/text.h"

namespace cushim {

struct Obstacle {
  enum class Kind { kNone, kGenerated, kSubmodule, kAbsent, kOther };

  Kind cause = Kind::kNone;  // That of the first thing that is missing.
  std::string reason;
  Words generators;  // The targets that generate any of what is missing.
  std::vector<Submodule> submodules;

  explicit operator bool() const { return cause != Kind::kNone; }
  static Obstacle Other(absl::string_view reason) { return {Kind::kOther, std::string(reason)}; }
};

// Where a build's missing files may come from. The build's files are read on first use, by any
// thread.
class FileOrigins {
 public:
  FileOrigins(const Build& build, std::string source_dir)
      : build_(build), source_dir_(std::move(source_dir)) {}

  // The target that generates `name` in one of `dirs`, which are future paths; empty if none does.
  std::string GeneratorOf(const Words& dirs, const std::string& name);

  // Why `name` is in none of `dirs`.
  Obstacle Explain(const Words& dirs, const std::string& name);

 private:
  const BuildOutputs& Outputs();

  const Build& build_;
  std::string source_dir_;
  std::once_flag read_;
  std::unique_ptr<BuildOutputs> outputs_;
  std::vector<Submodule> submodules_;
};

}  // namespace cushim
