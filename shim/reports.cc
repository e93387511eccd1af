// The commands that print a report. Each is one call into lib/audit.
#include <utility>

#include "lib/command/chain.h"
#include "lib/reports/audit/audit.h"
#include "lib/reports/check/check.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/reports/explain/explain.h"
#include "lib/reports/repairs.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "shim/cli.h"

namespace cushim {

int AuditCommand(const Request& request) {
  return PrintReport(request, [&](const Settings& settings) {
    return Audit(request.build, settings, request.chain.env, request.threads);
  });
}

int CheckCommand(const Request& request) {
  return PrintReport(request, [&](const Settings& settings) {
    return Check(request.operands, settings, request.chain.env);
  });
}

int CompdbCommand(const Request& request) {
  return PrintReport(request, [&](const Settings& settings) {
    return WriteRepairedDatabase(request.build, request.output, settings, request.chain.env,
                                 request.threads);
  });
}

int ConfigCommand(const Request& request) { return PrintReport(request, DescribeSettings); }

int DoctorCommand(const Request& request) {
  return PrintReport(request, [&](const Settings& settings) {
    return Doctor(request.build, settings, request.chain.env);
  });
}

int ExplainCommand(const Request& request) {
  if (request.log.empty() == request.operands.empty()) {
    return PrintError(absl::InvalidArgumentError("explain takes either -- COMMAND or --log FILE"));
  }
  return PrintReport(request, [&](const Settings& settings) {
    if (!request.log.empty()) return ExplainLog(request.log, settings, request.chain.env);
    Words words = request.chain.settings;
    Append(words, request.operands);
    return ExplainChain(ParseChain(std::move(words), request.chain.env));
  });
}

int RepairsCommand(const Request& request) {
  return PrintReport(
      request, [&](const Settings&) { return ListRepairs(request.build, request.chain.env); });
}

}  // namespace cushim
