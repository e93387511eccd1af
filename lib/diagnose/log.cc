#include "lib/diagnose/log.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kJobsKept = 256;
constexpr size_t kChainsKept = 8;
constexpr size_t kLongestChain = 256;
constexpr size_t kLongestParagraph = 400;

template <typename... Captures>
bool Matches(absl::string_view line, const re2::LazyRE2& pattern, Captures*... captures) {
  return RE2::PartialMatch({line.data(), line.size()}, *pattern, captures...);
}

std::string FileOf(absl::string_view place) {
  return std::string(place.substr(0, place.rfind(':')));
}

// The path that `text` ends in, after any timestamp or words. An absolute one may hold blanks.
std::string TrailingPath(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (IsAbsolute(text)) return std::string(text);
  const size_t absolute = text.find(" /");
  return std::string(
      text.substr((absolute != absl::string_view::npos ? absolute : text.rfind(' ')) + 1));
}

// Whether `output` is the object of `source`: "dir/a.cpp.o" or "a.o" for "/src/a.cpp".
bool IsObjectOf(absl::string_view output, absl::string_view source) {
  const absl::string_view object = Basename(output);
  const absl::string_view name = Basename(source);
  return absl::StartsWith(object, absl::StrCat(name, ".")) ||
         object == absl::StrCat(name.substr(0, name.rfind('.')), ".o");
}

// Less what a CI service or `docker build` puts before each line.
absl::string_view WithoutTimestamp(absl::string_view line) {
  static const re2::LazyRE2 kStamp = {R"((?:(?:\d{4}-\d\d-\d\dT[\d:.]+Z|#\d+ [\d.]+|\d+\.\d+) +)+)",
                                      RE2::Latin1};
  re2::StringPiece rest(line.data(), line.size());
  if (!line.empty() && (line[0] == '#' || absl::ascii_isdigit(line[0])))
    RE2::Consume(&rest, *kStamp);
  return {rest.data(), rest.size()};
}

bool IsVariable(absl::string_view name) {
  return absl::c_any_of(Libraries(), [&](const Library& library) {
    return absl::c_any_of(VariablesOf(library),
                          [&](const Variable& variable) { return variable.name == name; });
  });
}

// The target that a link command or a bare output belongs to.
std::string TargetOfLink(absl::string_view command, absl::string_view output) {
  for (const absl::string_view word : absl::StrSplit(command, ' ', absl::SkipEmpty())) {
    if (std::string target = absl::EndsWith(word, ".o") ? TargetOfObject(word) : "";
        !target.empty()) {
      return target;
    }
  }
  return std::string(Basename(output));
}

}  // namespace

void LogScanner::AddText(absl::string_view text) {
  while (!text.empty()) AddLine(TakeLine(text).substr(0, kLongestLogLine));
}

void LogScanner::AddLine(absl::string_view raw) {
  // Copying from a browser drops the escape character, or shows it as text.
  static const re2::LazyRE2 kLeftOver = {R"((?:\^\[|\\e|\\033|\\x1b|\\u001b)?\[(?:[0-9;]*m|K))",
                                         RE2::Latin1};
  std::string line = WithoutEscapes(raw);
  if (absl::StrContains(line, "[K") || absl::StrContains(line, "[0m"))
    RE2::GlobalReplace(&line, *kLeftOver, "");
  // Web pages put in no-break spaces.
  if (absl::StrContains(line, "\xC2\xA0")) absl::StrReplaceAll({{"\xC2\xA0", " "}}, &line);
  if (absl::StripAsciiWhitespace(line).empty()) paragraph_.reset();
  for (absl::string_view piece : absl::StrSplit(line, '\r', absl::SkipWhitespace())) {
    piece = absl::StripAsciiWhitespace(piece);
    if (listener_) TellListener(WithoutTimestamp(piece));
    if (!unfinished_.empty()) {
      Scan(absl::StrCat(std::exchange(unfinished_, ""), " ", WithoutTimestamp(piece)));
    } else if (absl::EndsWith(piece, "fatal error:") || absl::EndsWith(piece, " fatal")) {
      unfinished_ = std::string(piece);
    } else {
      Scan(piece);
    }
  }
}

void LogScanner::TellListener(absl::string_view line) {
  listener_(line);
  if (absl::StartsWith(line, "CMake Error") && absl::EndsWith(line, ":")) {
    paragraph_ = "";
  } else if (absl::StartsWith(line, "Could NOT find") || paragraph_ == "") {
    paragraph_ = std::string(line);
  } else if (!paragraph_ || paragraph_->size() > kLongestParagraph ||
             absl::StartsWith(line, "-- ") || absl::StartsWith(line, "Call Stack")) {
    paragraph_.reset();
  } else {
    absl::StrAppend(&*paragraph_, " ", line);
    listener_(*paragraph_);
  }
}

