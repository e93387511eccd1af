#include "lib/build/outputs.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/generated.h"
#include "lib/build/ninja_file.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {

std::string FuturePath(const std::string& path) {
  if (os::Exists(path) || Dirname(path) == path) return os::RealPath(path);
  const std::string parent = FuturePath(Dirname(path));
  if (Basename(path) == "..") return Dirname(parent);
  return Tidy(JoinPath(parent, Basename(path)));
}

BuildOutputs::BuildOutputs(const Build& build) {
  if (HasNinjaFile(build.path)) {
    known_ = true;
    ReadNinja(build);
  } else if (const absl::StatusOr<Words> dirs = TargetDirectories(build); dirs.ok()) {
    known_ = true;
    ReadMakefiles(*dirs);
  }
}

// Records that `target` makes `path`. Each directory is resolved only once.
void BuildOutputs::Add(const std::string& path, const std::string& target) {
  const auto [dir, added] = future_dirs_.try_emplace(Dirname(path));
  if (added) dir->second = FuturePath(dir->first);
  by_file_name_[Basename(path)].push_back({JoinPath(dir->second, Basename(path)), target});
}

// Records each file that the build makes, apart from objects. Ninja takes a file's own name as a
// target, but a custom target of CMake's that needs the file is easier to read, and is preferred.
void BuildOutputs::ReadNinja(const Build& build) {
  std::vector<Words> outputs_of_edges;
  std::vector<NinjaEdge> custom_targets;
  absl::flat_hash_set<std::string> phony;
  ReadNinjaFile(build.path, [&](NinjaEdge edge) {
    const std::string& first = edge.outputs[0];
    if (edge.rule == "phony") {
      phony.insert(first);
    } else if (Extension(first) != ".o") {
      outputs_of_edges.push_back(edge.outputs);
    }
    // CMake writes a custom target T as an edge for CMakeFiles/T, and a phony edge named T.
    if (Basename(Dirname(first)) == "CMakeFiles") custom_targets.push_back(std::move(edge));
  });
  // If several targets need a file, the one with the fewest inputs is named.
  absl::c_stable_sort(custom_targets, [](const NinjaEdge& a, const NinjaEdge& b) {
    return a.inputs.size() < b.inputs.size();
  });
  absl::flat_hash_map<std::string, std::string> target_of;
  for (const NinjaEdge& edge : custom_targets) {
    const std::string name(Basename(edge.outputs[0]));
    if (!phony.contains(name)) continue;
    target_of.try_emplace(edge.outputs[0], name);
    for (const std::string& input : edge.inputs) target_of.try_emplace(input, name);
  }
  for (const Words& outputs : outputs_of_edges) {
    const auto named = absl::c_find_if(
        outputs, [&](const std::string& output) { return target_of.contains(output); });
    std::string target = outputs[0];
    if (named != outputs.end()) target = target_of[*named];
    for (const std::string& output : outputs) Add(JoinPath(build.path, output), target);
  }
}

// Takes each target's outputs, by-products too, from the list of what `make clean` removes for it.
void BuildOutputs::ReadMakefiles(const Words& target_dirs) {
  static const re2::LazyRE2 kFile = {R"re((?m)^  "(.*)"$)re", RE2::Latin1};
  // TargetFor names the first target that makes a file. So those that compile nothing, and have no
  // flags.make, come first: they are quick to build and cannot lack a header.
  Words dirs = target_dirs;
  absl::c_stable_partition(
      dirs, [](const std::string& dir) { return !os::Exists(JoinPath(dir, "flags.make")); });
  for (const std::string& dir : dirs) {
    const std::string target(absl::StripSuffix(Basename(dir), ".dir"));
    const std::string script = os::ReadFile(JoinPath(dir, "cmake_clean.cmake")).value_or("");
    re2::StringPiece rest(script);
    for (std::string file; RE2::FindAndConsume(&rest, *kFile, &file);) {
      Add(JoinPath(Dirname(Dirname(dir)), file), target);
    }
  }
}

std::string BuildOutputs::TargetFor(const Words& dirs, const std::string& name) const {
  const auto outputs = by_file_name_.find(Basename(name));
  if (outputs == by_file_name_.end()) return "";
  // A name such as "gen/a.h" is compared as text, which spares a look at the disk.
  const bool is_plain = !IsAbsolute(name) && !absl::StrContains(name, "./");
  for (const Output& output : outputs->second) {
    const absl::string_view root = absl::StripSuffix(absl::StripSuffix(output.path, name), "/");
    const auto holds = [&](const std::string& dir) {
      if (is_plain) return dir == root;
      return FuturePath(JoinPath(dir, name)) == output.path;
    };
    if (absl::c_any_of(dirs, holds)) return output.target;
  }
  return "";
}

}  // namespace cushim
