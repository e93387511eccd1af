// Links that fail, and must end in a program that starts with no LD_LIBRARY_PATH.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "integration/tests/fixture.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

class Links : public Integration, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    const bool nvcc = absl::string_view(GetParam()) == "nvcc";
    if (nvcc) NEED_PACKAGE("cuda12");
    env_.Set("LINK", nvcc ? std::string(env_.Get("NVCC"))
                          : absl::StrCat(env_.Get("GXX"), " -fuse-ld=", GetParam()));
  }

  void Compile(const std::string& install) const {
    Passes(absl::StrCat("$GXX -c use.cpp -I", install, "/include"));
  }

  // A library that needs cuDNN and has no run path, and an object that calls only that library.
  void MakeDependency(const std::string& install) const {
    Write("top.cpp", "int entry(); int main() { entry(); }\n");
    Passes(absl::StrCat(
        "sed 's/main()/entry()/; s/; }/; return 0; }/' use.cpp >dep.cpp; $GXX -c top.cpp\n",
        "$GXX -shared -fPIC dep.cpp -o libdep.so -I", install, "/include -L", install,
        "/lib -lcudnn"));
  }

  void ExpectRepaired(const std::string& arguments, const std::string& versions = kRuns897) const {
    FailsWith("cudnn", "$LINK " + arguments);
    EXPECT_THAT(Passes("rm -rf home/.cache; cushim $LINK " + arguments).err,
                HasSubstr("linked cuDNN"));
    EXPECT_THAT(Passes("./a.out").out, HasSubstr(versions));
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Links, ::testing::Values("bfd", "gold", "lld", "mold", "nvcc"),
                         [](const auto& info) { return info.param; });

TEST_P(Links, ALibraryWithNoSearchPathIsFound) {
  Compile(NameCudnn());
  ExpectRepaired("use.o -lcudnn");
}

TEST_P(Links, AWheelWithNoPlainNameIsUsedAndNotWrittenTo) {
  const std::string wheel = CudnnWheel("site", "9.1.0");
  env_.Set("CUDNN_PATH", wheel + "/lib");
  Compile(wheel);
  const std::string before = Passes("ls -lR site").out;
  ExpectRepaired("use.o -L$CUDNN_PATH -lcudnn", "header 90100 library 90100");
  EXPECT_EQ(Passes("ls -lR site").out, before);
  EXPECT_THAT(Passes("readelf -d a.out").out,
              AllOf(HasSubstr(wheel + "/lib]"), Not(HasSubstr("views"))));
}

TEST_P(Links, ADroppedLibraryIsPutBack) {
  Compile(NameCudnn());
  ExpectRepaired("use.o");
}

TEST_P(Links, CompileAndLinkInOneCommandGetsBothRepairs) {
  NameCudnn();
  ExpectRepaired("-x c++ use.cpp");
}

TEST_P(Links, ADependencysNeedIsMet) {
  MakeDependency(NameCudnn());
  const std::string arguments = "top.o -L. -ldep -Xlinker -rpath -Xlinker $T";
  if (IsOneOf(GetParam(), {"bfd", "nvcc"})) {
    ExpectRepaired(arguments);
  } else {
    // These linkers let it pass, and a link that works is left alone.
    EXPECT_EQ(Passes("cushim $LINK " + arguments).err, "");
    EXPECT_THAT(Fails("cushim check a.out").out, HasSubstr("will not find libcudnn.so.8"));
  }
  ExpectRepaired(arguments + " -lcudnn");
}

TEST_P(Links, AStaticOnlyInstallLinks) {
  Compile(NameCudnn());
  Passes(R"(cd named/lib; rm *
            echo 'long part(void); long cudnnGetVersion(void) { return part(); }' | cc -xc - -c -o a.o
            echo 'long part(void) { return 8907; }' | cc -xc - -c -o b.o
            ar rc libcudnn_ops_infer_static.a a.o; ar rc libcudnn_adv_infer_static.a b.o; rm *.o)");
  ExpectRepaired("use.o -lcudnn");
  ExpectRepaired("use.o");
}

TEST_P(Links, AnArchiveAskedForByItsFileNameIsLinkedInPlaceOfTheSharedLibrary) {
  Compile(NameCudnn());
  Passes(R"(echo 'long cudnnGetVersion(void) { return 8907; }' | cc -xc - -c -o a.o
            ar rc named/lib/libcudnn_static.a a.o)");
  Passes("cushim $GXX use.o -l:libcudnn_static.a -o static");
  EXPECT_THAT(Passes("readelf -d static").out, Not(HasSubstr("named/lib")));
  EXPECT_THAT(Passes("rm -r named; ./static").out, HasSubstr(kRuns897));
}

TEST_P(Links, AwkwardPathsStayText) {
  const std::string install = Cudnn(R"(a b,c 'd' "e" $f `touch ran` $(touch ran) é)", "8.9.7");
  env_.Set("CUDNN_ROOT", install);
  ExpectRepaired("use.cpp");
  EXPECT_EQ(Passes("find . -name ran").out, "");
}