void LogScanner::Scan(absl::string_view line) {
  static const re2::LazyRE2 kAssignment = {
      R"re((?:-D|\b)([A-Z][A-Za-z]*_[A-Z_]+)(?::[A-Z]+)? ?[=:] *["']?([/~][^\s"';]*))re",
      RE2::Latin1};
  if (absl::StrContains(line, "_ROOT") || absl::StrContains(line, "_DIR") ||
      absl::StrContains(line, "_PATH") || absl::StrContains(line, "_HOME") ||
      absl::StrContains(line, "_LIBRARY")) {
    re2::StringPiece rest(line.data(), line.size());
    for (std::string name, value; RE2::FindAndConsume(&rest, *kAssignment, &name, &value);) {
      if (IsVariable(name)) variables_[name] = value;
    }
  }
  if (ScanJob(line) || ScanChain(line) || (absl::StrContains(line, ":") && ScanDiagnostic(line)))
    return;
  ScanBareHeaderError(line);
  ScanLinkError(line);
}

bool LogScanner::ScanJob(absl::string_view line) {
  static const re2::LazyRE2 kAnnounced = {
      R"((?:FAILED: (?:\[code=\d+\] )?|Building \w+ object |Linking \w+ (?:executable|shared \w+) )(\S+))",
      RE2::Latin1};
  static const re2::LazyRE2 kMakeError = {R"(\*\*\* \[(?:(\S+):\d+ ?: )?(\S+)\])", RE2::Latin1};
  std::string output;
  if (std::string rules;
      absl::StrContains(line, "*** [") && Matches(line, kMakeError, &rules, &output)) {
    // Make names the job after its messages.
    for (Failure& failure : failures_) {
      const bool fits = failure.need.is_for_headers()
                            ? IsObjectOf(output, failure.source)
                            : !absl::EndsWith(output, ".o") && absl::EndsWith(rules, "build.make");
      const std::string target = TargetOfObject(failure.need.is_for_headers() ? output : rules);
      if (fits && !target.empty() && !failure.target_is_certain) {
        failure.target = target;
        failure.target_is_certain = true;
      }
    }
    return true;
  }
  const size_t option = line.find(" -o ");
  if (option != absl::string_view::npos) {
    const absl::string_view rest = line.substr(option + 4);
    jobs_.push_back({std::string(rest.substr(0, rest.find(' '))), std::string(line)});
  } else if ((absl::StrContains(line, "FAILED: ") || absl::StrContains(line, "ing ")) &&
             Matches(line, kAnnounced, &output)) {
    jobs_.push_back({output});
  } else {
    return false;
  }
  if (jobs_.size() > kJobsKept) jobs_.pop_front();
  return true;
}

// In any language, such a line is some words, then a place, then a comma or a colon.
bool LogScanner::ScanChain(absl::string_view line) {
  static const re2::LazyRE2 kIncluded = {R"(^(.* .*\.[\w+]+):(\d+)(?::\d+)?[,:]$)", RE2::Latin1};
  std::string file;
  std::string number;
  if (!(absl::EndsWith(line, ",") || absl::EndsWith(line, ":")) ||
      !Matches(line, kIncluded, &file, &number)) {
    return false;
  }
  file = TrailingPath(file);
  const std::string place = absl::StrCat(file, ":", number);
  const bool open = absl::EndsWith(line, ",");
  Chain* last =
      chains_.empty() || chains_.back().places.size() >= kLongestChain ? nullptr : &chains_.back();
  if (last != nullptr && last->open && !absl::StrContains(line, "In file included")) {
    last->places.insert(last->places.begin(), place);
    last->open = open;
  } else if (last != nullptr && !last->open && !open && !IsSourceFile(file)) {
    last->places.push_back(place);  // clang goes inwards.
  } else {
    if (chains_.size() == kChainsKept) chains_.erase(chains_.begin());
    chains_.push_back({{place}, open});
  }
  return true;
}

