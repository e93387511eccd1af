#include "lib/explain/causes/mixed_toolkits.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/python.h"
#include "lib/locate/version.h"
#include "lib/locate/wheels.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

Finding Mismatch(std::string message, Words evidence, std::string fix) {
  return {.id = FindingId::kToolkitMismatch,
          .message = std::move(message),
          .evidence = std::move(evidence),
          .fix = std::move(fix),
          .library = std::string(Toolkit().key),
          .stage = Stage::kCompile};
}

// The fix for a mixture whose parts the log does not name.
std::string UseOneToolkit(DiagnosisContext& context) {
  if (context.nvcc().found()) return UseToolkit(context.nvcc(), context);
  return "make PATH, CUDA_HOME and every -I name one toolkit, and rebuild from clean";
}

std::string Reinstall(const Nvcc& nvcc) {
  return absl::StrCat("reinstall the toolkit in ", nvcc.root, " with every part of one version");
}

// The version of the wheel whose .dist-info starts with `name`; empty if it is not installed.
std::string VersionOfWheel(absl::string_view name, const std::string& site, Machine& machine) {
  const Words found = machine.Glob(site, absl::StrCat(name, "-*.dist-info"));
  if (found.empty()) return "";
  return WheelOfDirectory(found[0]).version;
}

// Compares the wheels that make up `nvcc` with the runtime's wheel, or with nvcc's own if there is
// none. They often differ: pip installs the newest of each of nvcc's wheels, while torch pins the
// runtime's to the CUDA that torch was built for. Empty if they agree, or if `nvcc` is not from a
// wheel.
Diagnosis MismatchOfWheels(const Nvcc& nvcc, Machine& machine) {
  const std::string site = SiteOf(nvcc.root);
  if (site.empty()) return std::nullopt;
  const auto release_of = [&](absl::string_view wheel) {
    return FirstMatch(VersionOfWheel(wheel, site, machine), R"(^(\d+\.\d+))");
  };
  std::string release = release_of("nvidia_cuda_runtime");
  if (release.empty()) release = release_of("nvidia_cuda_nvcc");
  const std::string nvcc_version = VersionOfWheel("nvidia_cuda_nvcc", site, machine);
  Words mismatched;
  Words pins;
  for (const char* wheel : {"nvidia_cuda_nvcc", "nvidia_nvvm", "nvidia_cuda_crt"}) {
    // A wheel that is not installed has no version, which agrees with any.
    if (VersionsAgree(release_of(wheel), release)) continue;
    const std::string name = absl::StrReplaceAll(wheel, {{"_", "-"}});
    mismatched.push_back(absl::StrCat(name, " ", VersionOfWheel(wheel, site, machine)));
    pins.push_back(absl::StrCat(name, "==", nvcc_version));
  }
  if (mismatched.empty()) return std::nullopt;
  if (!VersionsAgree(nvcc_version, release)) {
    // nvcc itself is the wrong version, so pinning its parts to it would not help. The wheel
    // cuda-toolkit pins all parts of one release.
    std::string version = VersionOfWheel("cuda_toolkit", site, machine);
    if (version.empty() || !VersionsAgree(version, release)) version = release + ".*";
    pins = {"cuda-toolkit[nvcc,cccl]==" + version};
  }
  return Mismatch(absl::StrCat("nvcc's wheels do not match the rest of CUDA ", release),
                  {absl::StrCat("in ", site, ": ", absl::StrJoin(mismatched, ", "))},
                  "in that environment: pip install " + ShellJoin(pins));
}

