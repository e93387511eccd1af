#include "lib/util/path.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cushim {

std::string JoinPath(absl::string_view dir, absl::string_view name) {
  if (IsAbsolute(name) || dir.empty()) return std::string(name);
  return absl::StrCat(dir, name.empty() || absl::EndsWith(dir, "/") ? "" : "/", name);
}

std::string Dirname(absl::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == absl::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

absl::string_view Basename(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

absl::string_view Extension(absl::string_view path) {
  const absl::string_view name = Basename(path);
  const size_t dot = name.rfind('.');
  return dot == absl::string_view::npos ? absl::string_view() : name.substr(dot);
}

std::string Tidy(absl::string_view path) {
  const bool is_tidy = !path.empty() && !absl::StartsWith(path, ".") &&
                       !absl::EndsWith(path, "/") && !absl::StrContains(path, "//") &&
                       !absl::StrContains(path, "/.");
  if (is_tidy) return std::string(path);
  std::string tidy = IsAbsolute(path) ? "/" : "";
  for (const absl::string_view part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (part == ".") continue;
    if (!tidy.empty() && !absl::EndsWith(tidy, "/")) tidy += '/';
    absl::StrAppend(&tidy, part);
  }
  return tidy.empty() ? "." : tidy;
}

std::string ForDisplay(const std::string& path) {
  return Tidy(std::filesystem::path(path).lexically_normal().string());
}

bool IsWithin(absl::string_view path, absl::string_view dir) {
  return absl::StartsWith(path, dir) &&
         (path.size() == dir.size() || absl::EndsWith(dir, "/") || path[dir.size()] == '/');
}

}  // namespace cushim
