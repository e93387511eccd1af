// Causes of a header that cannot be found. Each goes by whose header is missing.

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
#include "lib/explain/command_words.h"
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

// The first directory under `root` that matches one of the glob `patterns` and holds `header`;
// empty if there is none, or if `root` is not an absolute path.
std::string DirectoryWith(const std::string& header, const std::string& root, const Words& patterns,
                          Machine& machine) {
  if (!IsAbsolute(root)) return "";
  for (const std::string& pattern : patterns) {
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
  Machine& machine = context.machine();
  Finding finding = NotFound(header, " is PyTorch's, and its include path is missing",
                             "build with torch.utils.cpp_extension, or link CMake's torch target");
  if (absl::StartsWith(header, "THC/") || absl::StartsWith(header, "TH/")) {
    finding = NotFound(header, " is a header of old versions of PyTorch; most of THC went in 1.11",
                       "port the code to ATen/cuda/CUDAContext.h and c10/cuda/CUDAException.h, or "
                       "use the torch that it was written for");
  }
  finding.evidence = {DescribeTorchHere(machine)};
  const Torch torch = machine.ActiveTorch().value_or(Torch());
  const std::string dir = DirectoryWith(header, torch.root, {"include"}, machine);
  // torch/extension.h includes the C++ frontend, which has a directory of its own.
  if (!dir.empty())
    finding.fix = AddDirectories({dir, JoinPath(dir, "torch/csrc/api/include")}, context);
  return finding;
}

Finding OfSamples(const std::string& header, DiagnosisContext& context) {
  Machine& machine = context.machine();
  Finding finding =
      NotFound(header, " is part of NVIDIA's samples, not of the toolkit",
               "get NVIDIA's cuda-samples, and add its Common directory to the include path");
  if (absl::StartsWith(header, "cutil"))
    finding.fix = "port the code to helper_cuda.h; cutil went in CUDA 5";
  std::string dir = DirectoryWith(header, std::string(context.env().Get("HOME")),
                                  {"cuda-samples*/Common", "NVIDIA_CUDA*/common/inc"}, machine);
  for (const Nvcc& nvcc : machine.Nvccs()) {
    if (dir.empty())
      dir = DirectoryWith(header, nvcc.root, {"samples/common/inc", "samples/Common"}, machine);
  }
  if (!dir.empty()) finding.fix = AddDirectories({dir}, context);
  return finding;
}

// For a header that may be the toolkit's, but is not in the library table. Empty unless a toolkit
// here has it, or it belongs to a known optional part. The fix names a toolkit that has it, or else
// the package to install.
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
  // If a log names its toolkit, only one of the same version may supply the header. Otherwise
  // `version` stays empty, which agrees with any.
  std::string version;
  if (context.log().names_toolkit()) {
    version = context.ToolkitVersion();
    if (version.empty()) return finding;
  }
  const std::optional<Install> holder =
      context.WorkingInstall(Toolkit(), [&](const Install& toolkit) {
        return VersionsAgree(toolkit.version(), version) && has_it(toolkit);
      });
  if (!holder) return finding;
  const std::string dir(
      absl::StripSuffix(machine.ToolkitFile(*holder, header), absl::StrCat("/", header)));
  finding.evidence.push_back(
      absl::StrCat(Title(Toolkit(), holder->version()), " in ", dir, " has it"));
  if (context.runs_nvcc()) {
    finding.fix = UseInstall(*holder, context);
  } else {
    finding.fix = AddDirectories({dir}, context);
  }
  return finding;
}

// Whether the missing header is the cuda_runtime.h that nvcc itself includes before every source.
// The error is then placed at "<command-line>" or comes from cc1plus, and names no source line.
bool IsNvccsOwnInclude(const std::string& header, const DiagnosisContext& context) {
  if (header != "cuda_runtime.h") return false;
  return absl::StartsWith(context.message().file, "<") ||
         absl::StartsWith(context.message().text, "cc1plus");
}

// For a log whose nvcc did not find its own cuda_runtime.h. Either nvcc ran from outside its
// toolkit, with no nvcc.profile beside it, or the toolkit lacks the header. If that nvcc is not on
// this machine, the finding gives both.
Diagnosis NvccLacksRuntime(DiagnosisContext& context) {
  const std::string& given = context.log().nvcc;
  Machine& machine = context.machine();
  const bool is_here = !given.empty() && machine.Exists(given);
  if (is_here && !machine.Exists(given + ".profile")) return NvccWithoutItsToolkit(context);
  Finding finding =
      NotFound("cuda_runtime.h", " is not beside nvcc",
               InstallPartFix("cuda_runtime.h", context.ToolkitRoot(), context.ToolkitVersion()));
  if (is_here) return finding;
  const std::string nvcc = given.empty() ? "\"$(command -v nvcc)\"" : ShellQuote(given);
  finding.evidence = {
      "either nvcc is run through a symlink, or its toolkit lacks the runtime's headers",
      absl::StrCat("to tell which: ls -l ", nvcc)};
  finding.fix = absl::StrCat("run nvcc in the toolkit's own bin directory; or ", finding.fix);
  return finding;
}

// The C++ library reaches the C library's headers with #include_next, which searches only the
// directories after its own. -isystem /usr/include moves that directory ahead of them.
bool IsFailedIncludeNext(const std::string& header, const DiagnosisContext& context) {
  return IsOneOf(header, {"stdlib.h", "math.h"}) &&
         IsOneOf(Basename(context.message().file), {"cstdlib", "cmath", "std_abs.h"});
}

