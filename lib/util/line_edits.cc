#include "lib/util/line_edits.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace cushim {
namespace {

constexpr size_t kContextLines = 3;
constexpr char kNoNewline[] = "\n\\ No newline at end of file";

}  // namespace

LineEdits::LineEdits(absl::string_view text)
    : ends_with_newline_(text.empty() || absl::EndsWith(text, "\n")) {
  while (!text.empty()) old_.emplace_back(TakeLine(text));
  ending_ = !old_.empty() && absl::EndsWith(old_[0], "\r") ? "\r" : "";
  now_ = old_;
}

std::string LineEdits::Diff(const std::string& path) const {
  Words rows;  // The whole text, each line behind its mark.
  for (size_t i = 0; i <= size(); ++i) {
    if (const auto lines = inserted_.find(i); lines != inserted_.end()) {
      for (const std::string& line : lines->second)
        rows.push_back(absl::StrCat("+", line, ending_));
    }
    if (i == size()) break;
    const char* end = i + 1 == size() && !ends_with_newline_ ? kNoNewline : "";
    const bool gains_newline = *end != '\0' && inserted_.contains(size());
    if (now_[i] == old_[i] && !gains_newline) {
      rows.push_back(absl::StrCat(" ", old_[i], end));
    } else {
      Append(rows, {absl::StrCat("-", old_[i], end),
                    absl::StrCat("+", now_[i], gains_newline ? ending_ : end)});
    }
  }

  const auto count = [&](size_t from, size_t to, char left_out) {
    return std::count_if(rows.begin() + static_cast<ptrdiff_t>(from),
                         rows.begin() + static_cast<ptrdiff_t>(to),
                         [&](const std::string& row) { return row[0] != left_out; });
  };
  std::string hunks;
  for (size_t first = 0; first < rows.size(); ++first) {
    if (rows[first][0] == ' ') continue;
    size_t last = first;
    for (size_t i = first; i < rows.size() && i <= last + 2 * kContextLines + 1; ++i) {
      if (rows[i][0] != ' ') last = i;
    }
    const size_t from = first - std::min(first, kContextLines);
    const size_t to = std::min(last + kContextLines + 1, rows.size());
    absl::StrAppend(&hunks, "@@ -", count(0, from, '+') + 1, ",", count(from, to, '+'), " +",
                    count(0, from, '-') + 1, ",", count(from, to, '-'), " @@\n");
    for (size_t i = from; i < to; ++i) absl::StrAppend(&hunks, rows[i], "\n");
    first = last;
  }
  // A tab ends a name that has blanks in it.
  const char* tab = absl::StrContains(path, " ") ? "\t" : "";
  if (hunks.empty()) return "";
  // The first line makes git take the path from the repository's root, wherever it runs.
  return absl::StrCat("diff --git a/", path, " b/", path, "\n--- a/", path, tab, "\n+++ b/", path,
                      tab, "\n", hunks);
}

}  // namespace cushim
