#include "lib/reports/repairs/patch.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/cmake/lists.h"
#include "lib/build/cmake/portable_path.h"
#include "lib/build/cmake/project.h"
#include "lib/finding/finding.h"
#include "lib/os/files.h"
#include "lib/reports/repairs/list_file_editor.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

namespace {

// The root of the repository that holds the build's sources, or else the top of those.
std::string RepositoryOf(const Build& build) {
  std::string sources = os::RealPath(build.Entry("CMAKE_HOME_DIRECTORY"));
  for (std::string dir = sources; dir != Dirname(dir); dir = Dirname(dir)) {
    if (os::Exists(JoinPath(dir, ".git"))) return dir;
  }
  return sources;
}

// Patches the CMake files of one build's project.
class ProjectPatcher {
 public:
  ProjectPatcher(const Build& build, std::string root)
      : build_(build),
        project_(build),
        root_(std::move(root)),
        top_(os::RealPath(JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), "CMakeLists.txt"))) {}

  ProjectPatch Patch(const Findings& findings) {
    std::map<std::pair<std::string, std::string>, std::vector<CMakeFix>> by_target_and_library;
    Words for_project;
    for (const Finding& finding : findings) {
      if (finding.cmake.is_for_project()) {
        for (const std::string& find : finding.cmake.finds) AddOnce(for_project, find);
      } else {
        AddOnce(by_target_and_library[{finding.place.target, finding.library}], finding.cmake);
      }
    }
    if (!for_project.empty()) {
      const bool is_added = MayEdit(top_) && EditorOf(top_).AddAfterProject(for_project);
      if (!is_added) LeaveOut("what `run` supplied, since CMakeLists.txt has no project()");
    }
    for (const auto& [key, fixes] : by_target_and_library)
      PatchTarget(key.first, key.second, fixes);
    for (const auto& [file, editor] : editors_)
      patch_.diff += editor.edits().Diff(file.substr(root_.size() + 1));
    return patch_;
  }

 private:
  // Whether `file` is in the repository, and not generated. In an in-source build, no file counts
  // as generated.
  bool MayEdit(const std::string& file) const {
    const bool is_generated = !IsWithin(top_, build_.path) && IsWithin(file, build_.path);
    return IsWithin(file, root_) && !is_generated;
  }

  ListFileEditor& EditorOf(const std::string& file) {
    return editors_.try_emplace(file, os::ReadFile(file).value_or(""), project_).first->second;
  }

  void LeaveOut(const std::string& what) { AddOnce(patch_.left_out, "not patched: " + what); }

  // Applies the fixes in the CMakeLists.txt that makes the target, or notes why it cannot.
  void PatchTarget(const std::string& target, const std::string& library,
                   const std::vector<CMakeFix>& fixes) {
    const std::string listed = ListFileOf(target, build_);
    if (listed.empty()) {
      LeaveOut(absl::StrCat("target ", target, " is made in a file that the build does not name"));
      return;
    }
    const std::string file = os::RealPath(listed);
    if (!MayEdit(file)) {
      LeaveOut(absl::StrCat("target ", target, " is made outside the source directory, in ", file));
      return;
    }
    // A fix may use a variable that, on a first configure, gets its value only after the target is
    // made. Such a fix goes at the end of the top CMakeLists.txt.
    const size_t line = EditorOf(file).FirstLineOf(target);
    bool at_end = false;
    for (const CMakeFix& fix : fixes) {
      for (const std::string& entry : EntriesUsedBy(fix, build_)) {
        if (!project_.IsSetBefore(entry, file, line)) at_end = true;
      }
    }
    const bool goes_in_top = at_end && MayEdit(top_);
    ListFileEditor& editor = EditorOf(goes_in_top ? top_ : file);
    for (const std::string& name : editor.Apply(target, library, fixes, at_end)) {
      LeaveOut(absl::StrCat(
          "target ", target, " gets -l", name,
          " in a way that cushim cannot edit; the report without --patch has the fix"));
    }
  }

  const Build& build_;
  CMakeProject project_;
  std::string root_;  // The diff's paths are relative to this directory.
  std::string top_;   // The project's first CMakeLists.txt.
  std::map<std::string, ListFileEditor> editors_;
  ProjectPatch patch_;
};

// One diff cannot hold two sets of changes to a file, so it is for one build: the outermost. Empty
// if no finding has a fix for CMake.
std::string BuildToPatch(const Findings& findings) {
  std::string outermost;
  for (const Finding& finding : findings) {
    if (finding.cmake.empty()) continue;
    const std::string& dir = finding.cmake.build_dir;
    if (outermost.empty() || dir.size() < outermost.size()) outermost = dir;
  }
  return outermost;
}

}  // namespace

ProjectPatch PatchFor(const Findings& findings) {
  const std::string build_dir = BuildToPatch(findings);
  Build build;
  if (!build_dir.empty()) build = OpenBuild(build_dir);

  Findings patchable;
  Words notes;
  Words told;
  for (const Finding& finding : findings) {
    const CMakeFix& fix = finding.cmake;
    const bool is_patchable = build.is_cmake && !fix.empty() && fix.build_dir == build_dir;
    if (is_patchable) {
      patchable.push_back(finding);
      if (!fix.setting.empty())
        AddOnce(notes,
                absl::StrCat("the patched project needs ", fix.setting, " in its environment"));
    } else if (AddOnce(told, finding.message)) {
      notes.push_back("not patched: " + finding.message);
      for (const std::string& line : FixLines(finding.fix)) notes.push_back("  fix: " + line);
    }
  }
  ProjectPatch patch;
  if (!patchable.empty()) patch = ProjectPatcher(build, RepositoryOf(build)).Patch(patchable);
  Append(patch.left_out, notes);
  return patch;
}

}  // namespace cushim
