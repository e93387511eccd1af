// `check` against the real loader, and on wheels and PyTorch extensions.
#include <random>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixes.h"
#include "integration/tests/fixture.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class CheckLoads : public Integration {
 protected:
  // A library with one function, which calls another if one is given.
  void MakeLibrary(const std::string& path, const std::string& defines,
                   const std::string& calls = "", const std::string& flags = "") const {
    const std::string body =
        calls.empty() ? "" : absl::StrCat("void ", calls, "(); ", calls, "();");
    Passes(absl::StrCat("mkdir -p ", Dirname(path), "; echo 'void ", defines, "() { ", body,
                        " }' | cc -xc - -xnone -shared -fPIC -Wl,--no-as-needed,-soname,",
                        Basename(path), " -o ", path, " ", flags));
  }

  // A stand-in for torch, which loads the cuDNN of its wheel.
  void MakeTorch(const std::string& symbol) {
    const std::string cudnn = CudnnWheel("site", "9.1.0");
    Write("site/torch/version.py", "__version__ = '2.5.0'\ncuda = '12.4'\n");
    MakeLibrary("site/torch/lib/libc10.so", symbol);
    MakeLibrary("site/torch/lib/libtorch.so", "torch", "",
                cudnn + "/lib/libcudnn.so.9 -Wl,-rpath,'$ORIGIN/../../nvidia/cudnn/lib'");
    env_.Set("PYTHONPATH", Path("site"));
  }
};

TEST_F(CheckLoads, AgreesWithLddOnGeneratedLayouts) {
  MakeLibrary("libcudnn.so.99", "cudnnCreate");
  Write("main.c", "int main() {}\n");
  Passes(
      "cc -c -fPIC main.c; echo 'not a library, but long enough to have been the header of "
      "one....' >text");
  const std::string lib = FirstMatch(Passes("LD_DEBUG=libs LD_LIBRARY_PATH='/L/$LIB' sh -c :").err,
                                     R"(search path=\S*/L/([^:\s]*))");
  const Words places = {"a",
                        "b",
                        "c",
                        "a/glibc-hwcaps/x86-64-v2",
                        "b/glibc-hwcaps/x86-64-v4",
                        "c/" + lib,
                        "a/" + os::HostMachine(),
                        "b/tls"};
  const Words entries = {"$ORIGIN/a",           "${ORIGIN}/b", "$ORIGIN/c/$LIB",
                         "$ORIGIN/a/$PLATFORM", "$ORIGIN/c",   "/nowhere"};
  std::mt19937 random(OuterNumber("CUSHIM_TEST_SEED", 1));
  const auto some_path = [&] {
    return absl::StrCat(entries[random() % entries.size()], ":",
                        entries[random() % entries.size()]);
  };
  const auto run_path = [&] {
    const char* kind = random() % 2 == 0 ? "enable" : "disable";
    return random() % 4 == 0
               ? ""
               : absl::StrCat(" '-Wl,--", kind, "-new-dtags,-rpath,", some_path(), "'");
  };
  std::set<std::string> answers;
  for (int round = 0; round < 30; ++round) {
    std::string script = "rm -rf w; mkdir w; cd w\n";
    for (const std::string& place : places) {
      if (random() % 2 == 0)
        absl::StrAppend(&script, "mkdir -p ", place, "; cp ../",
                        random() % 8 == 0 ? "text " : "libcudnn.so.99 ", place,
                        "/libcudnn.so.99\n");
    }
    absl::StrAppend(&script,
                    "cc -shared ../main.o -Wl,--no-as-needed ../libcudnn.so.99 -o $PWD/libmid.so",
                    run_path(), "\n");
    absl::StrAppend(&script, "cc ../main.o -Wl,--no-as-needed $PWD/libmid.so -o app",
                    random() % 2 == 0 ? " ../libcudnn.so.99" : "");
    Passes(script + run_path());
    const std::string variable =
        random() % 2 == 0 ? "" : absl::StrCat("LD_LIBRARY_PATH='", some_path(), "' ");
    std::string real =
        FirstMatch(Run(variable + "ldd $T/w/app").out, R"(libcudnn.so.99 => (/\S+))");
    const std::string json = Run(variable + "cushim check --json $T/w/app").out;
    EXPECT_EQ(Query(json, "loads/*/path"), real.empty() ? "" : Tidy(real)) << script << "\n"
                                                                           << variable;
    answers.insert(std::move(real));
  }
  EXPECT_GE(answers.size(), 5);
}

TEST_F(CheckLoads, AFileThatIsNoLibraryStopsTheLoader) {
  Cudnn("c", "8.9.7");
  Write("bad/libcudnn.so.8", std::string(100, 'x'));
  Passes("$GXX use.cpp -Ic/include -Lc/lib -lcudnn -Wl,-rpath,$T/bad:$T/c/lib");
  FailsWith("invalid ELF header", "./a.out");
  Passes(FixIn(Fails("cushim check a.out").out) + "; ./a.out; cushim check a.out");
}

