// Causes of a header that cannot be found. They go by whose header it is.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/build_system.h"
#include "lib/explain/causes/dropped.h"
#include "lib/explain/causes/mixed_toolkits.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/packages.h"
#include "lib/locate/torch.h"
#include "lib/locate/version.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The directory that holds `header` below one of `patterns`; empty if there is none.
std::string DirectoryWith(const std::string& header, const std::string& root, const Words& patterns,
                          Machine& machine) {
  for (const std::string& pattern : IsAbsolute(root) ? patterns : Words()) {
    for (const std::string& dir : machine.Glob(root, pattern)) {
      if (machine.Exists(JoinPath(dir, header))) return dir;
    }
  }
  return "";
}

Finding NotFound(const std::string& header, absl::string_view what_it_is, std::string fix) {
  return {.id = FindingId::kMissingHeader,
          .message = absl::StrCat(header, what_it_is),
          .fix = std::move(fix),
          .place = {.header = header},
          .stage = Stage::kCompile};
}

std::string AddDirectories(const Words& dirs, const DiagnosisContext& context) {
  Words flags;
  for (const std::string& dir : dirs) Append(flags, {"-isystem", dir});
  return Phrase({.flags = absl::StrCat("add: ", ShellJoin(flags))}, context);
}

Finding OfTorch(const std::string& header, DiagnosisContext& context) {
  Finding finding =
      absl::StartsWith(header, "THC/") || absl::StartsWith(header, "TH/")
          ? NotFound(header, " is a header of old versions of PyTorch; most of THC went in 1.11",
                     "port the code to ATen/cuda/CUDAContext.h and c10/cuda/CUDAException.h, or "
                     "use the torch that it was written for")
          : NotFound(header, " is PyTorch's, and its include path is missing",
                     "build with torch.utils.cpp_extension, or link CMake's torch target");
  finding.evidence = {DescribeTorchHere(context.machine())};
  const std::string dir =
      DirectoryWith(header, context.machine().ActiveTorch().value_or(Torch()).root, {"include"},
                    context.machine());
  // torch/extension.h includes the C++ frontend, which has a directory of its own.
  if (!dir.empty())
    finding.fix = AddDirectories({dir, JoinPath(dir, "torch/csrc/api/include")}, context);
  return finding;
}

Finding OfSamples(const std::string& header, DiagnosisContext& context) {
  Machine& machine = context.machine();
  Finding finding =
      NotFound(header, " is part of NVIDIA's samples, not of the toolkit",
               absl::StartsWith(header, "cutil")
                   ? "port the code to helper_cuda.h; cutil went in CUDA 5"
                   : "get NVIDIA's cuda-samples, and add its Common directory to the include path");
  std::string dir = DirectoryWith(header, std::string(context.env().Get("HOME")),
                                  {"cuda-samples*/Common", "NVIDIA_CUDA*/common/inc"}, machine);
  for (const Nvcc& nvcc : machine.Nvccs()) {
    if (dir.empty())
      dir = DirectoryWith(header, nvcc.root, {"samples/common/inc", "samples/Common"}, machine);
  }
  if (!dir.empty()) finding.fix = AddDirectories({dir}, context);
  return finding;
}

// A header of the toolkit that is not in the library table.
Diagnosis OfRestOfToolkit(const std::string& header, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const bool is_optional_part = HasMatch(
      header, R"(^(?:nvToolsExt|nvtx3/|nvml\.h|npp\w*\.h|cupti|cufile\.h|nvjpeg\.h|nvJitLink\.h))");
  const auto has_it = [&](const Install& toolkit) {
    return !machine.ToolkitFile(toolkit, header).empty();
  };
  const std::vector<Install>& toolkits = machine.Installs(Toolkit());
  if (!is_optional_part && absl::c_none_of(toolkits, has_it)) return std::nullopt;

  Finding finding =
      NotFound(header, " is a header of the toolkit, and the compile cannot find it",
               InstallPartFix(header, context.ToolkitRoot(), context.ToolkitVersion()));
  if (header == "nvToolsExt.h")
    finding.evidence = {"from CUDA 12.9 the header is nvtx3/nvToolsExt.h"};
  // A log's own toolkit must not get a directory of another.
  const std::string version =
      context.log() != nullptr && context.log()->names_toolkit() ? context.ToolkitVersion() : "";
  if (context.log() != nullptr && context.log()->names_toolkit() && version.empty()) return finding;
  const std::optional<Install> holder =
      context.WorkingInstall(Toolkit(), [&](const Install& toolkit) {
        return VersionsAgree(toolkit.version(), version) && has_it(toolkit);
      });
  if (!holder) return finding;
  const std::string dir(
      absl::StripSuffix(machine.ToolkitFile(*holder, header), absl::StrCat("/", header)));
  finding.evidence.push_back(
      absl::StrCat(Title(Toolkit(), holder->version()), " in ", dir, " has it"));
  finding.fix = context.runs_nvcc() ? UseInstall(*holder, context) : AddDirectories({dir}, context);
  return finding;
}

