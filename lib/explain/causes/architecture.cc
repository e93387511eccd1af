// Causes that come down to the GPU architectures that the build asks for.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/nvcc.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The architectures that the command's options name, such as "75" and "90a".
Words AskedArchitectures(const DiagnosisContext& context) {
  Words asked;
  for (const std::string& value : context.Arguments().ValuesOf(
           "(?:-arch|-code|-gencode|--gpu-architecture|--gpu-code|--generate-code)(?:=|$)")) {
    for (const std::string& each : AllMatches(value, R"((?:sm|compute|lto)_(\d+[af]?))"))
      AddOnce(asked, each);
  }
  return asked;
}

bool CanBuildFor(const Nvcc& nvcc, const std::string& architecture) {
  return absl::c_linear_search(nvcc.architectures, architecture);
}

// "7.5" for "75", as PyTorch and OpenCV write it.
std::string WithDot(std::string architecture) {
  const size_t digits = std::min(architecture.find_first_of("af"), architecture.size());
  if (digits > 1) architecture.insert(digits - 1, ".");
  return architecture;
}

// nvcc's flags for the `wanted` architectures. The command's own -gencode flags stay if they name
// only wanted ones, since they say which architectures get PTX.
Words ArchitectureFlags(const DiagnosisContext& context, const Words& wanted) {
  Words flags;
  Words missing = wanted;
  for (const std::string& value :
       context.Arguments().ValuesOf("(?:-gencode|--generate-code)(?:=|$)")) {
    const Words named = AllMatches(value, R"(_(\d+[af]?))");
    const auto is_wanted = [&](const std::string& each) {
      return absl::c_linear_search(wanted, each);
    };
    if (!absl::c_all_of(named, is_wanted)) continue;
    AddOnce(flags, absl::StrCat("-gencode=", value));
    for (const std::string& each : named) std::erase(missing, each);
  }
  if (flags.empty() && wanted.size() == 1) return {absl::StrCat("-arch=sm_", wanted[0])};
  for (const std::string& each : missing)
    flags.push_back(absl::StrCat("-gencode=arch=compute_", each, ",code=sm_", each));
  return flags;
}

// Reduces a list such as "70-real;80" or "7.0 8.0+PTX" to its wanted items, each with its suffix.
// Adds the wanted ones that the list lacks, written as "7.5" if `with_dots`.
std::string WantedOf(const std::string& list, const Words& wanted, bool with_dots) {
  Words kept;
  Words lacking = wanted;
  for (const std::string& item : AllMatches(list, R"(([^;, ]+))")) {
    const std::string dotted = FirstMatch(item, R"(^([\d.]+[af]?))");
    const std::string number = absl::StrReplaceAll(dotted, {{".", ""}});
    if (absl::c_linear_search(wanted, number)) kept.push_back(item);
    std::erase(lacking, number);
  }
  for (const std::string& each : lacking) kept.push_back(with_dots ? WithDot(each) : each);
  return absl::StrJoin(kept, ";");
}

// Gives the build the `wanted` architectures. `instead_of` is one that it must lose, or empty.
std::string ArchitectureFix(const Words& wanted, const std::string& instead_of,
                            const DiagnosisContext& context) {
  const std::string torch_list(context.env().Get("TORCH_CUDA_ARCH_LIST"));
  Change change = {
      .cmake = {absl::StrCat("-DCMAKE_CUDA_ARCHITECTURES=", absl::StrJoin(wanted, ";"))},
      .setuptools = absl::StrCat("choose the architectures: export TORCH_CUDA_ARCH_LIST=",
                                 ShellQuote(WantedOf(torch_list, wanted, /*with_dots=*/true))),
      .flags = absl::StrCat("make nvcc's architecture flags: ",
                            ShellJoin(ArchitectureFlags(context, wanted)))};
  // FindCUDA does not read CMAKE_CUDA_ARCHITECTURES.
  if (context.UsesFindCuda()) change.cmake.clear();
  const bool has_own_cache = context.invocation() != nullptr && context.build().is_cmake;
  if (instead_of.empty() || !has_own_cache) return Phrase(change, context);

  // Projects have their own variables for this, so the fix changes each cache entry that is named
  // like CUDA_ARCH and holds the refused architecture. With no such entry, it speaks of flags.
  const std::string mention = absl::StrCat(R"((?:^|[^\d.])(?:)", instead_of, "|",
                                           RE2::QuoteMeta(WithDot(instead_of)), R"()(?:\D|$))");
  change.cmake.clear();
  for (const auto& [name, value] : context.machine().WholeCMakeCache()) {
    if (!absl::StrContains(name, "CUDA_ARCH") || !HasMatch(value, mention)) continue;
    const bool with_dots = absl::StrContains(value, ".");
    change.cmake.push_back(absl::StrCat("-D", name, "=", WantedOf(value, wanted, with_dots)));
  }
  return Phrase(change, context);
}

