#include "lib/reports/check/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/util/text.h"
#include "tests/support/fake_install.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class CheckReport : public WithFakeInstalls {
 protected:
  std::string Text(const std::string& file) {
    const absl::StatusOr<Report> report = Check({Path(file)}, {.env = env_});
    if (!report.ok()) return std::string(report.status().message());
    std::string text;
    for (const Finding& finding : report->findings)
      absl::StrAppend(&text, NameOf(finding.id), " ", LauncherLines(finding));
    return text;
  }

  void WriteExtension(const std::string& runpath, const Words& uses = {"cudnnCreate"}) {
    WriteLibrary("ext.so", {.needed = {"libcudnn.so.99"}, .runpath = runpath, .uses = uses});
  }
};

TEST_F(CheckReport, ALibraryWithoutSectionHeadersIsWhole) {
  WriteExtension(FakeCudnn("a", "99.1.0") + "/lib");
  EXPECT_EQ(Text("ext.so"), "");
}

TEST_F(CheckReport, AMissingLibraryIsFoundInTheNamedInstall) {
  env_.Set("CUDNN_ROOT", FakeCudnn("a", "99.1.0"));
  WriteExtension("");
  EXPECT_THAT(Text("ext.so"), HasAll("not-found-at-load", "libcudnn.so.99", Path("a/lib")));
}

TEST_F(CheckReport, AVariableThatOverridesTheRunPathIsNamed) {
  WriteExtension(FakeCudnn("a", "99.1.0") + "/lib");
  env_.Set("LD_LIBRARY_PATH", FakeCudnn("b", "99.0.0") + "/lib");
  EXPECT_THAT(Text("ext.so"), HasAll("wrong-at-load", "will load cuDNN 99.0.0", "LD_LIBRARY_PATH"));
}

TEST_F(CheckReport, ASymbolThatNoLibraryDefinesIsNamed) {
  WriteExtension(FakeCudnn("a", "99.1.0") + "/lib", {"cudnnCreate", "cudnnOfTheFuture"});
  EXPECT_THAT(Text("ext.so"), AllOf(HasSubstr("cudnnOfTheFuture"), Not(HasSubstr("cudnnCreate"))));
}

TEST_F(CheckReport, ADamagedLibraryIsNotToBeDeleted) {
  WriteExtension(FakeCudnn("a", "99.1.0") + "/lib");
  Write("bad/libcudnn.so.99", std::string(200, 'x'));
  env_.Set("LD_LIBRARY_PATH", Path("bad"));
  EXPECT_THAT(Text("ext.so"), AllOf(HasSubstr(Path("bad/libcudnn.so.99")), Not(HasSubstr("rm "))));
}

TEST_F(CheckReport, WhatPipInstalledIsFixedWithPip) {
  WriteLibrary("site-packages/torch/lib/libtorch_cuda.so",
               {.needed = {"libnccl.so.2"},
                .runpath = "$ORIGIN/../../nvidia/nccl/lib",
                .uses = {"ncclCommShrink"}});
  WriteLibrary("site-packages/nvidia/nccl/lib/libnccl.so.2", {});
  Write("site-packages/nvidia_nccl_cu12-2.21.5.dist-info/RECORD", "");
  EXPECT_THAT(Text("site-packages/torch/lib/libtorch_cuda.so"),
              AllOf(HasAll("ncclCommShrink", "nvidia/nccl/lib", "pip "), Not(HasSubstr("-lnccl"))));
}

TEST_F(CheckReport, AWheelWithHalfACudnnIsNotClean) {
  WriteLibrary("p.libs/libcudnn-0123abcd.so.9.1.0", {.defines = {"cudnnCreate"}});
  WriteLibrary("p/ext.so", {.needed = {"libcudnn-0123abcd.so.9.1.0"},
                            .runpath = "$ORIGIN/../p.libs",
                            .uses = {"cudnnCreate"}});
  Passes("python3 -m zipfile -c p.whl p p.libs");
  for (const char* file : {"p.whl", "p/ext.so"})
    EXPECT_THAT(Text(file), HasAll("mixed-at-load", "auditwheel repair --exclude 'libcudnn*'"));
}

TEST_F(CheckReport, AWheelsFilesAreNamedByTheWheelAndItsNeighboursByTheirOwnPaths) {
  const std::string cudnn = FakeCudnn("site/dnn", "99.1.0");
  env_.Set("PYTHONPATH", Path("site"));
  WriteLibrary("p/ext.so", {.needed = {"libcudnn.so.99", "libgone.so"},
                            .runpath = "$ORIGIN/../dnn/lib",
                            .uses = {"cudnnCreate"}});
  Passes("python3 -m zipfile -c p.whl p");
  const absl::StatusOr<Report> report = Check({Path("p.whl")}, {.env = env_});
  ASSERT_TRUE(report.ok());
  for (const std::string& text : {FormatText(*report, /*colour=*/false), FormatJson(*report)}) {
    EXPECT_THAT(text, HasAll("needed by " + Path("p.whl/p/ext.so"), cudnn + "/lib/libcudnn.so.99"));
    EXPECT_THAT(text, Not(HasSubstr(env_.TemporaryDirectory() + "/cushim-")));
  }
}

TEST_F(CheckReport, ATruncatedWheelIsRefused) {
  Write("a.so", "");
  Passes("python3 -m zipfile -c p.whl a.so; head -c 60 p.whl >cut.whl");
  EXPECT_THAT(Text("cut.whl"), HasSubstr("cut.whl: not a zip file"));
}

TEST_F(CheckReport, AWheelThatWouldUnpackPastTheLimitIsRefused) {
  Write("make.py", R"(import zipfile
with zipfile.ZipFile("p.whl", "w") as wheel:
    for name in "abcdef":
        wheel.writestr(name + ".so", "x")
        wheel.getinfo(name + ".so").file_size = 3 << 30
)");
  Passes("python3 make.py");
  EXPECT_THAT(Text("p.whl"), HasSubstr("p.whl: its libraries would unpack to more than the limit"));
}

TEST_F(CheckReport, AWheelCannotWriteOutsideItself) {
  Passes(R"(python3 -c 'import zipfile; zipfile.ZipFile("p.whl", "w").writestr("../x.so", "x")')");
  EXPECT_THAT(Text("p.whl"), HasSubstr("leads out of the wheel"));
}

}  // namespace
}  // namespace cushim
