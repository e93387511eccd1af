// Commands from a Makefile or a script, which may have come from an autoconf `configure`.
#include "absl/strings/str_cat.h"
#include "lib/build/build_system.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

class Make : public BuildSystem {
 public:
  std::string Phrase(const Change& change, const Build&) const override {
    return absl::StrCat("in the Makefile, ", change.flags);
  }

  std::string HowToCoverNvcc() const override {
    return "have it run plain `nvcc`, as with `make NVCC=nvcc`";
  }
};

}  // namespace

const BuildSystem& MakeSystem() {
  static const Make make;
  return make;
}

std::vector<Words> BuildSystem::Launchers(const Build&) const { return {}; }

ProjectOptions BuildSystem::OptionsAbout(const Library&, const Build&) const { return {}; }

bool BuildSystem::IsConfigureUnfinished(const Build&) const { return false; }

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
  // A compiler that was named by its link is found again by its name.
  constexpr char kRecheck[] =
      R"(sed -i -E "s#/[^='\"]*/(links|compilers)/v1-[0-9a-f]{16}/bin/##g" config.status)"
      " && ./config.status --recheck && ./config.status";
  Words command = run;
  Append(command, {"sh", "-c", kRecheck});
  return absl::StrCat(ShellJoin({"cd", build.path}), " && ", ShellJoin(command));
}

}  // namespace cushim
