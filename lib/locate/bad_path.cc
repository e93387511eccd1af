#include "lib/locate/bad_path.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/finding/id.h"
#include "lib/locate/half.h"
#include "lib/locate/layout.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kMostSubdirectoriesTried = 64;

// `path` with each component that does not exist replaced by the most similar name that does. The
// result ends before a component that no name is similar to.
std::string Respell(const std::string& path) {
  std::string fixed = "/";
  for (const absl::string_view part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    std::string name(part);
    if (!os::Exists(JoinPath(fixed, name))) name = Nearest(part, os::List(fixed));
    if (name.empty()) break;
    fixed = JoinPath(fixed, name);
  }
  return fixed;
}

// The directories that the user may have meant by `path`.
Words GuessesFor(const Library& library, const std::string& path, const Naming& naming) {
  Words guesses;
  if (!IsAbsolute(path)) {
    for (const std::string& base : naming.nearby) {
      guesses.push_back(os::RealPath(JoinPath(base, path)));
    }
    return guesses;
  }
  if (!os::Exists(path)) return {Respell(path)};

  guesses = os::Glob(path, "*");
  guesses.resize(std::min(guesses.size(), kMostSubdirectoriesTried));
  for (const absl::string_view wheel : library.wheels) {
    guesses.push_back(JoinPath(path, wheel));
    Append(guesses, os::Glob(path, absl::StrCat("lib/python*/site-packages/", wheel)));
  }
  return guesses;
}

// Describes the install that `path` was probably meant for; empty if none is in sight.
std::string NearMiss(const Library& library, const std::string& path, const Naming& naming) {
  for (const std::string& guess : GuessesFor(library, path, naming)) {
    if (guess == "/") continue;
    const Install install = InstallAt(library, guess);
    if (install.found()) return absl::StrCat(guess, " holds ", Title(library, install.version()));
  }
  return "";
}

std::string WhyUnusable(const NamedValue& named, const Install& found, const std::string& path) {
  const Library& library = *found.library;
  if (!found.headers.missing.empty()) {
    return absl::StrCat("holds an incomplete copy: ", library.main_header(), " without ",
                        absl::StrJoin(found.headers.missing, ", "));
  }
  if (!IsAbsolute(path)) {
    return "is a relative path, which would mean something else in each directory of the build";
  }
  if (!os::Exists(path)) {
    return os::ReadLink(path).empty() ? "does not exist" : "is a broken symlink";
  }
  if (named.part == Part::kRoot || !found.found()) return absl::StrCat("holds no ", library.name);
  const Half half = named.part == Part::kHeaders ? Half::kHeaders : Half::kBinaries;
  return absl::StrCat("holds no ", library.name, " ", TermsOf(half).noun);
}

std::string LookedFor(const Library& library, Part part) {
  Words wanted;
  if (part != Part::kBinaries) {
    wanted.push_back(absl::StrCat(library.main_header(), " there and in include/"));
  }
  if (part != Part::kHeaders) {
    wanted.push_back(absl::StrCat("a valid lib", library.main_library(),
                                  ".so* or static library there and in lib/ and lib64/"));
  }
  return absl::StrCat("looked for ", absl::StrJoin(wanted, ", and for "));
}

// The command that switches a CMake build to the toolkit at `root`. CMake ignores CUDA_HOME, so the
// command names the compiler. It first removes CMakeFiles, because CMake drops the whole cache,
// with the user's options, if that directory describes another compiler.
std::string ReconfigureToolkitFix(const Naming& naming, const std::string& root) {
  Words command = {"cmake", "-UCUDA*_LIBRARY", "-UCUDAToolkit_*", "-UCUDA_CUDART",
                   absl::StrCat("-DCMAKE_CUDA_COMPILER=", root, "/bin/nvcc")};
  for (const NamedValue& named : naming.cmake) {
    if (named.origin.name != "CUDA_TOOLKIT_ROOT_DIR") continue;
    command.push_back(absl::StrCat("-DCUDA_TOOLKIT_ROOT_DIR=", root));
    // FindCUDA does not know conda's layout.
    const std::string target = TargetDirOnly(root);
    if (target.empty()) continue;
    command.insert(command.begin(), {"env", absl::StrCat("CUDA_INC_PATH=", target)});
  }
  command.push_back(naming.build_dir);
  return absl::StrCat("reconfigure: rm -rf ", ShellQuote(JoinPath(naming.build_dir, "CMakeFiles")),
                      " && ", ShellJoin(command));
}

}  // namespace

Finding BadPath(const NamedValue& named, const Install& found, const Naming& naming, Level level) {
  const Library& library = *found.library;
  const Words paths = PathsIn(named.value, naming.home);
  std::string path;
  if (!paths.empty()) path = JoinPath(naming.relative_to, paths[0]);
  Finding finding = {
      .id = FindingId::kBadInstallPath,
      .severity = Severity::kError,
      .message = absl::StrCat(named.origin.Text(), " is ", Unquote(named.value), ", which ",
                              WhyUnusable(named, found, path)),
      .fix = absl::StrCat("set ", named.origin.Text(), " to the absolute path of a ", library.name,
                          " install; cushim will not use another in its place"),
      .library = std::string(library.key),
      .warn_once_key = absl::StrCat(named.origin.name, "=", named.value)};
  if (level == Level::kCMake) {
    finding.id = FindingId::kStaleCMakeCache;
    finding.fix = ReconfigureFix(library, naming, "DIR");
  }
  if (IsAbsolute(path)) finding.evidence.push_back(LookedFor(library, named.part));
  if (!found.found()) {
    const std::string near = NearMiss(library, path, naming);
    if (!near.empty()) finding.evidence.push_back(absl::StrCat("near miss: ", near));
  }
  return finding;
}

std::string ReconfigureFix(const Library& library, const Naming& naming, const std::string& root) {
  if (library.prefix.empty()) return ReconfigureToolkitFix(naming, root);
  Words command = {"cmake"};
  for (const NamedValue& named : naming.cmake) {
    command.push_back(absl::StrCat("-U", named.origin.name));
  }
  command.push_back(naming.build_dir);
  return absl::StrCat("reconfigure: cushim ", library.key, "=", ShellQuote(root), " run -- ",
                      ShellJoin(command));
}

}  // namespace cushim
