// What the causes make of the facts of a machine.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/explain.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/util/text.h"
#include "tests/explain/fake_machine.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Causes : public ::testing::Test {
 protected:
  // The cause of a command that fails on this machine.
  std::string OfCommand(const Words& command, absl::string_view errors) {
    Invocation invocation = ParseInvocation(command, {}, "/work", Detail::kFull).value();
    invocation.compiler.file = command[0];
    const std::optional<Finding> cause = CauseOfFailure(errors, invocation, machine_);
    return cause ? FormatText({.findings = {*cause}}, false) : "";
  }

  static std::string Undeclared(absl::string_view name) {
    return absl::StrCat("a.cpp:1:1: error: '", name, "' was not declared in this scope");
  }

  FakeMachine machine_;
};

TEST_F(Causes, ANameThatNoHeaderDeclaresIsTheUsers) {
  machine_.AddInstall(
      "cuda", "13.0",
      "cudaError_t cudaMalloc(void** p, size_t n); cudaError_t cudaGetDeviceCount(int* n);");
  machine_.AddInstall("cudnn", "9.1.0",
                      "CUDNN_CONVOLUTION_FWD_ALGO_DIRECT, cudnnGetVersion(void);");
  for (const char* name :
       {"CUDA_THREADS_PER_BLOCK", "cudaGetDeviceName", "cudaMaloc", "CUDNN_CHECK",
        "CUDNN_MY_WORKSPACE_LIMIT", "cudnnGetVersionString", "ncclHelperForTests"})
    EXPECT_EQ(machine_.Say(Undeclared(name)), "") << name;
}

TEST_F(Causes, ANameOfAKnownFamilyIsAQuestionOfVersions) {
  machine_.AddInstall("cudnn", "9.1.0", "CUDNN_DATA_FP8_E4M3, cudnnSetRNNDescriptor_v8(int a);");
  for (const char* name : {"CUDNN_DATA_FP8_SOMETHING_NEW", "cudnnSetRNNDescriptor_v7"})
    EXPECT_THAT(machine_.Say(Undeclared(name)), HasSubstr("does not declare")) << name;
}

TEST_F(Causes, AnInstallThatDeclaresTheNameIsOfferedIfItWorks) {
  machine_.AddInstall("cudnn", "9.1.0");
  machine_.AddInstall("cudnn", "8.9.7", "int cudnnOld(void);");
  EXPECT_THAT(OfCommand({"g++", "-c", "a.cpp"}, Undeclared("cudnnOld")),
              HasSubstr("cudnn=/opt/cudnn-8.9.7"));
  machine_.failing_trials["/opt/cudnn-8.9.7/include"] = "libcudnn.so: file too short";
  EXPECT_THAT(OfCommand({"g++", "-c", "a.cpp"}, Undeclared("cudnnOld")), Not(HasSubstr("8.9.7")));
}

TEST_F(Causes, AWrongCallOfTheRuntimeIsTheUsersUnlessAnotherToolkitDiffers) {
  const std::string error =
      "a.cpp:1:1: error: too few arguments to function 'cudaError_t cudaMemAdvise(void*, int)'";
  machine_.AddInstall("cuda", "13.0", "cudaError_t cudaMemAdvise(void* p, int n);");
  EXPECT_EQ(machine_.Say(error), "");
  machine_.AddInstall("cuda", "12.4", "cudaError_t cudaMemAdvise(void* p);");
  EXPECT_THAT(machine_.Say(error),
              HasSubstr("CUDA 12.4 in /opt/cuda-12.4/include declares it with other"));
}

TEST_F(Causes, AnErrorInTheCxxLibraryIsTheToolchainsOnlyForCudaThatNoUserCodeInstantiated) {
  const std::string error =
      "/usr/include/c++/12/bits/locale_facets_nonio.tcc:1477:77: error: invalid type argument\n";
  EXPECT_THAT(machine_.Say("nvcc -c a.cu -o a.o\n" + error),
              HasSubstr("cannot parse the headers of gcc 12"));
  EXPECT_EQ(machine_.Say("g++ -c a.cpp -o a.o\n" + error), "");
  EXPECT_EQ(machine_.Say("nvcc -c a.cu -o a.o\na.cu:3:1:   required from here\n" + error), "");
}

