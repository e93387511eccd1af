#include "lib/cache/key_record.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/cache/local_records.h"
#include "lib/command/search_order.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Two requests have one digest only if the same files would give them the same inputs.
std::string DigestOfRequest(const KeyRequest& request) {
  const CompileSteps& steps = request.steps;
  Hasher hasher;
  for (const StepOption* option : steps.AllOptions()) hasher.AddWords(option->words);
  for (const StepProgram& program : steps.programs) hasher.AddWord(program.file);
  hasher.AddWords(steps.variables);
  Record rules = {{request.rules.base_dir,
                   absl::StrCat(request.rules.hash_dir, request.rules.ignores_time_macros)}};
  request.movable.AppendTo(rules);
  hasher.AddWord(Serialize("", rules));
  return hasher.Finish();
}

// A "1" or a "0" for each of the `files`, which is far shorter than the sorted `chosen` paths.
std::string MarksFor(const Words& chosen, const Snapshot& files) {
  std::string marks;
  for (const auto& [path, item] : files.items())
    marks += absl::c_binary_search(chosen, path) ? '1' : '0';
  return marks;
}

// The reverse of MarksFor.
Words MarkedFiles(absl::string_view marks, const Snapshot& files) {
  Words chosen;
  for (const auto& [path, item] : files.items()) {
    if (absl::StartsWith(marks, "1")) chosen.push_back(path);
    marks = absl::ClippedSubstr(marks, 1);
  }
  return chosen;
}

std::optional<KeyRecord> LoadKeyRecord(const std::string& name, const os::Environment& env) {
  const Record record = LoadLocalRecord(name, env);
  if (record.empty()) return std::nullopt;
  KeyRecord result = {.inputs = {.request = {.movable = MovableDirectories::From(record)},
                                 .disk = FileInputs::From(record)}};
  CompileInputs& inputs = result.inputs;
  KeyRequest& request = inputs.request;
  for (const auto& [field, value] : record) {
    if (field == "key") result.key = value;
    if (field == "request") result.request_digest = value;
    if (field == "word") request.words.push_back(value);
    if (field == "directory") request.steps.directory = value;
    if (field == "main_source") request.steps.source = value;
    if (field == "program_file") request.steps.programs.push_back({value});
    if (field == "base_dir") request.rules.base_dir = value;
    if (field == "sources") inputs.sources = MarkedFiles(value, inputs.disk.files());
    if (field == "depfile") inputs.depfile = value;
    if (field == "program") inputs.programs.push_back(value);
    if (field == "named_file") inputs.named_files.push_back(value);
    if (field == "text") inputs.texts.push_back(value);
    if (field == "source_bytes") inputs.source_bytes = value;
    if (field == "times") inputs.times = value;
    if (field == "unused_macro") inputs.unused_macros.insert(value);
    if (field == "needs_own_directories") inputs.needs_own_directories = value == "1";
    if (field == "is_reusable") inputs.is_reusable = value == "1";
  }
  return result;
}

// The names of two small records, each of which holds the name of a compile. The first is for the
// latest compile of this output. The second is for the latest compile, in any directory, of a
// source with this name and content to an output with this name.
Words PointersTo(const CompileInputs& inputs) {
  const KeyRequest& request = inputs.request;
  const std::string& output = request.steps.output;
  const std::string& source = request.steps.source;
  const std::string& content = inputs.disk.files().items().at(source).content;
  std::string place = output;
  if (request.movable.IsTemporary(output)) place = request.movable.Abstract(output);
  return {Digest({"output", place}), Digest({"source", std::string(Basename(source)),
                                             std::string(Basename(output)), content})};
}

// The name of the compile that `pointer` leads to; empty if there is none.
std::string Follow(const std::string& pointer, const os::Environment& env) {
  return ValueOf(LoadLocalRecord(pointer, env), "name");
}

}  // namespace

std::string NameOfCompile(const Invocation& invocation, const os::Environment& env) {
  Hasher hasher;
  hasher.AddWords({invocation.directory, invocation.compiler.file});
  for (const Argument& argument : invocation.arguments) {
    if (argument.role != Role::kThreads) hasher.AddWords(argument.words);
  }
  for (const absl::string_view name : kIncludeVariables) hasher.AddWord(env.Get(name));
  return hasher.Finish();
}

std::optional<KeyRecord> CheckKeyRecord(const std::string& name, const os::Environment& env) {
  std::optional<KeyRecord> record = LoadKeyRecord(name, env);
  if (record && record->inputs.is_reusable) record->change = record->inputs.disk.Refresh();
  return record;
}

std::optional<CompileInputs> RecallInputs(KeyRecord record, const KeyRequest& request) {
  if (record.change == Snapshot::Change::kChanged) return std::nullopt;
  if (record.request_digest != DigestOfRequest(request)) return std::nullopt;
  record.inputs.request = request;
  return std::move(record.inputs);
}

void SaveKeyRecord(const std::string& name, const CompileInputs& inputs, const std::string& key,
                   const os::Environment& env) {
  const KeyRequest& request = inputs.request;
  Record record = {{"key", key},
                   {"request", DigestOfRequest(request)},
                   {"directory", request.steps.directory},
                   {"main_source", request.steps.source},
                   {"base_dir", request.rules.base_dir},
                   {"depfile", inputs.depfile},
                   {"source_bytes", inputs.source_bytes},
                   {"times", inputs.times},
                   {"needs_own_directories", absl::StrCat(inputs.needs_own_directories)},
                   {"is_reusable", absl::StrCat(inputs.is_reusable)}};
  AddEach(record, "word", request.words);
  for (const StepProgram& program : request.steps.programs)
    record.emplace_back("program_file", program.file);
  record.emplace_back("sources", MarksFor(inputs.sources, inputs.disk.files()));
  AddEach(record, "program", inputs.programs);
  AddEach(record, "named_file", inputs.named_files);
  AddEach(record, "text", inputs.texts);
  AddEach(record, "unused_macro", {inputs.unused_macros.begin(), inputs.unused_macros.end()});
  request.movable.AppendTo(record);
  inputs.disk.AppendTo(record);
  SaveLocalRecord(name, record, env);
}

std::optional<KeyRecord> EarlierCompileLike(const CompileInputs& inputs,
                                            const os::Environment& env) {
  const Words pointers = PointersTo(inputs);
  std::optional<KeyRecord> earlier = LoadKeyRecord(Follow(pointers[0], env), env);
  if (earlier) return earlier;
  earlier = LoadKeyRecord(Follow(pointers[1], env), env);
  if (earlier && earlier->inputs.request.steps.directory == inputs.request.steps.directory)
    return std::nullopt;
  return earlier;
}

void NoteAsLatest(const std::string& name, const CompileInputs& inputs,
                  const os::Environment& env) {
  for (const std::string& pointer : PointersTo(inputs)) {
    if (Follow(pointer, env) != name) SaveLocalRecord(pointer, {{"name", name}}, env);
  }
}

}  // namespace cushim
