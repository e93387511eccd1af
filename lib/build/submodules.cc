#include "lib/build/submodules.h"

#include "lib/os/files.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

void AddAbsentSubmodules(const std::string& repository, std::vector<Submodule>& absent) {
  static const re2::LazyRE2 kPath = {R"re((?m)^\s*path\s*=\s*"?(.*?)"?\s*$)re", RE2::Latin1};
  const std::string text = os::ReadFile(JoinPath(repository, ".gitmodules")).value_or("");
  re2::StringPiece rest(text);
  for (std::string path; RE2::FindAndConsume(&rest, *kPath, &path);) {
    const Submodule submodule = {repository, Tidy(path)};
    if (os::List(submodule.dir()).empty()) {
      absent.push_back(submodule);
      continue;
    }
    // A path that leads back up, as "." does, would make this recursion endless.
    const std::string real = os::RealPath(submodule.dir());
    if (real != repository && IsWithin(real, repository)) AddAbsentSubmodules(real, absent);
  }
}

bool IsTopOfRepository(const std::string& dir) {
  return os::Exists(JoinPath(dir, ".gitmodules")) || os::Exists(JoinPath(dir, ".git"));
}

}  // namespace

std::string Submodule::CheckOutCommand() const {
  return ShellJoin(
      {"git", "-C", repository, "submodule", "update", "--init", "--recursive", "--", path});
}

std::vector<Submodule> AbsentSubmodules(const std::string& dir) {
  std::string root = os::RealPath(dir);
  while (root != Dirname(root) && !IsTopOfRepository(root)) root = Dirname(root);
  std::vector<Submodule> absent;
  AddAbsentSubmodules(root, absent);
  return absent;
}

}  // namespace cushim
