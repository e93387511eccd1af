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

bool Has(absl::string_view line, const re2::LazyRE2& pattern) {
  return RE2::PartialMatch({line.data(), line.size()}, *pattern);
}

// Where the pattern's first match starts; npos if there is none.
size_t Position(absl::string_view line, const re2::LazyRE2& pattern) {
  re2::StringPiece found;
  const bool has_match =
      pattern->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, &found, 1);
  return has_match ? found.data() - line.data() : absl::string_view::npos;
}

// The first word that gives a level decides, since a message may quote another.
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
  if (error == warning) return LogMessage::Level::kStatus;
  return error < warning ? LogMessage::Level::kError : LogMessage::Level::kWarning;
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
  return Has(line, kCompile) ? Stage::kCompile : Stage::kUnknown;
}

bool HasRowOf(Scope scope, const LogMessage& message) {
  return absl::c_any_of(message.matches,
                        [&](const Match& match) { return Rows()[match.row].scope == scope; });
}

}  // namespace

const LogMessage* Log::main_error() const {
  const auto rank = [](const LogMessage& error) {
    const bool is_tools_own = error.level == LogMessage::Level::kError;
    const bool passes_on = LevelOf(error.heading) == LogMessage::Level::kRelay;
    return std::tuple(!error.was_passed && !passes_on,
                      is_tools_own && error.stage != Stage::kUnknown, is_tools_own, !passes_on);
  };
  const LogMessage* best = nullptr;
  for (const LogMessage& error : errors) {
    // A compiler's first error causes the others. Python's last exception is the one that ended it.
    const bool prefers_later =
        error.level == LogMessage::Level::kError && error.stage == Stage::kUnknown;
    if (best == nullptr || rank(error) > rank(*best) ||
        (prefers_later && rank(error) == rank(*best)))
      best = &error;
  }
  return best;
}

void LogReader::AddLine(absl::string_view raw) {
  const std::string plain = WithoutDecoration(raw.substr(0, kLongestLogLine));
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(plain), '\r'))
    Read(prefix_.Remove(line));
}

void LogReader::Read(absl::string_view line) {
  static const re2::LazyRE2 kEndsCMakeBlock = {
      R"(^(?:-- |Call Stack|CMake (?:Error|Warning)|\[ *\d+[%/]))", RE2::Latin1};
  if (line.empty()) {
    // CMake parts the paragraphs of a message by one blank line, and ends it with two. An error may
    // quote more of them, and is always followed by a line of CMake's own.
    if (was_blank_ && cmake_block_ != LogMessage::Level::kError) cmake_block_.reset();
    was_blank_ = true;
    const bool is_cmakes_own = cmake_block_ && message_ && message_->stage == Stage::kConfigure;
    if (!is_cmakes_own) EndMessage();
    return;
  }
  was_blank_ = false;
  log_.facts.AddLine(line);
  if (ReadAnnotation(line)) return;
  if (Has(line, kEndsCMakeBlock)) cmake_block_.reset();

  LogMessage::Level level = LevelOf(line);
  const std::optional<LoggedJob> job =
      level == LogMessage::Level::kError ? std::nullopt : JobInLine(line);
  const bool is_job = job.has_value();
  const bool is_chain = !is_job && chains_.AddLine(line);
  if (!is_job && !is_chain && ContinuesMessage(line, level)) {
    if (!cmake_block_) tracker_.AddLine(line);
    last_line_at_ = message_->text.size();
    absl::StrAppend(&message_->text, " ", line.substr(0, kLongestMessage));
    ++lines_in_message_;
    if (level == LogMessage::Level::kStatus) return;
    // The line was wrapped before the word that gives its level.
    message_->level = level;
    message_->stage = StageOf(message_->text);
    return;
  }

  EndMessage();
  if (!cmake_block_) tracker_.AddLine(line);
  if (is_job) {
    jobs_.Add(*job);
    is_instantiating_ = job_has_complained_ = false;
  }
  if (is_chain || (is_job && level == LogMessage::Level::kStatus)) return;
  if (absl::StartsWith(line, "CMake ") && level != LogMessage::Level::kStatus) cmake_block_ = level;
  const bool is_cmakes_own = cmake_block_ && level == LogMessage::Level::kStatus;
  if (is_cmakes_own || cmake_block_ == LogMessage::Level::kWarning) level = *cmake_block_;
  const std::string text(line.substr(0, kLongestMessage));
  message_ = {.level = level,
              .stage = is_cmakes_own ? Stage::kConfigure : StageOf(line),
              .text = text,
              .heading = text,
              .is_in_instantiation = is_instantiating_};
  lines_in_message_ = 1;
  is_complete_ = false;
}

