// Causes that lie in nvcc's host compiler, or in the system's headers that come with it.

#include "lib/locate/host_compiler.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/build/build_system.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/version.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

HostCompiler HostInUse(DiagnosisContext& context) {
  return context.machine().HostCompilerAt(context.HostCompilerChoice().name);
}

Words DescribeCompilers(DiagnosisContext& context) {
  const HostCompiler host = HostInUse(context);
  if (host.file.empty()) return {DescribeNvcc(context)};
  return {DescribeNvcc(context), absl::StrCat(context.Label("host compiler"), Describe(host),
                                              ", from ", context.HostCompilerChoice().origin)};
}

// The fix that makes `file` nvcc's host compiler. If CUDAHOSTCXX decides that now, the fix changes
// the variable, and otherwise the build system's own setting.
std::string UseHostCompiler(const std::string& file, const DiagnosisContext& context) {
  const std::string named(context.env().Get("CUDAHOSTCXX"));
  const std::string setting = absl::StrCat("export CUDAHOSTCXX=", ShellQuote(file));
  // CMake prefers CUDAHOSTCXX to its own option, CMAKE_CUDA_HOST_COMPILER.
  if (!named.empty() && context.system() == BuildSystem::kCMake) {
    if (!context.build().is_cmake)
      return absl::StrCat("configure a new build directory after: ", setting);
    const std::string dir = ShellQuote(context.build().path);
    return absl::StrCat("reconfigure: ", setting, "; rm -rf ", dir, "/CMakeFiles && cmake ", dir);
  }
  const bool is_from_variable =
      !named.empty() && context.runs_nvcc() && context.invocation()->host_compiler == named;
  if (is_from_variable && context.system() == BuildSystem::kNone)
    return absl::StrCat("choose it: ", setting);

  // PyTorch's setuptools extension gives nvcc $CC, so the fix for it names the matching C compiler
  // too.
  std::string c_compiler = JoinPath(
      Dirname(file), absl::StrReplaceAll(Basename(file), {{"clang++", "clang"}, {"g++", "gcc"}}));
  if (!context.machine().Exists(c_compiler)) c_compiler = file;
  return Phrase({.cmake = {absl::StrCat("-DCMAKE_CUDA_HOST_COMPILER=", file)},
                 .meson = {absl::StrCat("-Dcuda_ccbindir=", file)},
                 .setuptools = absl::StrCat("choose it: export CC=", ShellQuote(c_compiler),
                                            " CXX=", ShellQuote(file)),
                 .flags = absl::StrCat("give nvcc: -ccbin ", ShellQuote(file)),
                 .changes_compiler = true},
                context);
}

// The compilers of one family that are old enough.
struct CompilerLimit {
  std::string family;
  int newest = 0;  // A major version; 0 if it is unknown.
};

// The first installed compiler that is within the limit, or of another family that the toolkit
// accepts. An unknown limit admits none. If the toolkit is on this machine, the compiler must also
// pass a trial with it.
std::optional<HostCompiler> FittingHostCompiler(const CompilerLimit& limit,
                                                DiagnosisContext& context) {
  const Nvcc& nvcc = context.nvcc();
  for (const HostCompiler& other : context.machine().HostCompilers()) {
    int newest = nvcc.NewestAccepted(other.family);
    if (other.family == limit.family) newest = limit.newest;
    if (other.major > newest) continue;
    if (!nvcc.found() || context.Works(nvcc, other.file)) return other;
  }
  return std::nullopt;
}

void OfferHostCompiler(const HostCompiler& compiler, DiagnosisContext& context, Finding& finding) {
  const char* status = "installed here, and not tried: ";
  if (context.nvcc().found()) status = "installed, and builds a test program: ";
  finding.evidence.push_back(absl::StrCat(status, Describe(compiler)));
  finding.fix = UseHostCompiler(compiler.file, context);
}

// Null if no newer toolkit works, or if the build's is not here: a trial says nothing about the
// headers of another machine.
const Nvcc* NewerToolkit(DiagnosisContext& context) {
  const Nvcc& own = context.nvcc();
  if (!own.found()) return nullptr;
  return context.OtherToolkit(
      [&](const Nvcc& other) { return IsOlder(own.version, other.version); });
}

std::string CompilerToInstall(const CompilerLimit& limit) {
  if (limit.newest <= 0) return "an older g++";
  if (limit.family == "gcc") return absl::StrCat("g++ ", limit.newest);
  return absl::StrCat(limit.family, " ", limit.newest);
}

