// Three files, each compiled bare and through ccache, sccache and cushim, after each kind of
// change.
//
//   cache_benchmark [ROUNDS]
//
// It needs the packages that tests/run.sh --slow fetches.
#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "tests/benchmark/measure.h"
#include "tests/support/packages.h"

namespace cushim {
namespace {

constexpr char kKernel[] = R"(#include <ATen/ATen.h>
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

constexpr char kBinding[] = R"(#include <ATen/ATen.h>
#include <torch/library.h>

at::Tensor scale(const at::Tensor& input, double factor);

TORCH_LIBRARY(extension, m) { m.def("scale", scale); }
)";

constexpr char kSmall[] = R"(#include <iostream>
#include <map>
#include <string>

int main() {
  std::map<std::string, int> counts;
  for (std::string word; std::cin >> word;) ++counts[word];
  for (const auto& [word, count] : counts) std::cout << count << ' ' << word << '\n';
}
)";

struct Subject {
  std::string file;
  const char* text;
  Words command;  // Less the paths, which change.
  int rounds;
};

enum class Change { kCold, kNone, kComment, kUnusedFlag, kPipDirectories };

constexpr const char* kChangeNames[] = {"cold", "unchanged", "comment edit", "unused flag",
                                        "new pip directories"};

// One subject through one launcher, with a cache and directories of its own.
class Lane {
 public:
  Lane(const Bench& bench, const Subject& subject, std::string name, Words launcher)
      : bench_(bench), subject_(subject), name_(std::move(name)), launcher_(std::move(launcher)) {
    MoveToNewDirectories();
  }

  const std::string& name() const { return name_; }

  // Returns the command to run then.
  Words Apply(Change change) {
    static int edits = 0;
    ++edits;
    if (change == Change::kCold) salt_ = absl::StrCat("int salt_", edits, ";\n");
    if (change == Change::kComment) comment_ = absl::StrCat("// Edit ", edits, "\n");
    if (change == Change::kUnusedFlag) flag_ = absl::StrCat("-DUNUSED_", edits);
    if (change == Change::kPipDirectories) MoveToNewDirectories();
    if (change != Change::kNone && change != Change::kUnusedFlag) {
      bench_.Write(source_, absl::StrCat(subject_.text, salt_, comment_));
      bench_.Shell("sleep 0.02");
    }
    Words command = launcher_;
    Append(command, subject_.command);
    Append(command,
           {flag_, "-I" + bench_.Path(headers_), "-c", bench_.Path(source_), "-o", "out.o"});
    return command;
  }

 private:
  void MoveToNewDirectories() {
    static int count = 10'000'000;
    source_ = absl::StrCat("pip-req-build-", ++count, "/", subject_.file);
    headers_ = absl::StrCat("pip-build-env-", count, "/include");
    bench_.Shell(absl::StrCat("mkdir pip-build-env-", count, "; ln -s ", ShellQuote(PackagesDir()),
                              "/new-torch/lib/python*/site-packages/torch/include ", headers_));
  }

  const Bench& bench_;
  const Subject& subject_;
  std::string name_;
  Words launcher_;
  std::string source_;
  std::string headers_;
  std::string salt_;
  std::string comment_;
  std::string flag_ = "-DUNUSED";
};

// Its own peak, without that of the compilers that it starts.
int OwnMegabytes(const Bench& bench, const Words& command) {
  bench.Shell(
      absl::StrCat(ShellJoin(command),
                   " & while grep VmHWM /proc/$!/status >>memory; do sleep 0.01; done; wait $!; ",
                   "tail -n 1 memory | tr -cd 0-9 >peak"));
  return LeadingNumber(os::ReadFile(bench.Path("peak")).value_or("")) / 1024;
}

void Compare(const Bench& bench, const Subject& subject) {
  std::vector<Lane> lanes = {{bench, subject, "bare", {}},
                             {bench, subject, "ccache", {"ccache"}},
                             {bench, subject, "sccache", {"sccache"}},
                             {bench, subject, "cushim", {Bench::Tool("cushim")}}};
  std::printf("%s: seconds, and how many times as fast as bare (median of %d)\n",
              subject.file.c_str(), subject.rounds);
  double bare_ms = 0;
  for (const Change change : {Change::kCold, Change::kNone, Change::kComment, Change::kUnusedFlag,
                              Change::kPipDirectories}) {
    // No change makes a difference to the bare compiler.
    const size_t first = change == Change::kCold ? 0 : 1;
    std::vector<Contestant> contestants(lanes.size() - first);
    for (size_t i = 0; i < contestants.size(); ++i) {
      contestants[i].name = lanes[first + i].name();
      contestants[i].prepare = [&, i] { contestants[i].command = lanes[first + i].Apply(change); };
    }
    bench.Measure(contestants, change == Change::kNone ? subject.rounds * 3 : subject.rounds, ".");
    if (change == Change::kCold) bare_ms = contestants[0].median_ms;
    std::printf("  %-20s", kChangeNames[static_cast<size_t>(change)]);
    for (const Contestant& contestant : contestants)
      std::printf("  %s %.4f (%.3f)", contestant.name.c_str(), contestant.median_ms / 1000,
                  bare_ms / contestant.median_ms);
    std::printf("\n");
    std::fflush(stdout);
  }
  std::printf("  cushim's own memory: %d MB\n",
              OwnMegabytes(bench, lanes.back().Apply(Change::kComment)));
}

void Run(int rounds) {
  Bench bench;
  const std::string packages = PackagesDir();
  bench.env.Set("PATH", absl::StrCat(packages, "/new-tools/bin:", bench.env.Get("PATH")));
  // Else ccache would not trust a file that was written just now.
  bench.env.Set("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
  bench.env.Set("SCCACHE_SERVER_UDS", bench.Path("sccache.socket"));
  bench.env.Set("SCCACHE_IDLE_TIMEOUT", "300");
  bench.Shell("sccache --start-server >/dev/null 2>&1");
  bench.env.Set("TMPDIR", bench.Path(""));
  // As torch.utils.cpp_extension writes them for flash-attention.
  const Words nvcc = {packages + "/cuda12/bin/nvcc",
                      "-MD",
                      "-MF",
                      "out.o.d",
                      "-D__CUDA_NO_HALF_OPERATORS__",
                      "--expt-relaxed-constexpr",
                      "--compiler-options",
                      "-fPIC",
                      "-O3",
                      "-std=c++20",
                      "-U__CUDA_NO_HALF_OPERATORS__",
                      "--expt-extended-lambda",
                      "--use_fast_math",
                      "-gencode",
                      "arch=compute_80,code=sm_80",
                      "-gencode",
                      "arch=compute_90,code=sm_90",
                      "--threads",
                      "4"};
  const Words gxx = {"g++", "-MMD", "-MF", "out.o.d", "-O2", "-fPIC", "-std=c++20"};
  Compare(bench, {"small.cpp", kSmall, gxx, rounds * 10 + 1});
  Compare(bench, {"binding.cpp", kBinding, gxx, rounds});
  Compare(bench, {"kernel.cu", kKernel, nvcc, rounds});
  bench.Shell("sccache --stop-server");
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) {
  cushim::Run(std::max(argc > 1 ? cushim::LeadingNumber(argv[1]) : 3, 1));
}
