// Causes where the build finds no toolkit.

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/command/toolkit.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/nvcc.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// For a `variable` whose `value` should be the toolkit's root, but is a list, the bin directory or
// nvcc itself. The fix gives the root that was probably meant: of a list, the last entry that has
// bin/nvcc, or else the first.
Finding BadRoot(const std::string& variable, const std::string& value, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const Words paths = PathsIn(value, context.env().Get("HOME"));
  std::string root = paths.empty() ? kDefaultToolkit : paths[0];
  for (const std::string& path : paths) {
    if (machine.Exists(JoinPath(path, "bin/nvcc"))) root = path;
  }
  root = std::string(absl::StripSuffix(absl::StripSuffix(root, "/nvcc"), "/bin"));
  Words evidence = {absl::StrCat("PyTorch and Makefiles run ", value, "/bin/nvcc")};
  if (!machine.Exists(JoinPath(root, "bin/nvcc")))
    evidence.push_back(absl::StrCat("not checked: ", root, ", which has no nvcc on this machine"));
  return {.id = FindingId::kBadInstallPath,
          .message = absl::StrCat(variable, " is ", value,
                                  ", but must be one directory, the toolkit's root"),
          .evidence = evidence,
          .fix = absl::StrCat("name the root alone: export ", variable, "=", ShellQuote(root)),
          .library = std::string(Toolkit().key),
          .stage = Stage::kConfigure};
}

// Whether a variable that should name the toolkit's root holds a list, its bin directory, or nvcc.
bool IsNoRoot(const std::string& value) {
  return absl::StrContains(value, ":") || HasMatch(Tidy(value), "/bin(?:/nvcc)?$");
}

Finding FoundNoNvcc(DiagnosisContext& context) {
  Machine& machine = context.machine();
  Finding finding = {.id = FindingId::kNoNvcc,
                     .message = "the build found no working nvcc",
                     .evidence = ListToolkits(machine),
                     .fix =
                         "install the CUDA toolkit (conda's is cuda-nvcc); a driver, PyTorch or a "
                         "runtime image has no nvcc",
                     .stage = Stage::kConfigure};
  if (machine.Nvccs().empty()) {
    finding.evidence = {"this machine has none on PATH, in CUDA_HOME or in the usual places"};
  } else if (context.env().FindProgram("nvcc").empty()) {
    finding.evidence.emplace_back("no nvcc is on PATH here");
  }
  const auto works =
      absl::c_find_if(machine.Nvccs(), [&](const Nvcc& nvcc) { return context.Works(nvcc); });
  if (works != machine.Nvccs().end()) {
    finding.fix = UseToolkit(*works, context);
  } else if (!machine.Nvccs().empty()) {
    finding.fix = absl::StrCat("none of those builds a small program; to see why: CUDACXX=",
                               ShellQuote(machine.Nvccs()[0].file), " cushim doctor");
  }
  return finding;
}

Diagnosis NoNvcc(const Match&, DiagnosisContext& context) { return FoundNoNvcc(context); }

// For a build that could not run nvcc at some path. A path such as /usr/local/cuda/bin/bin/nvcc
// shows that it was made from a bad CUDA_HOME.
Diagnosis NoSuchProgram(const Match& match, DiagnosisContext& context) {
  const std::string path = match["path"];
  const std::string root(absl::StripSuffix(path, "/bin/nvcc"));
  if (root != path && IsNoRoot(root)) return BadRoot("CUDA_HOME", root, context);
  Finding finding = FoundNoNvcc(context);
  if (IsAbsolute(path) && !context.machine().Exists(path))
    finding.evidence.insert(
        finding.evidence.begin(),
        absl::StrCat("it asked for ", path, ", which is not on this machine either"));
  return finding;
}

// For a failed search for CUDA. If CMake adds "(found version ...)", it did find nvcc, and lacks
// some other part of the toolkit.
Diagnosis ToolkitNotFound(const Match&, DiagnosisContext& context) {
  if (!absl::StrContains(context.message().text, "(found version")) return FoundNoNvcc(context);
  return Finding{.id = FindingId::kNoNvcc,
                 .message = "the build found nvcc, but not the headers or libraries of its toolkit",
                 .evidence = ListToolkits(context.machine()),
                 .fix =
                     "install the runtime's development files; or, for a toolkit from conda or of "
                     "wheels, configure a new build directory under: cushim run -- COMMAND",
                 .stage = Stage::kConfigure};
}

