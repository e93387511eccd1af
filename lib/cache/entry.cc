#include "lib/cache/entry.h"

#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/cache/key.h"
#include "lib/cache/uncached.h"
#include "lib/command/depfile.h"
#include "lib/os/descriptor.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/record.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// An entry is a line with the size of this record, the record, and then the files.
constexpr absl::string_view kEntryFormat = "cushim-entry 2";

// Messages are held in memory, several times over, while an entry is made or read.
constexpr size_t kLongestMessages = size_t{4} << 20;

constexpr absl::string_view kMessageVariables[] = {
    "LANG",    "LANGUAGE",   "LC_ALL",   "LC_CTYPE",  "LC_MESSAGES",
    "COLUMNS", "GCC_COLORS", "GCC_URLS", "TERM_URLS", "GCC_EXTRA_DIAGNOSTIC_OUTPUT",
    "NO_COLOR"};

// A digest of the source lines that `messages` may quote. The messages are not parsed: any number
// in them counts as a line number, in each source whose name they mention.
std::string QuotedLines(absl::string_view messages, const Words& sources) {
  constexpr size_t kMostDigits = 9;  // More might not fit into an int.
  std::set<int> numbers;
  for (size_t at = 0; at < messages.size(); ++at) {
    const bool follows_digit = at > 0 && absl::ascii_isdigit(messages[at - 1]);
    if (absl::ascii_isdigit(messages[at]) && !follows_digit)
      numbers.insert(LeadingNumber(messages.substr(at, kMostDigits)));
  }
  Words digests;
  for (const std::string& source : sources) {
    if (!absl::StrContains(messages, Basename(source))) continue;
    const std::string text = os::ReadFile(source).value_or("");
    Hasher quoted;
    absl::string_view rest = text;
    for (int number = 1; !rest.empty(); ++number) {
      const absl::string_view line = TakeLine(rest);
      if (numbers.contains(number)) quoted.AddWord(line);
    }
    digests.push_back(quoted.Finish());
  }
  absl::c_sort(digests);
  return Digest(digests);
}

// A digest of what shapes the entry's messages but is not in the key: the quoted source lines, the
// colour options, the language and the terminal. Empty if the entry has no messages.
std::string MessageContext(const CacheEntry& entry, const CompileInputs& inputs,
                           const os::Environment& env) {
  const std::string messages = entry.output + entry.errors;
  if (messages.empty()) return "";
  Words parts = {QuotedLines(messages, inputs.sources)};
  for (const StepOption* option : inputs.request.steps.AllOptions()) {
    if (option->effect == Effect::kColour) Append(parts, option->words);
  }
  for (const absl::string_view name : kMessageVariables) parts.emplace_back(env.Get(name));
  // After 2>&1, an entry holds both streams in its `errors`.
  parts.push_back(absl::StrCat(os::SameFile("/proc/self/fd/1", "/proc/self/fd/2")));
  if (os::IsTerminal(os::kStderr))
    parts.push_back(absl::StrCat(os::TerminalWidth(os::kStderr), " ", env.Get("TERM")));
  return Digest(parts);
}

// Whether all strong symbols of an nvcc object are generated names, such as those for an anonymous
// namespace. nvcc makes those anew on every run, so two directories can each compile the same text
// to a k.o, and one link can take both. Two hits on one entry would define the same names twice. An
// object with any other strong symbol clashes with its copy even without a cache.
bool CanBeLinkedWithItsCopy(const std::string& output) {
  if (os::ReadHead(output, 4) != "\177ELF" || Extension(output) == ".cubin") return false;
  const os::MappedFile object = os::MappedFile::Open(output).value_or(os::MappedFile());
  return absl::c_all_of(os::StrongSymbols(object.bytes()), [](const std::string& symbol) {
    return absl::StrContains(symbol, "_GLOBAL__N__") || absl::StrContains(symbol, "_INTERNAL_");
  });
}

// Checks that the real compile's depfile names only files that the key covers. Returns the text to
// store in the entry, which is the depfile after its head. That is empty if there is no depfile, or
// if a pass writes it afresh for each hit.
absl::StatusOr<std::string> CheckDepfile(const CompileInputs& inputs) {
  const CompileSteps& steps = inputs.request.steps;
  if (steps.depfile.empty()) return "";
  const absl::Status differs = Uncached("the compiler has read other files than its preprocessor");
  const std::string text = os::ReadFile(steps.depfile).value_or("");
  if (!steps.stores_depfile) {
    if (text != inputs.depfile) return differs;
    return "";
  }
  std::set<uint64_t> known_inodes;
  for (const auto& [path, item] : inputs.disk.files().items())
    known_inodes.insert(item.status.inode);
  for (const std::string& file : PrerequisitesIn(text)) {
    if (os::IsFile(file) && !known_inodes.contains(os::StatusOf(file).inode)) return differs;
  }
  absl::string_view prerequisites = text;
  if (!absl::ConsumePrefix(&prerequisites, steps.depfile_head))
    return Uncached("cushim cannot write the depfile as the compiler does");
  return inputs.request.movable.Abstract(prerequisites);
}

}  // namespace

