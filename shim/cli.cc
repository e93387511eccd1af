#include "shim/cli.h"

#include <CLI/CLI.hpp>
#include <sstream>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/os/parallel.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "shim/commands.h"

namespace cushim {
namespace {

// The options that a command takes, as bits.
enum CommandOption : unsigned {
  kBuild = 1,
  kDatabase = 2,
  kOutput = 4,
  kThreads = 8,
  kLog = 16,
  kFiles = 32,
  kJson = 64,
  // The user's own command follows, as in `run -- make`.
  kCommand = 128,
  kFilters = 256,
  kTrace = 512,
  kPatch = 1024
};

struct Command {
  absl::string_view name;
  absl::string_view summary;
  unsigned options;
  int (*run)(const Request&);
};

constexpr Command kCommands[] = {
    {"doctor", "Which install wins, why, and what is wrong with this set-up", kBuild | kJson,
     DoctorCommand},
    {"audit", "Before building: which targets have dropped a flag",
     kDatabase | kThreads | kFilters | kPatch | kJson, AuditCommand},
    {"repairs", "After building: what was added, and the permanent fix", kBuild | kPatch | kJson,
     RepairsCommand},
    {"stats", "After building: hits, the slowest files, and why each file missed",
     kBuild | kTrace | kJson, StatsCommand},
    {"explain", "Why a command (after --) or a log (--log) fails", kLog | kCommand | kJson,
     ExplainCommand},
    {"check", "Which install a program or library will load", kFiles | kJson, CheckCommand},
    {"compdb", "Write a compilation database with the repairs in it",
     kDatabase | kOutput | kThreads | kJson, CompdbCommand},
    {"run", "Set everything up for one command (after --)", kCommand, RunCommand},
    {"shellenv", "Set everything up for this shell: eval \"$(cushim shellenv)\"", 0,
     ShellenvCommand},
    {"cmake-hook", "Print the path of the file for CMAKE_PROJECT_TOP_LEVEL_INCLUDES", 0,
     CMakeHookCommand},
    {"config", "Show each setting, and where its value came from", kJson, ConfigCommand},
};

constexpr char kDescription[] =
    R"text(cushim runs a compiler. If the build dropped the path to cuDNN or another NVIDIA
library, it supplies the path, says why, and hands the command to ccache.

  cushim [key=value | NAME=value]... [WRAPPER]... COMPILER ARG...
  cmake -B build -DCMAKE_CXX_COMPILER_LAUNCHER=cushim -DCMAKE_CUDA_COMPILER_LAUNCHER=cushim
  cmake -B build -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES="$(cushim cmake-hook)"   # links too
)text";

void AddOptions(const Command& command, CLI::App& app, Request& request) {
  const auto has = [&](CommandOption option) { return (command.options & option) != 0; };
  if (has(kBuild)) app.add_option("-p", request.build, "The build directory")->type_name("BUILD");
  if (has(kDatabase)) {
    app.add_option("-p", request.build, "A build directory or a compile_commands.json")
        ->type_name("PATH");
  }
  if (has(kOutput)) {
    app.add_option("-o", request.output, "The file to write")->type_name("FILE")->required();
  }
  if (has(kThreads)) {
    app.add_option("-j", request.threads, "Threads; all cores by default")
        ->check(CLI::Range(1, 1024));
  }
  if (has(kFilters)) {
    app.add_option("--target", request.filter.targets, "Only this target; may be repeated")
        ->type_name("NAME");
    app.add_option("--path", request.filter.paths,
                   "Only the sources at or below this path; may be repeated")
        ->type_name("PATH");
  }
  if (has(kLog)) {
    app.add_option("--log", request.log, "A build log, or - for standard input")->type_name("FILE");
  }
  if (has(kFiles)) {
    app.add_option("FILE", request.operands, "Programs, libraries or Python extensions")
        ->required();
  }
  if (has(kTrace)) {
    app.add_option("--trace", request.output, "Also write a timeline that Perfetto opens")
        ->type_name("FILE");
  }
  if (has(kJson)) {
    CLI::Option* json = app.add_flag("--json", request.json, "Print JSON");
    app.add_option("--ignore", request.ignored, "Leave out findings with this id; may be repeated")
        ->type_name("ID")
        ->delimiter(',')
        ->allow_extra_args(false);
    if (has(kPatch)) {
      app.add_flag("--patch", request.patch, "Print the fixes as a diff of the CMake files")
          ->excludes(json);
    }
  }
  if (has(kCommand)) app.footer("What follows -- is the command.");
}

// Null if there is no such command.
const Command* CommandNamed(absl::string_view name) {
  for (const Command& command : kCommands) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

// Removes the user's command from `words` and returns it, because CLI11 would take its options for
// cushim's. The "--" is optional: "run make -j8" is the same as "run -- make -j8".
Words TakeUsersCommand(Words& words) {
  auto start = absl::c_find(words, "--");
  const bool omits_dashes = words.size() > 1 && !absl::StartsWith(words[1], "-");
  if (omits_dashes) start = words.begin() + 1;
  Words command(start, words.end());
  words.erase(start, words.end());
  if (!command.empty() && command[0] == "--") command.erase(command.begin());
  return command;
}

int PrintMisuse(absl::string_view problem) {
  return PrintError(absl::InvalidArgumentError(absl::StrCat(problem, "; see cushim --help")));
}

}  // namespace

bool IsForCli(const Chain& chain) {
  if (chain.command.empty()) return true;
  if (!chain.wrappers.empty()) return false;
  const std::string& first = chain.command[0];
  return absl::StartsWith(first, "-") || first == "help" || CommandNamed(first) != nullptr;
}

int RunCli(Chain chain) {
  Words words = std::move(chain.command);
  Request request = {.caller = {std::move(chain.settings), std::move(chain.env)},
                     .threads = os::CoreCount()};
  CLI::App app(kDescription, "cushim");
  app.set_version_flag("--version", "cushim " CUSHIM_VERSION);
  app.require_subcommand(1);
  for (const Command& command : kCommands) {
    CLI::App* subcommand =
        app.add_subcommand(std::string(command.name), std::string(command.summary));
    AddOptions(command, *subcommand, request);
  }
  app.footer(absl::StrCat(
      "Settings, default first; also as CUSHIM_<KEY>, or in ~/.config/cushim/config:\n",
      SettingsHelp(),
      "\nReports exit 0 when clean, 1 with findings, and 2 on misuse or unreadable input."));

  const bool has_no_arguments = words.empty();
  if (has_no_arguments || words[0] == "help") words = {"--help"};
  const Command* chosen = CommandNamed(words[0]);
  const bool takes_command = chosen != nullptr && (chosen->options & kCommand) != 0;
  if (takes_command) request.operands = TakeUsersCommand(words);
  try {
    absl::c_reverse(words);  // CLI11 takes words from the back of a vector.
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return PrintMisuse(error.what());
    // CLI11 throws for --help and --version too.
    std::ostringstream text;
    app.exit(error, text, text);
    const int status = Print(text.str());
    return has_no_arguments ? kExitMisuse : status;
  }
  if (chosen == nullptr) return PrintMisuse("the command must come first");
  return chosen->run(request);
}

}  // namespace cushim