Diagnosis FailedTest(const Match&, DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kNoNvcc,
      .message = "nvcc failed the configure step's test of it, and the log does not show why",
      .evidence = ListToolkits(context.machine()),
      .fix = "where the build runs, try its compilers on a small program: cushim doctor",
      .stage = Stage::kConfigure};
  for (const char* variable : {"CUDACXX", "CUDAHOSTCXX", "CUDAARCHS", "CUDAFLAGS"}) {
    const absl::string_view value = context.env().Get(variable);
    if (!value.empty())
      finding.evidence.push_back(absl::StrCat("set here: ", variable, "=", value));
  }
  return finding;
}

Diagnosis ClangFindsNoToolkit(const Match&, DiagnosisContext& context) {
  Machine& machine = context.machine();
  Finding finding = {.id = FindingId::kNoNvcc,
                     .message = "clang compiles CUDA with a toolkit, and found none",
                     .evidence = ListToolkits(machine),
                     .fix = "install the CUDA toolkit, and name it with --cuda-path",
                     .stage = Stage::kCompile};
  for (const Nvcc& nvcc : machine.Nvccs()) {
    // In conda's layout, the directory that holds the headers is not the root.
    for (const std::string& root : {nvcc.root, Dirname(nvcc.include_dir)}) {
      const bool suits_clang = machine.Exists(JoinPath(root, "include/cuda.h")) &&
                               machine.Exists(JoinPath(root, "nvvm/libdevice"));
      if (!suits_clang) continue;
      finding.fix = Phrase({.flags = absl::StrCat("add: --cuda-path=", ShellQuote(root))}, context);
      return finding;
    }
  }
  return finding;
}

// Reports a CUDA_HOME or CUDA_PATH that is not a toolkit's root, or a CMake build that found no
// nvcc although this machine has one.
Findings PredictNoNvcc(DiagnosisContext& context) {
  Machine& machine = context.machine();
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::string value(context.env().Get(variable));
    if (!IsNoRoot(value)) continue;
    const bool holds_toolkit =
        machine.Exists(JoinPath(value, "bin/nvcc")) || machine.Exists(JoinPath(value, "include"));
    if (!holds_toolkit) return {BadRoot(variable, value, context)};
  }
  // A project that can do without CUDA leaves NOTFOUND too, which is no fault on a machine that has
  // none.
  const bool missed = absl::EndsWith(context.build().Entry("CMAKE_CUDA_COMPILER"), "NOTFOUND");
  if (missed && !machine.Nvccs().empty()) return {FoundNoNvcc(context)};
  return {};
}

}  // namespace

Family NoNvccCauses() {
  static constexpr Row kRows[] = {
      {Scope::kFailure,
       R"((?:^|[\s'"])(?P<path>[^\s'"]*\bnvcc)\W?(?::| was| is)? (?i:(?:command )?not found|No such file|Not a dir))",
       NoSuchProgram},
      {Scope::kInError,
       R"((?:(?:No such file or|Not a) directory|command not found): '?(?P<path>[^\s']*\bnvcc)\b)",
       NoSuchProgram},
      {Scope::kInError,
       R"(No CMAKE_CUDA_COMPILER could be found|CMAKE_CUDA_COMPILER(?:-NOTFOUND| not set|: .* is not a full path))",
       NoNvcc},
      {Scope::kMiss, R"(Looking for a CUDA compiler - NOTFOUND)", NoNvcc},
      {Scope::kMiss,
       R"((?i)(?:failed to|could not|couldn't|cannot|unable to) (?:find|locate) (?:the |a )?(?:\W?nvcc|(?:suitable )?CUDA(?:Toolkit| toolkit| compiler| installation path|(?: \(|[:.!]|$))))",
       ToolkitNotFound},
      {Scope::kInError,
       R"((?:CUDA_HOME|CUDA_TOOLKIT_ROOT_DIR|\bCUDA(?: Toolkit)?) (?:environment variable )?(?:is |was )?(?:not set|not found|does not exist)|Specify CUDA_TOOLKIT_ROOT_DIR)",
       NoNvcc},
      {Scope::kInError, R"(Unknown compiler\(s\): .*nvcc)", NoNvcc},
      {Scope::kInError,
       R"(Failed to (?:find a working|detect a default) CUDA architecture|Failed to extract nvcc implicit link line)",
       FailedTest},
      {Scope::kFailure, R"(working CUDA compiler: .* - broken)", FailedTest},
      {Scope::kInError, R"(CUDA compiler identification source file \S+ failed)", FailedTest},
      {Scope::kInError, R"(Compiler (?:\S+ )?\S*nvcc can ?not compile)", FailedTest},
      {Scope::kInError, R"(error: cannot find CUDA installation)", ClangFindsNoToolkit},
  };
  return {.rows = kRows, .predict_setup = PredictNoNvcc};
}

}  // namespace cushim