// The finding for a host compiler that is beyond the `limit`. The fix is an installed compiler that
// fits, or else a newer toolkit that works, or else advice on what to install.
Finding UnfitHostCompiler(std::string message, const CompilerLimit& limit,
                          DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kHostCompiler,
      .message = std::move(message),
      .evidence = DescribeCompilers(context),
      .fix = absl::StrCat(
          "install ", CompilerToInstall(limit),
          " and name it with -ccbin, CMAKE_CUDA_HOST_COMPILER or CC; or use a newer toolkit"),
      .stage = Stage::kCompile};
  if (const std::optional<HostCompiler> other = FittingHostCompiler(limit, context)) {
    OfferHostCompiler(*other, context, finding);
  } else if (const Nvcc* newer = NewerToolkit(context)) {
    finding.fix = UseToolkit(*newer, context);
  }
  return finding;
}

// Such as "gcc 14". The version of a log's compiler is not known here.
std::string NameOfHostCompiler(DiagnosisContext& context) {
  if (context.is_local()) {
    const HostCompiler host = HostInUse(context);
    if (host.major > 0) return absl::StrCat(host.family, " ", host.major);
  }
  return "the host compiler";
}

// If the message states no limit, the toolkit's own is taken.
Finding TooNew(CompilerLimit limit, DiagnosisContext& context) {
  if (limit.newest <= 0) limit.newest = context.nvcc().NewestAccepted(limit.family);
  std::string message = absl::StrCat(NameOfHostCompiler(context), " is too new for the toolkit");
  if (limit.newest > 0)
    absl::StrAppend(&message, ", which accepts ", limit.family, " up to ", limit.newest);
  return UnfitHostCompiler(std::move(message), limit, context);
}

Diagnosis NewGcc(const Match& match, DiagnosisContext& context) {
  return TooNew({"gcc", LeadingNumber(match["newest"])}, context);
}

Diagnosis NewClang(const Match& match, DiagnosisContext& context) {
  return TooNew({"clang", LeadingNumber(match["refused"]) - 1}, context);
}

Diagnosis NewForTorch(const Match& match, DiagnosisContext& context) {
  const char* family = absl::StrContains(match["compiler"], "clang") ? "clang" : "gcc";
  return TooNew({.family = family}, context);
}

Findings PredictNewHostCompiler(DiagnosisContext& context) {
  if (!context.runs_nvcc() || !context.invocation()->preprocesses()) return {};
  if (context.Arguments().HasMatch("-allow-unsupported-compiler|__NV_NO_HOST_COMPILER_CHECK"))
    return {};
  const HostCompiler host = HostInUse(context);
  const int limit = context.nvcc().NewestAccepted(host.family);
  if (limit == 0 || host.major <= limit) return {};
  return {TooNew({host.family, limit}, context)};
}

// Whether the source line that nvcc quotes has a word that the same line of the file lacks. nvcc
// quotes a line after preprocessing, so that is the sign of a macro, which may be the project's.
// False if the file cannot be read here.
bool ShowsMacroAtWork(const LogMessage& message, DiagnosisContext& context) {
  const Words lines = absl::StrSplit(context.machine().Read(message.file), '\n');
  const size_t number = LeadingNumber(FirstMatch(message.text, R"(\((\d+)\): )"));
  if (number == 0 || number > lines.size()) return false;
  const Words own = AllMatches(lines[number - 1], R"((\w+))");
  return absl::c_any_of(AllMatches(message.quoted_source, R"((\w+))"),
                        [&](const std::string& word) { return !absl::c_linear_search(own, word); });
}

bool MayBeFaultOfToolchain(const DiagnosisContext& context) {
  return context.MayBeNvcc() &&
         !HasMatch(context.message().text, "No such file|file not found|#error");
}

// Whether the error is in a header such as immintrin.h. A trial leaves those out because they take
// long to read, so a trial that passes says nothing about them.
bool IsInIntrinsics(const Match& match) { return absl::EndsWith(match["file"], "intrin.h"); }

// Whether an error in a system header is the toolchain's fault. The user's own mistakes show in
// those headers too, so the toolchain is blamed if it also fails a trial.
bool CommandBlamesToolchain(const Match& match, DiagnosisContext& context) {
  if (!MayBeFaultOfToolchain(context)) return false;
  if (IsInIntrinsics(match) && !context.message().is_in_instantiation) return true;
  return !context.Works(context.nvcc());
}

