#include "lib/reports/repairs/patch.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/cmake_lists.h"
#include "lib/build/cmake_project.h"
#include "lib/finding/finding.h"
#include "lib/os/files.h"
#include "lib/repair/portable_path.h"
#include "lib/reports/repairs/list_file_editor.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

ProjectPatch PatchFor(const Findings& findings, const std::string& build_dir) {
  const Build build = OpenBuild(build_dir);
  ProjectPatch patch;
  std::map<std::pair<std::string, std::string>, std::vector<CMakeFix>> by_target_and_library;
  Words for_project;
  for (const Finding& finding : findings) {
    if (!build.is_cmake || finding.cmake.empty()) {
      AddOnce(patch.left_out,
              absl::StrCat("not patched: ", finding.message, "; fix: ", finding.fix));
    } else if (finding.cmake.is_for_project()) {
      for (const std::string& find : finding.cmake.finds) AddOnce(for_project, find);
    } else {
      AddOnce(by_target_and_library[{finding.target, finding.library}], finding.cmake);
    }
    if (!finding.cmake.setting.empty())
      AddOnce(patch.left_out, absl::StrCat("the patched project needs ", finding.cmake.setting,
                                           " in its environment"));
  }
  if (!build.is_cmake) return patch;

  const CMakeProject project(build);
  const std::string root = os::RealPath(build.Entry("CMAKE_HOME_DIRECTORY"));
  const std::string top = os::RealPath(JoinPath(root, "CMakeLists.txt"));
  std::map<std::string, ListFileEditor> editors;
  const auto editor_of = [&](const std::string& file) -> ListFileEditor& {
    return editors.try_emplace(file, os::ReadFile(file).value_or(""), project).first->second;
  };
  if (!for_project.empty() && !(IsWithin(top, root) && editor_of(top).AddAfterProject(for_project)))
    patch.left_out.emplace_back(
        "not patched: what `run` supplied, since CMakeLists.txt has no project()");
  for (const auto& [key, fixes] : by_target_and_library) {
    const auto& [target, library] = key;
    const std::string listed = ListFileOf(target, build);
    const std::string file = listed.empty() ? "" : os::RealPath(listed);
    if (!IsWithin(file, root) || (build.path != root && IsWithin(file, build.path))) {
      AddOnce(patch.left_out,
              absl::StrCat("not patched: target ", target,
                           file.empty() ? " is made in a file that the build does not name"
                                        : " is made outside the source directory, in ",
                           file));
      continue;
    }
    // On a first configure, one of the project's variables may get its value only after the target.
    const size_t line = editor_of(file).FirstLineOf(target);
    bool at_end = false;
    for (const CMakeFix& fix : fixes) {
      for (const std::string& entry : EntriesUsedBy(fix, build))
        at_end |= !project.IsSetBefore(entry, file, line);
    }
    for (const std::string& name : editor_of(at_end && IsWithin(top, root) ? top : file)
                                       .Apply(target, library, fixes, at_end)) {
      patch.left_out.push_back(absl::StrCat(
          "not patched: target ", target, " gets -l", name,
          " in a way that cushim cannot edit; the report without --patch has the fix"));
    }
  }
  for (const auto& [file, editor] : editors)
    patch.diff += editor.edits().Diff(file.substr(root.size() + 1));
  return patch;
}

}  // namespace cushim
