#include "lib/build/build_system.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/meson_info.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {

const BuildSystem& BuildSystem::Get(Id id) {
  static const BuildSystem none;
  switch (id) {
    case kCMake:
      return CMakeSystem();
    case kMeson:
      return MesonSystem();
    case kSetuptools:
      return SetuptoolsSystem();
    case kMake:
      return MakeSystem();
    case kNone:
      break;
  }
  return none;
}

const BuildSystem& BuildSystem::Of(const Build& build, const Invocation* invocation) {
  return Get(BuildSystemOf(build, invocation));
}

std::vector<Words> BuildSystem::Launchers(const Build&) const { return {}; }

ProjectOptions BuildSystem::OptionsAbout(const Library&, const Build&) const { return {}; }

bool BuildSystem::IsConfigureUnfinished(const Build&) const { return false; }

// A build without a system of its own may still have come from autoconf's `configure`.
std::string BuildSystem::RecordedPaths(const Build& build) const {
  return os::ReadFile(JoinPath(build.path, "config.status")).value_or("");
}

std::string BuildSystem::Phrase(const Change& change, const Build&) const { return change.flags; }

Fix BuildSystem::HeaderFix(const Install& install, const FixSite&) const {
  return {absl::StrCat("add -isystem ", ShellQuote(install.headers.dir), " to the compile flags")};
}

Fix BuildSystem::LinkFix(const LinkChange& change, const FixSite& site) const {
  const std::string dir = change.install.binaries.dir();
  std::string drop;
  Words words = {"-L" + dir};
  if (!change.lacks_only_directory) {
    drop = change.DropNamesAnd();
    words = change.WordsFor(site);
  }
  if (change.needs_run_path()) Append(words, RunPathWords(dir));
  return {absl::StrCat(drop, "end the link with ", ShellJoin(words))};
}

std::string BuildSystem::ObstacleIn(const std::string& dir, bool, const FixSite& site) const {
  if (!site.is_nvcc) return "";
  return PathObstacle(dir, ",\"'`$", "nvcc");
}

std::string BuildSystem::HowToAddCushim(const Build&) const {
  return "configure the build afresh under `cushim run`";
}

std::string BuildSystem::HowToCoverNvcc() const {
  return "put cushim in front of it in the build's files";
}

std::string BuildSystem::HowToRebuildFromClean(const Build&) const { return "rebuild from clean"; }

std::string BuildSystem::BuildTargetsCommand(const Words& targets, const Build& build) const {
  Words command = {"ninja", "-C", build.path};
  Append(command, targets);
  return ShellJoin(command);
}

std::string BuildSystem::SetOptionsCommand(const Words&, const Build&) const { return ""; }

std::string BuildSystem::ConfigureAgainCommand(const Words& run, const Build& build) const {
  // config.status holds the full path of each compiler link. With the directory cut off, as in
  // CC=gcc, configure looks the compiler up on PATH again.
  constexpr char kRecheck[] =
      R"(sed -i -E "s#/[^='\"]*/(links|compilers)/v1-[0-9a-f]{16}/bin/##g" config.status)"
      " && ./config.status --recheck && ./config.status";
  Words command = run;
  Append(command, {"sh", "-c", kRecheck});
  return absl::StrCat(ShellJoin({"cd", build.path}), " && ", ShellJoin(command));
}

bool IsMesonBuild(const Build& build) {
  return !build.is_cmake && os::IsFile(JoinPath(build.path, "meson-private/coredata.dat"));
}

BuildSystem::Id BuildSystemOf(const Build& build, const Invocation* invocation) {
  if (build.is_cmake) return BuildSystem::kCMake;
  if (IsMesonBuild(build) || HasMesonLog(build.path)) return BuildSystem::kMeson;
  // setuptools puts its objects in a directory such as build/temp.linux-x86_64-cpython-312.
  if (absl::StartsWith(Basename(build.path), "temp.linux-")) return BuildSystem::kSetuptools;
  if (invocation == nullptr) return BuildSystem::kNone;
  const std::string line = absl::StrJoin(invocation->command, " ");
  if (BuildSystemOfLine(line) == BuildSystem::kSetuptools) return BuildSystem::kSetuptools;
  return BuildSystem::kNone;
}

BuildSystem::Id BuildSystemOfLine(absl::string_view line) {
  static const re2::LazyRE2 kCMakeMark = {
      R"(CMakeFiles/|Id flags:|CMake (?:Error|Warning)|CMAKE_CUDA_|CUDA_ARCHITECTURES |Could NOT find|compiler identification)",
      RE2::Latin1};
  static const re2::LazyRE2 kMesonMark = {
      R"(meson\.build|The Meson build system|\.p/\S+\.o\b|(?:Library|dependency) \S+ found: )",
      RE2::Latin1};
  static const re2::LazyRE2 kSetuptoolsMark = {
      R"(setup\.py|/temp\.linux-|-D ?TORCH_EXTENSION_NAME|cpp_extension\.py|running build_ext|arch_list\[)",
      RE2::Latin1};
  static const re2::LazyRE2 kMakeMark = {R"(\bg?make(?:\[\d+\])?: )", RE2::Latin1};
  const re2::StringPiece text(line.data(), line.size());
  if (RE2::PartialMatch(text, *kCMakeMark)) return BuildSystem::kCMake;
  if (RE2::PartialMatch(text, *kMesonMark)) return BuildSystem::kMeson;
  if (RE2::PartialMatch(text, *kSetuptoolsMark)) return BuildSystem::kSetuptools;
  if (RE2::PartialMatch(text, *kMakeMark)) return BuildSystem::kMake;
  return BuildSystem::kNone;
}

}  // namespace cushim
