// What `audit` learns from the files of a build, under each of CMake's generators.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "integration/tests/fixture.h"
#include "lib/os/files.h"
#include "lib/resolve/resolver.h"
#include "tests/support/packages.h"

namespace cushim {
namespace {

class AuditOfBuild : public Integration, public ::testing::WithParamInterface<const char*> {
 protected:
  void Configure(absl::string_view body, const std::string& options = "") {
    Write("p/CMakeLists.txt",
          absl::StrCat("cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\n", body));
    Passes(absl::StrCat("cmake -S p -B 'the build' -G '", GetParam(), "' ", options));
  }

  // The command that a hint of the audit gives.
  std::string Suggested(absl::string_view hint) const {
    const std::string text = Run("cushim audit -p 'the build'").out;
    const size_t at = text.find(std::string(hint));
    EXPECT_NE(at, std::string::npos) << text;
    const size_t start = text.find("run: ", at) + 5;
    return at == std::string::npos ? "false" : text.substr(start, text.find('\n', start) - start);
  }

  static constexpr char kAudit[] = "cushim audit -p 'the build'";
};
INSTANTIATE_TEST_SUITE_P(Generators, AuditOfBuild, ::testing::Values("Ninja", "Unix Makefiles"));

TEST_P(AuditOfBuild, NeedsNoCompilationDatabase) {
  NameCudnn();
  Passes(absl::StrCat("cmake -S $EXAMPLE -B b -DCMAKE_EXPORT_COMPILE_COMMANDS=OFF -G '", GetParam(),
                      "'; test ! -e b/compile_commands.json"));
  EXPECT_THAT(Fails("cushim audit -p b").out,
              HasAll("target engine_test cannot find cudnn.h", "judged 3 files: 1 error"));
}

TEST_P(AuditOfBuild, GivesTheCommandThatGeneratesWhatIsMissing) {
  Write("p/a.cpp", "#include <gen/config.h>\n");
  Configure(
      R"(add_custom_command(OUTPUT gen/config.h made.cpp COMMAND mkdir -p gen COMMAND touch gen/config.h made.cpp)
add_custom_target(headers DEPENDS gen/config.h)
add_library(a a.cpp made.cpp)
target_include_directories(a PRIVATE ${CMAKE_BINARY_DIR}))");
  const std::string json = Passes(absl::StrCat(kAudit, " --json")).out;
  EXPECT_EQ(Query(json, "unjudged/*/cause"), "generated,generated");
  EXPECT_EQ(Query(json, "summary/generators/*"), "headers");
  Passes(Suggested("to generate what is missing for 2 files"));
  EXPECT_THAT(Passes(kAudit).out, HasSubstr("judged 2 files: no problems found"));
}

TEST_P(AuditOfBuild, ALibrarysHeaderThatTheBuildMakesIsNoFinding) {
  Write("p/a.cpp", "#include <nccl.h>\n");
  Configure(R"(add_custom_target(own_nccl COMMAND touch nccl.h BYPRODUCTS nccl.h)
add_library(a a.cpp)
target_include_directories(a PRIVATE ${CMAKE_BINARY_DIR}))");
  EXPECT_THAT(Passes(kAudit).out, HasAll("--target own_nccl", "no findings so far"));
}

TEST_P(AuditOfBuild, TellsAnAbsentSubmoduleFromAHeaderThatNothingMakes) {
  Write("origin/include/dep.h", "");
  Write("p/a.cpp", "#include <dep.h>\n");
  Write("p/b.cpp", "#include <unheard_of.h>\n");
  Passes(R"(git config --global protocol.file.allow always
            git config --global user.name n; git config --global user.email e
            (cd origin; git init; git add .; git commit -m first)
            cd p; git init; git submodule add ../origin third/dep; git commit -m first
            git submodule deinit third/dep)");
  Configure(
      "add_library(a a.cpp)\nadd_library(b b.cpp)\ntarget_include_directories(a PRIVATE "
      "third/dep/include)");
  EXPECT_EQ(Query(Passes(absl::StrCat(kAudit, " --json")).out, "unjudged/*/cause"),
            "submodule,absent");
  Passes(Suggested("the submodule third/dep is not checked out"));
  EXPECT_THAT(Passes(kAudit).out, HasAll("unheard_of.h is missing, and no build step declares it",
                                         "judged 1 of 2 files"));
}

TEST_P(AuditOfBuild, AProjectsOwnThrustThatIsNotCheckedOutIsNoDroppedFlag) {
  NEED_PACKAGE("cuda12");
  env_.Set("CUDA_HOME", JoinPath(PackagesDir(), "cuda12"));
  Write("p/a.cpp", "#include <thrust/version.h>\n");
  Write("p/.gitmodules", "[submodule \"thrust\"]\n\tpath = third/thrust\n\turl = ../thrust\n");
  Passes("cd p; git init; mkdir -p third/thrust");
  Configure("add_library(a a.cpp)\ntarget_include_directories(a PRIVATE third/thrust)");
  EXPECT_EQ(Query(Passes(absl::StrCat(kAudit, " --json")).out, "unjudged/*/cause"), "submodule");
}

TEST_P(AuditOfBuild, ReadsTheNvccCommandsOfFindCuda) {
  NEED_PACKAGE("cuda12");
  env_.Set("NAMED", NameCudnn());
  env_.Set("CUDA_INC_PATH", os::Glob(PackagesDir(), "cuda12/targets/*").at(0));
  Write("p/good.cu", "#include <cudnn.h>\n");
  Write("p/bad.cu", "#if FROM_FLAGS && FROM_TARGET && FROM_RELEASE\n#include <cudnn.h>\n#endif\n");
  Write("p/host.cpp", "");
  Configure(R"(cmake_policy(VERSION 3.21)
find_package(CUDA REQUIRED)
list(APPEND CUDA_NVCC_FLAGS -DFROM_FLAGS)
list(APPEND CUDA_NVCC_FLAGS_RELEASE -DFROM_RELEASE)
cuda_add_library(bad bad.cu host.cpp)
target_compile_definitions(bad PRIVATE FROM_TARGET)
cuda_add_library(good good.cu)
target_include_directories(good PRIVATE $ENV{NAMED}/include))",
            "-DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "
            "-DCUDA_TOOLKIT_ROOT_DIR=$PACKAGES/cuda12");
  EXPECT_THAT(Fails(kAudit).out, HasAll("target bad cannot find cudnn.h", "is given to good",
                                        "judged 3 files: 1 error"));
  EXPECT_THAT(Fails("cmake --build 'the build' --target bad").all(), HasSubstr(kNoHeader));
}

}  // namespace
}  // namespace cushim