Finding Unsupported(std::string message, Stage stage = Stage::kCompile) {
  return {.id = FindingId::kUnsupportedArchitecture, .message = std::move(message), .stage = stage};
}

// The one of `known` to build for in place of `refused`: its new name if it was renamed, else the
// newest that is not newer than it, else the oldest.
std::string NearestArchitecture(const Words& known, int refused) {
  // CUDA 13 renamed sm_101 to sm_110.
  if (refused == 101 && absl::c_linear_search(known, "110")) return "110";
  int nearest = LeadingNumber(known.front());
  for (const std::string& each : known) {
    if (LeadingNumber(each) <= refused) nearest = LeadingNumber(each);
  }
  return absl::StrCat(nearest);
}

// For a log whose nvcc is not on this machine, or refused an architecture that this machine's has.
Finding RefusedByOtherNvcc(const std::string& refused, DiagnosisContext& context) {
  Finding finding = Unsupported(absl::StrCat("the build's nvcc cannot build for sm_", refused));
  finding.fix =
      "use a toolkit that lists it in `nvcc --list-gpu-arch`, or remove it from "
      "CMAKE_CUDA_ARCHITECTURES, TORCH_CUDA_ARCH_LIST or the -gencode flags";
  const auto has_it = [&](const Nvcc& nvcc) { return CanBuildFor(nvcc, refused); };
  if (const Nvcc* other = context.OwnOrOtherToolkit(has_it)) {
    finding.evidence = {absl::StrCat("on this machine, ", Describe(*other), " can")};
    finding.fix = UseToolkit(*other, context);
  }
  return finding;
}

// The message for an nvcc whose architectures are known. It gives their range, but lists them all
// if the refused one `is_in_range`.
std::string DescribeRefusal(const std::string& refused, bool is_in_range,
                            DiagnosisContext& context) {
  const Nvcc& nvcc = context.nvcc();
  const Words& known = nvcc.architectures;
  std::string subject = absl::StrCat("this nvcc (CUDA ", nvcc.version, ")");
  if (context.NvccIsAGuess())
    subject = absl::StrCat("the build's nvcc, like this machine's (CUDA ", nvcc.version, "),");
  std::string supported =
      absl::StrCat(LeadingNumber(known.front()), " to ", LeadingNumber(known.back()));
  if (is_in_range) supported = absl::StrJoin(known, " ");
  return absl::StrCat(subject, " cannot build for sm_", refused, "; it supports ", supported);
}