TEST_F(CheckLoads, ReportsEveryMissingLibrary) {
  for (const char* name : {"libmine.so", "libnvJitLink.so.99", "libcuda.so.99"})
    MakeLibrary(absl::StrCat("gone/", name), "f");
  Passes("$GXX plain.cpp -Wl,--no-as-needed gone/*; rm -r gone");
  EXPECT_THAT(Fails("cushim check a.out").out,
              HasAll("will not find libmine.so", "will not find libnvJitLink.so.99",
                     "comes with the NVIDIA driver"));
}

TEST_F(CheckLoads, AMissingLibraryIsLoadedFromWhereItIs) {
  NameCudnn();
  Passes("$GXX use.cpp -Inamed/include -Lnamed/lib -lcudnn");
  EXPECT_THAT(Passes(FixIn(Fails("cushim check a.out").out) + "; cushim check a.out; ./a.out").out,
              HasSubstr(kRuns897));
}

TEST_F(CheckLoads, FollowsSubLibrariesToAnyDepth) {
  NEED_PACKAGE("wheels");
  Passes(R"(cp -as $PACKAGES/wheels/nvidia/cudnn/lib lib
            $GXX plain.cpp -Wl,--no-as-needed lib/libcudnn.so.9 -Wl,-rpath,$T/lib; cushim check a.out)");
  // It is then missing, or comes from whichever cuDNN this machine has.
  FailsWith("libcudnn_engines_precompiled.so.9",
            "rm lib/libcudnn_engines_precompiled.so.9; cushim check a.out");
}

TEST_F(CheckLoads, AnOlderNvJitLinkIsNamedWithTheEntryThatChoseIt) {
  MakeLibrary("old/libnvJitLink.so.12", "__nvJitLinkComplete_12_1");
  MakeLibrary("site/nvidia/nvjitlink/lib/libnvJitLink.so.12", "__nvJitLinkComplete_12_4");
  MakeLibrary(
      "libuser.so", "user", "__nvJitLinkComplete_12_4",
      "site/nvidia/nvjitlink/lib/* -Wl,--enable-new-dtags,-rpath,$T/site/nvidia/nvjitlink/lib");
  Passes("$GXX plain.cpp -Wl,--no-as-needed libuser.so -Wl,-rpath,$T");
  const std::string set_up = "export PYTHONPATH=$T/site LD_LIBRARY_PATH=$T/old LD_BIND_NOW=1\n";
  FailsWith("undefined symbol",
            set_up + "./a.out 2>&1 | sed 's/$/, version libnvJitLink.so.12/' | tee log");
  for (const char* report : {"cushim check a.out", "cushim explain --log log"}) {
    const std::string text = Fails(set_up + report).out;
    EXPECT_THAT(text, HasSubstr("LD_LIBRARY_PATH entry " + Path("old")));
    Passes(set_up + FixIn(text) + "; ./a.out");
  }
}

TEST_F(CheckLoads, ALibraryThatLacksAVersion) {
  for (const char* version : {"V1", "V2"}) {
    Write("map", absl::StrCat(version, " { global: *; };"));
    MakeLibrary(absl::StrCat(version, "/libmine.so"), "f", "", "-Wl,--version-script=map");
  }
  Passes("echo 'void f(); int main() { f(); }' | cc -xc - -xnone V2/libmine.so -Wl,-rpath,$T/V1");
  FailsWith("version `V2' not found", "./a.out");
  FailsWith("lacks version V2", "cushim check a.out");
}

TEST_F(CheckLoads, AnExtensionIsJudgedWithTorchLoadedFirst) {
  MakeTorch("_ZN3c104needEv");
  MakeLibrary("ext.so", "init", "_ZN3c104needEv",
              "site/torch/lib/libc10.so site/nvidia/cudnn/lib/libcudnn.so.9");
  EXPECT_THAT(Passes("cushim check ext.so").out,
              HasAll("cuDNN 9.1.0", "imported first, which it needs"));
  FailsWith("loaded before torch", "PYTHONPATH= cushim check ext.so");
}

TEST_F(CheckLoads, TorchsCudnnBeatsTheExtensionsOwn) {
  MakeTorch("c10");
  Cudnn("other", "9.5.0");
  MakeLibrary("ext.so", "init", "",
              "site/torch/lib/libc10.so other/lib/libcudnn.so -Wl,-rpath,$T/other/lib");
  FailsWith("will load cuDNN 9.1.0, but was built with cuDNN 9.5.0", "cushim check ext.so");
}

