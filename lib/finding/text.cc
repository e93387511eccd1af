// Formats a report as text for a terminal.
#include "lib/util/text.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"

namespace cushim {
namespace {

constexpr size_t kFilesShown = 3;

// The parameters of the terminal's escape sequence for each style.
constexpr absl::string_view kBold = "1";
constexpr absl::string_view kBoldRed = "1;31";
constexpr absl::string_view kBoldYellow = "1;33";
constexpr absl::string_view kGreen = "32";
constexpr absl::string_view kCyan = "36";

// Makes text printable and, if colour is on, gives it a style.
class Painter {
 public:
  explicit Painter(bool colour) : colour_(colour) {}
  std::string operator()(absl::string_view style, absl::string_view text) const {
    if (!colour_) return Printable(text);
    return absl::StrCat("\x1b[", style, "m", Printable(text), "\x1b[0m");
  }

 private:
  bool colour_;
};

// Groups the findings that have the same message and fix, in the order of their first appearance. A
// group is shown as one finding with a list of files.
std::vector<std::vector<const Finding*>> Group(const Findings& findings) {
  std::vector<std::vector<const Finding*>> groups;
  std::map<Words, size_t> index;
  for (const Finding& finding : findings) {
    const auto [at, added] = index.try_emplace({finding.message, finding.fix}, groups.size());
    if (added) groups.emplace_back();
    groups[at->second].push_back(&finding);
  }
  return groups;
}

// Where the first few findings of a group occur: the include chain, or else the file unless the
// message names it already. A last line counts the rest.
Words PlaceLines(const std::vector<const Finding*>& group) {
  const Finding& first = *group[0];
  Words lines;
  for (size_t i = 0; i < std::min(group.size(), kFilesShown); ++i) {
    const Words& chain = group[i]->place.include_chain;
    if (!chain.empty()) {
      AddOnce(lines, absl::StrJoin(chain, " -> "));
    } else if (!absl::StrContains(first.message, group[i]->place.file)) {
      lines.push_back(group[i]->place.file);
    }
  }
  if (group.size() > kFilesShown) {
    lines.push_back(
        absl::StrCat("and ", Count(group.size() - kFilesShown, "more file"), " (see --json)"));
  }
  return lines;
}

std::string IndentedLines(const Words& lines) {
  std::string text;
  for (const std::string& line : lines) absl::StrAppend(&text, "  ", Printable(line), "\n");
  return text;
}

std::string FormatGroup(const std::vector<const Finding*>& group, const Painter& paint) {
  const Finding& first = *group[0];
  const absl::string_view style = first.severity == Severity::kError ? kBoldRed : kBoldYellow;
  std::string text = absl::StrCat(paint(style, absl::StrCat(Name(first.severity), ":")), " ",
                                  paint(kBold, first.message), "\n");
  text += IndentedLines(PlaceLines(group));
  text += IndentedLines(first.evidence);
  std::string label = paint(kGreen, "fix:");
  for (const std::string& line : FixLines(first.fix)) {
    absl::StrAppend(&text, "  ", label, " ", Printable(line), "\n");
    label = "    ";
  }
  return text;
}

std::string FormatSections(const Report& report, const Painter& paint) {
  std::string text;
  for (const Report::Section& section : report.sections) {
    absl::StrAppend(&text, paint(kBold, section.title), "\n", IndentedLines(section.lines));
  }
  return text;
}

std::string FormatHintsAndConclusion(const Report& report, const Painter& paint) {
  std::string text;
  for (const std::string& hint : report.hints) {
    absl::StrAppend(&text, paint(kCyan, "hint:"), " ", Printable(hint), "\n");
  }
  if (!report.conclusion.empty()) absl::StrAppend(&text, Printable(report.conclusion), "\n");
  return text;
}

}  // namespace

std::string FormatText(const Report& report, bool colour) {
  const Painter paint(colour);
  Words blocks = {FormatSections(report, paint)};
  for (const auto& group : Group(report.findings)) blocks.push_back(FormatGroup(group, paint));
  blocks.push_back(FormatHintsAndConclusion(report, paint));
  std::erase(blocks, "");
  return absl::StrJoin(blocks, "\n");
}

bool WantsColour(int fd, const os::Environment& env) {
  return env.Get("NO_COLOR").empty() && env.Get("TERM") != "dumb" && os::IsTerminal(fd);
}

}  // namespace cushim
