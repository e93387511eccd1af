// cushim's own commands, as opposed to the programs that it launches.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/command/chain.h"
#include "lib/finding/report.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {

inline constexpr int kExitClean = 0;
inline constexpr int kExitFindings = 1;
inline constexpr int kExitMisuse = 2;

bool IsForCli(const Chain& chain);
int RunCli(Chain chain);

// A parsed command line.
struct Request {
  Chain chain;  // Its settings and environment.
  bool json = false;
  std::string build;
  std::string output;
  std::string log;
  size_t threads = 1;
  Words operands;
};

// Each returns the status to exit with.
int AuditCommand(const Request& request);
int CheckCommand(const Request& request);
int CMakeHookCommand(const Request& request);
int CompdbCommand(const Request& request);
int ConfigCommand(const Request& request);
int DoctorCommand(const Request& request);
int ExplainCommand(const Request& request);
int RepairsCommand(const Request& request);
int RunCommand(const Request& request);
int ShellenvCommand(const Request& request);

// Loads the settings, makes the report, and prints it or the reason that there is none.
int PrintReport(const Request& request,
                const std::function<absl::StatusOr<Report>(const Settings&)>& make);

// Each says what went wrong, if anything, and returns the status to exit with.
int PrintError(const absl::Status& status);
int Print(std::string_view text);

}  // namespace cushim
