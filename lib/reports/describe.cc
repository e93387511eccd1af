#include "lib/reports/describe.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {

void ListInstall(const Install& install, Report& report) {
  if (!install.found()) return;
  Fields fields = {
      {"version", install.version()},      {"include_dir", install.headers.dir},
      {"library", install.binaries.file},  {"library_version", install.binaries.version},
      {"soname", install.binaries.soname}, {"machine", install.binaries.machine},
      {"origin", install.origin},          {"library_origin", install.binaries_origin}};
  if (install.binaries.cuda_major > 0) {
    fields.emplace_back("cuda_major", install.binaries.cuda_major);
  }
  report.libraries.try_emplace(std::string(install.library->key), std::move(fields));
}

std::string TargetPhrase(const std::string& target) {
  return target.empty() ? "the build" : Cat("target ", target);
}

std::string CountFindings(const Findings& findings) {
  const size_t errors = std::count_if(findings.begin(), findings.end(), [](const Finding& finding) {
    return finding.severity == Severity::kError;
  });
  Words parts;
  if (errors > 0) parts.push_back(Count(errors, "error"));
  if (findings.size() > errors) parts.push_back(Count(findings.size() - errors, "warning"));
  return parts.empty() ? "no problems found" : JoinWords(parts, ", ");
}

std::string ListSome(const Words& names) {
  constexpr int kShown = 4;
  if (names.size() <= kShown) return JoinWords(names, ", ");
  return Cat(JoinWords({names.begin(), names.begin() + kShown}, ", "), " and ",
             std::to_string(names.size() - kShown), " more");
}

std::string Shorten(const std::string& path, const std::string& base) {
  return base.size() > 1 && path.size() > base.size() && IsWithin(path, base)
             ? path.substr(base.size() + 1)
             : path;
}

absl::StatusOr<BuildDirectory> BuildDirectoryAt(const std::string& path) {
  if (path.empty()) return FindBuildDirectory(os::WorkingDirectory());
  if (!os::IsDirectory(path)) return absl::NotFoundError(Cat(path, ": not a directory"));
  BuildDirectory build = FindBuildDirectory(os::RealPath(path));
  if (!build.is_cmake) return build;
  const absl::StatusOr<std::string> cache = os::ReadFile(build.cache_file());
  if (!cache.ok()) return cache.status();
  std::string_view text = WithoutBom(*cache);
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = Trim(TakeLine(text));
    if (line.empty() || line.starts_with('#') || line.starts_with("//") || ParseCacheLine(line)) {
      continue;
    }
    return absl::InvalidArgumentError(
        Cat(build.cache_file(), ": line ", std::to_string(number), " is not a cache entry"));
  }
  return build;
}

}  // namespace cushim
