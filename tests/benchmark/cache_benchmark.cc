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

// As torch.utils.cpp_extension writes it, with either spelling of the depfile's options.
Words Command(const std::string& launcher, bool short_spelling = false) {
  const std::string packages = PackagesDir();
  Words command = {launcher,
                   packages + "/cuda12/bin/nvcc",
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
  const Bench bench;
  bench.Write("scale.cu", kSource);
  bench.Shell("sleep 2");  // ccache does not trust a file that was written this second.
  const auto clear = [&] { bench.Shell("ccache -C"); };
  const std::string cushim = Bench::Tool("cushim");

  std::vector<Contestant> cold = {
      {"bare nvcc", Command("")},
      {"plain ccache", Command("ccache"), clear},
      {"plain ccache, respelled by hand", Command("ccache", true), clear},
      {"cushim", Command(cushim), clear}};
  bench.Measure(cold, rounds, ".");
  std::vector<Contestant> warm(cold.begin() + 1, cold.end());
  for (Contestant& contestant : warm) {
    contestant.prepare = nullptr;
    bench.Shell(ShellJoin(contestant.command));
  }
  bench.Measure(warm, rounds, ".");

  for (const auto& [title, contestants] : {std::pair("Cold", &cold), std::pair("Warm", &warm)}) {
    std::printf("%s (median of %d, and ratio to bare nvcc)\n", title, rounds);
    for (const Contestant& contestant : *contestants) {
      std::printf("  %-32s %8.3f s  %7.4f\n", contestant.name.c_str(), contestant.median_ms / 1000,
                  contestant.median_ms / cold[0].median_ms);
    }
  }
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) {
  cushim::Run(std::max(argc > 1 ? cushim::LeadingNumber(argv[1]) : 5, 1));
}
