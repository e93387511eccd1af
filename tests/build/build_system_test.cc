#include "lib/build/build_system.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "lib/build/cmake/portable_path.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Wording : public Sandbox {
 protected:
  static Install CudnnIn(const std::string& dir) {
    return {.library = &PrimaryLibrary(),
            .headers = {.dir = dir + "/include"},
            .binaries = {.file = dir + "/lib/libcudnn.so.9"}};
  }

  // An install whose header exists, as a search of CMake's needs.
  Install CudnnOnDisk(const std::string& relative) const {
    Write(relative + "/include/cudnn.h", "");
    Write(relative + "/lib/libcudnn.so.9", "");
    return CudnnIn(Path(relative));
  }

  // The change for a link whose -lcudnn finds nothing.
  static LinkChange FileInPlaceOfName(const Install& install) {
    return {.install = install, .dropped_names = {"cudnn"}, .shared = {install.binaries.file}};
  }

  FixSite Site() const { return {build_, env_, "app"}; }
  FixSite NvccSite() const { return {.build = build_, .env = env_, .is_nvcc = true}; }

  const BuildSystem& none_ = BuildSystem::Get(BuildSystem::kNone);
  const Install in_opt_ = CudnnIn("/opt/cudnn");
  const Change add_pic_ = {.flags = "add -fPIC"};
  Build build_ = {.path = "/my build"};
};

TEST_F(Wording, AChangeOfFlagsNamesTheFileToEdit) {
  EXPECT_EQ(none_.Phrase(add_pic_, build_), "add -fPIC");
  EXPECT_EQ(MakeSystem().Phrase(add_pic_, build_), "in the Makefile, add -fPIC");
  EXPECT_EQ(MesonSystem().Phrase(add_pic_, build_), "in meson.build, add -fPIC");
  EXPECT_EQ(CMakeSystem().Phrase(add_pic_, build_), "in the project's CMake files, add -fPIC");
  EXPECT_EQ(SetuptoolsSystem().Phrase(add_pic_, build_),
            "in setup.py's extra_compile_args, add -fPIC");
}

TEST_F(Wording, SetuptoolsPrefersAnInstructionOfItsOwn) {
  EXPECT_EQ(SetuptoolsSystem().Phrase({.setuptools = "set MAX_JOBS=2", .flags = "x"}, build_),
            "set MAX_JOBS=2");
}

TEST_F(Wording, CMakeOptionsAreForANewDirectoryUnlessThereIsOne) {
  const Change change = {.cmake = {"-DA=b"}};
  EXPECT_EQ(CMakeSystem().Phrase(change, build_), "configure a new build directory with: -DA=b");
  build_.is_cmake = true;
  EXPECT_EQ(CMakeSystem().Phrase(change, build_), "reconfigure: cmake -DA=b '/my build'");
}

TEST_F(Wording, CMakeMustForgetACompilerThatChanges) {
  build_.is_cmake = true;
  EXPECT_EQ(CMakeSystem().Phrase({.cmake = {"-DA=b"}, .changes_compiler = true}, build_),
            "reconfigure: rm -rf '/my build'/CMakeFiles && cmake -DA=b '/my build'");
}

TEST_F(Wording, MesonOptionsGoToSetupUntilTheDirectoryIsSetUp) {
  const Change change = {.meson = {"-Da=b"}};
  build_.path = Path("b");
  EXPECT_EQ(MesonSystem().Phrase(change, build_), "give meson setup: -Da=b");
  Write("b/meson-private/coredata.dat", "");
  EXPECT_EQ(MesonSystem().Phrase(change, build_),
            "reconfigure: meson configure -Da=b " + Path("b"));
}

