#include "lib/diagnose/log.h"

#include <algorithm>
#include <utility>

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

template <typename... Captures>
bool Matches(std::string_view line, const re2::LazyRE2& pattern, Captures*... captures) {
  return RE2::PartialMatch({line.data(), line.size()}, *pattern, captures...);
}

bool IsSource(std::string_view path) { return InList(".c .cc .cpp .cxx .cu .C", Extension(path)); }

std::string FileOf(std::string_view place) {
  return std::string(place.substr(0, place.rfind(':')));
}

// The path that `text` ends in, after any timestamp or words. An absolute one may hold blanks.
std::string TrailingPath(std::string_view text) {
  text = Trim(text);
  if (IsAbsolute(text)) return std::string(text);
  const size_t absolute = text.find(" /");
  return std::string(
      text.substr((absolute != std::string_view::npos ? absolute : text.rfind(' ')) + 1));
}

// Whether `output` is the object of `source`: "dir/a.cpp.o" or "a.o" for "/src/a.cpp".
bool IsObjectOf(std::string_view output, std::string_view source) {
  const std::string_view object = Basename(output);
  const std::string_view name = Basename(source);
  return object.starts_with(Cat(name, ".")) || object == Cat(name.substr(0, name.rfind('.')), ".o");
}

bool IsVariable(std::string_view name) {
  return AnyOf(Libraries(), [&](const Library& library) {
    return AnyOf(VariablesOf(library),
                 [&](const Variable& variable) { return variable.name == name; });
  });
}

// The target that a link command or a bare output belongs to.
std::string TargetOfLink(std::string_view command, std::string_view output) {
  for (const std::string_view word : Split(command, " ")) {
    if (std::string target = word.ends_with(".o") ? TargetOfObject(word) : ""; !target.empty()) {
      return target;
    }
  }
  return std::string(Basename(output));
}

}  // namespace

void LogScanner::AddText(std::string_view text) {
  while (!text.empty()) AddLine(TakeLine(text).substr(0, kLongestLogLine));
}

void LogScanner::AddLine(std::string_view raw) {
  // Copying from a browser drops the escape character, or shows it as text.
  static const re2::LazyRE2 kLeftOver = {R"((?:\^\[|\\e|\\033|\\x1b|\\u001b)?\[(?:[0-9;]*m|K))",
                                         RE2::Latin1};
  std::string line = WithoutEscapes(raw);
  if (Has(line, "[K") || Has(line, "[0m")) RE2::GlobalReplace(&line, *kLeftOver, "");
  for (const std::string_view piece : Split(line, "\r")) Scan(Trim(piece));
}

void LogScanner::Scan(std::string_view line) {
  static const re2::LazyRE2 kAssignment = {
      R"re((?:-D|\b)([A-Z][A-Za-z]*_[A-Z_]+)(?::[A-Z]+)? ?[=:] *["']?([/~][^\s"';]*))re",
      RE2::Latin1};
  if (Has(line, "_ROOT") || Has(line, "_DIR") || Has(line, "_PATH") || Has(line, "_HOME") ||
      Has(line, "_LIBRARY")) {
    re2::StringPiece rest(line.data(), line.size());
    for (std::string name, value; RE2::FindAndConsume(&rest, *kAssignment, &name, &value);) {
      if (IsVariable(name)) variables_[name] = value;
    }
  }
  if (!ScanJob(line) && Has(line, ":") && !ScanChain(line) && !ScanDiagnostic(line)) {
    ScanLinkError(line);
  }
}

bool LogScanner::ScanJob(std::string_view line) {
  static const re2::LazyRE2 kAnnounced = {
      R"((?:FAILED: (?:\[code=\d+\] )?|Building \w+ object |Linking \w+ (?:executable|shared \w+) )(\S+))",
      RE2::Latin1};
  static const re2::LazyRE2 kMakeError = {R"(\*\*\* \[(?:(\S+):\d+ ?: )?(\S+)\])", RE2::Latin1};
  std::string output;
  if (std::string rules; Has(line, "*** [") && Matches(line, kMakeError, &rules, &output)) {
    // Make names the job after its messages.
    for (Failure& failure : failures_) {
      const bool fits = failure.need.is_for_headers()
                            ? IsObjectOf(output, failure.source)
                            : !output.ends_with(".o") && rules.ends_with("build.make");
      const std::string target = TargetOfObject(failure.need.is_for_headers() ? output : rules);
      if (fits && !target.empty() && !failure.target_is_certain) {
        failure.target = target;
        failure.target_is_certain = true;
      }
    }
    return true;
  }
  const size_t option = line.find(" -o ");
  if (option != std::string_view::npos) {
    const std::string_view rest = line.substr(option + 4);
    jobs_.push_back({std::string(rest.substr(0, rest.find(' '))), std::string(line)});
  } else if ((Has(line, "FAILED: ") || Has(line, "ing ")) && Matches(line, kAnnounced, &output)) {
    jobs_.push_back({output});
  } else {
    return false;
  }
  if (jobs_.size() > kJobsKept) jobs_.pop_front();
  return true;
}