// As CommandBlamesToolchain, for a log. The error must be the job's first, and not from a template
// that other code instantiated. A trial decides only if this machine has the log's toolkit and gcc.
bool LogBlamesToolchain(const Match& match, DiagnosisContext& context) {
  const LogMessage& message = context.message();
  if (!MayBeFaultOfToolchain(context)) return false;
  if (message.is_in_instantiation || message.follows_other) return false;
  // nvcc's front end writes "a.h(3)" and the host compiler "a.h:3". The host compiler gets the code
  // only after the front end has found it right.
  const bool is_from_host_compiler = match["open"] != "(";
  // So in a CUDA build, its error is the toolchain's fault. "parameter packs not expanded" is a
  // known failure of nvcc with gcc 11's headers, and counts even if the log shows no CUDA source.
  if (is_from_host_compiler)
    return context.log().compiles_cuda || absl::StrContains(message.text, "parameter packs not");
  if (IsInIntrinsics(match)) return true;
  const bool is_this_toolchain = context.log().names_toolkit() && context.nvcc().found() &&
                                 HostInUse(context).major == LeadingNumber(match["gcc"]);
  if (is_this_toolchain) return !context.Works(context.nvcc());
  return !ShowsMacroAtWork(message, context);
}

// The finding for C++ headers that nvcc cannot parse. If their path shows the version of gcc, the
// fix asks for an older one, even if the toolkit claims to accept that version.
Finding UnfitCxxLibrary(const Match& match, DiagnosisContext& context) {
  const int failing = LeadingNumber(match["gcc"]);
  int newest = context.nvcc().newest_gcc;
  std::string compiler = "its host compiler";
  if (failing > 0) {
    compiler = absl::StrCat("gcc ", failing);
    if (newest == 0 || newest >= failing) newest = failing - 1;
  }
  return UnfitHostCompiler(absl::StrCat("nvcc cannot parse the headers of ", compiler),
                           {"gcc", newest}, context);
}

Diagnosis CxxLibraryInLog(const Match& match, DiagnosisContext& context) {
  if (!LogBlamesToolchain(match, context)) return std::nullopt;
  Finding finding = UnfitCxxLibrary(match, context);
  finding.evidence.emplace_back(
      "a macro of the project's can break them too; `cushim doctor` tries them on their own");
  return finding;
}

Diagnosis CxxLibraryInCommand(const Match& match, DiagnosisContext& context) {
  if (!CommandBlamesToolchain(match, context)) return std::nullopt;
  return UnfitCxxLibrary(match, context);
}

// glibc's headers use some features only with a gcc that has them, so an older gcc avoids those:
// arguments to the __malloc__ attribute from gcc 11, and built-in _Float types from gcc 13.
Finding UnfitCLibrary(DiagnosisContext& context) {
  const std::string& text = context.message().text;
  if (absl::StrContains(text, "__malloc__")) {
    return UnfitHostCompiler(
        "nvcc cannot parse the C library's headers as they are for gcc 11 and later", {"gcc", 10},
        context);
  }
  const bool gcc_12_helps = absl::StrContains(text, "_Float");
  Finding finding = {.id = FindingId::kGlibcTooNew,
                     .message = "the C library's headers are newer than the toolkit can compile",
                     .evidence = DescribeCompilers(context),
                     .fix =
                         "use a newer toolkit, or a host compiler with an older "
                         "glibc of its own, such as conda-forge's gxx_linux-64",
                     .stage = Stage::kCompile};
  if (const Nvcc* newer = NewerToolkit(context)) {
    finding.fix = UseToolkit(*newer, context);
  } else if (gcc_12_helps) {
    finding.fix += ", or g++ 12";
    const std::optional<HostCompiler> other = FittingHostCompiler({"gcc", 12}, context);
    if (other) OfferHostCompiler(*other, context, finding);
  }
  return finding;
}

// The C and the C++ library both have a directory called "bits".
bool IsInCxxLibrary(const LogMessage& message) { return absl::StrContains(message.file, "/c++/"); }

Diagnosis CLibraryInLog(const Match& match, DiagnosisContext& context) {
  if (IsInCxxLibrary(context.message()) || !LogBlamesToolchain(match, context)) return std::nullopt;
  return UnfitCLibrary(context);
}

Diagnosis CLibraryInCommand(const Match& match, DiagnosisContext& context) {
  if (IsInCxxLibrary(context.message()) || !CommandBlamesToolchain(match, context))
    return std::nullopt;
  return UnfitCLibrary(context);
}