TEST_F(Wording, AHeaderFixIsInTheBuildSystemsLanguage) {
  EXPECT_EQ(MakeSystem().HeaderFix(in_opt_, Site()).text,
            "add -isystem /opt/cudnn/include to the compile flags");
  EXPECT_EQ(MesonSystem().HeaderFix(in_opt_, Site()).text,
            "in the target's dependencies: "
            "declare_dependency(compile_args: ['-isystem', '/opt/cudnn/include'])");
  EXPECT_EQ(SetuptoolsSystem().HeaderFix(in_opt_, Site()).text,
            "in the extension in setup.py: include_dirs=['/opt/cudnn/include']");
}

TEST_F(Wording, APlainLinkFixGivesTheFileAndARunPath) {
  EXPECT_EQ(none_.LinkFix(FileInPlaceOfName(in_opt_), Site()).text,
            "drop -lcudnn and end the link with /opt/cudnn/lib/libcudnn.so.9 "
            "-Xlinker -rpath -Xlinker /opt/cudnn/lib");
}

TEST_F(Wording, ALinkThatLacksOnlyTheDirectoryKeepsItsName) {
  LinkChange change = FileInPlaceOfName(in_opt_);
  change.lacks_only_directory = true;
  EXPECT_EQ(none_.LinkFix(change, Site()).text,
            "end the link with -L/opt/cudnn/lib -Xlinker -rpath -Xlinker /opt/cudnn/lib");
}

TEST_F(Wording, ArchivesAreGroupedExceptForNvccAndNeedNoRunPath) {
  const LinkChange change = {.install = in_opt_, .archives = {"a.a", "b.a"}};
  EXPECT_THAT(change.WordsForHostCompiler(),
              ElementsAre("-Wl,--start-group", "a.a", "b.a", "-Wl,--end-group"));
  EXPECT_EQ(none_.LinkFix(change, NvccSite()).text, "end the link with a.a b.a");
}

TEST_F(Wording, MesonGetsItsRunPathWithWlUnlessNvccLinks) {
  EXPECT_EQ(MesonSystem().LinkFix(FileInPlaceOfName(in_opt_), Site()).text,
            "drop -lcudnn and add to the target's dependencies: declare_dependency(link_args: "
            "['/opt/cudnn/lib/libcudnn.so.9', '-Wl,-rpath,/opt/cudnn/lib'])");
  EXPECT_THAT(MesonSystem().LinkFix(FileInPlaceOfName(in_opt_), NvccSite()).text,
              AllOf(HasSubstr("'-Xlinker', '-rpath'"), Not(HasSubstr("-Wl,"))));
}

TEST_F(Wording, SetupPyFindsAnInstallByItsVariable) {
  env_.Set("CUDNN_ROOT", "/opt/cudnn");
  EXPECT_EQ(SetuptoolsSystem().LinkFix(FileInPlaceOfName(in_opt_), Site()).text,
            "drop -lcudnn and add to the extension in setup.py: extra_link_args=["
            "__import__('os').environ['CUDNN_ROOT'] + '/lib/libcudnn.so.9', '-Xlinker', '-rpath', "
            "'-Xlinker', __import__('os').environ['CUDNN_ROOT'] + '/lib']");
}

TEST_F(Wording, SetupPyFindsAWheelByItsPackage) {
  const Install wheel = CudnnOnDisk("env/lib/python3.11/site-packages/nvidia/cudnn");
  EXPECT_EQ(SetuptoolsSystem().HeaderFix(wheel, Site()).text,
            "in the extension in setup.py: "
            "include_dirs=[__import__('nvidia.cudnn').cudnn.__path__[0] + '/include']");
}

TEST_F(Wording, CMakeWithoutATargetGetsThePlainFix) {
  const Fix fix = CMakeSystem().HeaderFix(in_opt_, {build_, env_});
  EXPECT_EQ(fix.text, "add -isystem /opt/cudnn/include to the compile flags");
  EXPECT_TRUE(fix.cmake.empty());
}

