// Causes that come down to the C++ standard.

#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/naming.h"
#include "lib/locate/nvcc.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The fix that sets the C++ `standard`, such as "17", for CUDA sources if `for_nvcc` and otherwise
// for C++ sources.
std::string StandardFix(const std::string& standard, bool for_nvcc,
                        const DiagnosisContext& context) {
  const std::string entry = for_nvcc ? "CMAKE_CUDA_STANDARD" : "CMAKE_CXX_STANDARD";
  // A -std that the cache does not account for comes from the project's own files. Those overrule
  // the cache, so -D would not help.
  const bool is_set_by_project = context.build().is_cmake &&
                                 context.Arguments().HasMatch("^-std=") &&
                                 CacheValue(context.machine().WholeCMakeCache(), entry).empty();
  if (is_set_by_project)
    return Phrase({.flags = absl::StrCat("where the standard is set, write: set(", entry, " ",
                                         standard, ")")},
                  context);
  const char* meson_option = for_nvcc ? "-Dcuda_std" : "-Dcpp_std";
  return Phrase({.cmake = {absl::StrCat("-D", entry, "=", standard)},
                 .meson = {absl::StrCat(meson_option, "=c++", standard)},
                 .flags = absl::StrCat("make the standard: -std=c++", standard)},
                context);
}

// The last standard that the command names, such as "17"; empty if it names none.
std::string GivenStandard(const DiagnosisContext& context) {
  std::string last;
  for (const std::string& value : context.Arguments().ValuesOf("--?std(?:=|$)")) {
    const std::string standard = FirstMatch(value, R"(^(?:c|gnu)\+\+(\w+))");
    if (!standard.empty()) last = standard;
  }
  return last;
}

// For a header that demands a newer standard. Empty if the message names none of NVIDIA's libraries
// or PyTorch, and the command is not nvcc's.
Diagnosis OldStandard(const Match& match, DiagnosisContext& context) {
  const std::string who =
      FirstMatch(context.message().text, R"((CUB|Thrust|libcu\+\+|CCCL|PyTorch|ATen))");
  if (who.empty() && !context.MayBeNvcc()) return std::nullopt;
  const std::string given = GivenStandard(context);
  // PyTorch's headers are also included by plain C++ files. If the command is unknown, the fix is
  // for those.
  const bool may_be_host_code = !context.Arguments().known() && IsOneOf(who, {"PyTorch", "ATen"});
  const bool for_nvcc = context.MayBeNvcc() && !may_be_host_code;
  const std::string subject = who.empty() ? "a header" : who;
  const std::string used = given.empty() ? "an older standard" : "C++" + given;
  Finding finding = {.id = FindingId::kLanguageStandard,
                     .message = absl::StrCat(subject, " needs C++", match["standard"],
                                             ", and the build uses ", used),
                     .fix = StandardFix(match["standard"], for_nvcc, context),
                     .stage = Stage::kCompile};
  if (for_nvcc) finding.evidence = {DescribeNvcc(context)};
  return finding;
}

// For a standard that nvcc refuses. The fix is a toolkit that has it, or else the newest standard
// that this one has. `is_gnu` says that the command asks for a dialect such as gnu++17, where nvcc
// takes only c++17.
Finding RefusedStandard(const std::string& refused, bool is_gnu, DiagnosisContext& context) {
  const auto has_it = [&](const Nvcc& nvcc) {
    return absl::c_linear_search(nvcc.standards, refused);
  };
  const Nvcc& nvcc = context.nvcc();
  Finding finding = {.id = FindingId::kLanguageStandard,
                     .message = absl::StrCat("the build's nvcc does not accept C++", refused,
                                             " as it is asked for"),
                     .fix = "use a newer toolkit and a CMake that knows it, or an older standard",
                     .stage = Stage::kCompile};
  if (!nvcc.standards.empty())
    finding.evidence = {
        absl::StrCat(Describe(nvcc), " accepts c++", absl::StrJoin(nvcc.standards, ", c++"))};
  if (is_gnu && has_it(nvcc)) {
    finding.fix = StandardFix(refused, /*for_nvcc=*/true, context);
  } else if (const Nvcc* other = context.OtherToolkit(has_it)) {
    finding.fix = UseToolkit(*other, context);
  } else if (!nvcc.standards.empty()) {
    finding.fix = StandardFix(nvcc.standards.back(), /*for_nvcc=*/true, context);
  }
  return finding;
}

Diagnosis NvccRefusesStandard(const Match& match, DiagnosisContext& context) {
  return RefusedStandard(match["standard"], match["dialect"] == "gnu", context);
}

// CMake prints the same whether it is nvcc that lacks the standard, or CMake itself.
Diagnosis CMakeLacksDialect(const Match& match, DiagnosisContext& context) {
  const std::string standard = match["standard"];
  const Words& accepted = context.nvcc().standards;
  if (!accepted.empty() && !absl::c_linear_search(accepted, standard)) {
    Finding refused = RefusedStandard(standard, /*is_gnu=*/false, context);
    refused.stage = Stage::kConfigure;
    return refused;
  }
  Finding finding = {
      .id = FindingId::kLanguageStandard,
      .message = absl::StrCat("either CMake or nvcc is too old for C++", standard, " in CUDA code"),
      .fix = "use a newer CMake, such as that of: pip install --upgrade cmake",
      .stage = Stage::kConfigure};
  if (!accepted.empty()) {
    finding.message = absl::StrCat("this CMake is too old to ask nvcc for C++", standard);
    finding.evidence = {absl::StrCat(Describe(context.nvcc()), " accepts c++", standard)};
  }
  return finding;
}

Findings PredictRefusedStandard(DiagnosisContext& context) {
  if (!context.runs_nvcc()) return {};
  const std::string given = GivenStandard(context);
  if (given.empty()) return {};
  // The host compiler may be given a standard of its own.
  for (const std::string& option : context.invocation()->host_options) {
    if (absl::StrContains(option, "std=")) return {};
  }
  const Words& known = context.nvcc().standards;
  if (known.empty() || absl::c_linear_search(known, given)) return {};
  return {RefusedStandard(given, /*is_gnu=*/false, context)};
}

}  // namespace

Family StandardCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"((?:(?:CUB|Thrust|libcu\+\+|CCCL) requires (?:at least )?|#error .*(?:need|ISO) )C\+\+ ?(?:20)?(?P<standard>\d\d))",
       OldStandard},
      {Scope::kInError, R"(#error.*?C\+\+ ?(?P<standard>\d\d) (?:or later|is required))",
       OldStandard},
      {Scope::kInError,
       R"(Value '(?P<dialect>c|gnu)\+\+(?P<standard>\w+)' is not defined for option 'std')",
       NvccRefusesStandard},
      {Scope::kInError, R"(requires the language dialect "CUDA(?P<standard>\d+))",
       CMakeLacksDialect},
  };
  return {.rows = kRows, .predict_command = PredictRefusedStandard};
}

}  // namespace cushim
