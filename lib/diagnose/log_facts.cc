#include "lib/diagnose/log_facts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/diagnose/pattern.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kLongestErrorLine = 300;

Stage StageOfError(absl::string_view line) {
  if (HasMatch(line, R"(CMake Error|meson\.build|configure: error)")) return Stage::kConfigure;
  if (HasMatch(line, "ImportError|OSError|loading shared|symbol lookup")) return Stage::kLoad;
  if (HasMatch(line, R"(undefined reference|relocation|\b(?:ld|ld\.\w+|collect2|nvlink|mold)\b)"))
    return Stage::kLink;
  return HasMatch(line, R"(\d\)?: (?:fatal )?error|nvcc|ptxas)") ? Stage::kCompile
                                                                 : Stage::kUnknown;
}

}  // namespace

void LogFacts::AddLine(absl::string_view line) {
  static const re2::LazyRE2 kVersion = {
      R"((?:CUDA compiler identification is NVIDIA|Cuda compilation tools, release|CUDA detected:|detected CUDA version \(|\(nvcc) ?(\d+\.\d+))",
      RE2::Latin1};
  static const re2::LazyRE2 kNvcc = {R"((?:^|[\s'"=])(/[^\s'":]*/nvcc)\b)", RE2::Latin1};
  static const re2::LazyRE2 kInPath = {R"(/cuda[-/](\d+\.\d+)/(?:bin|include|targets)/)",
                                       RE2::Latin1};
  static const re2::LazyRE2 kTorch = {
      R"((?:PyTorch \(|binaries were compiled with Cuda )(\d+\.\d+))", RE2::Latin1};
  static const re2::LazyRE2 kError = {
      R"((?i)(?:^|[\s:])(?:\w*error(?: \w+)? *:|fatal +:|CMake Error|undefined (?:reference|symbol))|)"
      R"(ld: (?:cannot|failed) |: \*\*\* |^#error |relocation truncated)",
      RE2::Latin1};
  // These only pass on a failure, and pip prints them above the output that has it.
  static const re2::LazyRE2 kRelay = {
      R"(subprocess-exited-with-error|Command errored out|warning:)", RE2::Latin1};
  const re2::StringPiece text(line.data(), line.size());
  system = std::max(system, BuildSystemOfLine(line));
  uses_find_cuda = uses_find_cuda || absl::StrContains(line, "Building NVCC ");
  if (RE2::PartialMatch(text, *kVersion)) RE2::PartialMatch(text, *kVersion, &cuda_version);
  if (cuda_version.empty() && absl::StrContains(line, "/cuda"))
    RE2::PartialMatch(text, *kInPath, &cuda_version);
  if (nvcc.empty() && absl::StrContains(line, "/nvcc")) RE2::PartialMatch(text, *kNvcc, &nvcc);
  if (absl::StrContains(line, "orch")) RE2::PartialMatch(text, *kTorch, &torch_cuda_version);
  if (std::exchange(wants_next_line_, false))
    absl::StrAppend(&first_error, " ", line.substr(0, kLongestErrorLine));
  if (!first_error.empty() || !RE2::PartialMatch(text, *kError) || RE2::PartialMatch(text, *kRelay))
    return;
  first_error = std::string(line.substr(0, kLongestErrorLine));
  first_error_stage = StageOfError(line);
  wants_next_line_ = absl::StrContains(line, "CMake Error") && absl::EndsWith(line, ":");
}

}  // namespace cushim