TEST_F(Wording, CMakeUsesTheProjectsOwnCacheEntry) {
  const Install install = CudnnOnDisk("dnn");
  Write("b/CMakeCache.txt", "CUDNN_INCLUDE_DIR:PATH=" + Path("dnn/include"));
  build_ = OpenBuild(Path("b"));
  const Fix fix = CMakeSystem().HeaderFix(install, Site());
  EXPECT_EQ(fix.text, "target_include_directories(app SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})");
  EXPECT_THAT(EntriesUsedBy(fix.cmake, build_), ElementsAre("CUDNN_INCLUDE_DIR"));
}

TEST_F(Wording, CMakeSearchesFromTheUsersVariable) {
  env_.Set("CUDNN_HOME", Path("dnn"));
  const Fix fix = CMakeSystem().HeaderFix(CudnnOnDisk("dnn"), Site());
  EXPECT_EQ(
      fix.text,
      "find_path(CUDNN_HEADER_DIR cudnn.h HINTS ENV CUDNN_HOME PATH_SUFFIXES include REQUIRED)\n"
      "target_include_directories(app SYSTEM PRIVATE ${CUDNN_HEADER_DIR})");
  EXPECT_THAT(EntriesUsedBy(fix.cmake, build_), IsEmpty());
}

TEST_F(Wording, CMakeSearchesBesideAVariableForAnotherPart) {
  env_.Set("CUDNN_LIB_DIR", Path("dnn/lib"));
  EXPECT_THAT(
      FindForEntry("DNN", "", CudnnOnDisk("dnn"), env_).finds,
      ElementsAre("find_path(DNN cudnn.h HINTS ENV CUDNN_LIB_DIR PATH_SUFFIXES ../include)"));
}

TEST_F(Wording, CMakeAsksForAVariableIfNothingNamesTheInstall) {
  const Install install = CudnnOnDisk("dnn");
  EXPECT_EQ(
      CMakeSystem().LinkFix(FileInPlaceOfName(install), Site()).text,
      absl::StrCat("replace cudnn with the file: find_library(CUDNN_LIBRARY_FILE NAMES cudnn "
                   "libcudnn.so.9 NAMES_PER_DIR HINTS ENV CUDNN_ROOT PATH_SUFFIXES lib REQUIRED)\n"
                   "target_link_libraries(app PRIVATE ${CUDNN_LIBRARY_FILE})\n"
                   "# with CUDNN_ROOT=",
                   Path("dnn"), " in the environment"));
}

TEST_F(Wording, CMakeFindsPythonOnceForAllOfAWheelsLibraries) {
  const Install wheel = CudnnOnDisk("env/lib/python3.11/site-packages/nvidia/cudnn");
  const LinkChange change = {
      .install = wheel,
      .shared = {wheel.binaries.file, wheel.binaries.dir() + "/libcudnn_ops.so.9"}};
  const auto from_python =
      HasSubstr("HINTS ${Python_SITEARCH} ENV PYTHONPATH PATH_SUFFIXES nvidia/cudnn/lib");
  EXPECT_THAT(CMakeSystem().LinkFix(change, Site()).cmake.finds,
              ElementsAre("find_package(Python COMPONENTS Interpreter)", from_python, from_python));
}

TEST_F(Wording, ACommaIsAnObstacleOnlyForNvccAndForCMakesRunPath) {
  EXPECT_EQ(none_.ObstacleIn("/a,b", /*is_for_link=*/true, Site()), "");
  EXPECT_EQ(none_.ObstacleIn("/a,b", /*is_for_link=*/false, NvccSite()),
            "nvcc cannot carry the \",\" in /a,b; "
            "move the install to a path without it, and give the target that");
  EXPECT_EQ(CMakeSystem().ObstacleIn("/a,b", /*is_for_link=*/false, Site()), "");
  EXPECT_THAT(CMakeSystem().ObstacleIn("/a,b", /*is_for_link=*/true, Site()),
              HasSubstr("CMake's run path cannot carry"));
}

