#include "lib/explain/log_facts.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/util/pattern.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Sets `value` from the pattern's group, if the line has a match.
void Capture(re2::StringPiece line, const re2::LazyRE2& pattern, std::string& value) {
  // Asking for no group is many times as fast, and few lines match.
  if (RE2::PartialMatch(line, *pattern)) RE2::PartialMatch(line, *pattern, &value);
}

bool NamesInstall(absl::string_view variable) {
  return absl::c_any_of(Libraries(), [&](const Library& library) {
    return absl::c_any_of(VariablesOf(library),
                          [&](const Variable& each) { return each.name == variable; });
  });
}

}  // namespace

void LogFacts::AddLine(absl::string_view line) {
  static const re2::LazyRE2 kOfInterest = {
      R"((?i)cuda|nvcc|torch|\.cu|\.py|extension|_(?:root|dir|path|home|library|jobs)|error:)",
      RE2::Latin1};
  static const re2::LazyRE2 kVersion = {
      R"((?:CUDA compiler identification is NVIDIA|Cuda compilation tools, release|CUDA detected:|detected CUDA version \(|\(nvcc|Found CUDA(?:Toolkit)?: .*version ") ?(\d+\.\d+))",
      RE2::Latin1};
  static const re2::LazyRE2 kNvcc = {R"((?:^|[\s'"=])(/[^\s'":]*/nvcc)(?:[\s'":]|$))", RE2::Latin1};
  static const re2::LazyRE2 kVersionedRoot = {
      R"((/[^\s'":=]*/cuda[-/]\d+\.\d+)/(?:bin|include|targets|lib))", RE2::Latin1};
  static const re2::LazyRE2 kFoundRoot = {
      R"(Found CUDA(?:Toolkit)?: (/[^\s;]+?)(?:/targets/\S+|/include\S*)? +\()", RE2::Latin1};
  static const re2::LazyRE2 kTorchsCuda = {
      R"((?:PyTorch \(|binaries were compiled with Cuda )(\d+\.\d+))", RE2::Latin1};
  static const re2::LazyRE2 kHostCompiler = {R"( (?:-ccbin|--compiler-bindir)[= ]"?([^\s"]+))",
                                             RE2::Latin1};
  static const re2::LazyRE2 kCudaSource = {R"(\bnvcc\b|\.cu\b|CUDA object|cudafe1)", RE2::Latin1};
  static const re2::LazyRE2 kClangCuda = {
      R"(--cuda-(?:gpu-arch|path)|clang[\w+-]*: error: (?:fatbinary|ptxas)|CUDA compiler identification is Clang)",
      RE2::Latin1};
  static const re2::LazyRE2 kTorchBuild = {
      R"(MAX_JOBS|TORCH_EXTENSION_NAME|cpp_extension|torch_extensions|Error (?:building|compiling objects for) extension|-packages/torch/include)",
      RE2::Latin1};
  static const re2::LazyRE2 kPython = {R"(File ".*\.py"|(?:Import|OS|Runtime)Error:)", RE2::Latin1};
  static const re2::LazyRE2 kAssignment = {
      R"re((?:-D|\b)([A-Z][A-Za-z]*_[A-Z_]+)(?::[A-Z]+)? ?[=:] *["']?([/~][^\s"';]*))re",
      RE2::Latin1};

  re2::StringPiece text(line.data(), line.size());
  // A build system may drive another, as CMake drives make, and the outer one has the higher id.
  system = std::max(system, BuildSystemOfLine(line));
  // One search spares most lines all the searches below.
  if (!RE2::PartialMatch(text, *kOfInterest)) return;
  uses_find_cuda = uses_find_cuda || absl::StrContains(line, "Building NVCC ");
  compiles_cuda = compiles_cuda || RE2::PartialMatch(text, *kCudaSource);
  clang_compiles_cuda = clang_compiles_cuda || RE2::PartialMatch(text, *kClangCuda);
  builds_with_torch = builds_with_torch || RE2::PartialMatch(text, *kTorchBuild);
  runs_python = runs_python || RE2::PartialMatch(text, *kPython);
  Capture(text, kVersion, cuda_version);
  Capture(text, kTorchsCuda, torch_cuda_version);
  Capture(text, kHostCompiler, host_compiler);
  // The first nvcc in the log is kept, whereas a later line replaces the three facts above.
  if (nvcc.empty()) Capture(text, kNvcc, nvcc);
  // A compiler link of cushim's does not show which toolkit it leads to.
  if (absl::StrContains(nvcc, "cushim/links/")) nvcc.clear();
  Capture(text, kFoundRoot, toolkit_root);
  if (toolkit_root.empty()) Capture(text, kVersionedRoot, toolkit_root);
  if (cuda_version.empty() && !toolkit_root.empty())
    cuda_version = FirstMatch(toolkit_root, R"((\d+\.\d+)$)");
  std::string name;
  std::string value;
  while (RE2::FindAndConsume(&text, *kAssignment, &name, &value)) {
    if (NamesInstall(name)) variables[name] = value;
  }
}

}  // namespace cushim