bool LogScanner::ScanDiagnostic(absl::string_view line) {
  static const re2::LazyRE2 kPlaced = {
      R"(^(?:(.*?\.[\w+]+):(\d+):(?:\d+:)?|.*(<command.line>|<built-in>)[:\d]*:) (.*))",
      RE2::Latin1};
  static const re2::LazyRE2 kMissing = {
      R"(^([^:]*): (?:'([^' ]+)' file not found|([\w./+-]+) ?:(?: |$)))", RE2::Latin1};
  std::string file, number, origin, message;  // NOLINT(readability-isolate-declaration)
  if (!Matches(line, kPlaced, &file, &number, &origin, &message)) return false;
  // A linker gives the source line of a reference when the object has debug information.
  if (absl::StrContains(message, "undefined reference")) return false;
  file = origin.empty() ? TrailingPath(file) : origin;
  Failure failure;
  if (!IsSourceFile(file) && !chains_.empty()) {
    failure.include_chain = std::move(chains_.back().places);
    chains_.pop_back();
  }
  std::string severity, quoted, bare;  // NOLINT(readability-isolate-declaration)
  if (!Matches(message, kMissing, &severity, &quoted, &bare)) return true;
  const std::string& header = quoted.empty() ? bare : quoted;
  failure.need = {LibraryOfHeader(header), Need::Kind::kHeader, header};
  if (IsOneOf(severity, {"warning", "note", "error"}) ||
      (failure.need.library == nullptr && !absl::StrContains(severity, "fatal"))) {
    return true;
  }
  failure.include_chain.push_back(number.empty() ? file : absl::StrCat(file, ":", number));
  failure.source = FileOf(failure.include_chain[0]);
  Add(std::move(failure));
  return true;
}

// A pasted line may have lost its file and line, and a forced include never had them.
void LogScanner::ScanBareHeaderError(absl::string_view line) {
  static const re2::LazyRE2 kBare = {
      R"(([\w./+-]+)(?: ?: (?:No such|no such)|' file not found)|(?:fatal error: |cannot open source file "|Cannot open include file: ')([\w./+-]+))",
      RE2::Latin1};
  std::string before;
  std::string after;
  if (!Matches(line, kBare, &before, &after)) return;
  const std::string header = before + after;
  if (const Library* library = LibraryOfHeader(header))
    Add({.need = {library, Need::Kind::kHeader, header}});
}

void LogScanner::ScanLinkError(absl::string_view line) {
  static const re2::LazyRE2 kUnloadable = {
      R"((lib[\w+-]+\.so[.\d]*)(?:: cannot open shared| => not found| is not found| not found in)|(?:Could not load (?:dynamic )?library|nvrtc: error: failed to open) '?(lib[\w+-]+\.so[.\d]*\d))",
      RE2::Latin1};
  if (std::string name, other;
      Matches(line, kUnloadable, &name, &other) && LibraryOfFile(name + other) != nullptr) {
    if (absl::StrContains(line, "undefined symbol")) return;
    return Add({.need = {LibraryOfFile(name + other), Need::Kind::kSoname, name + other},
                .at_load = true});
  }
  // Without the linker's name before it, as when it is pasted.
  const bool is_bare = absl::StartsWith(line, "cannot find -l");
  if (!is_bare && !absl::StrContains(line, ":") && !absl::StartsWith(line, "undefined ")) return;
  // The loader's words are the same as lld's, but come straight after a file's name.
  static const re2::LazyRE2 kAtLoad = {R"(\.so[.\d]*: undefined symbol|symbol lookup error)",
                                       RE2::Latin1};
  if (Matches(line, kAtLoad)) return;
  for (Need& need :
       NeedsInLinkerLine(is_bare ? absl::StrCat("ld: ", line) : std::string(line), false)) {
    // A device link defines these, and no library does.
    if (!absl::StartsWith(need.name, "__cudaRegisterLinkedBinary")) Add({.need = std::move(need)});
  }
}

void LogScanner::Add(Failure failure) {
  const bool compile = failure.need.is_for_headers();
  const auto job = std::find_if(jobs_.rbegin(), jobs_.rend(), [&](const Job& candidate) {
    if (!compile) return !absl::EndsWith(candidate.output, ".o");
    return candidate.command.empty() ? IsObjectOf(candidate.output, failure.source)
                                     : absl::StrContains(candidate.command, failure.source) ||
                                           absl::StartsWith(failure.source, "<");
  });
  if (job != jobs_.rend() && !failure.at_load && !(compile && failure.source.empty())) {
    failure.command = job->command;
    failure.target_is_certain = !job->command.empty();
    failure.target =
        compile ? TargetOfObject(job->output) : TargetOfLink(job->command, job->output);
  }
  // One link's missing library shows as many symbols.
  const bool known = absl::c_any_of(failures_, [&](const Failure& other) {
    return other.need.library == failure.need.library && other.at_load == failure.at_load &&
           other.target == failure.target && other.include_chain == failure.include_chain &&
           (!compile || other.need == failure.need);
  });
  if (known) return;
  if (failures_.size() < kMostLogFailures) {
    failures_.push_back(std::move(failure));
  } else {
    overflowed_ = true;
  }
}

}  // namespace cushim
