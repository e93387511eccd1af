// Finds the failures in a build log, line by line and in bounded memory. The log may come from
// another machine, with colour codes, timestamps and jobs interleaved. It is only ever read.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/command/chain.h"
#include "lib/diagnose/need.h"
#include "lib/util/text.h"

namespace cushim {

inline constexpr size_t kLongestLogLine = size_t{256} << 10;
inline constexpr size_t kMostLogFailures = 1000;

struct Failure {
  Need need;            // Its library is null for a missing header that is not in the table.
  Words include_chain;  // "file:line", from the source to the failing include.
  std::string source;
  std::string target;
  bool target_is_certain = false;
  bool at_load = false;  // A program could not start; no command failed.
  std::string command;   // Empty if the log does not show it.
};

class LogScanner {
 public:
  // `listener` is given each line too, without its colour codes and its timestamp. A message
  // that CMake wrapped is also given as one line, each time that it grows.
  explicit LogScanner(std::function<void(absl::string_view)> listener = nullptr)
      : listener_(std::move(listener)) {}
  void AddLine(absl::string_view raw);
  void AddText(absl::string_view text);

  const std::vector<Failure>& failures() const { return failures_; }
  bool overflowed() const { return overflowed_; }

  // The last value that the log gives each variable that names an install.
  const std::map<std::string, std::string>& variables() const { return variables_; }

 private:
  struct Chain {
    Words places;       // Outermost first.
    bool open = false;  // g++ goes on outwards, on the next line.
  };
  struct Job {
    std::string output;
    std::string command;
  };

  void TellListener(absl::string_view line);
  void Scan(absl::string_view line);
  bool ScanJob(absl::string_view line);
  bool ScanChain(absl::string_view line);
  bool ScanDiagnostic(absl::string_view line);
  void ScanLinkError(absl::string_view line);
  void ScanBareHeaderError(absl::string_view line);
  void Add(Failure failure);

  std::function<void(absl::string_view)> listener_;
  std::optional<std::string> paragraph_;  // Of a CMake error, so far.
  std::string unfinished_;                // A message that was wrapped before its header's name.
  std::vector<Chain> chains_;             // Still waiting for their diagnostic.
  std::deque<Job> jobs_;
  std::vector<Failure> failures_;
  std::map<std::string, std::string> variables_;
  bool overflowed_ = false;
};

}  // namespace cushim
