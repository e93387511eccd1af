// `run` only adds: each way in which PyTorch builds an extension keeps its nvcc, and is cached.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"

namespace cushim {
namespace {

class TorchBuild : public Integration {
 protected:
  void SetUp() override {
    for (const char* package : {"cuda12", "cuda13"}) NEED_PACKAGE(package);
    Write("p/k.cu", R"(#define TEXT(x) #x
#define OF(x) TEXT(x)
const char* made_by = "cuda-" OF(__CUDACC_VER_MAJOR__);
)");
    Write("p/m.cpp", "int m;\n");
    env_.Set("TORCH_CUDA_ARCH_LIST", "8.0");
    env_.Set("CUDA_HOME", absl::StrCat(env_.Get("PACKAGES"), "/cuda12"));
    env_.Set("OTHER", absl::StrCat(env_.Get("PACKAGES"), "/cuda13"));
  }

  // Builds twice from clean. Returns the second account, and the CUDA version that made the object.
  std::string SecondBuild(const std::string& command) const {
    const std::string build = absl::StrCat("rm -rf build; cushim run -- ", command);
    return Passes(absl::StrCat("cd p; ", build, " >log 2>&1 || cat log; ", build,
                               " 2>&1 | grep ^cushim:; find build -name 'k*.o' | xargs strings | "
                               "grep -o '^cuda-1.'"))
        .out;
  }
};

// The script writes and runs a build file as torch does, with the nvcc that torch would name there.
TEST_F(TorchBuild, ItsBuildFileKeepsItsNvccAndIsCached) {
  Write("p/build.py", R"py(import os, subprocess, sys
home = os.environ['OTHER']
nvcc = os.environ.get('PYTORCH_NVCC', sys.argv[1] + ' ' + home + '/bin/nvcc')
os.mkdir('build')
open('build/build.ninja', 'w').write(f"""ninja_required_version = 1.3
cxx = {sys.argv[1]} c++
nvcc = {nvcc}
cuda_cflags = -I/torch/include -I/torch/include/torch/csrc/api/include -I{home}/include
rule compile
  command = $cxx -DTORCH_EXTENSION_NAME=e -c $in -o $out
rule cuda_compile
  command = $nvcc $cuda_cflags -c $in -o $out --threads 4
build m.o: compile ../m.cpp
build k.o: cuda_compile ../k.cu
""")
subprocess.run([sys.argv[2], '-v'], cwd='build', check=True)
)py");
  // An older torch, a new one, and one that pip isolates with a ninja of its own.
  for (const char* command : {"python3 build.py '' ninja", "python3 build.py ccache /usr/bin/ninja",
                              "python3 -m build '' /usr/bin/ninja"})
    EXPECT_THAT(SecondBuild(command), HasAll("2 compiles: 2 from the cache", "cuda-13")) << command;
}

class SlowTorchBuild : public TorchBuild, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    TorchBuild::SetUp();
    NEED_PACKAGE(GetParam());
    env_.Set("PATH",
             absl::StrCat(env_.Get("PACKAGES"), "/", GetParam(), "/bin:", env_.Get("PATH")));
  }

  bool is_new() const { return absl::string_view(GetParam()) == "new-torch"; }

  std::string SecondSetup(const std::string& before, const std::string& options = "") const {
    Write("p/setup.py", absl::StrCat(R"(import os, setuptools
from torch.utils import cpp_extension
cpp_extension._check_cuda_version = lambda *arguments: None
)",
                                     before, R"(
extension = cpp_extension.CUDAExtension('e', ['m.cpp', 'k.cu'], extra_compile_args={'cxx': [], 'nvcc': ['--threads', '4']})
extension.libraries = []
setuptools.setup(name='e', py_modules=[], ext_modules=[extension],
                 cmdclass={'build_ext': cpp_extension.BuildExtension.with_options()",
                                     options, ")})\n"));
    return SecondBuild("python setup.py build_ext");
  }
};

INSTANTIATE_TEST_SUITE_P(Slow, SlowTorchBuild, ::testing::Values("torch", "new-torch"),
                         [](const auto& info) { return info.index == 0 ? "Old" : "New"; });

constexpr char kAllHits[] = "2 compiles: 2 from the cache";

TEST_P(SlowTorchBuild, ASetupPyChoosesItsNvcc) {
  EXPECT_THAT(SecondSetup(""), HasAll(kAllHits, "cuda-12"));
  EXPECT_THAT(SecondSetup("cpp_extension.CUDA_HOME = os.environ['OTHER']"),
              HasAll(kAllHits, "cuda-13"));
  EXPECT_THAT(SecondSetup("os.environ['PYTORCH_NVCC'] = os.environ['OTHER'] + '/bin/nvcc'"),
              HasAll(kAllHits, "cuda-13"));
}

TEST_P(SlowTorchBuild, WithoutNinja) {
  EXPECT_THAT(SecondSetup("", "use_ninja=False"),
              HasSubstr(is_new() ? kAllHits : "build without use_ninja=False"));
  EXPECT_THAT(Query(Passes("cushim stats --json").out, "compiles/*/file"),
              HasSubstr(Path("p/k.cu")));
}

TEST_P(SlowTorchBuild, ByLoad) {
  Write("p/load.py", R"(import os
from torch.utils.cpp_extension import load
os.mkdir('build')
load('e', ['m.cpp', 'k.cu'], build_directory='build', is_python_module=False)
)");
  EXPECT_THAT(SecondBuild("python load.py"), HasSubstr(kAllHits));
}

TEST_P(SlowTorchBuild, WithSccacheAsTheOnlyCache) {
  NEED_PACKAGE("new-tools");
  Passes(
      R"(mkdir few; ln -s /usr/bin/* few; rm few/*ccache; ln -s $PACKAGES/new-tools/bin/sccache $BUILD/bin/cushim few)");
  env_.Set("PATH", absl::StrCat(env_.Get("PACKAGES"), "/", GetParam(), "/bin:", Path("few")));
  env_.Set("SCCACHE_SERVER_UDS", Path("socket"));
  env_.Set("SCCACHE_IDLE_TIMEOUT", "60");
  Passes("sccache --start-server >/dev/null 2>&1");
  EXPECT_THAT(SecondSetup(""),
              HasSubstr(is_new() ? "2 left to your own cache" : "there is no ccache on PATH"));
  const std::string stats =
      Passes("sccache --show-stats --stats-format json; sccache --stop-server >/dev/null").out;
  EXPECT_EQ(Query(stats, "stats/cache_hits/counts/*").empty(), !is_new());
}

}  // namespace
}  // namespace cushim