// Blames -isystem /usr/include for a failed #include_next. Empty if the command is known and does
// not have that flag.
Diagnosis HarmfulSystemInclude(const std::string& header, const DiagnosisContext& context) {
  const CommandWords arguments = context.Arguments();
  const bool has_flag =
      absl::c_any_of(arguments.ValuesOf(".*-isystem[=,]*"), [](const std::string& dir) {
        return IsOneOf(dir, {"/usr/include", "/usr/include/"});
      });
  if (arguments.known() && !has_flag) return std::nullopt;
  Finding finding = {
      .id = FindingId::kHarmfulIsystem,
      .message = absl::StrCat("-isystem /usr/include keeps the C++ library from finding ", header),
      .fix = Phrase({.flags = "remove: -isystem /usr/include"}, context),
      .stage = Stage::kCompile};
  if (!arguments.known()) finding.evidence = {"not checked: that the command has this flag"};
  return finding;
}

// The first search path that starts with "~"; empty if there is none.
std::string PathWithTilde(const CommandWords& arguments) {
  for (const std::string& path : arguments.ValuesOf("-(?:[IL]|isystem|iquote)")) {
    if (absl::StartsWith(path, "~")) return path;
  }
  return "";
}

Finding UnexpandedTilde(const std::string& path, const DiagnosisContext& context) {
  const std::string in_full = ShellJoin(PathsIn(path, context.env().Get("HOME")));
  return {
      .id = FindingId::kUnexpandedTilde,
      .message = absl::StrCat("the search path ", path, " starts with a ~ that nothing expands"),
      .fix = Phrase({.flags = absl::StrCat("write it in full: ", in_full)}, context),
      .stage = Stage::kCompile};
}

Diagnosis TildeInLog(const Match&, DiagnosisContext& context) {
  const CommandWords arguments = context.Arguments();
  const std::string path = PathWithTilde(arguments);
  if (path.empty()) return std::nullopt;
  // A shell expands the "~" in "-I ~/x", and a log does not show whether one had the chance.
  const bool starts_word = absl::c_any_of(
      arguments.words(), [&](const std::string& word) { return absl::StartsWith(word, path); });
  if (starts_word) return std::nullopt;
  return UnexpandedTilde(path, context);
}

Diagnosis TildeInCommand(const Match&, DiagnosisContext& context) {
  const std::string path = PathWithTilde(context.Arguments());
  if (path.empty()) return std::nullopt;
  return UnexpandedTilde(path, context);
}

Findings PredictTilde(DiagnosisContext& context) {
  const std::string path = PathWithTilde(context.Arguments());
  if (path.empty()) return {};
  return {UnexpandedTilde(path, context)};
}

Finding NoPythonHeader() {
  return NotFound("Python.h",
                  " comes with Python's development package, which the build cannot find",
                  "install it for the Python that runs the build (python3-dev or python3-devel)");
}

// Empty unless the header is PyTorch's, the CUDA samples' or the toolkit's.
Diagnosis HeaderOutsideTable(const std::string& header, DiagnosisContext& context) {
  if (HasMatch(header, R"(^(?:THC?/|torch/extension\.h|ATen/ATen\.h))"))
    return OfTorch(header, context);
  if (HasMatch(header, R"(^(?:helper_(?:cuda\w*|math|functions|string|timer)|cutil\w*)\.h$)"))
    return OfSamples(header, context);
  const bool may_be_nvidias =
      StartsLikeNvidiaName(header) ||
      HasMatch(header,
               "^(?:cooperative_groups/|math_constants|mma|crt/|device_|texture_|surface_|sm_)");
  if (!may_be_nvidias) return std::nullopt;
  return OfRestOfToolkit(header, context);
}

Diagnosis HeaderInLog(const Match& match, DiagnosisContext& context) {
  const std::string header = match["header"];
  if (IsFailedIncludeNext(header, context)) return HarmfulSystemInclude(header, context);
  if (IsNvccsOwnInclude(header, context)) return NvccLacksRuntime(context);
  if (const Library* library = LibraryOfHeader(header))
    return DroppedFlag({library, Need::Kind::kHeader, header}, context);
  if (header == "Python.h") return NoPythonHeader();
  return HeaderOutsideTable(header, context);
}

Diagnosis HeaderInCommand(const Match& match, DiagnosisContext& context) {
  const std::string header = match["header"];
  if (IsFailedIncludeNext(header, context)) return HarmfulSystemInclude(header, context);
  // The repair loop has dealt with the headers of the library table.
  if (LibraryOfHeader(header) != nullptr) return std::nullopt;
  if (header == "Python.h" && context.system() == BuildSystem::kSetuptools) return NoPythonHeader();
  return HeaderOutsideTable(header, context);
}

}  // namespace

Family HeaderCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"(No such file or directory|file not found|cannot find -l|unable to find library)",
       TildeInLog, TildeInCommand},
      {Scope::kFailure, R"((?:^|\d: |error: )(?P<header>[\w./+-]+) ?: [Nn]o such)", HeaderInLog,
       HeaderInCommand},
      {Scope::kFailure, R"('(?P<header>[\w./+-]+)' file not found)", HeaderInLog, HeaderInCommand},
      {Scope::kInError, R"((?i)cannot open (?:source|include) file:? ['"](?P<header>[\w./+-]+))",
       HeaderInLog, HeaderInCommand},
      // gcc translates its words, but keeps the form "FILE:LINE:COLUMN: WORDS: HEADER".
      {Scope::kFailure, R"(:\d+:\d+: [^:]+: (?P<header>[\w./+-]+\.h) ?(?::|$))", HeaderInLog,
       HeaderInCommand},
  };
  return {.rows = kRows, .predict_command = PredictTilde};
}

}  // namespace cushim
