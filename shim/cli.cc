#include "shim/cli.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>
#include <utility>

#include "lib/os/parallel.h"

namespace cushim {
namespace {

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view options;
  int (*run)(const Request&);
};

constexpr Command kCommands[] = {
    {"doctor", "Which install wins, why, and what is wrong with this set-up", "build json",
     DoctorCommand},
    {"audit", "Before building: which targets have dropped a flag", "database threads json",
     AuditCommand},
    {"repairs", "After building: what was added, and the permanent fix", "build json",
     RepairsCommand},
    {"explain", "Why a command (after --) or a log (--log) fails", "log command json",
     ExplainCommand},
    {"check", "Which install a program or library will load", "files json", CheckCommand},
    {"compdb", "Write a compilation database with the repairs in it",
     "database output threads json", CompdbCommand},
    {"run", "Set everything up for one command (after --)", "command", RunCommand},
    {"shellenv", "Set everything up for this shell: eval \"$(cushim shellenv)\"", "",
     ShellenvCommand},
    {"cmake-hook", "Print the path of the file for CMAKE_PROJECT_TOP_LEVEL_INCLUDES", "",
     CMakeHookCommand},
    {"config", "Show each setting, and where its value came from", "json", ConfigCommand},
};

constexpr char kDescription[] =
    R"text(cushim runs a compiler. If the build dropped the path to cuDNN or another NVIDIA
library, it supplies the path, says why, and hands the command to ccache.

  cushim [key=value | NAME=value]... [WRAPPER]... COMPILER ARG...
  cmake -B build -DCMAKE_CXX_COMPILER_LAUNCHER=cushim -DCMAKE_CUDA_COMPILER_LAUNCHER=cushim
  cmake -B build -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES="$(cushim cmake-hook)"   # links too
)text";

constexpr char kFooter[] =
    R"(Settings, default first; also as CUSHIM_<KEY>, or in ~/.config/cushim/config:
  cudnn=PATH, cuda=PATH, nccl=PATH, ...   the install to use
  inject=needed|always      conflict=warn|override|error    probes=skip|repair
  cache=auto|off|PROGRAM    rpath=true|false                disable=false|true
  cache_mode=safe|plain     verbosity=normal|quiet|trace

Reports exit 0 when clean, 1 with findings, and 2 on misuse or unreadable input.)";

void AddOptions(const Command& command, CLI::App& app, Request& request) {
  const auto has = [&](std::string_view option) { return InList(command.options, option); };
  if (has("build")) app.add_option("-p", request.build, "The build directory")->type_name("BUILD");
  if (has("database")) {
    app.add_option("-p", request.build, "A build directory or a compile_commands.json")
        ->type_name("PATH");
  }
  if (has("output")) {
    app.add_option("-o", request.output, "The file to write")->type_name("FILE")->required();
  }
  if (has("threads")) {
    app.add_option("-j", request.threads, "Threads; all cores by default")
        ->check(CLI::Range(1, 1024));
  }
  if (has("log")) {
    app.add_option("--log", request.log, "A build log, or - for standard input")->type_name("FILE");
  }
  if (has("files")) {
    app.add_option("FILE", request.operands, "Programs, libraries or Python extensions")
        ->required();
  }
  if (has("json")) app.add_flag("--json", request.json, "Print JSON");
  if (has("command")) app.footer("What follows -- is the command.");
}

}  // namespace

bool IsForCli(const Chain& chain) {
  if (chain.command.empty()) return true;
  const std::string& first = chain.command[0];
  return chain.wrappers.empty() &&
         (first.starts_with('-') || first == "help" ||
          AnyOf(kCommands, [&](const Command& command) { return command.name == first; }));
}

int RunCli(Chain chain) {
  Words words = std::move(chain.command);
  Request request = {.chain = std::move(chain), .threads = os::CoreCount()};
  CLI::App app(kDescription, "cushim");
  app.set_version_flag("--version", "cushim " CUSHIM_VERSION);
  app.require_subcommand(1);
  const Command* chosen = nullptr;
  for (const Command& command : kCommands) {
    AddOptions(command,
               *app.add_subcommand(std::string(command.name), std::string(command.summary)),
               request);
    if (!words.empty() && words[0] == command.name) chosen = &command;
  }
  app.footer(kFooter);
  const bool bare = words.empty();
  if (bare || words[0] == "help") words = {"--help"};
  // CLI11 would take the command's own words apart.
  if (chosen != nullptr && InList(chosen->options, "command")) {
    auto start = std::find(words.begin(), words.end(), "--");
    if (words.size() > 1 && !words[1].starts_with('-')) start = words.begin() + 1;
    if (start != words.end()) {
      request.operands.assign(*start == "--" ? start + 1 : start, words.end());
    }
    words.erase(start, words.end());
  }
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      return PrintError(absl::InvalidArgumentError(Cat(error.what(), "; see cushim --help")));
    }
    std::ostringstream text;
    app.exit(error, text, text);
    return std::max(Print(text.str()), bare ? kExitMisuse : kExitClean);
  }
  return chosen != nullptr ? chosen->run(request)
                           : PrintError(absl::InvalidArgumentError(
                                 "the command must come first; see cushim --help"));
}

}  // namespace cushim
