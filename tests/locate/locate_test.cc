#include <future>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/discovery.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/locate/version.h"
#include "lib/locate/wheel_use.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Locating : public Sandbox {
 protected:
  Resolution Named(const Words& variables, const CacheEntries& cache = {}) const {
    os::Environment env(variables);
    env.Set("HOME", Path("home"));
    const Build build = {root(), true, std::async(std::launch::deferred, [=] { return cache; })};
    return Resolver(LoadSettings({}, env), env, build).Resolve(cudnn_);
  }

  Resolution Search(int cuda_major = 0) const {
    return Discover(cudnn_, PlacesToSearch(cudnn_, env_, {.sysroot = Path("sysroot")}),
                    {.preference = {.cuda_major = cuda_major}});
  }

  const Library& cudnn_ = PrimaryLibrary();
};

TEST(Table, ANameBelongsToOneRow) {
  EXPECT_EQ(LibraryOfHeader("cudnn_ops_infer.h")->key, "cudnn");
  EXPECT_EQ(LibraryOfHeader("cudnn_frontend_utils.h")->key, "cudnn_frontend");
  EXPECT_EQ(LibraryOfHeader("cudnn_helpers.h"), nullptr);
  EXPECT_EQ(LibraryOfSymbol("cusparseLtInit")->key, "cusparselt");
  EXPECT_EQ(LibraryOfSymbol("cusparseCreate")->key, "cusparse");
  EXPECT_EQ(LibraryOfSymbol("cudaboy"), nullptr);
  for (const Library& library : Libraries()) {
    EXPECT_EQ(LibraryOfHeader(library.main_header()), &library);
    if (std::empty(library.libraries)) continue;
    EXPECT_EQ(LibraryOfFile(absl::StrCat("/x/lib", library.main_library(), ".so.1")), &library);
  }
}

TEST(Versions, AgreeByWholeNumbers) {
  EXPECT_TRUE(VersionsAgree("9", "9.1.0"));
  EXPECT_FALSE(VersionsAgree("9.1", "9.10.0"));
  EXPECT_EQ(ParseVersion(Toolkit(), "// CUDART_VERSION is\n# define CUDART_VERSION  12040\r\n"),
            "12.4");
}

TEST_F(Locating, TheMainArchiveComesFirstWhateverItsName) {
  Passes("mkdir lib; touch lib/libcublas{.so.12,Lt_static.a,_static.a}");
  Install install = {LibraryByKey("cublas")};
  install.binaries.file = Path("lib/libcublas.so.12");
  EXPECT_THAT(LibraryFiles(install, /*archives=*/true),
              ElementsAre(Path("lib/libcublas_static.a"), Path("lib/libcublasLt_static.a")));
}

TEST_F(Locating, EveryLayoutGivesBothHalvesFromItsRootOrEitherHalf) {
  const std::string triplet = os::HostMachine() + "-linux-gnu";
  const std::string cases[][3] = {
      {"include", "lib", ""},
      {"cuda/include", "cuda/lib64", ""},
      {"include", "lib64", ""},
      {"include/" + triplet, "lib/" + triplet,
       "mv $I/cudnn.h $I/cudnn_v8.h; mv $I/cudnn_version.h $I/cudnn_version_v8.h"},
      {"include", "lib/" + triplet, "rm $L/libcudnn.so; mv $L/libcudnn.so.8.9.7 $L/libcudnn.so.8"},
      {"include", "lib", "rm $L/*; ar rc $L/libcudnn_static.a"},
      {"include", "lib", "cat $I/cudnn_version.h >$I/cudnn.h; rm $I/cudnn_version.h"},
      {".", ".", ""}};
  Cudnn("source", "8.9.7");
  for (const auto& [include, lib, change] : cases) {
    Passes(absl::StrCat("rm -rf r; I=r/", include, " L=r/", lib,
                        "; mkdir -p $I $L; cp source/include/* $I; cp -a source/lib/* $L\n",
                        change));
    for (const std::string& path : {std::string("r"), "r/" + include, "r/" + lib}) {
      SCOPED_TRACE(absl::StrCat(path, " ", change));
      const Install install = InstallAt(cudnn_, Path(path));
      EXPECT_EQ(install.headers.version, "8.9.7");
      EXPECT_EQ(install.binaries.version, "8.9.7");
    }
  }
}

