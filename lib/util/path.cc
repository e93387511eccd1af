#include "lib/util/path.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cushim {

std::string JoinPath(absl::string_view dir, absl::string_view name) {
  if (IsAbsolute(name) || dir.empty()) return std::string(name);
  if (name.empty() || absl::EndsWith(dir, "/")) return absl::StrCat(dir, name);
  return absl::StrCat(dir, "/", name);
}

std::string Dirname(absl::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == absl::string_view::npos) return ".";
  if (slash == 0) return "/";
  return std::string(path.substr(0, slash));
}

absl::string_view Basename(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

absl::string_view Extension(absl::string_view path) {
  const absl::string_view name = Basename(path);
  const size_t dot = name.rfind('.');
  if (dot == absl::string_view::npos) return {};
  return name.substr(dot);
}

std::string Tidy(absl::string_view path) {
  const bool is_tidy = !path.empty() && !absl::StartsWith(path, ".") &&
                       !absl::EndsWith(path, "/") && !absl::StrContains(path, "//") &&
                       !absl::StrContains(path, "/.");
  if (is_tidy) return std::string(path);
  std::string tidy;
  if (IsAbsolute(path)) tidy = "/";
  for (const absl::string_view part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (part == ".") continue;
    if (!tidy.empty() && !absl::EndsWith(tidy, "/")) tidy += '/';
    absl::StrAppend(&tidy, part);
  }
  if (tidy.empty()) return ".";
  return tidy;
}

std::string ForDisplay(const std::string& path) {
  return Tidy(std::filesystem::path(path).lexically_normal().string());
}

bool IsWithin(absl::string_view path, absl::string_view dir) {
  if (!absl::StartsWith(path, dir)) return false;
  return path.size() == dir.size() || absl::EndsWith(dir, "/") || path[dir.size()] == '/';
}

}  // namespace cushim