// clang wraps the toolkit's headers in its own, which know only the toolkits of their time. An
// error in those is blamed on the version, unless earlier or instantiating code may have caused it.
Diagnosis ErrorInClangsWrapper(const Match&, DiagnosisContext& context) {
  const LogMessage& message = context.message();
  const std::string missing = FirstMatch(message.text, "'(.*)' file not found");
  // A missing standard header such as <cmath>, or one such as curand's, means that a package is not
  // installed, and says nothing about versions.
  const bool is_part_missing =
      !missing.empty() && (!absl::EndsWith(missing, ".h") || absl::StartsWith(missing, "cu"));
  if (is_part_missing || message.is_in_instantiation || message.follows_other) return std::nullopt;
  return Finding{.id = FindingId::kHostCompiler,
                 .message = "this clang does not support the toolkit: its own CUDA headers fail",
                 .evidence = ListToolkits(context.machine()),
                 .fix = "use a newer clang, or give this one an older toolkit with --cuda-path",
                 .stage = Stage::kCompile};
}

// The finding for a host compiler that is missing or incomplete. Offers an installed one that fits,
// unless the log shows no CUDA source.
Finding UnusableHostCompiler(std::string message, DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kHostCompiler,
      .message = std::move(message),
      .evidence = DescribeCompilers(context),
      .fix =
          "install the g++ of that version, or name another with -ccbin, CMAKE_CUDA_HOST_COMPILER "
          "or CC",
      .stage = Stage::kCompile};
  const ChosenHostCompiler chosen = context.HostCompilerChoice();
  if (!chosen.name.empty() && HostInUse(context).file.empty())
    finding.evidence.push_back(
        absl::StrCat(chosen.name, " (from ", chosen.origin, ") is not there"));
  if (!context.MayCompileCuda()) return finding;
  const std::optional<HostCompiler> other =
      FittingHostCompiler({"gcc", context.nvcc().newest_gcc}, context);
  if (other) OfferHostCompiler(*other, context, finding);
  return finding;
}

Diagnosis GccWithoutCxx(const Match&, DiagnosisContext& context) {
  if (!context.MayBeNvcc()) return std::nullopt;
  const char* which = context.MayCompileCuda() ? "nvcc's host" : "the";
  return UnusableHostCompiler(
      absl::StrCat(which, " compiler is a gcc without the g++ of its version"), context);
}

Diagnosis NoHostCompiler(const Match&, DiagnosisContext& context) {
  if (!context.MayBeNvcc()) return std::nullopt;
  return UnusableHostCompiler("nvcc's host compiler is missing, or refuses one of its options",
                              context);
}

// nvcc prints the same message when the host compiler is there, but refuses one of its options.
Diagnosis NoHostCompilerInCommand(const Match& match, DiagnosisContext& context) {
  if (!context.runs_nvcc() || !HostInUse(context).file.empty()) return std::nullopt;
  return NoHostCompiler(match, context);
}

}  // namespace

Family HostCompilerCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError, R"(unsupported GNU version(?:! gcc versions later than (?P<newest>\d+))?)",
       NewGcc},
      {Scope::kInError,
       R"(unsupported clang version(?:! clang version must be less than (?P<refused>\d+))?)",
       NewClang},
      {Scope::kInError,
       R"(installed version of (?P<compiler>\S+) \([\d.]+\) is greater than the maximum required version by CUDA)",
       NewForTorch},
      {Scope::kInError,
       R"((?P<file>(?:include/c\+\+|lib/gcc/[\w-]+)/(?P<gcc>\d+)[^\s:(]*|/include/c\+\+/v1/[^\s:(]+|intrin\.h)(?P<open>[:(])\d+[:)\d]* error)",
       CxxLibraryInLog, CxxLibraryInCommand},
      {Scope::kInError,
       R"((?P<file>(?:^|/)bits/[\w-]+\.h|/usr/include/(?:stdlib|stdio|math|wchar|string|unistd)\.h)(?P<open>[:(])\d+[:)\d]* error)",
       CLibraryInLog, CLibraryInCommand},
      {Scope::kInError, R"(/__clang_cuda_\w+\.h:[\d:]+ (?:fatal )?error)", ErrorInClangsWrapper},
      {Scope::kInError, R"((?i)\b(?:failed to|no|cannot) (?:\S+ ){0,3}host compiler)",
       NoHostCompiler, NoHostCompilerInCommand},
      {Scope::kFailure, R"((?:cannot execute|error trying to exec) \W{1,3}(?P<program>cc1plus))",
       GccWithoutCxx},
  };
  return {.rows = kRows, .predict_command = PredictNewHostCompiler};
}

}  // namespace cushim