TEST_F(Locating, ADirectoryWithTwoMajorsGivesAMatchingPair) {
  Cudnn("r", "8.9.7");
  Passes("cd r/include; mv cudnn.h cudnn_v8.h; mv cudnn_version.h cudnn_version_v8.h");
  Cudnn("r", "9.1.0");
  EXPECT_EQ(InstallAt(cudnn_, Path("r")).binaries.version, "9.1.0");
  EXPECT_EQ(InstallAt(cudnn_, Path("r/lib/libcudnn.so.8")).headers.version, "8.9.7");
  EXPECT_EQ(InstallAt(cudnn_, Path("r/include/cudnn_v8.h")).binaries.version, "8.9.7");
}

TEST_F(Locating, ValuesAsPeopleTypeThemGiveTheSameInstall) {
  const std::string r = Cudnn("home/my é cudnn", "8.9.7");
  Passes("ln -s home/my* link");
  for (const std::string& value :
       {r, r + "/", r + "//lib/", r + "/include", r + "/include/cudnn.h", r + "/lib/libcudnn.so",
        " " + r + " ", "\"" + r + "\"", "'" + r + "'\r", std::string("~/my é cudnn"), Path("link"),
        "/none:" + r, r + ";/none", "\"/none:" + r + "\"", ":" + r}) {
    for (const char* variable : {"CUDNN_ROOT=", "CUDNN_INCLUDE_DIR=", "CUDNN_LIBRARY="}) {
      const Resolution found = Named({variable + value, "CUDNN_HOME= ", "CUDNN_INCLUDE_PATH="});
      EXPECT_EQ(found.install.headers.dir, r + "/include") << variable << value;
      EXPECT_EQ(found.install.binaries.file, r + "/lib/libcudnn.so.8") << variable << value;
      EXPECT_THAT(found.passed_over, IsEmpty());
    }
  }
}

TEST_F(Locating, SplitPrefixesAreJoinedOnlyIfTheyAgree) {
  Cudnn("dev", "8.9.7");
  Cudnn("out", "8.9.7");
  Cudnn("other", "8.1.0");
  Passes("rm -r dev/lib out/include");
  EXPECT_TRUE(Named({"CUDNN_ROOT=" + Path("dev:") + Path("out")}).install.binaries.found());
  EXPECT_TRUE(Named({"CUDNN_INCLUDE_DIR=" + Path("dev"), "CUDNN_ROOT=" + Path("out")})
                  .install.binaries.found());
  EXPECT_FALSE(Named({"CUDNN_INCLUDE_DIR=" + Path("dev"), "CUDNN_ROOT=" + Path("other")})
                   .install.binaries.found());
  EXPECT_EQ(Named({"CUDNN_INCLUDE_DIR=" + Path("dev"), "CUDNN_LIB_DIR=" + Path("other")})
                .conflicts.at(0)
                .id,
            FindingId::kMixedInstall);
}

TEST_F(Locating, ABadPathIsExplainedAndNeverReplaced) {
  const std::string good = "CUDNN_HOME=" + Cudnn("opt/cudnn-8", "8.9.7");
  Passes("mkdir part; cp opt/cudnn-8/include/cudnn.h part; ln -s gone dangling");
  const std::pair<std::string, std::string> cases[] = {
      {Path("opt/cudnn8"), "near miss: " + Path("opt/cudnn-8")},
      {Path("opt"), "near miss"},
      {Path("part"), "without cudnn_version.h"},
      {Path("dangling"), "broken symlink"},
      {"opt/cudnn-8", "relative path"}};
  for (const auto& [value, cause] : cases) {
    const Resolution found = Named({"CUDNN_ROOT=" + value, good});
    EXPECT_FALSE(found.install.found());
    EXPECT_THAT(LauncherLines(found.headers_problem.value_or(Finding())),
                HasAll("CUDNN_ROOT", cause));
  }
}

