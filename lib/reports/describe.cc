#include "lib/reports/describe.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

std::string TargetPhrase(const std::string& target) {
  return target.empty() ? "the build" : absl::StrCat("target ", target);
}

std::string CountFindings(const Findings& findings) {
  const size_t errors = absl::c_count_if(
      findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
  Words parts;
  if (errors > 0) parts.push_back(Count(errors, "error"));
  if (findings.size() > errors) parts.push_back(Count(findings.size() - errors, "warning"));
  return parts.empty() ? "no problems found" : absl::StrJoin(parts, ", ");
}

std::string Shorten(const std::string& path, const std::string& base) {
  return base.size() > 1 && path.size() > base.size() && IsWithin(path, base)
             ? path.substr(base.size() + 1)
             : path;
}

}  // namespace cushim