TEST_F(Wording, EachBuildSystemSaysHowToReachItsNvcc) {
  EXPECT_EQ(none_.HowToCoverNvcc(), "put cushim in front of it in the build's files");
  EXPECT_EQ(MakeSystem().HowToCoverNvcc(), "have it run plain `nvcc`, as with `make NVCC=nvcc`");
  EXPECT_EQ(SetuptoolsSystem().HowToCoverNvcc(),
            "install ninja, and build without use_ninja=False");
}

TEST_F(Wording, CommandsQuoteTheBuildDirectory) {
  EXPECT_EQ(MesonSystem().BuildTargetsCommand({"a.h"}, build_), "ninja -C '/my build' a.h");
  EXPECT_EQ(CMakeSystem().BuildTargetsCommand({"gen"}, build_),
            "cmake --build '/my build' --target gen");
  EXPECT_EQ(CMakeSystem().HowToRebuildFromClean(build_), "cmake --build '/my build' --clean-first");
  EXPECT_EQ(CMakeSystem().HowToAddCushim(build_),
            "cmake -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=\"$(cushim cmake-hook)\" '/my build'");
}

TEST_F(Wording, MesonIsSetUpAgainFromTheSourceInItsLog) {
  Write("b/meson-logs/meson-log.txt", "The Meson build system\nSource dir: /src\n");
  EXPECT_EQ(MesonSystem().ConfigureAgainCommand({"cushim", "run", "--"}, {Path("b")}),
            absl::StrCat("cushim run -- meson setup --wipe ", Path("b"), " /src"));
}

TEST(BuildSystems, ALineOfALogShowsTheOutermostOne) {
  EXPECT_EQ(BuildSystemOfLine("make[2]: *** [a.o] Error 1"), BuildSystem::kMake);
  EXPECT_EQ(BuildSystemOfLine("make[2]: *** [CMakeFiles/a.dir/a.o] Error 1"), BuildSystem::kCMake);
  EXPECT_EQ(BuildSystemOfLine("FAILED: app.p/main.cpp.o"), BuildSystem::kMeson);
  EXPECT_EQ(BuildSystemOfLine("running build_ext"), BuildSystem::kSetuptools);
  EXPECT_EQ(BuildSystemOfLine("remake: nothing to do"), BuildSystem::kNone);
}

using MesonsOptions = Sandbox;

TEST_F(MesonsOptions, AreReadWhateverTheLayoutOfTheJson) {
  Write("meson-info/intro-buildoptions.json", R"([
    {"value": ["/a \"b\"", "/c"], "type": "array", "section": "user", "name": "cudnn_lib"},
    {"name": "cudnn", "section": "user", "type": "combo", "value": "disabled",
     "choices": ["enabled", "disabled", "auto"]},
    {"name": "cudnn_root", "section": "core", "type": "string", "value": ""}])");
  const ProjectOptions options = MesonSystem().OptionsAbout(PrimaryLibrary(), {root()});
  ASSERT_EQ(options.paths.size(), 1);
  EXPECT_EQ(options.paths[0].kind, PathOption::Kind::kLibraryDir);
  EXPECT_THAT(options.paths[0].values, ElementsAre("/a \"b\"", "/c"));
  ASSERT_EQ(options.switches.size(), 1);
  EXPECT_FALSE(options.switches[0].is_on);
  EXPECT_EQ(options.switches[0].on, "enabled");
}

TEST_F(MesonsOptions, ASearchHasMissedOnlyIfNoneHasSucceeded) {
  Write("meson-logs/meson-log.txt", "Library cudnn found: NO\n");
  EXPECT_TRUE(MesonSystem().OptionsAbout(PrimaryLibrary(), {root()}).has_missed);
  Write("meson-logs/meson-log.txt",
        "Run-time dependency cudnn found: NO\nLibrary cudnn found: YES\n");
  EXPECT_FALSE(MesonSystem().OptionsAbout(PrimaryLibrary(), {root()}).has_missed);
}

}  // namespace
}  // namespace cushim