// Empty unless this machine's nvcc is known to lack the architecture. If the architecture is too
// new for it, the fix is another toolkit that has it. If it was dropped, or there is no such
// toolkit, the fix changes the build's architectures.
Diagnosis RefusedByThisNvcc(const std::string& refused, DiagnosisContext& context) {
  const Words& known = context.nvcc().architectures;
  if (known.empty() || CanBuildFor(context.nvcc(), refused)) return std::nullopt;

  const int number = LeadingNumber(refused);
  const int oldest = LeadingNumber(known.front());
  const int newest = LeadingNumber(known.back());
  const std::string nearest = NearestArchitecture(known, number);
  // `nearest` is greater than the number only if that is too old, or was renamed as sm_101 was.
  const bool was_dropped = number < oldest || LeadingNumber(nearest) > number;
  const bool is_in_range = oldest <= number && number <= newest;
  const bool was_renamed = was_dropped && is_in_range;
  Finding finding = Unsupported(DescribeRefusal(refused, is_in_range, context));
  const Nvcc* other =
      context.OtherToolkit([&](const Nvcc& each) { return CanBuildFor(each, refused); });
  finding.evidence = {DescribeNvcc(context)};
  if (other != nullptr) {
    finding.evidence.push_back(absl::StrCat(Describe(*other), " can"));
  } else if (!was_dropped) {
    finding.evidence.emplace_back(
        "a GPU of that kind needs a newer toolkit, or PTX for an older one");
  } else if (number < oldest) {
    finding.evidence.emplace_back("a GPU of that kind needs an older toolkit");
  }
  if (was_renamed)
    finding.evidence.push_back(
        absl::StrCat("this toolkit dropped that number, and calls the same GPU sm_", nearest));
  if (other != nullptr && !was_dropped) {
    finding.fix = UseToolkit(*other, context);
    return finding;
  }

  Words wanted = AskedArchitectures(context);
  std::erase_if(wanted,
                [&](const std::string& asked) { return !absl::c_linear_search(known, asked); });
  if (wanted.empty() || was_renamed) AddOnce(wanted, nearest);
  finding.fix = ArchitectureFix(wanted, refused, context);
  return finding;
}

Finding WrittenWithDot(const Match& match, DiagnosisContext& context) {
  const std::string meant = match["number"] + match["minor"];
  Finding finding =
      Unsupported(absl::StrCat("nvcc takes an architecture without its dot: sm_", meant));
  finding.fix = ArchitectureFix({meant}, /*instead_of=*/"", context);
  return finding;
}

Diagnosis RefusedInLog(const Match& match, DiagnosisContext& context) {
  if (!match["minor"].empty()) return WrittenWithDot(match, context);
  if (Diagnosis finding = RefusedByThisNvcc(match["number"], context)) return finding;
  return RefusedByOtherNvcc(match["number"], context);
}

Diagnosis RefusedInCommand(const Match& match, DiagnosisContext& context) {
  if (!match["minor"].empty()) return WrittenWithDot(match, context);
  if (!context.runs_nvcc()) return std::nullopt;
  return RefusedByThisNvcc(match["number"], context);
}

Findings PredictRefusedArchitecture(DiagnosisContext& context) {
  if (!context.runs_nvcc()) return {};
  for (const std::string& asked : AskedArchitectures(context)) {
    if (Diagnosis finding = RefusedByThisNvcc(asked, context)) return {*finding};
  }
  return {};
}

Diagnosis TorchRefuses(const Match& match, DiagnosisContext& context) {
  Finding finding =
      Unsupported(absl::StrCat("this PyTorch does not know the architecture ", match["number"]));
  finding.evidence = {DescribeTorchHere(context.machine())};
  finding.fix =
      "install a newer torch, or set TORCH_CUDA_ARCH_LIST to an older architecture with +PTX, such "
      "as 8.6+PTX";
  return finding;
}

// For code that uses `what`, which exists only from the architecture `needed` on. Empty if the
// command is not nvcc's, or builds for no older architecture. The fix drops the older ones.
Diagnosis NeedsNewer(const std::string& what, int needed, DiagnosisContext& context) {
  const auto is_low = [&](const std::string& architecture) {
    return LeadingNumber(architecture) < needed;
  };
  Words asked = AskedArchitectures(context);
  const Words& known = context.nvcc().architectures;
  if (!context.MayBeNvcc()) return std::nullopt;
  const auto first_low = absl::c_find_if(asked, is_low);
  std::string low;
  if (first_low != asked.end()) low = *first_low;
  // With no flag, nvcc builds for about the oldest that it knows. A log may just not show the flag.
  const bool default_may_be_low = !context.is_local() || absl::c_any_of(known, is_low);
  const bool takes_low_default = asked.empty() && default_may_be_low;
  if (low.empty() && !takes_low_default) return std::nullopt;

  std::erase_if(asked, is_low);
  if (asked.empty()) {
    const auto oldest_fit = absl::c_find_if_not(known, is_low);
    asked.push_back(oldest_fit != known.end() ? *oldest_fit : absl::StrCat(needed));
  }
  const std::string built_for = low.empty() ? "an older architecture" : "sm_" + low;
  Finding finding = Unsupported(
      absl::StrCat(what, " needs sm_", needed, " or later, and is compiled for ", built_for));
  finding.fix = ArchitectureFix(asked, low, context);
  return finding;
}

