// cushim's own commands. Each is a call into lib/, and the printing of its answer.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/reports/audit/database.h"
#include "lib/reports/caller.h"
#include "lib/util/text.h"

namespace cushim {

inline constexpr int kExitClean = 0;
inline constexpr int kExitFindings = 1;
inline constexpr int kExitMisuse = 2;

// A parsed command line.
struct Request {
  Caller caller;
  bool json = false;
  bool patch = false;
  Words ignored;       // Finding ids.
  std::string build;   // -p
  std::string output;  // -o, or --trace
  std::string log;
  size_t threads = 1;
  Filter filter;
  Words operands;  // The files to check, or the user's command.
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
int StatsCommand(const Request& request);
int RunCommand(const Request& request);
int ShellenvCommand(const Request& request);

// Not for users: a configure step runs it under the name kKeepProgram.
int KeepCommand(const Words& words, const os::Environment& env);

// Each says what went wrong, if anything, and returns the status to exit with.
int PrintError(const absl::Status& status);
int Print(absl::string_view text);

}  // namespace cushim
