#include "lib/reports/describe.h"

#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/finding/id.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

void ListInstall(const Install& install, Report& report) {
  if (!install.found()) return;
  Fields fields = {
      {"version", install.version()},      {"include_dir", install.headers.dir},
      {"library", install.binaries.file},  {"library_version", install.binaries.version},
      {"soname", install.binaries.soname}, {"machine", install.binaries.machine},
      {"origin", install.origin.Text()},   {"library_origin", install.binaries_origin.Text()}};
  if (install.binaries.cuda_major > 0) {
    fields.emplace_back("cuda_major", install.binaries.cuda_major);
  }
  report.libraries.try_emplace(std::string(install.library->key), std::move(fields));
}

void AddNewFindings(const Findings& findings, Report& report) {
  for (const Finding& finding : findings) {
    const auto is_same = [&](const Finding& other) { return other.message == finding.message; };
    if (absl::c_none_of(report.findings, is_same)) report.findings.push_back(finding);
  }
}

std::string TargetPhrase(const std::string& target) {
  if (target.empty()) return "the build";
  return absl::StrCat("target ", target);
}

std::string CountFindings(const Findings& findings) {
  if (findings.empty()) return "no problems found";
  const size_t errors = absl::c_count_if(
      findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
  Words parts;
  if (errors > 0) parts.push_back(Count(errors, "error"));
  if (findings.size() > errors) parts.push_back(Count(findings.size() - errors, "warning"));
  return absl::StrJoin(parts, ", ");
}

std::string Shorten(const std::string& path, const std::string& base) {
  const bool is_below = base.size() > 1 && path.size() > base.size() && IsWithin(path, base);
  if (!is_below) return path;
  return path.substr(base.size() + 1);
}

std::string DidYouMean(const std::string& word, const Words& known) {
  const std::string nearest = Nearest(word, known);
  if (nearest.empty()) return "";
  return absl::StrCat("; did you mean ", nearest, "?");
}

std::vector<FileGroup> LargestGroupsFirst(const std::map<std::string, Words>& files_by_reason) {
  std::vector<FileGroup> groups;
  groups.reserve(files_by_reason.size());
  for (const auto& [reason, files] : files_by_reason) groups.push_back({reason, files});
  absl::c_stable_sort(groups, [](const FileGroup& a, const FileGroup& b) {
    return a.files.size() > b.files.size();
  });
  return groups;
}

absl::StatusOr<Report> WithoutFindings(Report report, const Words& ids) {
  Words known;
  for (const FindingName& each : FindingNames()) known.emplace_back(each.name);
  size_t ignored = 0;
  for (const std::string& name : ids) {
    const std::optional<FindingId> id = FindingIdNamed(name);
    if (!id) {
      return absl::InvalidArgumentError(
          absl::StrCat("--ignore: there is no finding id ", name, DidYouMean(name, known)));
    }
    ignored +=
        std::erase_if(report.findings, [&](const Finding& finding) { return finding.id == id; });
  }
  if (ignored > 0) {
    report.conclusion = absl::StrCat(CountFindings(report.findings), ", apart from ",
                                     Count(ignored, "ignored finding"));
  }
  return report;
}

}  // namespace cushim