// In any language, such a line is some words, then a place, then a comma or a colon.
bool LogScanner::ScanChain(std::string_view line) {
  static const re2::LazyRE2 kIncluded = {R"(^(.* .*\.[\w+]+):(\d+)(?::\d+)?[,:]$)", RE2::Latin1};
  std::string file;
  std::string number;
  if (!(line.ends_with(',') || line.ends_with(':')) || !Matches(line, kIncluded, &file, &number)) {
    return false;
  }
  file = TrailingPath(file);
  const std::string place = Cat(file, ":", number);
  const bool open = line.ends_with(',');
  Chain* last =
      chains_.empty() || chains_.back().places.size() >= kLongestChain ? nullptr : &chains_.back();
  if (last != nullptr && last->open && !Has(line, "In file included")) {
    last->places.insert(last->places.begin(), place);
    last->open = open;
  } else if (last != nullptr && !last->open && !open && !IsSource(file)) {
    last->places.push_back(place);  // clang goes inwards.
  } else {
    if (chains_.size() == kChainsKept) chains_.erase(chains_.begin());
    chains_.push_back({{place}, open});
  }
  return true;
}

bool LogScanner::ScanDiagnostic(std::string_view line) {
  static const re2::LazyRE2 kPlaced = {
      R"(^(?:(.*?\.[\w+]+):(\d+):(?:\d+:)?|.*(<command.line>|<built-in>)[:\d]*:) (.*))",
      RE2::Latin1};
  static const re2::LazyRE2 kMissing = {
      R"(^([^:]*): (?:'([^' ]+)' file not found|([\w./+-]+)(?: |\xC2\xA0)?: ))", RE2::Latin1};
  std::string file, number, origin, message;  // NOLINT(readability-isolate-declaration)
  if (!Matches(line, kPlaced, &file, &number, &origin, &message)) return false;
  // A linker gives the source line of a reference when the object has debug information.
  if (Has(message, "undefined reference")) return false;
  file = origin.empty() ? TrailingPath(file) : origin;
  Failure failure;
  if (!IsSource(file) && !chains_.empty()) {
    failure.include_chain = std::move(chains_.back().places);
    chains_.pop_back();
  }
  std::string severity, quoted, bare;  // NOLINT(readability-isolate-declaration)
  if (!Matches(message, kMissing, &severity, &quoted, &bare)) return true;
  const std::string& header = quoted.empty() ? bare : quoted;
  failure.need = {LibraryOfHeader(header), Need::Kind::kHeader, header};
  if (InList("warning note error", severity) ||
      (failure.need.library == nullptr && !Has(severity, "fatal"))) {
    return true;
  }
  failure.include_chain.push_back(number.empty() ? file : Cat(file, ":", number));
  failure.source = FileOf(failure.include_chain[0]);
  Add(std::move(failure));
  return true;
}

void LogScanner::ScanLinkError(std::string_view line) {
  static const re2::LazyRE2 kLinkName = {
      R"((?:\bld(?:\.\w+)? ?:.* -l|mold: .*library not found: )(\w+))", RE2::Latin1};
  static const re2::LazyRE2 kSoname = {R"((?:^|[ :])(lib\w+\.so[.\d]*)(?:, |: cannot open shared))",
                                       RE2::Latin1};
  static const re2::LazyRE2 kSymbol = {
      R"((?:undefined reference to|undefined symbol:) \W*(\w+)(?:[^\w(]|$))", RE2::Latin1};
  Failure failure;
  std::string& name = failure.need.name;
  if (Has(line, "ld") && Matches(line, kLinkName, &name)) {
    failure.need = {LibraryOfLinkName(name), Need::Kind::kLinkName, name};
  } else if (Has(line, ".so") && Matches(line, kSoname, &name)) {
    failure.need = {LibraryOfFile(name), Need::Kind::kSoname, name};
    failure.at_load = Has(line, "cannot open shared");
  } else if (Has(line, "undefined ") && Matches(line, kSymbol, &name)) {
    failure.need = {LibraryOfSymbol(name), Need::Kind::kSymbol, name};
  }
  if (failure.need.library != nullptr) Add(std::move(failure));
}

void LogScanner::Add(Failure failure) {
  const bool compile = failure.need.is_for_headers();
  const auto job = std::find_if(jobs_.rbegin(), jobs_.rend(), [&](const Job& candidate) {
    if (!compile) return !candidate.output.ends_with(".o");
    return candidate.command.empty()
               ? IsObjectOf(candidate.output, failure.source)
               : Has(candidate.command, failure.source) || failure.source.starts_with('<');
  });
  if (job != jobs_.rend() && !failure.at_load) {
    failure.command = job->command;
    failure.target_is_certain = !job->command.empty();
    failure.target =
        compile ? TargetOfObject(job->output) : TargetOfLink(job->command, job->output);
  }
  // One link's missing library shows as many symbols.
  const bool known = AnyOf(failures_, [&](const Failure& other) {
    return other.need.library == failure.need.library && other.target == failure.target &&
           other.include_chain == failure.include_chain && (!compile || other.need == failure.need);
  });
  if (known) return;
  if (failures_.size() < kMostLogFailures) {
    failures_.push_back(std::move(failure));
  } else {
    overflowed_ = true;
  }
}

}  // namespace cushim
