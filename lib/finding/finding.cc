#include "lib/finding/finding.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace cushim {

std::string_view Name(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

std::string LauncherLine(std::string_view text) { return Cat("cushim: ", Printable(text), "\n"); }

std::string LauncherLines(const Finding& finding) {
  std::string text = LauncherLine(Cat(Name(finding.severity), ": ", finding.message));
  for (const std::string& line : finding.evidence) text += LauncherLine(Cat("  ", line));
  if (!finding.fix.empty()) text += LauncherLine(Cat("  fix: ", finding.fix));
  return text;
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char c : text) {
    printable += absl::ascii_iscntrl(c) ? absl::CHexEscape({&c, 1}) : std::string(1, c);
  }
  return printable;
}

}  // namespace cushim
