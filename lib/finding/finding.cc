#include "lib/finding/finding.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cushim {

absl::string_view Name(Severity severity) {
  if (severity == Severity::kError) return "error";
  return "warning";
}

absl::string_view Name(Stage stage) {
  constexpr absl::string_view kStages[] = {"", "configure", "compile", "link", "load"};
  return kStages[static_cast<size_t>(stage)];
}

std::string LauncherLine(absl::string_view text) {
  return absl::StrCat("cushim: ", Printable(text), "\n");
}

Words FixLines(absl::string_view fix) {
  // Only a newline after the ")" of a CMake command ends a line. Any other is part of a path.
  Words lines = absl::StrSplit(fix, ")\n", absl::SkipEmpty());
  for (size_t i = 0; i + 1 < lines.size(); ++i) lines[i] += ")";
  return lines;
}

std::string LauncherLines(const Finding& finding) {
  std::string text = LauncherLine(absl::StrCat(Name(finding.severity), ": ", finding.message));
  for (const std::string& line : finding.evidence) text += LauncherLine(absl::StrCat("  ", line));
  const char* label = "  fix: ";
  for (const std::string& line : FixLines(finding.fix)) {
    text += LauncherLine(absl::StrCat(label, line));
    label = "       ";
  }
  return text;
}

std::string Printable(absl::string_view text) {
  std::string printable;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      printable += absl::CHexEscape({&c, 1});
    } else {
      printable += c;
    }
  }
  return printable;
}

}  // namespace cushim
