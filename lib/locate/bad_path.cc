#include "lib/locate/bad_path.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/finding/id.h"
#include "lib/locate/layout.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kMostSubdirectoriesTried = 64;

// `path` with each component that does not exist replaced by the nearest name that does.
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

// An install that `path` was probably meant for; empty if none is in sight.
std::string NearMiss(const Library& library, const std::string& path, const Naming& naming) {
  Words guesses;
  if (!IsAbsolute(path)) {
    for (const std::string& base : naming.nearby) {
      guesses.push_back(os::RealPath(JoinPath(base, path)));
    }
  } else if (!os::Exists(path)) {
    guesses = {Respell(path)};
  } else {
    guesses = os::Glob(path, "*");
    guesses.resize(std::min(guesses.size(), kMostSubdirectoriesTried));
    for (const absl::string_view wheel : library.wheels) {
      guesses.push_back(JoinPath(path, wheel));
      Append(guesses, os::Glob(path, absl::StrCat("lib/python*/site-packages/", wheel)));
    }
  }
  for (const std::string& guess : guesses) {
    const Install install = guess == "/" ? Install() : InstallAt(library, guess);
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
  return absl::StrCat("holds no ", library.name,
                      named.part == Part::kHeaders ? " headers" : " library");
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

}  // namespace

Finding BadPath(const NamedValue& named, const Install& found, const Naming& naming, Level level) {
  const Library& library = *found.library;
  const Words paths = PathsIn(named.value, naming.home);
  const std::string path = paths.empty() ? "" : JoinPath(naming.relative_to, paths[0]);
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
  if (const std::string near = found.found() ? "" : NearMiss(library, path, naming);
      !near.empty()) {
    finding.evidence.push_back(absl::StrCat("near miss: ", near));
  }
  return finding;
}

std::string ReconfigureFix(const Library& library, const Naming& naming, const std::string& root) {
  Words command = {"cmake"};
  if (library.prefix.empty()) {
    // CMake ignores CUDA_HOME, and keeps what it knows of a compiler in CMakeFiles. Told of another
    // compiler without this, it would drop the user's options with the rest of the cache.
    Append(command, {"-UCUDA*_LIBRARY", "-UCUDAToolkit_*", "-UCUDA_CUDART"});
    command.push_back(absl::StrCat("-DCMAKE_CUDA_COMPILER=", root, "/bin/nvcc"));
    for (const NamedValue& named : naming.cmake) {
      if (named.origin.name != "CUDA_TOOLKIT_ROOT_DIR") continue;
      command.push_back(absl::StrCat("-DCUDA_TOOLKIT_ROOT_DIR=", root));
      // FindCUDA does not know conda's layout.
      if (const std::string target = TargetDirOnly(root); !target.empty())
        command.insert(command.begin(), {"env", absl::StrCat("CUDA_INC_PATH=", target)});
    }
    command.push_back(naming.build_dir);
    return absl::StrCat("reconfigure: rm -rf ",
                        ShellQuote(JoinPath(naming.build_dir, "CMakeFiles")), " && ",
                        ShellJoin(command));
  }
  for (const NamedValue& named : naming.cmake)
    command.push_back(absl::StrCat("-U", named.origin.name));
  command.push_back(naming.build_dir);
  return absl::StrCat("reconfigure: cushim ", library.key, "=", ShellQuote(root), " run -- ",
                      ShellJoin(command));
}

}  // namespace cushim