using OneLink = Integration;

TEST_F(OneLink, ADependencyOnAnotherMajorGetsAMessageNamingBoth) {
  Cudnn("old", "8.9.7");
  NameCudnn("9.1.0");
  Passes("$GXX -shared -fPIC -Dmain=entry use.cpp -w -o libdep.so -Iold/include -Lold/lib -lcudnn");
  Write("top.cpp", "int entry(); int main() { entry(); }\n");
  EXPECT_THAT(Fails("cushim $GXX top.cpp -L. -ldep").err,
              HasAll("libdep.so needs libcudnn.so.8", "cuDNN 9.1.0"));
}

TEST_F(OneLink, NothingIsAddedBesideAnotherInstall) {
  NameCudnn("9.1.0");
  Cudnn("other", "8.9.7");
  Passes("$GXX -c use.cpp -Iother/include");
  EXPECT_THAT(Fails("cushim $GXX -Wl,--as-needed -Lother/lib -lcudnn use.o").err,
              HasSubstr("already holds cuDNN 8.9.7"));
  EXPECT_THAT(Fails("cushim $GXX -Iother/include use.cpp -lcudnn").err,
              HasSubstr("compiles with cuDNN 8.9.7"));
}

TEST_F(OneLink, NothingIsAddedForAVendoredHeaderOfAnotherVersion) {
  NameCudnn();
  Cudnn("other", "9.1.0");
  Passes(
      "sed 's/<cudnn.h>/\"cudnn.h\"/' use.cpp >other/include/beside.cpp; sed 1d use.cpp "
      ">forced.cpp");
  for (const char* sources :
       {"other/include/beside.cpp", "-include other/include/cudnn.h forced.cpp"}) {
    EXPECT_THAT(Fails(absl::StrCat("cushim $GXX ", sources, " -lcudnn")).err,
                HasSubstr("compiles with cuDNN 9.1.0"));
  }
}

TEST_F(OneLink, ALibraryNamedByItsFileIsFound) {
  NameCudnn();
  EXPECT_THAT(Passes("cushim verbosity=trace $GXX use.cpp -l:libcudnn.so.8; ./a.out").all(),
              HasAll(kRuns897, "-l:libcudnn.so.8 cannot be found"));
  EXPECT_THAT(Fails("cushim $GXX use.cpp -l:libcudnn.so.7").err, HasSubstr("has no such library"));
}

TEST_F(OneLink, TheRunPathCanBeLeftOutAndKeepsLdRunPath) {
  NameCudnn();
  EXPECT_THAT(Passes("cushim rpath=false $GXX use.cpp; readelf -d a.out").out,
              Not(HasSubstr("PATH")));
  EXPECT_THAT(Passes("LD_RUN_PATH=/mine cushim $GXX use.cpp; readelf -d a.out").out,
              HasSubstr("named/lib:/mine]"));
}

TEST_F(OneLink, APathThatNoRunPathCanHoldIsRefusedByName) {
  env_.Set("CUDNN_ROOT", Cudnn("a:b", "8.9.7"));
  EXPECT_THAT(Passes("cushim $GXX use.cpp").err, HasSubstr("cannot hold the \":\""));
  EXPECT_THAT(Passes("readelf -d a.out").out, Not(HasSubstr("PATH")));
}

TEST_F(OneLink, AStaticPieGetsNoRunPath) {
  NameCudnn();
  Passes(
      "echo 'long cudnnGetVersion(void) { return 8907; }' | cc -xc - -c -o a.o; ar rc "
      "named/lib/libcudnn_static.a a.o");
  EXPECT_THAT(Passes("cushim $GXX -static-pie use.cpp; ./a.out").out, HasSubstr(kRuns897));
}

TEST_F(OneLink, InjectAlwaysGivesARunPathToALinkThatWorks) {
  NameCudnn();
  const std::string link = " $GXX use.cpp -Inamed/include -Lnamed/lib -lcudnn; ./a.out";
  EXPECT_THAT(Fails("cushim" + link).err, HasSubstr("cannot open shared object"));
  EXPECT_THAT(Passes("cushim inject=always" + link).out, HasSubstr(kRuns897));
}

TEST_F(OneLink, AThreeMegabyteResponseFileIsReadAndNeverExpanded) {
  NameCudnn();
  Passes("$GXX -c use.cpp -Inamed/include; ar rc empty.a");
  std::string text = "use.o -lcudnn\n";
  while (text.size() < 3'000'000) text += absl::StrCat("./", std::string(3000, '/'), "empty.a\n");
  Write("link.rsp", text);
  FailsWith("cannot find -lcudnn", "$GXX @link.rsp");
  EXPECT_THAT(Passes("cushim $GXX @link.rsp; ./a.out").out, HasSubstr(kRuns897));
  EXPECT_THAT(Fails("cushim explain -- $GXX @link.rsp").out,
              HasSubstr("with those additions the command links"));
}

}  // namespace
}  // namespace cushim
