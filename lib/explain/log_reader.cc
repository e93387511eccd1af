#include "lib/explain/log_reader.h"

#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/log_line.h"
#include "lib/explain/log_message.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kLongestMessage = 2000;
constexpr size_t kMostWrappedLines = 4;
constexpr size_t kMostMisses = 16;
constexpr size_t kLinesCheckedForText = 3;

bool Has(absl::string_view line, const re2::LazyRE2& pattern) {
  return RE2::PartialMatch({line.data(), line.size()}, *pattern);
}

// Where the pattern's first match starts; npos if there is none.
size_t Position(absl::string_view line, const re2::LazyRE2& pattern) {
  re2::StringPiece found;
  const bool has_match =
      pattern->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, &found, 1);
  if (!has_match) return absl::string_view::npos;
  return found.data() - line.data();
}

// The level that a line's words give it. If it has the marks of both an error and a warning, the
// first decides, since a message may quote another.
LogMessage::Level LevelOf(absl::string_view line) {
  static const re2::LazyRE2 kError = {
      R"((?i:(?:^|[\s:\[(])[\w.]*(?:error|exception|fatal)(?: \w+)? *[:\]](?:[^:]|$))|^CMake Error|^#error |)"
      R"(: fatal$|undefined (?:reference|symbol)|\bld(?:\.\w+)?: ?(?:cannot|failed) |^cannot find -l|)"
      R"(relocation (?:truncated|R_)|: \*\*\* |what\(\): |panicked at|^Segmentation fault|error while loading|^[EF]\d{4} |: [EF] \S+:\d+\] )",
      RE2::Latin1};
  static const re2::LazyRE2 kWarning = {
      R"((?i:(?:^|[\s:\[(])\w*(?:warn(?:ing)?|note|remark|hint)(?: #?[\w-]+)? *[:\]])|^CMake (?:Warning|Deprecation)|)"
      R"(^WARN(?:ING)? |^[WI]\d{4} |: [WI] \S+:\d+\] )",
      RE2::Latin1};
  static const re2::LazyRE2 kRelay = {
      R"(subprocess-exited-with-error|Command errored out|CalledProcessError|ninja: build stopped|\*\*\* (?:\[|Waiting)|)"
      R"(collect2: error|command (?:.* )?failed with exit|Error compiling objects|\d+ errors? (?:detected|generated)|)"
      R"(^compilation terminated|Configuring incomplete|Failed (?:building|to build)|did not complete successfully|)"
      R"(completed with exit code|metadata-generation-failed|recipe for target .* failed|^FAILED: )",
      RE2::Latin1};
  if (Has(line, kRelay)) return LogMessage::Level::kRelay;
  const size_t error = Position(line, kError);
  const size_t warning = Position(line, kWarning);
  if (error == warning) return LogMessage::Level::kStatus;  // As when both are npos.
  if (error < warning) return LogMessage::Level::kError;
  return LogMessage::Level::kWarning;
}

Stage StageOf(absl::string_view line) {
  static const re2::LazyRE2 kConfigure = {
      R"(^CMake Error|meson\.build:|^configure:(?:\d+:)? error)", RE2::Latin1};
  static const re2::LazyRE2 kLoad = {
      R"(ImportError|OSError|loading shared|open shared object|symbol lookup|=> not found|\.so[.\d]*: undefined symbol)",
      RE2::Latin1};
  static const re2::LazyRE2 kLink = {
      R"(undefined (?:reference|symbol)|relocation |cannot find -l|\b(?:ld|ld\.\w+|collect2|mold):|^nvlink )",
      RE2::Latin1};
  static const re2::LazyRE2 kCompile = {
      R"([a-zA-Z+_>](?::\d+:\d+|\(\d+\)): |:\d+: (?:fatal )?error|<command.line>:|^(?:nvcc|ptxas|fatbinary|cc1\w*)\b)",
      RE2::Latin1};
  if (Has(line, kConfigure)) return Stage::kConfigure;
  if (Has(line, kLoad)) return Stage::kLoad;
  if (Has(line, kLink)) return Stage::kLink;
  if (Has(line, kCompile)) return Stage::kCompile;
  return Stage::kUnknown;
}

