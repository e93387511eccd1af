// The parts that several reports share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/locate/install.h"
#include "lib/util/text.h"

namespace cushim {

// Adds the install to the report's "libraries", unless the library is there already.
void ListInstall(const Install& install, Report& report);

// Adds each of the findings whose message the report does not have already.
void AddNewFindings(const Findings& findings, Report& report);

// "target T", or "the build" if `target` is empty.
std::string TargetPhrase(const std::string& target);

// "no problems found", "2 errors, 1 warning".
std::string CountFindings(const Findings& findings);

// `path` relative to `base` if it lies below that, and otherwise as it is.
std::string Shorten(const std::string& path, const std::string& base);

// "; did you mean NAME?", to end a message about a mistyped `word`. Empty if no name is close.
std::string DidYouMean(const std::string& word, const Words& known);

// Files that have the same reason for something.
struct FileGroup {
  std::string reason;
  Words files;
};

std::vector<FileGroup> LargestGroupsFirst(const std::map<std::string, Words>& files_by_reason);

// The report without the findings that have these ids. Fails for an id that does not exist.
absl::StatusOr<Report> WithoutFindings(Report report, const Words& ids);

}  // namespace cushim