TEST_F(CheckLoads, AnExtensionForAnotherTorch) {
  MakeTorch("_ZN3c104needEl");
  MakeLibrary("ext.so", "init", "_ZN3c104needEi", "site/torch/lib/libc10.so");
  EXPECT_THAT(Fails("cushim check ext.so").out,
              HasAll("another version of torch", "only with other parameters"));
}

TEST_F(CheckLoads, AnExtensionWithTheOtherAbi) {
  MakeTorch("_ZN3c104needERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
  Write("ext.cpp",
        "#include <string>\nnamespace c10 { void need(const std::string&); }\nvoid f() { "
        "c10::need({}); }\n");
  const std::string build =
      "$GXX -w -shared -fPIC ext.cpp -o ext.so -Wl,--no-as-needed site/torch/lib/libc10.so "
      "-D_GLIBCXX_USE_CXX11_ABI=0 ";
  Passes(build + FixIn(Fails(build + "; cushim check ext.so").out) + "; cushim check ext.so");
}

TEST_F(CheckLoads, AWheelIsCheckedAsIfInstalled) {
  const std::string cudnn = CudnnWheel("site", "9.1.0");
  MakeLibrary("pkg/ext.so", "init", "cudnnGetVersion",
              cudnn + "/lib/libcudnn.so.9 -Wl,-rpath,'$ORIGIN/../nvidia/cudnn/lib'");
  Passes("python3 -m zipfile -c p-1-py3-none-any.whl pkg");
  EXPECT_THAT(Passes("PYTHONPATH=$T/site cushim check *.whl").out,
              HasAll("p-1-py3-none-any.whl/pkg/ext.so", cudnn + "/lib/libcudnn.so.9"));
  EXPECT_THAT(os::List(Path("tmp")), IsEmpty());
}

TEST_F(CheckLoads, OnlyTheOptionalPartsOfCudnnMayBeAbsent) {
  const auto opening = [](const std::string& part) {
    return absl::StrCat("echo 'const char part[] = \"libcudnn_", part,
                        ".so.99\"; void cudnnCreate() {}' | "
                        "cc -xc - -shared -Wl,-soname,libcudnn.so.99 -o libcudnn.so.99; ");
  };
  Passes(opening("engines_tensor_ir") + ":");
  MakeLibrary("ext.so", "init", "cudnnCreate", "libcudnn.so.99 -Wl,-rpath,$T");
  Passes("cushim check ext.so");
  MakeLibrary("other/libcudnn_engines_tensor_ir.so.99.5.0", "engine");
  MakeLibrary("other/libcudnn.so.99.5.0", "cudnnCreate");
  Passes("mkdir part; ln -s $T/other/libcudnn_engines* part/libcudnn_engines_tensor_ir.so.99");
  EXPECT_EQ(
      Query(Fails("LD_LIBRARY_PATH=$T/part cushim check --json ext.so").out, "/findings/*/id"),
      "mixed-at-load");
  FailsWith("will not find libcudnn_graph.so.99", opening("graph") + "cushim check ext.so");
}

TEST_F(CheckLoads, ADriverThatOnlyAnEngineNeedsDoesNotStopTheLoad) {
  if (Run("/sbin/ldconfig -p | grep libcuda.so.1").status == 0)
    GTEST_SKIP() << "needs a machine with no driver";
  MakeLibrary("link/libcuda.so.1", "cuInit");
  MakeLibrary("libcudnn_graph.so.99", "graph", "cuInit", "link/libcuda.so.1");
  Passes(R"(echo 'const char part[] = "libcudnn_graph.so.99"; void cudnnCreate() {}' |
      cc -xc - -shared -Wl,-soname,libcudnn.so.99,-rpath,$T -o libcudnn.so.99)");
  MakeLibrary("ext.so", "init", "cudnnCreate", "libcudnn.so.99 -Wl,-rpath,$T");
  EXPECT_THAT(Passes("cushim check ext.so").out, HasSubstr("loads without the driver"));
  MakeLibrary("direct.so", "init", "cuInit", "link/libcuda.so.1");
  FailsWith("driver", "cushim check direct.so");
}

TEST_F(CheckLoads, AFullDiskIsNamed) {
  NEED_NAMESPACES();
  Passes("head -c 3M /dev/zero >big.so; python3 -m zipfile -c p.whl big.so");
  FailsWith("no space left in " + Path("tmp"),
            "unshare -rm sh -c 'mount -t tmpfs -o size=1m none $TMPDIR; cushim check p.whl'");
}

TEST_F(CheckLoads, AWheelThatLacksALibrary) {
  MakeLibrary("libcudnn.so.99", "cudnnCreate");
  MakeLibrary("pkg/ext.so", "init", "cudnnCreate", "libcudnn.so.99");
  FailsWith("p.whl/pkg/ext.so will not find libcudnn.so.99",
            "python3 -m zipfile -c p.whl pkg; cushim check p.whl");
}

}  // namespace
}  // namespace cushim