// Empty unless the nvcc command gets the runtime headers of another version than its nvcc, or that
// nvcc's wheels disagree. With `is_major_only`, headers of another minor version are accepted.
Diagnosis ForeignHeaders(DiagnosisContext& context, bool is_major_only) {
  if (!context.runs_nvcc() || !context.invocation()->preprocesses() || !context.nvcc().found())
    return std::nullopt;
  if (Diagnosis wheels = MismatchOfWheels(context.nvcc(), context.machine())) return wheels;
  // `via` stays kAfter if the command reaches no such headers, and then there is nothing to
  // compare.
  Via via = Via::kAfter;
  const Headers headers = context.machine().InstallInUse(Toolkit(), &via).headers;
  const std::string& own = context.nvcc().version;
  absl::string_view wanted = own;
  if (is_major_only) wanted = MajorOf(own);
  if (via == Via::kAfter || VersionsAgree(headers.version, wanted)) return std::nullopt;

  std::string fix = Phrase(
      {.flags = absl::StrCat("take off the include path: ", ShellQuote(headers.dir))}, context);
  if (via == Via::kToolkit)
    fix = absl::StrCat("install the runtime headers of CUDA ", own, " beside that nvcc");
  const auto has_these_headers = [&](const Nvcc& nvcc) {
    return VersionsAgree(nvcc.version, headers.version);
  };
  if (const Nvcc* other = context.OtherToolkit(has_these_headers))
    fix = UseToolkit(*other, context);
  return Mismatch(
      absl::StrCat("nvcc is CUDA ", own, ", but it gets the headers of CUDA ", headers.version),
      {DescribeNvcc(context), absl::StrCat("headers: ", headers.dir, " (", Describe(via), ")")},
      fix);
}

Diagnosis HeadersDisagreeInCommand(const Match&, DiagnosisContext& context) {
  return ForeignHeaders(context, /*is_major_only=*/false);
}

Diagnosis HeadersDisagreeInLog(const Match&, DiagnosisContext& context) {
  if (Diagnosis wheels = MismatchOfWheels(context.nvcc(), context.machine())) return wheels;
  return Mismatch("nvcc and the CUDA headers are from different toolkits",
                  ListToolkits(context.machine()), UseOneToolkit(context));
}

// For an nvcc that cannot find cicc, ptxas, libdevice or the like. The toolkit is called incomplete
// only for a command here that runs nvcc from inside it. Otherwise the path to nvcc is blamed.
Diagnosis ToolIsMissing(const Match&, DiagnosisContext& context) {
  // nvcc finds its toolkit through the file nvcc.profile, beside the path that it is run by.
  const bool is_in_place =
      context.runs_nvcc() && context.machine().Exists(context.NvccAsRun() + ".profile");
  if (!is_in_place) return NvccWithoutItsToolkit(context);
  return Mismatch("nvcc's toolkit lacks one of its tools", {DescribeNvcc(context)},
                  Reinstall(context.nvcc()));
}

Finding ClangDoesNotFitTool(const Match& match, Machine& machine) {
  const char* fix = "use a newer clang, or give this one an older toolkit with --cuda-path";
  // Without an unknown option, the tool has refused a version of PTX that is too new for it.
  if (match["option"].empty()) fix = "give clang a newer toolkit with --cuda-path";
  return {.id = FindingId::kHostCompiler,
          .message = absl::StrCat("this clang does not support the toolkit: it gives ",
                                  match["tool"], " what that does not accept"),
          .evidence = ListToolkits(machine),
          .fix = fix,
          .stage = Stage::kCompile};
}

// For ptxas, fatbinary or nvlink refusing an option or a version of PTX, which means that the
// compiler that ran the tool is of another version than the tool.
Diagnosis ToolOfAnotherToolkit(const Match& match, DiagnosisContext& context) {
  if (Diagnosis wheels = MismatchOfWheels(context.nvcc(), context.machine())) return wheels;
  if (context.ClangCompilesCuda()) return ClangDoesNotFitTool(match, context.machine());
  // The log does not show whether nvcc or clang ran the tool.
  if (!context.MayCompileCuda() && !match["option"].empty()) {
    return Mismatch(absl::StrCat("the compiler and ", match["tool"],
                                 " do not fit: either clang is too old for the toolkit, or nvcc "
                                 "ran a tool of another toolkit"),
                    /*evidence=*/{},
                    "see which compiler the build runs, and its version: grep CMAKE_CUDA_COMPILER: "
                    "CMakeCache.txt; nvcc --version; clang++ --version");
  }
  std::string fix = UseOneToolkit(context);
  // nvcc prefers the tools beside it, so naming the same nvcc again would change nothing.
  if (context.runs_nvcc() && context.nvcc().found()) {
    const Nvcc* other = context.OtherToolkit([](const Nvcc&) { return true; });
    fix = Reinstall(context.nvcc());
    if (other != nullptr) fix = UseToolkit(*other, context);
  }
  return Mismatch("nvcc ran a tool of another toolkit", ListToolkits(context.machine()), fix);
}

