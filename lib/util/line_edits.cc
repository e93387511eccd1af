#include "lib/util/line_edits.h"

#include <algorithm>
#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace cushim {
namespace {

constexpr size_t kContextLines = 3;
constexpr char kNoNewline[] = "\n\\ No newline at end of file";

// A row is a line of a diff's body: " ", "-" or "+", and then the line's text.
bool IsChange(const std::string& row) { return row[0] != ' '; }
bool IsInOldText(const std::string& row) { return row[0] != '+'; }
bool IsInNewText(const std::string& row) { return row[0] != '-'; }

// The last changed row that shares a hunk with the row `first`. Two changes share a hunk if their
// lines of context touch.
size_t LastChangeOfHunk(const Words& rows, size_t first) {
  size_t last = first;
  for (size_t i = first; i < rows.size() && i <= last + 2 * kContextLines + 1; ++i) {
    if (IsChange(rows[i])) last = i;
  }
  return last;
}

// The hunk that shows the rows from `from` up to but not including `to`, under its "@@" line.
std::string FormatHunk(std::span<const std::string> rows, size_t from, size_t to) {
  const std::span<const std::string> before = rows.first(from);
  const std::span<const std::string> shown = rows.subspan(from, to - from);
  const auto old_start = absl::c_count_if(before, IsInOldText) + 1;
  const auto new_start = absl::c_count_if(before, IsInNewText) + 1;
  const auto old_size = absl::c_count_if(shown, IsInOldText);
  const auto new_size = absl::c_count_if(shown, IsInNewText);
  std::string hunk =
      absl::StrCat("@@ -", old_start, ",", old_size, " +", new_start, ",", new_size, " @@\n");
  for (const std::string& row : shown) absl::StrAppend(&hunk, row, "\n");
  return hunk;
}

std::string FormatHunks(const Words& rows) {
  std::string hunks;
  for (size_t first = 0; first < rows.size(); ++first) {
    if (!IsChange(rows[first])) continue;
    const size_t last = LastChangeOfHunk(rows, first);
    const size_t from = first - std::min(first, kContextLines);
    const size_t to = std::min(last + kContextLines + 1, rows.size());
    hunks += FormatHunk(rows, from, to);
    first = last;
  }
  return hunks;
}

}  // namespace

LineEdits::LineEdits(absl::string_view text)
    : ends_with_newline_(text.empty() || absl::EndsWith(text, "\n")) {
  while (!text.empty()) old_.emplace_back(TakeLine(text));
  if (!old_.empty() && absl::EndsWith(old_[0], "\r")) carriage_return_ = "\r";
  now_ = old_;
}

Words LineEdits::MarkedLines() const {
  Words rows;
  const auto add_inserted = [&](size_t number) {
    const auto lines = inserted_.find(number);
    if (lines == inserted_.end()) return;
    for (const std::string& line : lines->second)
      rows.push_back(absl::StrCat("+", line, carriage_return_));
  };
  for (size_t i = 0; i < size(); ++i) {
    add_inserted(i);
    const bool lacks_newline = i + 1 == size() && !ends_with_newline_;
    const char* end = lacks_newline ? kNoNewline : "";
    if (lacks_newline && inserted_.contains(size())) {
      // The last line gains a newline, because other lines now follow it.
      Append(rows, {absl::StrCat("-", old_[i], end), absl::StrCat("+", now_[i], carriage_return_)});
    } else if (now_[i] != old_[i]) {
      Append(rows, {absl::StrCat("-", old_[i], end), absl::StrCat("+", now_[i], end)});
    } else {
      rows.push_back(absl::StrCat(" ", old_[i], end));
    }
  }
  add_inserted(size());
  return rows;
}

std::string LineEdits::Diff(const std::string& path) const {
  const std::string hunks = FormatHunks(MarkedLines());
  if (hunks.empty()) return "";
  // In a diff's header, a tab ends a file name that has blanks in it.
  const char* tab = absl::StrContains(path, " ") ? "\t" : "";
  // The first line makes git take the path from the repository's root, wherever it runs.
  return absl::StrCat("diff --git a/", path, " b/", path, "\n--- a/", path, tab, "\n+++ b/", path,
                      tab, "\n", hunks);
}

}  // namespace cushim