TEST_F(Causes, OnThisMachineATrialDecidesWhoseErrorThatIs) {
  machine_.AddNvcc("12.4");
  const Words command = {machine_.nvccs[0].file, "-c", "a.cu"};
  const std::string error = "/usr/include/c++/12/bits/stl_vector.h(3): error: expected a type";
  EXPECT_EQ(OfCommand(command, error), "");
  machine_.failing_trials[command[0]] = error;
  EXPECT_THAT(OfCommand(command, error), HasSubstr("cannot parse"));
}

TEST_F(Causes, AHostCompilerThatFailsItsTrialIsNotOffered) {
  machine_.AddNvcc("12.4");
  machine_.compilers = {{"/g++-14", "gcc", 14}, {"/g++-13", "gcc", 13}, {"/g++-12", "gcc", 12}};
  machine_.failing_trials["/g++-13"] = "cannot execute 'cc1plus'";
  EXPECT_THAT(OfCommand({machine_.nvccs[0].file, "-c", "a.cu"},
                        "a.h:1:2: error: #error -- unsupported GNU version!"),
              HasAll("gcc 14 is too new", "-ccbin /g++-12"));
}

TEST_F(Causes, AToolkitThatFailsItsTrialIsNotOffered) {
  machine_.AddNvcc("12.4");
  machine_.AddNvcc("13.0", {"75", "120"});
  const std::string error = "nvcc fatal   : Unsupported gpu architecture 'compute_120'";
  EXPECT_THAT(machine_.Say(error), HasSubstr("use CUDA 13.0 throughout"));
  machine_.failing_trials[machine_.nvccs[1].file] = "cicc: not found";
  EXPECT_THAT(machine_.Say(error), Not(HasSubstr("13.0")));
}

TEST_F(Causes, ANumberThatTheToolkitDroppedDoesNotNeedANewerOne) {
  machine_.AddNvcc("13.0", {"75", "100", "103", "110", "120"});
  EXPECT_THAT(OfCommand({machine_.nvccs[0].file, "-arch=sm_101", "-c", "a.cu"},
                        "nvcc fatal   : Unsupported gpu architecture 'sm_101'"),
              AllOf(HasAll("dropped that number", "-arch=sm_110"), Not(HasSubstr("newer"))));
}

TEST_F(Causes, WhatARunningProgramCannotFindIsNoMissOfAConfigureStep) {
  for (const char* line :
       {"Failed to find dynamic library: libcudnn.so (... cannot open shared object file)",
        "RuntimeError: cuDNN not found", "Could not find cuDNN, falling back to the CPU"})
    EXPECT_THAT(machine_.Say(line), Not(HasSubstr("configure"))) << line;
  EXPECT_THAT(machine_.Say("Failed to find dynamic library: libcudnn.so ( libcudnn.so: cannot open "
                           "shared object file: No such file or directory )"),
              HasSubstr("could not load libcudnn.so"));
}

TEST_F(Causes, AStandardThatNvccAcceptsAndCMakeDoesNotIsCMakesFault) {
  const std::string error =
      "CMake Error in CMakeLists.txt:\n  Target \"a\" requires the language dialect \"CUDA20\" .";
  EXPECT_THAT(machine_.Say(error), HasSubstr("either CMake or nvcc"));
  machine_.AddNvcc("12.4");
  EXPECT_THAT(machine_.Say(error), HasSubstr("nvcc does not accept C++20"));
  machine_.nvccs[0].standards.emplace_back("20");
  EXPECT_THAT(machine_.Say(error), HasSubstr("CMake is too old"));
}