bool HasRowOf(Scope scope, const LogMessage& message) {
  return absl::c_any_of(message.matches,
                        [&](const Match& match) { return Rows()[match.row].scope == scope; });
}

// Of two errors, the one with the greater rank tells more about the failure.
std::tuple<bool, bool, bool, bool> RankOf(const LogMessage& error) {
  const bool is_tools_own = error.level == LogMessage::Level::kError;
  // The heading is read again because a line that stands in for an error has the level kRelay too.
  const bool is_relay = LevelOf(error.heading) == LogMessage::Level::kRelay;
  const bool stopped_build = !error.was_passed && !is_relay;
  const bool is_of_known_tool = is_tools_own && error.stage != Stage::kUnknown;
  return {stopped_build, is_of_known_tool, is_tools_own, !is_relay};
}

// Whether the `later` error should replace the `earlier` one as the main error.
bool Outranks(const LogMessage& later, const LogMessage& earlier) {
  // On a tie the earlier wins, since a compiler's first error causes the others. An error of no
  // known stage is the exception: of Python's exceptions, the last is the one that ended the
  // program.
  const bool wins_tie = later.level == LogMessage::Level::kError && later.stage == Stage::kUnknown;
  if (wins_tie) return RankOf(later) >= RankOf(earlier);
  return RankOf(later) > RankOf(earlier);
}

// Whether a project stops with message(FATAL_ERROR), and does not say that something was not found.
bool IsProjectsOwnError(const LogMessage& message) {
  return message.stage == Stage::kConfigure &&
         HasMatch(message.text, R"(^CMake Error .*\(message\):)") &&
         !HasMatch(message.text, "(?i)not (?:be )?(?:find|found)");
}

}  // namespace

const LogMessage* Log::main_error() const {
  const LogMessage* best = nullptr;
  for (const LogMessage& error : errors) {
    if (best == nullptr || Outranks(error, *best)) best = &error;
  }
  return best;
}

void LogReader::AddLine(absl::string_view raw) {
  const std::string plain = WithoutDecoration(raw.substr(0, kLongestLogLine));
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(plain), '\r'))
    Read(prefix_.Remove(line));
}

// Takes one line that has lost its decoration and prefix. The line is an annotation of the current
// message, a job's command or announcement, part of an include chain, more text of the current
// message, or the start of a new one.
void LogReader::Read(absl::string_view line) {
  static const re2::LazyRE2 kEndsCMakeBlock = {
      R"(^(?:-- |Call Stack|CMake (?:Error|Warning)|\[ *\d+[%/]))", RE2::Latin1};
  if (line.empty()) {
    ReadBlankLine();
    return;
  }
  was_blank_ = false;
  log_.facts.AddLine(line);
  if (ReadAnnotation(line)) return;
  if (Has(line, kEndsCMakeBlock)) cmake_block_.reset();

  const LogMessage::Level level = LevelOf(line);
  std::optional<LoggedJob> job;
  if (level != LogMessage::Level::kError) job = JobInLine(line);
  const bool is_chain = !job && chains_.AddLine(line);
  const bool continues = !job && !is_chain && ContinuesMessage(line, level);
  if (!continues) EndMessage();
  // A CMake message may quote the output of another build, whose jobs are not this build's.
  if (!cmake_block_) tracker_.AddLine(line);
  if (continues) {
    ExtendMessage(line, level);
    return;
  }
  if (job) {
    jobs_.Add(*job);
    is_instantiating_ = false;
    job_has_complained_ = false;
    if (level == LogMessage::Level::kStatus) return;
  }
  if (!is_chain) StartMessage(line, level);
}

// A blank line ends any message but CMake's. CMake puts one blank line between the paragraphs of a
// message, and two after it. Two end only a warning's block: an error may quote output that has
// more, so its block lasts until CMake's next line.
void LogReader::ReadBlankLine() {
  if (was_blank_ && cmake_block_ != LogMessage::Level::kError) cmake_block_.reset();
  was_blank_ = true;
  const bool is_cmakes_own = cmake_block_ && message_ && message_->stage == Stage::kConfigure;
  if (!is_cmakes_own) EndMessage();
}

