// A real PyTorch extension file by nvcc: bare, through plain ccache and through cushim, cold and
// warm.
//
//   cache_benchmark [ROUNDS]
//
// It needs the packages that tests/run.sh fetches.
#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "tests/benchmark/measure.h"
#include "tests/support/packages.h"

namespace cushim {
namespace {

constexpr char kSource[] = R"(#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>

__global__ void scale_kernel(float* data, float factor, int64_t size) {
  const int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) data[i] *= factor;
}

at::Tensor scale(const at::Tensor& input, double factor) {
  at::Tensor output = input.clone();
  scale_kernel<<<(output.numel() + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
      output.data_ptr<float>(), factor, output.numel());
  return output;
}
)";

// Two runs of one long compile can differ by more than any launcher adds. So nvcc is run through
// this script, and each call is also compared with the compile inside it.
constexpr char kTimedNvcc[] = R"(#!/bin/bash
start=${EPOCHREALTIME/./}
"$REAL_NVCC" "$@" || exit
echo $(((${EPOCHREALTIME/./} - start) / 1000)) >>"$HOME/nvcc-times"
)";

// The longest run of nvcc since the last call. The others only preprocess, or ask for a version.
double TakeCompileTime(const Bench& bench) {
  const std::string file = bench.Path("home/nvcc-times");
  int longest = 0;
  for (const absl::string_view line : absl::StrSplit(os::ReadFile(file).value_or(""), '\n'))
    longest = std::max(longest, LeadingNumber(line));
  os::Remove(file);
  return longest;
}

// As torch.utils.cpp_extension writes it, with either spelling of the depfile's options.
Words Command(const Bench& bench, const std::string& launcher, bool short_spelling = false) {
  const std::string packages = PackagesDir();
  Words command = {launcher,
                   bench.Path("timed/nvcc"),
                   short_spelling ? "-MD" : "--generate-dependencies-with-compile",
                   short_spelling ? "-MF" : "--dependency-output",
                   "scale.o.d",
                   "-I" + packages + "/libtorch/include",
                   "-c",
                   "scale.cu",
                   "-o",
                   "scale.o",
                   "-D__CUDA_NO_HALF_OPERATORS__",
                   "--expt-relaxed-constexpr",
                   "--compiler-options",
                   "'-fPIC'",
                   "-DTORCH_EXTENSION_NAME=scale",
                   "-gencode=arch=compute_80,code=sm_80",
                   "-std=c++17"};
  std::erase(command, "");
  return command;
}

void Run(int rounds) {
  Bench bench;
  bench.env.Set("REAL_NVCC", PackagesDir() + "/cuda12/bin/nvcc");
  bench.Write("scale.cu", kSource);
  bench.Write("timed/nvcc", kTimedNvcc);
  bench.Shell("chmod +x timed/nvcc; sleep 2");  // ccache does not trust a file that was written
                                                // this second.
  const auto clear = [&] { bench.Shell("ccache -C"); };
  const std::string cushim = Bench::Tool("cushim");

  std::vector<Contestant> cold = {
      {"bare nvcc", Command(bench, "")},
      {"plain ccache", Command(bench, "ccache"), clear},
      {"plain ccache, respelled by hand", Command(bench, "ccache", true), clear},
      {"cushim", Command(bench, cushim), clear}};
  for (Contestant& contestant : cold) contestant.inner_ms = [&] { return TakeCompileTime(bench); };
  bench.Measure(cold, rounds, ".");
  std::vector<Contestant> warm(cold.begin() + 1, cold.end());
  for (Contestant& contestant : warm) {
    contestant.prepare = nullptr;
    contestant.inner_ms = nullptr;
    bench.Shell(ShellJoin(contestant.command));
  }
  bench.Measure(warm, rounds, ".");

  for (const auto& [title, contestants] : {std::pair("Cold", &cold), std::pair("Warm", &warm)}) {
    std::printf("%s (median of %d, and ratio to bare nvcc)\n", title, rounds);
    for (const Contestant& contestant : *contestants) {
      std::printf("  %-32s %8.3f s  %7.4f", contestant.name.c_str(), contestant.median_ms / 1000,
                  contestant.median_ms / cold[0].median_ms);
      if (contestant.inner_ms)
        std::printf("  %.4f times the compile inside it", contestant.median_ratio);
      std::printf("\n");
    }
  }
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) {
  cushim::Run(std::max(argc > 1 ? cushim::LeadingNumber(argv[1]) : 5, 1));
}