absl::Status CacheEntry::Pack(const Words& files, const std::string& file) const {
  Record record = {
      {"output", output},           {"errors", errors}, {"prerequisites", prerequisites},
      {"context", message_context}, {"place", place},   {"time", absl::StrCat(compile_us)}};
  std::vector<std::pair<os::Descriptor, int64_t>> parts;
  for (const std::string& path : files) {
    ASSIGN_OR_RETURN(os::Descriptor part, os::OpenFile(path));
    parts.emplace_back(std::move(part), os::StatusOf(path).size);
    record.emplace_back("size", absl::StrCat(parts.back().second));
  }
  const std::string text = Serialize(kEntryFormat, record);
  const auto fill = [&](const os::Descriptor& to) {
    const auto copy = [&](const auto& part) {
      return os::CopyBytes(part.first, 0, part.second, to);
    };
    if (!os::WriteAll(to.get(), absl::StrCat(text.size(), "\n", text))) return false;
    return absl::c_all_of(parts, copy);
  };
  return os::WriteAtomically(file, fill, os::Access::kPrivate);
}

absl::StatusOr<CacheEntry> CacheEntry::Open(const std::string& file) {
  ASSIGN_OR_RETURN(const os::MappedFile mapped, os::MappedFile::Open(file));
  absl::string_view bytes = mapped.bytes();
  const int size = LeadingNumber(TakeLine(bytes));
  CacheEntry entry;
  const Record record = Deserialize(kEntryFormat, bytes.substr(0, size)).value_or(Record());
  for (const auto& [key, value] : record) {
    if (key == "output") entry.output = value;
    if (key == "errors") entry.errors = value;
    if (key == "prerequisites") entry.prerequisites = value;
    if (key == "context") entry.message_context = value;
    if (key == "place") entry.place = value;
    int64_t number = 0;
    if (key == "time" && absl::SimpleAtoi(value, &number)) entry.compile_us = number;
    if (key == "size" && absl::SimpleAtoi(value, &number)) entry.sizes.push_back(number);
  }
  const int64_t expected_size = absl::c_accumulate(entry.sizes, int64_t{size});
  const bool is_whole = !entry.sizes.empty() && std::cmp_equal(expected_size, bytes.size());
  if (!is_whole) return absl::DataLossError("an entry is damaged");
  return entry;
}

absl::Status CacheEntry::Unpack(const std::string& file, const Words& files) const {
  if (files.size() != sizes.size()) return absl::DataLossError("an entry is damaged");
  ASSIGN_OR_RETURN(const os::Descriptor from, os::OpenFile(file));
  int64_t offset = os::StatusOf(file).size - absl::c_accumulate(sizes, int64_t{0});
  for (size_t i = 0; i < files.size(); ++i) {
    const auto fill = [&](const os::Descriptor& to) {
      return os::CopyBytes(from, offset, sizes[i], to);
    };
    RETURN_IF_ERROR(os::WriteAtomically(files[i], fill, os::Access::kUsual));
    offset += sizes[i];
  }
  return absl::OkStatus();
}

absl::StatusOr<CacheEntry> EntryFor(const os::Attempt& attempt, int64_t started,
                                    const CompileInputs& inputs, const os::Environment& env) {
  const KeyRequest& request = inputs.request;
  const std::optional<std::string> output = attempt.output.Whole(kLongestMessages);
  const std::optional<std::string> errors =
      attempt.errors.Whole(kLongestMessages - output.value_or("").size());
  if (!output || !errors) return Uncached("the compiler prints more than cushim can keep");
  for (const std::string& file : request.steps.OutputFiles()) {
    // A file beside the output may be left from an earlier compile.
    bool is_written = os::IsFile(file);
    if (file != request.steps.output) is_written = os::StatusOf(file).ChangedSince(started);
    if (!is_written) return Uncached("the compiler has not written ", Basename(file));
  }
  CacheEntry entry = {.output = request.movable.Abstract(*output),
                      .errors = request.movable.Abstract(*errors),
                      .compile_us = attempt.duration_us};
  ASSIGN_OR_RETURN(entry.prerequisites, CheckDepfile(inputs));
  entry.message_context = MessageContext(entry, inputs, env);
  if (request.steps.is_nvcc && CanBeLinkedWithItsCopy(request.steps.output))
    entry.place = PlaceOfOutput(request);
  return entry;
}

std::optional<Mismatch> MismatchOf(const CacheEntry& entry, const CompileInputs& inputs,
                                   const os::Environment& env) {
  std::string place;
  if (!entry.place.empty()) place = PlaceOfOutput(inputs.request);
  const std::string context = MessageContext(entry, inputs, env);
  const std::string variant = Digest({place, context});
  if (place != entry.place)
    return Mismatch{"the stored object is another directory's, and one link could take both",
                    variant};
  if (context != entry.message_context)
    return Mismatch{
        "its stored warnings are for another language, terminal, colour option or source line",
        variant};
  return std::nullopt;
}

absl::StatusOr<os::Attempt> Deliver(const CacheEntry& entry, const std::string& file,
                                    const CompileInputs& inputs, const os::Environment& env) {
  const CompileSteps& steps = inputs.request.steps;
  const MovableDirectories& movable = inputs.request.movable;
  RETURN_IF_ERROR(entry.Unpack(file, steps.OutputFiles()));
  if (!steps.depfile.empty()) {
    std::string text = inputs.depfile;
    if (steps.stores_depfile) text = steps.depfile_head + movable.Restore(entry.prerequisites);
    RETURN_IF_ERROR(os::WriteInPlace(steps.depfile, text));
  }
  const std::string temporary_dir = env.TemporaryDirectory();
  os::Attempt attempt = {.output = {os::kStdout, temporary_dir},
                         .errors = {os::kStderr, temporary_dir}};
  attempt.output.Add(movable.Restore(entry.output));
  attempt.errors.Add(movable.Restore(entry.errors));
  return attempt;
}

}  // namespace cushim
