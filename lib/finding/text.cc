#include "lib/util/text.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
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

class Painter {
 public:
  explicit Painter(bool colour) : colour_(colour) {}
  std::string operator()(absl::string_view code, absl::string_view text) const {
    return colour_ ? absl::StrCat("\x1b[", code, "m", Printable(text), "\x1b[0m") : Printable(text);
  }

 private:
  bool colour_;
};

// Findings that differ only in their file are shown as one.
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

std::string FormatGroup(const std::vector<const Finding*>& group, const Painter& paint) {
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
  Append(lines, first.evidence);
  const absl::string_view code = first.severity == Severity::kError ? "1;31" : "1;33";
  std::string text = absl::StrCat(paint(code, absl::StrCat(Name(first.severity), ":")), " ",
                                  paint("1", first.message), "\n");
  for (const std::string& line : lines) text += absl::StrCat("  ", Printable(line), "\n");
  std::string label = paint("32", "fix:");
  for (const std::string& line : FixLines(first.fix))
    absl::StrAppend(&text, "  ", std::exchange(label, "    "), " ", Printable(line), "\n");
  return text;
}

}  // namespace

std::string FormatText(const Report& report, bool colour) {
  const Painter paint(colour);
  Words blocks(1);
  for (const Report::Section& section : report.sections) {
    absl::StrAppend(&blocks[0], paint("1", section.title), "\n");
    for (const std::string& line : section.lines)
      blocks[0] += absl::StrCat("  ", Printable(line), "\n");
  }
  for (const auto& group : Group(report.findings)) blocks.push_back(FormatGroup(group, paint));
  std::string& last = blocks.emplace_back();
  for (const std::string& hint : report.hints) {
    absl::StrAppend(&last, paint("36", "hint:"), " ", Printable(hint), "\n");
  }
  if (!report.conclusion.empty()) absl::StrAppend(&last, Printable(report.conclusion), "\n");
  std::erase(blocks, "");
  return absl::StrJoin(blocks, "\n");
}

bool WantsColour(int fd, const os::Environment& env) {
  return env.Get("NO_COLOR").empty() && env.Get("TERM") != "dumb" && os::IsTerminal(fd);
}

}  // namespace cushim