// nvcc puts the runtime's header before every source, from the toolkit that it finds beside itself.
bool IsNvccsOwnInclude(const std::string& header, const DiagnosisContext& context) {
  if (context.log() == nullptr || header != "cuda_runtime.h") return false;
  return absl::StartsWith(context.message().file, "<") ||
         absl::StartsWith(context.message().text, "cc1plus");
}

Diagnosis NvccLacksRuntime(DiagnosisContext& context) {
  const std::string& given = context.log()->nvcc;
  Machine& machine = context.machine();
  const bool is_here = !given.empty() && machine.Exists(given);
  if (is_here && !machine.Exists(given + ".profile")) return NvccWithoutItsToolkit(context);
  Finding finding =
      NotFound("cuda_runtime.h", " is not beside nvcc",
               InstallPartFix("cuda_runtime.h", context.ToolkitRoot(), context.ToolkitVersion()));
  if (is_here) return finding;
  finding.evidence = {
      "either nvcc is run through a symlink, or its toolkit lacks the runtime's headers",
      absl::StrCat("to tell which: ls -l ",
                   given.empty() ? "\"$(command -v nvcc)\"" : ShellQuote(given))};
  finding.fix = absl::StrCat("run nvcc in the toolkit's own bin directory; or ", finding.fix);
  return finding;
}

Diagnosis HarmfulSystemInclude(const std::string& header, const DiagnosisContext& context) {
  const std::string arguments = context.Arguments();
  if (!arguments.empty() && !HasMatch(arguments, R"(-isystem[ =,]*/usr/include/? )"))
    return std::nullopt;
  return Finding{
      .id = FindingId::kHarmfulIsystem,
      .message = absl::StrCat("-isystem /usr/include keeps the C++ library from finding ", header),
      .evidence = {arguments.empty() ? "not checked: that the command has this flag" : ""},
      .fix = Phrase({.flags = "remove: -isystem /usr/include"}, context),
      .stage = Stage::kCompile};
}

Findings PredictTilde(DiagnosisContext& context) {
  const std::string path =
      FirstMatch(context.Arguments(), R"( -(?:[IL] ?|isystem ?|iquote ?)(~\S*))");
  // A shell expands one that is a word of its own, and a log does not show whether it had the
  // chance.
  if (path.empty() ||
      (context.log() != nullptr && absl::StrContains(context.Arguments(), " " + path)))
    return {};
  return {
      {.id = FindingId::kUnexpandedTilde,
       .message = absl::StrCat("the search path ", path, " starts with a ~ that nothing expands"),
       .fix = Phrase({.flags = absl::StrCat("write it in full: ",
                                            ShellJoin(PathsIn(path, context.env().Get("HOME"))))},
                     context),
       .stage = Stage::kCompile}};
}

Diagnosis Tilde(const Match&, DiagnosisContext& context) {
  const Findings found = PredictTilde(context);
  return found.empty() ? std::nullopt : Diagnosis(found[0]);
}

Diagnosis MissingHeader(const Match& match, DiagnosisContext& context) {
  const std::string header = match["header"];
  if (IsOneOf(header, {"stdlib.h", "math.h"}) &&
      IsOneOf(Basename(context.message().file), {"cstdlib", "cmath", "std_abs.h"}))
    return HarmfulSystemInclude(header, context);
  if (IsNvccsOwnInclude(header, context)) return NvccLacksRuntime(context);
  if (const Library* library = LibraryOfHeader(header))
    return DroppedFlag({library, Need::Kind::kHeader, header}, context);
  if (HasMatch(header, R"(^(?:THC?/|torch/extension\.h|ATen/ATen\.h))"))
    return OfTorch(header, context);
  if (HasMatch(header, R"(^(?:helper_(?:cuda\w*|math|functions|string|timer)|cutil\w*)\.h$)"))
    return OfSamples(header, context);
  if (header == "Python.h" &&
      (context.system() == BuildSystem::kSetuptools || context.log() != nullptr)) {
    return NotFound(header, " comes with Python's development package, which the build cannot find",
                    "install it for the Python that runs the build (python3-dev or python3-devel)");
  }
  const bool may_be_nvidias =
      StartsLikeNvidiaName(header) ||
      HasMatch(header,
               "^(?:cooperative_groups/|math_constants|mma|crt/|device_|texture_|surface_|sm_)");
  return may_be_nvidias ? OfRestOfToolkit(header, context) : std::nullopt;
}

}  // namespace

Family HeaderCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"(No such file or directory|file not found|cannot find -l|unable to find library)", Tilde},
      {Scope::kFailure, R"((?:^|\d: |error: )(?P<header>[\w./+-]+) ?: [Nn]o such)", MissingHeader},
      {Scope::kFailure, R"('(?P<header>[\w./+-]+)' file not found)", MissingHeader},
      {Scope::kInError, R"((?i)cannot open (?:source|include) file:? ['"](?P<header>[\w./+-]+))",
       MissingHeader},
      // gcc in another language.
      {Scope::kFailure, R"(:\d+:\d+: [^:]+: (?P<header>[\w./+-]+\.h) ?(?::|$))", MissingHeader},
  };
  return {kRows, PredictTilde};
}

}  // namespace cushim
