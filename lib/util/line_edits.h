// Changes to the lines of a text, and the unified diff that makes them.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim {

class LineEdits {
 public:
  explicit LineEdits(absl::string_view text);

  // Lines count from 0 in the original text, so an insertion changes neither the numbers nor
  // size(). A line has no newline, but keeps the carriage return of a CRLF.
  const std::string& line(size_t number) const { return now_[number]; }
  size_t size() const { return old_.size(); }

  void Replace(size_t number, std::string text) { now_[number] = std::move(text); }
  // `number` may be size(), for the end of the text.
  void InsertBefore(size_t number, const Words& lines) { Append(inserted_[number], lines); }

  // For `git apply` or `patch -p1`; empty if nothing has changed.
  std::string Diff(const std::string& path) const;

 private:
  // The whole text, with " ", "-" or "+" before each line as in a diff.
  Words MarkedLines() const;

  Words old_;
  Words now_;
  std::map<size_t, Words> inserted_;
  std::string carriage_return_;  // Ends each new line. Empty unless the first line ends in one.
  bool ends_with_newline_;
};

}  // namespace cushim