void LogReader::ExtendMessage(absl::string_view line, LogMessage::Level level) {
  last_line_at_ = message_->text.size();
  absl::StrAppend(&message_->text, " ", line.substr(0, kLongestMessage));
  ++lines_in_message_;
  if (level == LogMessage::Level::kStatus) return;
  // The line was wrapped before the word that gives its level.
  message_->level = level;
  message_->stage = StageOf(message_->text);
}

void LogReader::StartMessage(absl::string_view line, LogMessage::Level level) {
  if (absl::StartsWith(line, "CMake ") && level != LogMessage::Level::kStatus) cmake_block_ = level;
  // In a CMake block, a line with no level of its own takes the block's. Within a warning, even a
  // quoted error is only a warning.
  const bool is_cmakes_own = cmake_block_ && level == LogMessage::Level::kStatus;
  if (is_cmakes_own || cmake_block_ == LogMessage::Level::kWarning) level = *cmake_block_;
  const std::string text(line.substr(0, kLongestMessage));
  const Stage stage = is_cmakes_own ? Stage::kConfigure : StageOf(line);
  message_ = {.level = level,
              .stage = stage,
              .text = text,
              .heading = text,
              .is_in_instantiation = is_instantiating_};
  lines_in_message_ = 1;
  is_complete_ = false;
}

// Compilers follow a message with the user's source, and say which template they were expanding.
// Returns whether the line is such an annotation.
bool LogReader::ReadAnnotation(absl::string_view line) {
  static const re2::LazyRE2 kBehindMargin = {R"(^(?:\d+ +|\+\+\+ )?\|(?: |\+|$))", RE2::Latin1};
  static const re2::LazyRE2 kCarets = {R"(^[ ~]*\^[ ~^]*$)", RE2::Latin1};
  static const re2::LazyRE2 kAfterMessage = {
      R"(^(?:detected during|instantiation of )|note: in instantiation of)", RE2::Latin1};
  static const re2::LazyRE2 kBeforeMessage = {R"(: In instantiation of |: +required from )",
                                              RE2::Latin1};
  if (Has(line, kBeforeMessage)) {
    is_instantiating_ = true;
    return true;
  }
  const bool tells_of_instantiation = Has(line, kAfterMessage);
  // Notes may have come between the error and this line.
  const bool is_in_error = message_ && message_->level == LogMessage::Level::kError;
  if (tells_of_instantiation && !is_in_error) tracker_.MarkLastErrorInstantiated();
  if (!message_ || message_->stage != Stage::kCompile) return false;
  if (tells_of_instantiation) {
    message_->is_in_instantiation = true;
  } else if (Has(line, kBehindMargin)) {
    if (message_->quoted_source.empty())
      message_->quoted_source = std::string(line.substr(0, kLongestMessage));
  } else if (!Has(line, kCarets)) {
    return false;
  } else if (lines_in_message_ > 1 && !is_complete_) {
    // The carets show that the line above them was quoted source, and not more of the message.
    message_->quoted_source = message_->text.substr(last_line_at_);
    message_->text.resize(last_line_at_);
  }
  is_complete_ = true;
  return true;
}

// Whether the line is more text of the current message, which a terminal or a tool has wrapped.
bool LogReader::ContinuesMessage(absl::string_view line, LogMessage::Level level) const {
  static const re2::LazyRE2 kOnlyPlace = {R"(^\S+(?::\d+:\d+|\(\d+\)):$)", RE2::Latin1};
  if (!message_ || is_complete_ || message_->text.size() >= kLongestMessage) return false;
  if (StartsMessage(line) || Has(line, kOnlyPlace)) return false;
  if (!cmake_block_ && ReportsSuccess(line)) return false;
  // A line with a level continues only a message that was wrapped just before that word.
  if (level != LogMessage::Level::kStatus)
    return absl::EndsWith(message_->text, " fatal") || Has(message_->text, kOnlyPlace);
  if (cmake_block_) return true;
  // Besides errors, any message of a compiler takes in the next lines. Otherwise the source that a
  // warning quotes could pass for a message of its own.
  const bool may_go_on =
      message_->level == LogMessage::Level::kError || message_->stage == Stage::kCompile;
  return may_go_on && lines_in_message_ < kMostWrappedLines;
}

