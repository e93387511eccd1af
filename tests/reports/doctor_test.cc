#include "lib/reports/doctor/doctor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/reports/doctor/failed_configure.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "tests/support/fake_install.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class DoctorParts : public WithFakeInstalls {
 protected:
  DoctorParts() { env_.Set("PYTHONPATH", Path("site")); }

  std::string Text(absl::FunctionRef<void(Resolver&, Report&)> examine) {
    Resolver resolver(LoadSettings({}, env_), env_, OpenBuild(root()));
    Report report;
    examine(resolver, report);
    std::string text;
    for (const Finding& finding : report.findings)
      absl::StrAppend(&text, NameOf(finding.id), " ", LauncherLines(finding));
    return text;
  }

  void WriteTorch(const Words& nccl_defines) {
    Write("site/torch/version.py", "__version__ = '2.9.0'\ncuda = '13.0'\n");
    WriteLibrary("site/torch/lib/libtorch_global_deps.so", {});
    WriteLibrary("site/torch/lib/libtorch_cuda.so", {.needed = {"libnccl.so.2"},
                                                     .runpath = "$ORIGIN/../../nvidia/nccl/lib",
                                                     .uses = {"ncclCommShrink"}});
    WriteLibrary("site/nvidia/nccl/lib/libnccl.so.2", {.defines = nccl_defines});
  }

  // Writes the files in this order, a second apart.
  bool IsUnfinishedAfter(const Words& writes) {
    Write("b/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/src\n");
    Write("b/Makefile", "all:\n");
    auto time = std::filesystem::file_time_type::clock::now();
    std::filesystem::remove_all(Path("b/CMakeFiles"));
    for (const std::string& name : writes) {
      const std::string file = name == "CMakeCache.txt" ? "b/" + name : "b/CMakeFiles/" + name;
      if (name != "CMakeCache.txt") Write(file, "");
      std::filesystem::last_write_time(Path(file), time += std::chrono::seconds(1));
    }
    return CMakeSystem().IsConfigureUnfinished(OpenBuild(Path("b")));
  }
};

TEST_F(DoctorParts, ATorchThatWillNotLoadIsFoundWithoutPython) {
  WriteTorch({"ncclCommShrink"});
  EXPECT_THAT(Text(ExamineTorch), Not(HasSubstr("ncclCommShrink")));
  WriteTorch({});
  EXPECT_THAT(Text(ExamineTorch), HasSubstr("ncclCommShrink"));
}

TEST_F(DoctorParts, OfTwoWheelsWithOneFileTheOneForTorchsCudaIsKept) {
  WriteTorch({"ncclCommShrink"});
  const std::string file = "nvidia/nccl/lib/libnccl.so.2";
  WriteWheelRecord("nvidia_nccl_cu13-2.27.7", file, 1);
  EXPECT_THAT(Text(ExamineTorch), Not(HasSubstr("overwritten-wheel")));
  WriteWheelRecord("nvidia_nccl_cu12-2.21.5", file, Read("site/" + file).size());
  EXPECT_THAT(Text(ExamineTorch), HasAll("overwritten-wheel", "now that of nvidia-nccl-cu12",
                                         "pip install --no-deps nvidia-nccl-cu13==2.27.7"));
}

TEST_F(DoctorParts, AVariableThatLeadsNowhereIsAnError) {
  const auto examine = [](Resolver& resolver, Report& report) {
    ExamineInstalls(resolver, {}, report);
  };
  env_.Set("CUDNN_ROOT", FakeCudnn("a", "9.1.0"));
  EXPECT_THAT(Text(examine), Not(HasSubstr("CUDNN_ROOT")));
  env_.Set("CUDNN_ROOT", Path("gone"));
  EXPECT_THAT(Text(examine), HasAll("CUDNN_ROOT", Path("gone")));
}

TEST_F(DoctorParts, TheOrderOfCMakesWritesShowsAnUnfinishedConfigureStep) {
  const std::string start = "pkgRedirects";
  const std::string cache = "CMakeCache.txt";
  const std::string targets = "TargetDirectories.txt";
  const std::string end = "cmake.check_cache";
  EXPECT_FALSE(IsUnfinishedAfter({start, cache, targets, end}));
  EXPECT_FALSE(IsUnfinishedAfter({start, targets, end, cache})) << "the cache was edited by hand";
  EXPECT_TRUE(IsUnfinishedAfter({start, cache, end})) << "the first run failed";
  EXPECT_TRUE(IsUnfinishedAfter({cache, targets, start, end})) << "a later run failed";
  EXPECT_TRUE(IsUnfinishedAfter({start, cache, end, targets})) << "generating failed";
  // Before CMake 3.24.
  EXPECT_FALSE(IsUnfinishedAfter({cache, targets, end}));
  EXPECT_FALSE(IsUnfinishedAfter({targets, end, cache}));
  EXPECT_TRUE(IsUnfinishedAfter({targets, cache, end}));
}

}  // namespace
}  // namespace cushim
