#include "lib/explain/include_chains.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kChainsKept = 8;
constexpr size_t kLongestChain = 256;

// The path at the end of `text`, as in "In file included from a.h". Only an absolute path may hold
// blanks.
std::string TrailingPath(absl::string_view text) {
  if (IsAbsolute(text)) return std::string(text);
  size_t blank = text.find(" /");
  if (blank == absl::string_view::npos) blank = text.rfind(' ');
  if (blank == absl::string_view::npos) return std::string(text);
  return std::string(text.substr(blank + 1));
}

}  // namespace

// Compilers translate "In file included from a.h:3,", but in any language the line is some words,
// then a place, then a comma or a colon.
bool IncludeChains::AddLine(absl::string_view line) {
  static const re2::LazyRE2 kIncluded = {R"(^(.* .*[\w+>]):(\d+)(?::\d+)?[,:]$)", RE2::Latin1};
  const bool is_open = absl::EndsWith(line, ",");
  if (!is_open && !absl::EndsWith(line, ":")) return false;
  if (absl::StartsWith(line, "CMake ")) return false;
  std::string file;
  std::string number;
  if (!RE2::PartialMatch({line.data(), line.size()}, *kIncluded, &file, &number)) return false;
  file = TrailingPath(file);
  const std::string place = absl::StrCat(file, ":", number);

  // The line may continue the latest chain. g++ lists a chain from the header out to the source,
  // with a comma after each line but the last. clang lists it from the source inwards, with colons.
  if (!pending_.empty() && pending_.back().places.size() < kLongestChain) {
    Pending& last = pending_.back();
    if (last.is_open && !absl::StrContains(line, "In file included")) {
      last.places.insert(last.places.begin(), place);
      last.is_open = is_open;
      return true;
    }
    const bool is_clang_going_inwards = !last.is_open && !is_open && !IsSourceFile(file);
    if (is_clang_going_inwards) {
      last.places.push_back(place);
      return true;
    }
  }
  if (pending_.size() == kChainsKept) pending_.erase(pending_.begin());
  pending_.push_back({{place}, is_open});
  return true;
}

void IncludeChains::Place(LogMessage& message) {
  static const re2::LazyRE2 kPlaced = {
      R"(^(?:([^:]*?[a-zA-Z+_>])(?::(\d+):(?:\d+:)?|\((\d+)\):)|(<command.line>):) )", RE2::Latin1};
  // A linker gives the source line of a reference when the object has debug information.
  if (message.stage == Stage::kLink || message.stage == Stage::kConfigure) return;
  // Matching without a capture is much faster, and few messages match.
  if (!RE2::PartialMatch(message.text, *kPlaced)) return;
  std::string file;
  std::string gcc_line;      // As in "a.h:3:1: ".
  std::string nvcc_line;     // As in "a.h(3): ".
  std::string command_line;  // "<command-line>", which stands in place of a file and a line.
  if (!RE2::PartialMatch(message.text, *kPlaced, &file, &gcc_line, &nvcc_line, &command_line))
    return;

  message.file = command_line;
  std::string place = command_line;
  if (command_line.empty()) {
    message.file = TrailingPath(file);
    place = absl::StrCat(message.file, ":", gcc_line, nvcc_line);
  }
  // A message in a header takes the latest chain. One in a source file has no chain before it.
  if (!IsSourceFile(message.file) && !pending_.empty()) {
    message.include_chain = std::move(pending_.back().places);
    pending_.pop_back();
  }
  message.include_chain.push_back(std::move(place));
}

}  // namespace cushim