TEST_F(Causes, AFailedCompilerTestWhoseLogShowsWhyGetsOneFinding) {
  const std::string test =
      "CMake Error at CMakeDetermineCompilerId.cmake:739 (message):\n  Compiling the CUDA compiler "
      "identification source file \"CMakeCUDACompilerId.cu\" failed.\n\n";
  EXPECT_THAT(machine_.Say(test), HasSubstr("does not show why"));
  const Findings findings = machine_.Explain(test + "  /usr/bin/ld: cannot find -lcudadevrt\n");
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0].message, HasSubstr("-lcudadevrt"));
}

TEST_F(Causes, UnderParallelMakeTheTargetIsTheOneThatMakeNames) {
  const std::string start =
      "[ 25%] Building CUDA object CMakeFiles/kern.dir/k.cu.o\n"
      "[ 50%] Building CXX object CMakeFiles/info.dir/i.cpp.o\n"
      "[ 75%] Linking CXX executable info\n[ 75%] Built target info\n"
      "nvcc fatal   : Something that nobody has seen\n";
  const auto failure_of = [](const std::string& target) {
    return absl::StrCat("make[2]: *** [CMakeFiles/", target, ".dir/build.make:77: CMakeFiles/",
                        target, ".dir/k.cu.o] Error 1\n");
  };
  EXPECT_EQ(ReadLog(start + failure_of("kern")).main_error()->target, "kern");
  EXPECT_EQ(ReadLog(start).main_error()->target, "");
  EXPECT_EQ(ReadLog(start + failure_of("kern") + failure_of("more")).main_error()->target, "");
}

TEST_F(Causes, AnOldNvccIsNotTakenForAMissingGpu) {
  EXPECT_THAT(
      machine_.Say("nvcc fatal   : Value 'native' is not defined for option 'gpu-architecture'"),
      HasSubstr("too old for -arch=native"));
}

TEST_F(Causes, AnOldClangIsNotTakenForNvcc) {
  EXPECT_THAT(machine_.Say("fatbinary fatal   : Unknown option '-image'\nclang: error: fatbinary "
                           "command failed with exit code 1"),
              AllOf(HasSubstr("use a newer clang"), Not(HasSubstr("nvcc ran"))));
}

TEST_F(Causes, ApexIsNotOfferedTheToolkitThatItRefused) {
  machine_.AddNvcc("13.0");
  EXPECT_THAT(
      machine_.Say("Cuda compilation tools, release 13.0, V13.0.88\nRuntimeError: Cuda extensions "
                   "are being compiled with a version of Cuda that does not match the version used "
                   "to compile Pytorch binaries.  Pytorch binaries were compiled with Cuda 13.2."),
      HasSubstr("fix: install CUDA 13.2 and set CUDA_HOME to it, or install a torch built for CUDA "
                "13.0"));
}

TEST_F(Causes, ALogsToolkitGetsNothingOfThisMachines) {
  machine_.AddNvcc("13.0");
  machine_.AddInstall("cublas", "13.1.0");
  EXPECT_THAT(machine_.Say("/usr/local/cuda-11.8/bin/nvcc -c a.cu -o a.o\na.cu:1:10: fatal error: "
                           "cublas_v2.h: No such file or directory"),
              AllOf(HasAll("apt-get install libcublas-dev-11-8",
                           "not checked: the log's toolkit (CUDA 11.8)"),
                    Not(HasSubstr("/opt"))));
}

TEST_F(Causes, AnNvccThatIsRunThroughALinkIsSentToItsOwnDirectory) {
  machine_.AddNvcc("13.0");
  machine_.AddNvcc("12.4");
  machine_.links["/home/me/bin/nvcc"] = machine_.nvccs[1].file;
  EXPECT_THAT(machine_.Say("/home/me/bin/nvcc -c a.cu -o a.o\n<command-line>: fatal error: "
                           "cuda_runtime.h: No such file or directory"),
              AllOf(HasAll("cannot find the rest of its toolkit", "use CUDA 12.4"),
                    Not(HasSubstr("13.0"))));
}

