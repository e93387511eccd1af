// The part of `doctor` on the compilers: every nvcc, which build system would take which, and the
// errors that a build would run into.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/compilation_database.h"
#include "lib/build/target.h"
#include "lib/command/invocation.h"
#include "lib/explain/context.h"
#include "lib/explain/explain.h"
#include "lib/explain/fixes.h"
#include "lib/explain/local_machine.h"
#include "lib/explain/machine.h"
#include "lib/explain/trial.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/locate/host_compiler.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/python.h"
#include "lib/os/files.h"
#include "lib/reports/describe.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/reports/doctor/failed_configure.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// A trial takes seconds the first time, and a build seldom has more toolchains than this.
constexpr size_t kMostTrials = 3;

constexpr std::pair<NvccUser, const char*> kNvccUsers[] = {
    {NvccUser::kCMake, "CMake"}, {NvccUser::kPyTorch, "PyTorch"}, {NvccUser::kMake, "Make"}};

// How to make builds find this nvcc, as the words after "to" in a hint.
std::string HowToUse(const Nvcc& nvcc, Machine& machine) {
  // A wheel's libraries lack the names that linkers look for, so PATH alone will not do.
  const bool is_of_wheel = !SiteOf(nvcc.root).empty();
  if (is_of_wheel) return "use the wheel's: cushim run -- COMMAND";
  return ExportToolkit(nvcc, DiagnosisContext(machine));
}

// Adds a section with every nvcc and the build systems that would take it, and a hint about those
// that would find none.
void ListNvccs(Machine& machine, Report& report) {
  // Having no nvcc gets no hint, because a project without CUDA sources needs none.
  if (machine.Nvccs().empty()) {
    report.sections.push_back({"nvcc: none"});
    return;
  }
  Report::Section section = {"nvcc"};
  Words without;
  for (const auto& [user, name] : kNvccUsers) without.emplace_back(name);
  for (const Nvcc& nvcc : machine.Nvccs()) {
    Words takers;
    for (const auto& [user, name] : kNvccUsers) {
      if (!os::SameFile(machine.NvccTakenBy(user).file, nvcc.file)) continue;
      takers.emplace_back(name);
      std::erase(without, name);
    }
    std::string line = Describe(nvcc);
    if (!takers.empty()) absl::StrAppend(&line, ": taken by ", absl::StrJoin(takers, ", "));
    section.lines.push_back(std::move(line));
    report.lists["nvcc"].push_back({{"file", nvcc.file},
                                    {"version", nvcc.version},
                                    {"named_by", nvcc.named_by},
                                    {"taken_by", takers}});
  }
  if (!without.empty()) {
    report.hints.push_back(absl::StrCat(absl::StrJoin(without, " and "), " would find no nvcc; to ",
                                        HowToUse(machine.Nvccs()[0], machine)));
  }
  report.sections.push_back(std::move(section));
}

// The word after -o; empty if there is none.
std::string OutputOption(const Words& command) {
  for (size_t i = 0; i + 1 < command.size(); ++i) {
    if (command[i] == "-o") return command[i + 1];
  }
  return "";
}

// One of the build's nvcc commands for each target; with no build, what this shell would run.
std::vector<CompilerCall> NvccCalls(Machine& machine, const std::vector<CompilerCall>& calls) {
  if (calls.empty()) return {{machine.build().path, {}, ConfiguredNvcc(machine)}};
  Words targets;
  std::vector<CompilerCall> some;
  for (const CompilerCall& call : calls) {
    if (Basename(call.command[0]) != "nvcc") continue;
    const bool is_new_target = AddOnce(targets, TargetOfObject(OutputOption(call.command)));
    if (is_new_target) some.push_back(call);
  }
  return some;
}

// Adds the compile's host compiler to the last section, if it is known which versions nvcc accepts.
void ListHostCompiler(const Invocation& compile, Machine& machine, Report& report) {
  const HostCompiler host = machine.HostCompilerAt(machine.HostCompilerOf(compile));
  const int newest = machine.NvccAt(compile.compiler.file).NewestAccepted(host.family);
  if (newest == 0) return;
  AddOnce(report.sections.back().lines,
          absl::StrCat("host compiler: ", Describe(host), "; the toolkit accepts up to ", newest));
  report.objects.try_emplace("host_compiler", Fields{{"file", host.file},
                                                     {"family", host.family},
                                                     {"major", host.major},
                                                     {"newest_accepted", newest}});
}

}  // namespace

void ExamineToolchain(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report) {
  LocalMachine machine(resolver);
  ListNvccs(machine, report);
  Findings findings = PredictCauses(/*invocation=*/nullptr, machine);
  // These findings are about the environment and not about a command, and the build runs in spite
  // of them, so they are only warnings.
  for (Finding& finding : findings) finding.severity = Severity::kWarning;

  std::vector<Words> tried;
  for (const CompilerCall& call : NvccCalls(machine, calls)) {
    const absl::StatusOr<Invocation> compile =
        ParseAndLocate(call.command, resolver.env(), call.directory);
    if (!compile.ok() || !compile->preprocesses()) continue;
    LocalMachine of_command(resolver, &*compile);
    ListHostCompiler(*compile, of_command, report);
    const Findings predicted = PredictCauses(&*compile, of_command);
    Append(findings, predicted);
    // Each toolchain with no predicted error gets one trial compile.
    if (!predicted.empty() || tried.size() == kMostTrials) continue;
    const bool is_new_toolchain = AddOnce(tried, ToolchainOf(*compile));
    if (!is_new_toolchain) continue;
    if (const std::optional<Finding> failure = TryToolchain(*compile, of_command)) {
      findings.push_back(*failure);
    } else {
      AddOnce(report.sections.back().lines, "a small CUDA program compiles and links");
    }
  }
  AddNewFindings(findings, report);
}

}  // namespace cushim