// Compilers follow a message with the user's source, and say which template they were expanding.
bool LogReader::ReadAnnotation(absl::string_view line) {
  static const re2::LazyRE2 kBehindMargin = {R"(^(?:\d+ +|\+\+\+ )?\|(?: |\+|$))", RE2::Latin1};
  static const re2::LazyRE2 kCarets = {R"(^[ ~]*\^[ ~^]*$)", RE2::Latin1};
  static const re2::LazyRE2 kAfterMessage = {
      R"(^(?:detected during|instantiation of )|note: in instantiation of)", RE2::Latin1};
  static const re2::LazyRE2 kBeforeMessage = {R"(: In instantiation of |: +required from )",
                                              RE2::Latin1};
  if (Has(line, kBeforeMessage)) return is_instantiating_ = true;
  // Notes may have come in between.
  if (Has(line, kAfterMessage) && (!message_ || message_->level != LogMessage::Level::kError))
    tracker_.MarkLastErrorInstantiated();
  if (!message_ || message_->stage != Stage::kCompile) return false;
  if (Has(line, kAfterMessage)) {
    message_->is_in_instantiation = true;
  } else if (Has(line, kBehindMargin)) {
    if (message_->quoted_source.empty())
      message_->quoted_source = std::string(line.substr(0, kLongestMessage));
  } else if (!Has(line, kCarets)) {
    return false;
  } else if (lines_in_message_ > 1 && !is_complete_) {
    // Only now does the last line turn out to have been source.
    message_->quoted_source = message_->text.substr(last_line_at_);
    message_->text.resize(last_line_at_);
  }
  return is_complete_ = true;
}

bool LogReader::ContinuesMessage(absl::string_view line, LogMessage::Level level) const {
  static const re2::LazyRE2 kOnlyPlace = {R"(^\S+(?::\d+:\d+|\(\d+\)):$)", RE2::Latin1};
  if (!message_ || is_complete_ || message_->text.size() >= kLongestMessage ||
      StartsMessage(line) || Has(line, kOnlyPlace) || (!cmake_block_ && ReportsSuccess(line)))
    return false;
  if (level != LogMessage::Level::kStatus)
    return absl::EndsWith(message_->text, " fatal") || Has(message_->text, kOnlyPlace);
  if (cmake_block_) return true;
  // The source that a warning quotes must not pass for a message.
  const bool may_go_on =
      message_->level == LogMessage::Level::kError || message_->stage == Stage::kCompile;
  return may_go_on && lines_in_message_ < kMostWrappedLines;
}

void LogReader::EndMessage() {
  if (!message_) return;
  LogMessage message = *std::exchange(message_, std::nullopt);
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
  if (++messages_ == 1) first_ = message;

  const bool is_miss =
      message.level != LogMessage::Level::kError && HasRowOf(Scope::kMiss, message);
  if (is_miss && log_.misses.size() < kMostMisses) log_.misses.push_back(message);
  if (message.level == LogMessage::Level::kStatus && HasRowOf(Scope::kFailure, message))
    message.level = LogMessage::Level::kError;
  if (message.level == LogMessage::Level::kError) jobs_.Attribute(message);
  // A project may follow a miss with an error in words of its own.
  const bool follows_miss = latest_miss_ && message.stage == Stage::kConfigure &&
                            HasMatch(message.text, R"(^CMake Error .*\(message\):)") &&
                            !HasMatch(message.text, "(?i)not (?:be )?(?:find|found)");
  if (follows_miss) {
    latest_miss_->stage = Stage::kConfigure;
    tracker_.AddMessage(*latest_miss_);
  }
  // These two may come between them, if the log has standard output before standard error.
  if (message.level != LogMessage::Level::kRelay && !absl::StartsWith(message.text, "See also"))
    latest_miss_.reset();
  if (is_miss) {
    latest_miss_ = message;
    latest_miss_->level = LogMessage::Level::kRelay;
  }
  tracker_.AddMessage(std::move(message));
}

Log LogReader::Finish() {
  EndMessage();
  log_.errors = tracker_.Finish();
  log_.overflowed = tracker_.overflowed();
  // Somebody who pastes one message is asking about that, whatever its level.
  if (messages_ == 1 && log_.errors.empty() && !first_->matches.empty()) {
    log_.errors = {*first_};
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
  ASSIGN_OR_RETURN(const os::Descriptor input,
                   file == "-" ? os::Descriptor() : os::OpenStream(file));
  LogReader reader;
  size_t lines = 0;
  absl::Status is_text;
  const bool is_read = os::ReadLines(file == "-" ? os::kStdin : input.get(), kLongestLogLine,
                                     [&](absl::string_view line) {
                                       // Further down, a program may well have printed a NUL.
                                       if (++lines <= 3) is_text.Update(CheckIsText(line));
                                       if (is_text.ok())
                                         reader.AddLine(lines == 1 ? WithoutBom(line) : line);
                                     });
  if (!is_read)
    return absl::DataLossError(absl::StrCat(file, ": it is a directory or a damaged gzip file"));
  if (!is_text.ok()) return absl::InvalidArgumentError(absl::StrCat(file, ": ", is_text.message()));
  return reader.Finish();
}

}  // namespace cushim
