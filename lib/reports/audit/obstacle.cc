#include "lib/reports/audit/obstacle.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/outputs.h"
#include "lib/util/path.h"

namespace cushim {

// The first call also fills submodules_.
const BuildOutputs& FileOrigins::Outputs() {
  std::call_once(read_, [this] {
    outputs_ = std::make_unique<BuildOutputs>(build_);
    submodules_ = AbsentSubmodules(source_dir_);
  });
  return *outputs_;
}

std::string FileOrigins::GeneratorOf(const Words& dirs, const std::string& name) {
  return Outputs().TargetFor(dirs, name);
}

Obstacle FileOrigins::Explain(const Words& dirs, const std::string& name) {
  using enum Obstacle::Kind;
  if (const std::string target = GeneratorOf(dirs, name); !target.empty()) {
    return {.cause = kGenerated,
            .reason = absl::StrCat(name, " is not generated yet"),
            .generators = {target}};
  }
  // Any submodule on the search path could hold the file, but for cutlass/gemm.h the likely one is
  // that named cutlass.
  std::vector<Submodule> searched;
  std::vector<Submodule> likely;
  for (const Submodule& submodule : submodules_) {
    const auto leads_into_it = [&](const std::string& dir) {
      std::string path = JoinPath(dir, name);
      if (absl::StrContains(path, "/.")) path = FuturePath(path);
      return IsWithin(path, submodule.dir());
    };
    if (absl::c_none_of(dirs, leads_into_it)) continue;
    searched.push_back(submodule);
    const std::string own_name = absl::AsciiStrToLower(Basename(submodule.path));
    if (absl::StrContains(absl::AsciiStrToLower(name), own_name)) likely.push_back(submodule);
  }
  if (likely.empty()) likely = searched;
  if (!likely.empty()) {
    return {.cause = kSubmodule,
            .reason = absl::StrCat(name, " is looked for in a submodule that is not checked out"),
            .submodules = likely};
  }
  if (!Outputs().known()) return {kAbsent, absl::StrCat(name, " does not exist yet")};
  return {kAbsent, absl::StrCat(name, " is missing, and no build step declares it")};
}

}  // namespace cushim