TEST_F(Locating, CacheEntriesThatAreMereHintsNameNothing) {
  const std::string variable = "CUDNN_ROOT=" + Cudnn("a", "8.9.7");
  const std::string b = Cudnn("b", "9.1.0");
  EXPECT_EQ(Named({variable}, {{"CUDNN_INCLUDE_DIR", Path("tmp")},
                               {"CUDNN_LIBRARY", "X-NOTFOUND"},
                               {"CUDNN_ROOT", ""}})
                .level,
            Level::kEnvironment);
  EXPECT_EQ(Named({variable}, {{"CUDNN_LIBRARY_PATH", Path("a/lib")},
                               {"cudnn_LIBRARY", b + "/lib/libcudnn.so"}})
                .install.version(),
            "9.1.0");
  EXPECT_TRUE(Named({variable}, {{"CUDNN_INCLUDE_PATH", Path("removed")}}).headers_problem);
}

TEST_F(Locating, DiscoveryGoesInOrderAndGivesAReasonForEachItPassesOver) {
  env_.Set("VIRTUAL_ENV", Path("venv"));
  BuiltForCuda(CudnnWheel("venv/lib/python3.11/site-packages", "9.1.0"), 13);
  env_.Set("CONDA_PREFIX", Cudnn("conda", "9.2.0"));
  Passes(
      "printf '\\x15' | dd of=conda/lib/libcudnn.so.9.2.0 bs=1 seek=18 conv=notrunc");  // e_machine
  env_.Set("CUDA_HOME", Cudnn("toolkit", "9.3.0"));
  env_.Set("CMAKE_PREFIX_PATH", Cudnn("prefix", "9.4.0"));
  env_.Set("LD_LIBRARY_PATH", Cudnn("loader", "9.5.0") + "/lib");
  Cudnn("sysroot/usr", "9.6.0");
  EXPECT_EQ(Search().install.binaries.version, "9.1.0");
  const Resolution found = Search(12);
  EXPECT_EQ(found.install.origin, FromVariable("CUDA_HOME"));
  Words reasons;
  for (const PassedOver& other : found.passed_over) {
    reasons.push_back(absl::StrCat(other.what.substr(6, 3), " ", other.reason));
  }
  EXPECT_THAT(
      reasons,
      ElementsAre("9.1 it is built for CUDA 13, not 12", HasSubstr("9.2 it is built for ppc64le"),
                  "9.4 searched after CUDA_HOME", HasSubstr("9.5"), HasSubstr("9.6")));
}

TEST_F(Locating, APackageWithADirectoryForEachCudaMajorGivesTheRightOne) {
  for (const char* major : {"11", "12", "13"}) {
    Write(absl::StrCat("usr/include/libcutensor/", major, "/cutensor.h"), "");
  }
  const Library& library = *LibraryByKey("cutensor");
  EXPECT_EQ(InstallAt(library, Path("usr"), {.cuda_major = 12}).headers.dir,
            Path("usr/include/libcutensor/12"));
  EXPECT_EQ(InstallAt(library, Path("usr")).headers.dir, Path("usr/include/libcutensor/13"));
}

TEST(WheelUse, FollowsFromTheExactWordsOfTheTools) {
  const Words backend = {"/usr/bin/python3", "/x/_in_process.py", "build_wheel", "/tmp/a"};
  EXPECT_EQ(WheelUseOf({backend, {"python3", "-m", "pip", "-v", "wheel", "."}}),
            WheelUse::kShipped);
  EXPECT_EQ(WheelUseOf({backend, {"python3", "/env/bin/pip3", "install", "wheel"}}),
            WheelUse::kInstalled);
  EXPECT_EQ(WheelUseOf({backend, {"python", "-m", "build"}}), WheelUse::kShipped);
  EXPECT_EQ(WheelUseOf({{"uv", "build"}}), WheelUse::kShipped);
  EXPECT_EQ(WheelUseOf({{"python", "setup.py", "bdist_wheel"}}), WheelUse::kShipped);
  EXPECT_EQ(WheelUseOf({{"python", "setup.py", "build_ext", "-i"}}), WheelUse::kNone);
  EXPECT_EQ(WheelUseOf({{"sh", "build_wheels.sh", "bdist_wheel"}}), WheelUse::kNone);
  EXPECT_EQ(WheelUseOf({{"bash", "-c", "make; pip wheel ."}}), WheelUse::kNone);
}

}  // namespace
}  // namespace cushim
