#include "lib/util/path.h"

#include "lib/util/text.h"

namespace cushim {

std::string JoinPath(std::string_view dir, std::string_view name) {
  if (IsAbsolute(name) || dir.empty()) return std::string(name);
  std::string path;
  path.reserve(dir.size() + name.size() + 1);
  path = dir;
  if (!name.empty() && !dir.ends_with('/')) path += '/';
  path += name;
  return path;
}

std::string Dirname(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view Basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view Extension(std::string_view path) {
  const std::string_view name = Basename(path);
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot);
}

std::string Tidy(std::string_view path) {
  const bool is_tidy = !path.empty() && !path.starts_with('.') && !path.ends_with('/') &&
                       !Has(path, "//") && !Has(path, "/.");
  if (is_tidy) return std::string(path);
  std::string tidy = IsAbsolute(path) ? "/" : "";
  for (const std::string_view part : Split(path, "/")) {
    if (part == ".") continue;
    if (!tidy.empty() && !tidy.ends_with('/')) tidy += '/';
    tidy += part;
  }
  return tidy.empty() ? "." : tidy;
}

bool IsWithin(std::string_view path, std::string_view dir) {
  return path.starts_with(dir) &&
         (path.size() == dir.size() || dir.ends_with('/') || path[dir.size()] == '/');
}

}  // namespace cushim
