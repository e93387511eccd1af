// What differs between build systems: how their files are read, and how a fix is worded for them.
// cmake/cmake.cc, meson.cc, setuptools.cc and make.cc each hold one.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/fix.h"
#include "lib/build/project_options.h"
#include "lib/command/invocation.h"

namespace cushim {

// The base class gives the defaults, and stands for commands that no known build system runs.
class BuildSystem {
 public:
  // A build system may run those that are listed before it, as CMake runs Make. So if a log shows
  // several, the one with the highest id is the one whose files the user edits.
  enum Id { kNone, kMake, kSetuptools, kMeson, kCMake };

  static const BuildSystem& Get(Id id);
  // `invocation` is one of the build's commands, or null.
  static const BuildSystem& Of(const Build& build, const Invocation* invocation = nullptr);

  BuildSystem() = default;
  BuildSystem(const BuildSystem&) = delete;
  BuildSystem& operator=(const BuildSystem&) = delete;
  virtual ~BuildSystem() = default;

  // The compilers and launchers that the build's files name, each with its arguments.
  virtual std::vector<Words> Launchers(const Build& build) const;
  // The project's options that say where `library` is, or whether to use it.
  virtual ProjectOptions OptionsAbout(const Library& library, const Build& build) const;
  // Whether the last configure step has left no usable build files.
  virtual bool IsConfigureUnfinished(const Build& build) const;
  // The text in which the configure step has recorded the paths of its tools and libraries.
  virtual std::string RecordedPaths(const Build& build) const;

  // Tells the user where and how to make the change.
  virtual std::string Phrase(const Change& change, const Build& build) const;
  // The fixes that give a target the install's headers, and its binaries.
  virtual Fix HeaderFix(const Install& install, const FixSite& site) const;
  virtual Fix LinkFix(const LinkChange& change, const FixSite& site) const;
  // The advice to move an install, if its `dir` has a character that the build system or nvcc
  // cannot pass on, however it is quoted. Empty if `dir` can be used.
  virtual std::string ObstacleIn(const std::string& dir, bool is_for_link,
                                 const FixSite& site) const;
  // How to route all of the build's commands through cushim: a shell command, or else a phrase.
  virtual std::string HowToAddCushim(const Build& build) const;
  // How to route an nvcc through cushim that the build runs by its full path.
  virtual std::string HowToCoverNvcc() const;
  virtual std::string HowToRebuildFromClean(const Build& build) const;

  // The shell command that builds only `targets`.
  virtual std::string BuildTargetsCommand(const Words& targets, const Build& build) const;
  // The shell command that changes a build's options; empty if the build system has none.
  // `settings` are quoted already, as in -DNAME='a b'.
  virtual std::string SetOptionsCommand(const Words& settings, const Build& build) const;
  // The shell command that configures the build again, without the lost parts of an earlier set-up.
  // `run` holds the words "cushim ... run --".
  virtual std::string ConfigureAgainCommand(const Words& run, const Build& build) const;
};

const BuildSystem& CMakeSystem();
const BuildSystem& MesonSystem();
const BuildSystem& SetuptoolsSystem();
const BuildSystem& MakeSystem();

// Whether Meson has set the directory up.
bool IsMesonBuild(const Build& build);

// Whether the build has generated files that hold all its commands, with their launchers.
inline bool IsGeneratedBuild(const Build& build) { return build.is_cmake || IsMesonBuild(build); }

// The build system that owns `build`. `invocation` is one of the build's commands, or null.
BuildSystem::Id BuildSystemOf(const Build& build, const Invocation* invocation);

// The build system that printed a line of a log, or wrote the command in it.
BuildSystem::Id BuildSystemOfLine(absl::string_view line);

}  // namespace cushim