TEST_F(Causes, WhatPipInstalledIsFixedWithPip) {
  const std::string error =
      "ImportError: /v/site-packages/torch/lib/libtorch_cuda.so: undefined symbol: ncclCommShrink";
  EXPECT_THAT(machine_.Say(error),
              AllOf(HasAll("older", "pip list | grep -i nccl"), Not(HasSubstr("-lnccl"))));

  const std::string file = "/v/site-packages/nvidia/nccl/lib/libnccl.so.2";
  machine_.files = {{file, ""},
                    {"/v/site-packages/torch/version.py", "cuda = '13.0'"},
                    {"/v/site-packages/torch-2.9.0.dist-info/METADATA",
                     "Requires-Dist: nvidia-nccl-cu13==2.27.7; x"}};
  EXPECT_THAT(machine_.Say(error),
              HasAll("it loads " + file, "--no-deps nvidia-nccl-cu13==2.27.7"));

  machine_.clashes = {{file, {{"nvidia-nccl-cu12", "2.21.5"}, {"nvidia-nccl-cu13", "2.27.7"}}}};
  EXPECT_THAT(machine_.Say(error), HasSubstr("pip uninstall -y nvidia-nccl-cu12 nvidia-nccl-cu13 "
                                             "&& pip install --no-deps nvidia-nccl-cu13==2.27.7"));
}

TEST_F(Causes, ATorchWithoutCudaIsReplacedAndAnUnknownOneGetsBothCauses) {
  const std::string error = "ImportError: libtorch_cuda.so: cannot open shared object file";
  EXPECT_THAT(machine_.Say(error), HasAll("either", "print(torch.version.cuda)"));
  machine_.torch = {"/v/torch", "2.9.0+cpu"};
  EXPECT_THAT(machine_.Say(error), HasSubstr("fix: install a torch that is built with CUDA"));
}

TEST_F(Causes, ALibraryOfOnlyHeadersIsGivenToTheVariableThatTheErrorNames) {
  machine_.AddInstall("cudnn_frontend", "1.9.0");
  EXPECT_THAT(machine_.Say("CMake Error at CMakeLists.txt:9 (message):\n  Could not find cuDNN "
                           "frontend API.  Set CUDNN_FRONTEND_INCLUDE_DIR.\n"),
              HasSubstr("-DCUDNN_FRONTEND_INCLUDE_DIR=/opt/cudnn_frontend-1.9.0/include"));
}

TEST_F(Causes, AKilledCompileOfAnExtensionIsToldMaxJobs) {
  machine_.files["/proc/meminfo"] = "MemTotal: 16777216 kB";
  const std::string killed = "c++: fatal error: Killed signal terminated program cc1plus\n";
  EXPECT_THAT(machine_.Say(killed + "RuntimeError: Error building extension 'e'"),
              HasAll("under `cushim run`", "export MAX_JOBS=4"));
  EXPECT_THAT(machine_.Say(killed + "make: *** [Makefile:2: a.o] Error 1"), HasSubstr("-j4"));
}

TEST_F(Causes, AFixIsInTheLanguageOfTheToolThatPrintedTheLine) {
  EXPECT_THAT(machine_.Say("    arch_list[-1] += '+PTX'"), HasSubstr("TORCH_CUDA_ARCH_LIST="));
  EXPECT_THAT(machine_.Say("CUDA_ARCHITECTURES is empty for target \"k\"."),
              HasSubstr("-DCMAKE_CUDA_ARCHITECTURES="));
}

TEST_F(Causes, AnOldNvccsOwnOptionIsNotTakenForTheHostCompilers) {
  EXPECT_THAT(machine_.Say("nvcc fatal   : Unknown option '-generate-dependencies-with-compile'"),
              AllOf(HasSubstr("nvcc does not know"), Not(HasSubstr("is an option of the host"))));
}

}  // namespace
}  // namespace cushim