// Completes the current message, if any, with its file, its rows of the table and its job. Then
// hands it to the tracker.
void LogReader::EndMessage() {
  if (!message_) return;
  LogMessage message = *std::exchange(message_, std::nullopt);
  // A first line that was wrapped before it said anything is no use as a heading.
  const bool is_cut_short =
      absl::EndsWith(message.heading, ":") || absl::EndsWith(message.heading, " fatal");
  if (is_cut_short) message.heading = message.text;
  chains_.Place(message);
  if (message.stage == Stage::kCompile && !message.file.empty()) {
    message.follows_other = job_has_complained_;
    if (message.level == LogMessage::Level::kError || IsSourceFile(message.file))
      job_has_complained_ = true;
  }
  message.matches = MatchRows(message.text);
  if (++message_count_ == 1) first_message_ = message;

  const bool is_miss =
      message.level != LogMessage::Level::kError && HasRowOf(Scope::kMiss, message);
  if (is_miss && log_.misses.size() < kMostMisses) log_.misses.push_back(message);
  if (message.level == LogMessage::Level::kStatus && HasRowOf(Scope::kFailure, message))
    message.level = LogMessage::Level::kError;
  if (message.level == LogMessage::Level::kError) jobs_.Attribute(message);
  FollowMisses(message, is_miss);
  tracker_.AddMessage(std::move(message));
}

// A project may follow a miss with an error in words of its own. The miss is then the failure.
void LogReader::FollowMisses(const LogMessage& message, bool is_miss) {
  if (latest_miss_ && IsProjectsOwnError(message)) {
    latest_miss_->stage = Stage::kConfigure;
    tracker_.AddMessage(*latest_miss_);
  }
  // If a log has standard output before standard error, CMake's closing lines come between the miss
  // and the error: "Configuring incomplete", which is a relay, and "See also".
  const bool may_come_between =
      message.level == LogMessage::Level::kRelay || absl::StartsWith(message.text, "See also");
  if (!may_come_between) latest_miss_.reset();
  if (is_miss) {
    latest_miss_ = message;
    latest_miss_->level = LogMessage::Level::kRelay;
  }
}

Log LogReader::Finish() {
  EndMessage();
  log_.errors = tracker_.Finish();
  log_.overflowed = tracker_.overflowed();
  // Somebody who pastes one message is asking about that, whatever its level.
  const bool is_one_known_message = message_count_ == 1 && !first_message_->matches.empty();
  if (is_one_known_message && log_.errors.empty()) {
    log_.errors = {*first_message_};
    log_.misses.clear();
  }
  return std::move(log_);
}

Log ReadLog(absl::string_view text) {
  LogReader reader;
  while (!text.empty()) reader.AddLine(TakeLine(text));
  return reader.Finish();
}

absl::StatusOr<Log> ReadLogFile(const std::string& file) {
  os::Descriptor opened;
  int input = os::kStdin;
  if (file != "-") {
    ASSIGN_OR_RETURN(opened, os::OpenStream(file));
    input = opened.get();
  }
  LogReader reader;
  size_t lines = 0;
  absl::Status is_text;
  const auto add_line = [&](absl::string_view line) {
    ++lines;
    // Only the first lines must be text, since further down a program may well have printed a NUL.
    if (lines <= kLinesCheckedForText) is_text.Update(CheckIsText(line));
    if (lines == 1) line = WithoutBom(line);
    if (is_text.ok()) reader.AddLine(line);
  };
  const bool is_read = os::ReadLines(input, kLongestLogLine, add_line);
  if (!is_read)
    return absl::DataLossError(absl::StrCat(file, ": it is a directory or a damaged gzip file"));
  if (!is_text.ok()) return absl::InvalidArgumentError(absl::StrCat(file, ": ", is_text.message()));
  return reader.Finish();
}

}  // namespace cushim
