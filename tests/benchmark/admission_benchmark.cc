// Builds that do not fit into a small machine, and one that leaves cores idle, bare and with
// cushim.
//
//   admission_benchmark [ROUNDS]
//
// It needs user namespaces, and the packages that tests/run.sh --slow fetches.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "tests/benchmark/measure.h"
#include "tests/support/packages.h"

namespace cushim {
namespace {

// g++ takes about 300 MB for this.
constexpr char kTemplates[] = R"(#include <utility>
template <int N> struct T { static constexpr long v[] = {N, N + 1}; long a = v[0]; T<N - 1>* n; int f() { return N; } };
template <std::size_t... I> long All(std::index_sequence<I...>) { long s[] = {sizeof(T<I>)...}; return s[1]; }
long Go() { return All(std::make_index_sequence<52000>()); }
)";

constexpr char kExtension[] = R"(#include <ATen/ATen.h>
__global__ void Scale(float* data, float factor) { data[threadIdx.x] *= factor; }
void Run(at::Tensor& tensor) { Scale<<<1, 256>>>(tensor.data_ptr<float>(), 2); }
)";

constexpr char kSort[] = R"(#include <thrust/device_vector.h>
#include <thrust/sort.h>
void Sort(thrust::device_vector<float>& keys, thrust::device_vector<int>& values) {
  thrust::sort_by_key(keys.begin(), keys.end(), values.begin());
}
)";

// Twelve copies of a source in `dir`, each compiled by `compiler`.
void WriteProject(const Bench& bench, const std::string& dir, const std::string& extension,
                  const char* text, const std::string& compiler) {
  std::string objects;
  for (int i = 0; i < 12; ++i) {
    bench.Write(absl::StrCat(dir, "/f", i, extension), text);
    absl::StrAppend(&objects, " f", i, ".o");
  }
  bench.Write(dir + "/Makefile", absl::StrCat("all:", objects, "\n%.o: %", extension, "\n\t@$(L) ",
                                              compiler, " -c $< -o $@\n"));
}

void PrintRatios(const std::string& title, const std::vector<Contestant>& contestants,
                 double base_ms) {
  std::printf("%s\n", title.c_str());
  for (const Contestant& contestant : contestants)
    std::printf("  %-16s %7.2f s  %.3f\n", contestant.name.c_str(), contestant.median_ms / 1000,
                contestant.median_ms / base_ms);
  std::fflush(stdout);
}

// Each run is a first build, with no cache and no known peak.
void CompareOnSmallMachine(const Bench& bench, const std::string& dir, int megabytes, int rounds) {
  const auto make = [&](const std::string& name, const std::string& arguments, int status) {
    const std::string script =
        absl::StrCat(ShellQuote(Bench::Tool("small_machine")), " ", megabytes, " make -Bs ",
                     arguments, " 2>>", ShellQuote(name));
    return Contestant{name, {"sh", "-c", script}, [&] { bench.Shell("rm -rf ~/.cache"); }, status};
  };
  const std::string launcher = ShellQuote(ShellQuote(Bench::Tool("cushim")) + " cache=off");
  std::vector<Contestant> contestants = {make("bare -j2", "-j2", 0), make("bare -j3", "-j3", 0),
                                         make("bare -j12, dies", "-j12", 1),
                                         make("cushim -j12", "-j12 L=" + launcher, 0)};
  bench.Measure(contestants, rounds, dir);
  PrintRatios(absl::StrCat(dir, " on ", megabytes, " MB, against the best bare build"), contestants,
              std::min(contestants[0].median_ms, contestants[1].median_ms));
  const std::string messages = os::ReadFile(bench.Path(dir + "/cushim -j12")).value_or("");
  for (const std::string& line : AllMatches(messages, "(peak .* killed)"))
    std::printf("  with cushim: %s\n", line.c_str());
}

void CompareThreads(const Bench& bench, const std::string& nvcc, int rounds) {
  bench.Write("sort.cu", kSort);
  Words command = {nvcc, "-O3", "-c", "sort.cu"};
  for (const int number : {70, 75, 80, 86, 89, 90})
    command.push_back(absl::StrCat("-gencode=arch=compute_", number, ",code=sm_", number));
  Words launched = {Bench::Tool("cushim")};
  Append(launched, command);
  std::vector<Contestant> contestants = {
      {"bare", command},
      {"cushim", launched, [&] { bench.Shell("rm -rf ~/.cache; ccache -C >/dev/null"); }}};
  bench.Measure(contestants, rounds, ".");
  PrintRatios("six architectures, cold", contestants, contestants[0].median_ms);
}

void CompareWithAmpleMemory(const Bench& bench, const std::string& dir, int rounds) {
  const auto make = [&](const std::string& setting) {
    const std::string launcher =
        absl::StrCat("L=", ShellQuote(Bench::Tool("cushim")), " cache=off ", setting);
    return Contestant{setting, {"make", "-Bs", "-j12", launcher}};
  };
  std::vector<Contestant> contestants = {make("memory=off"), make("memory=auto")};
  bench.Measure(contestants, rounds, dir);
  PrintRatios(dir + " with ample memory", contestants, contestants[0].median_ms);
}

void Run(int rounds) {
  const Bench bench;
  const std::string nvcc = PackagesDir() + "/cuda12/bin/nvcc";
  const Words torch = os::Glob(PackagesDir(), "new-torch/lib/python*/site-packages/torch/include");
  WriteProject(bench, "templates", ".cpp", kTemplates, "g++ -std=c++17");
  WriteProject(bench, "extension", ".cu", kExtension,
               ShellJoin({nvcc, "-std=c++20", "-arch=sm_80", "--expt-relaxed-constexpr",
                          "-I" + torch.at(0)}));
  CompareOnSmallMachine(bench, "templates", 1000, rounds);
  CompareWithAmpleMemory(bench, "templates", rounds * 3);
  CompareThreads(bench, nvcc, rounds);
  CompareOnSmallMachine(bench, "extension", 4300, 1);
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) {
  cushim::Run(std::max(argc > 1 ? cushim::LeadingNumber(argv[1]) : 3, 1));
}
