// The table of known causes, and the one matcher of messages. Each file in causes/ is a family of
// causes, with its rows beside their checks. CONTRIBUTING.md shows how to add one.
#pragma once

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "lib/explain/context.h"
#include "lib/explain/log_message.h"
#include "lib/finding/finding.h"

namespace cushim {

// When a message is a sign of failure.
enum class Scope {
  kInError,  // Only if its tool marks it as an error.
  kFailure,  // Always, since nothing prints it when all is well.
  kMiss,     // A configure step has not found something, and may go on without it.
};

// The finding, with its id, stage, evidence and fix. Empty if the facts rule the cause out.
using Diagnosis = std::optional<Finding>;

using CauseCheck = Diagnosis (*)(const Match& match, DiagnosisContext& context);

// Stands in a row in place of a check, where the cause cannot apply to that kind of input.
inline constexpr CauseCheck kNoCheck = nullptr;

// Most rows give one check, which serves both kinds of input.
struct Row {
  Scope scope;
  const char* pattern;  // For one message, with named captures. \W{1,3} matches any quotation mark.
  CauseCheck for_log;   // The message is from a log, which may be another machine's.
  CauseCheck for_command = for_log;  // The message is from context.invocation(), which ran here.
};

struct Family {
  absl::Span<const Row> rows;
  // These say what a command, or the set-up as a whole, is bound to run into. Each may be null.
  Findings (*predict_command)(DiagnosisContext& context) = nullptr;
  Findings (*predict_setup)(DiagnosisContext& context) = nullptr;
};

// If a message matches several rows, an earlier one is the deeper cause.
const std::vector<Row>& Rows();
const std::vector<Family>& Families();

// The rows whose patterns match the message, in the order of the table.
std::vector<Match> MatchRows(absl::string_view message);

Family ToolkitVersionCauses();
Family MixedToolkitCauses();
Family HostCompilerCauses();
Family ArchitectureCauses();
Family StandardCauses();
Family OptionCauses();
Family NoNvccCauses();
Family ConfigureCauses();
Family HeaderCauses();
Family NameCauses();
Family LinkCauses();
Family MemoryCauses();
Family DriverCauses();
Family ExtensionCauses();
Family LoadCauses();

}  // namespace cushim