Diagnosis InstructionNeedsNewer(const Match& match, DiagnosisContext& context) {
  return NeedsNewer("the code", LeadingNumber(match["number"]), context);
}

Diagnosis FunctionNeedsNewer(const Match& match, DiagnosisContext& context) {
  constexpr std::pair<const char*, int> kFirstArchitectures[] = {
      {"__h", 53}, {"__dp4a", 61}, {"__nanosleep", 70}, {"__reduce", 80}};
  for (const auto& [start, first] : kFirstArchitectures) {
    if (absl::StartsWith(match["function"], start))
      return NeedsNewer(match["function"], first, context);
  }
  return std::nullopt;
}

Diagnosis AtomicAddNeedsNewer(const Match& match, DiagnosisContext& context) {
  // The type is empty if the message does not list the argument types.
  const bool is_double = match["type"].empty() || match["type"] == "double";
  if (!is_double) return std::nullopt;
  return NeedsNewer("atomicAdd on a double", /*needed=*/60, context);
}

// For a build that has no usable architecture: it has none at all, or a word such as "native" that
// its nvcc or its CMake is too old for.
Diagnosis NoArchitecture(const Match& match, DiagnosisContext& context) {
  Finding finding = Unsupported("the build was given no GPU architecture, and could not detect one",
                                Stage::kConfigure);
  if (!match["refused"].empty()) {
    finding = Unsupported(absl::StrCat("this nvcc is too old for -arch=", match["refused"],
                                       ", which CUDA 11.6 and later have"));
  } else if (!match["as_number"].empty()) {
    finding.message =
        absl::StrCat("the build took \"", match["as_number"],
                     "\" for the number of an architecture, as CMake does before 3.24");
  }
  finding.evidence = {
      "name your GPU's architecture; the fix takes 75, the oldest that all current toolkits have"};
  finding.fix = ArchitectureFix({"75"}, /*instead_of=*/"", context);
  return finding;
}

}  // namespace

Family ArchitectureCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"((?i)Unsupported (?:cuda )?gpu architecture:? '?(?:compute|sm)_(?P<number>\d+[af]?)(?:\.(?P<minor>\d))?)",
       RefusedInLog, RefusedInCommand},
      {Scope::kInError, R"(Value '(?:compute|sm)_(?P<number>\d+[af]?)' is not defined for option)",
       RefusedInLog, RefusedInCommand},
      {Scope::kInError, R"(Unknown CUDA [Aa]rch(?:itecture Name | \()(?P<number>\d+\.\d[af]?))",
       TorchRefuses},
      {Scope::kInError, R"((?:requires \.target|only supported for) sm_(?P<number>\d+))",
       InstructionNeedsNewer},
      {Scope::kInError,
       R"(identifier .(?P<function>__h(?:fma|add|mul|sub)2?|__dp4a|__nanosleep|__reduce_\w+_sync). is undefined)",
       FunctionNeedsNewer},
      {Scope::kInError,
       R"(no instance of overloaded function .atomicAdd.(?:.*types are: \((?P<type>[\w:]+))?)",
       AtomicAddNeedsNewer},
      {Scope::kInError,
       R"(CUDA_ARCHITECTURES (?:is empty for target|must be non-empty|is set to "native", but no))",
       NoArchitecture},
      {Scope::kFailure, R"(arch_list\[-1\] \+= )", NoArchitecture},
      {Scope::kInError,
       R"(Unsupported gpu architecture '(?:compute|sm)_(?P<as_number>native|all|all-major)?')",
       NoArchitecture},
      {Scope::kInError,
       R"(Value '(?P<refused>native|all|all-major)' is not defined for option 'gpu-arch)",
       NoArchitecture},
  };
  return {.rows = kRows, .predict_command = PredictRefusedArchitecture};
}

}  // namespace cushim