Diagnosis NewerObject(const Match&, DiagnosisContext& context) {
  const Nvcc* newer = context.OtherToolkit(
      [&](const Nvcc& nvcc) { return IsOlder(context.ToolkitVersion(), nvcc.version); });
  std::string fix = "rebuild every object with one toolkit";
  if (newer != nullptr) fix = UseToolkit(*newer, context);
  return Mismatch("an object on the link was built by a newer toolkit than the one that links it",
                  ListToolkits(context.machine()), fix);
}

Findings PredictMixedWheels(DiagnosisContext& context) {
  for (const Nvcc& nvcc : context.machine().Nvccs()) {
    if (Diagnosis wheels = MismatchOfWheels(nvcc, context.machine())) return {*wheels};
  }
  return {};
}

// Predicts that an nvcc command will fail on the headers of another toolkit, or because it runs
// nvcc through a symlink outside the toolkit.
Findings PredictMixture(DiagnosisContext& context) {
  if (!context.runs_nvcc()) return {};
  // Another minor version's headers often compile.
  if (Diagnosis foreign = ForeignHeaders(context, /*is_major_only=*/true)) return {*foreign};
  if (!context.invocation()->is_cuda) return {};
  Machine& machine = context.machine();
  const std::string& file = context.invocation()->compiler.file;
  const bool is_linked_out =
      !machine.Exists(file + ".profile") && machine.Exists(machine.RealPath(file) + ".profile");
  // Such an nvcc can still find its tools on PATH.
  if (is_linked_out && context.env().FindProgram("cicc").empty())
    return {NvccWithoutItsToolkit(context)};
  return {};
}

}  // namespace

Finding NvccWithoutItsToolkit(DiagnosisContext& context) {
  const Nvcc& nvcc = context.nvcc();
  std::string fix = "run nvcc in the toolkit's own bin directory, not a copy or a symlink";
  if (nvcc.found()) fix = UseToolkit(nvcc, context);
  if (nvcc.found() && context.UsesFindCuda())
    fix = Phrase({.cmake = {absl::StrCat("-DCUDA_NVCC_EXECUTABLE=", nvcc.file)}}, context);
  const std::string run_as = context.NvccAsRun();
  Words evidence;
  if (!run_as.empty()) evidence = {absl::StrCat("it is run as ", run_as)};
  return Mismatch(
      "nvcc cannot find the rest of its toolkit, which it looks for beside the path that it is run "
      "by",
      evidence, fix);
}

Family MixedToolkitCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError, R"(__cudaLaunch\W.*(?:passed|requires|not declared))", HeadersDisagreeInLog,
       HeadersDisagreeInCommand},
      {Scope::kInError, R"(CUDA compiler and CUDA toolkit headers are incompatible)",
       HeadersDisagreeInLog, HeadersDisagreeInCommand},
      {Scope::kInError, R"(FindCUDA says CUDA version is|Found two conflicting CUDA)",
       HeadersDisagreeInLog, HeadersDisagreeInCommand},
      // An error inside a toolkit's header has many other causes, which a log cannot rule out.
      {Scope::kInError, R"((?:/crt/\w+\.h|\.stub\.c|/cuda_\w+\.hp?p?)[(:][\d:)]+ (?:fatal )?error)",
       kNoCheck, HeadersDisagreeInCommand},
      {Scope::kFailure,
       R"(\b(?:cicc|cudafe\+\+|ptxas|fatbinary|nvlink): (?:(?:command )?not found|No such file))",
       ToolIsMissing},
      {Scope::kInError, R"(nvcc fatal.*(?i:libdevice))", ToolIsMissing},
      {Scope::kInError, R"((?P<tool>ptxas).*Unsupported \.version [\d.]+; current version)",
       ToolOfAnotherToolkit},
      {Scope::kInError,
       R"((?P<tool>fatbinary|ptxas|nvlink) fatal +: Unknown option '(?P<option>[^']+))",
       ToolOfAnotherToolkit},
      {Scope::kInError, R"(nvlink \w+ +: .*(?:newer than toolkit|Uncompress failed))", NewerObject},
  };
  return {.rows = kRows, .predict_command = PredictMixture, .predict_setup = PredictMixedWheels};
}

}  // namespace cushim
