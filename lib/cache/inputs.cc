#include "lib/cache/inputs.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "lib/cache/local_records.h"
#include "lib/cache/passes.h"
#include "lib/cache/source_survey.h"
#include "lib/cache/tools.h"
#include "lib/cache/uncached.h"
#include "lib/command/search_order.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// The values of the -D and -U options of all steps.
Words DefinitionsIn(const CompileSteps& steps) {
  Words definitions;
  for (const StepOption* option : steps.AllOptions()) {
    if (!IsMacroOption(option->words[0])) continue;
    std::string value = option->words.back();
    if (option->words.size() == 1) value.erase(0, 2);  // As in -DNAME.
    AddOnce(definitions, value);
  }
  return definitions;
}

// Runs a compile's passes once, and collects all that the compile reads or looks for.
class InputReader {
 public:
  InputReader(const KeyRequest& request, const os::Environment& env)
      : inputs_{request},
        steps_(request.steps),
        movable_(request.movable),
        files_(inputs_.disk.files()),
        env_(env),
        survey_(DefinitionsIn(steps_)) {}

  absl::StatusOr<CompileInputs> Read(ToolRunner& tools) {
    for (const StepProgram& program : steps_.programs) AddProgram(program);
    for (const StepOption* option : steps_.AllOptions()) AddFilesNamedBy(*option);
    ASSIGN_OR_RETURN(passes_, RunPasses(steps_.passes, movable_, tools));
    for (const PassOutput& pass : passes_) {
      inputs_.texts.push_back(pass.text.digest + DigestOfBytes(movable_.Abstract(pass.messages)));
      if (!pass.depfile.empty()) inputs_.depfile = pass.depfile;
    }
    RETURN_IF_ERROR(ReadSources());
    for (const PassOutput& pass : passes_) AddPrecompiled(pass.text.precompiled);
    RepeatLookups();
    RETURN_IF_ERROR(AddTimes());
    if (!HidesMacros()) inputs_.unused_macros = survey_.unmentioned();
    inputs_.needs_own_directories = CouldShowTemporaryPath();
    inputs_.disk.Complete();
    return std::move(inputs_);
  }

 private:
  // Whether `fact` is true of the preprocessed text of any pass.
  bool AnyText(bool Preprocessed::*fact) const {
    return absl::c_any_of(passes_, [&](const PassOutput& pass) { return pass.text.*fact; });
  }

  // Puts the file's content into the key. A path that holds no file is only watched.
  void AddNamedFile(const std::string& path) {
    const Snapshot::Item& item = files_.Add(path);
    if (item.is_file()) inputs_.named_files.push_back(item.content);
  }

  void AddProgram(const StepProgram& program) {
    inputs_.programs.push_back(IdentifyTool(program.file, program.env, files_));
    // cicc also reads the toolkit's library of device functions, from one of these places.
    if (Basename(program.file) != "cicc") return;
    for (const std::string& dir : {std::string(program.env.Get("NVVMIR_LIBRARY_DIR")),
                                   JoinPath(Dirname(program.file), "../libdevice"),
                                   JoinPath(Dirname(os::RealPath(program.file)), "../libdevice")})
      AddNamedFile(JoinPath(dir, "libdevice.10.bc"));
  }

  // Notes the file or directory that `option` may name. The value of any unlisted option may be a
  // path, such as that of a sanitizer's ignore list. If the step writes to that path instead, the
  // watch takes that for a changed input, and nothing is stored.
  void AddFilesNamedBy(const StepOption& option) {
    const std::string& word = option.words[0];
    // gcc does not list an include directory that is missing, but its creation must be noticed.
    if (option.effect == Effect::kSearch &&
        IsOneOf(word, {"-I", "-isystem", "-iquote", "-idirafter"}))
      files_.Add(option.words.back());
    if (option.effect != Effect::kUnlisted) return;
    std::string value = word;
    if (word.starts_with("-")) value.erase(0, word.find('=') + 1);
    const bool may_be_file = !value.starts_with("-") && value != "/dev/null";
    if (!may_be_file || os::SameFile(value, steps_.source)) return;
    const std::string path = Tidy(JoinPath(steps_.directory, value));
    if (!absl::c_linear_search(steps_.OutputFiles(), path)) AddNamedFile(value);
  }

  // Reads and surveys each file that a pass has entered. A file's bytes go into the key, unless
  // only nvcc's preprocessing steps read it and the output does not embed its source.
  absl::Status ReadSources() {
    std::map<std::string, bool> bytes_are_in_key;
    for (size_t i = 0; i < passes_.size(); ++i) {
      const bool sees_bytes =
          steps_.passes[i].kind != Pass::Kind::kToFile || steps_.Has(Effect::kEmbedsSources);
      for (const std::string& path : passes_[i].text.files) bytes_are_in_key[path] |= sees_bytes;
    }
    std::multiset<std::string> digests;
    for (const auto& [path, is_in_key] : bytes_are_in_key) {
      // A path such as /dev/fd/3 names another file in a pass than in the real compile.
      const bool is_descriptor =
          Dirname(path) == "/dev" || IsWithin(path, "/dev/fd") || IsWithin(path, "/proc");
      const absl::StatusOr<std::string> bytes = files_.Read(path);
      if (is_descriptor || !bytes.ok()) return Uncached(path, " is not an ordinary file");
      inputs_.sources.push_back(path);
      survey_.Add(path, *bytes);
      if (!is_in_key) continue;
      std::string content = files_.Add(path).content;
      // A Snapshot also starts the digest of a file with "f".
      if (movable_.IsMentionedIn(*bytes)) content = "f" + DigestOfBytes(movable_.Abstract(*bytes));
      digests.insert(content + movable_.Abstract(path));
    }
    inputs_.source_bytes = DigestOfBytes(absl::StrJoin(digests, "\n"));
    return absl::OkStatus();
  }

  // Adds the precompiled header at `path`, if there is one. Its macros can hide a header test, so
  // the sources that RememberPrecompiled has noted for it are surveyed too. If those are unknown or
  // have changed since, the inputs are not reusable.
  void AddPrecompiled(const std::string& path) {
    if (path.empty()) return;
    AddNamedFile(path);
    const std::string digest(absl::StripPrefix(files_.Add(path).content, "f"));
    const Snapshot made_from = Snapshot::From(LoadLocalRecord(digest, env_));
    if (made_from.items().empty()) inputs_.is_reusable = false;
    for (const auto& [source, item] : made_from.items()) {
      survey_.Add(source, files_.Read(source).value_or(""));
      if (files_.Add(source).content != item.content) inputs_.is_reusable = false;
    }
  }

  // Repeats the preprocessor's searches, so that a header which later hides another is noticed.
  // The inputs are reusable only if those searches lead to each file that a pass has entered.
  void RepeatLookups() {
    const SourceSurvey::HeaderTests tests = survey_.FindHeaderTests();
    if (!tests.is_complete) {
      inputs_.is_reusable = false;
      inputs_.disk.ExpectOtherLookups();
    }
    // Consecutive passes with the same search list share one search.
    std::vector<std::pair<SearchList, std::set<HeaderLookup>>> searches;
    for (const PassOutput& pass : passes_) {
      if (searches.empty() || searches.back().first != pass.search_list)
        searches.emplace_back(pass.search_list, tests.lookups);
      searches.back().second.insert(pass.text.lookups.begin(), pass.text.lookups.end());
    }
    std::set<uint64_t> found_inodes = {files_.Add(steps_.source).status.inode};
    for (const auto& [list, lookups] : searches) {
      for (const std::string& path : inputs_.disk.Search(lookups, list))
        found_inodes.insert(files_.Add(path).status.inode);
    }
    for (const std::string& source : inputs_.sources) {
      if (!found_inodes.contains(files_.Add(source).status.inode)) inputs_.is_reusable = false;
    }
    for (const PassOutput& pass : passes_) SearchForGch(pass);
  }

  // Notes each place where gcc would take NAME.gch for one of its first headers, and puts any such
  // file into the key.
  void SearchForGch(const PassOutput& pass) {
    std::set<HeaderLookup> lookups;
    for (const HeaderLookup& header : pass.first_headers)
      lookups.insert({header.name + ".gch", header.beside});
    // gcc may know a system header by its real path.
    for (const std::string& path : inputs_.disk.Search(pass.first_headers, pass.search_list))
      lookups.insert({os::RealPath(path) + ".gch"});
    for (const std::string& path : inputs_.disk.Search(lookups, pass.search_list)) {
      AddNamedFile(path);
      // NAME.gch may be a directory, in which gcc tries each file.
      for (const std::string& name : os::List(path)) AddNamedFile(JoinPath(path, name));
      if (os::IsDirectory(path)) inputs_.is_reusable = false;
    }
  }

  // Puts today's date into the key if the source may use __DATE__, and the sources' modification
  // times if clang checks them against a precompiled header. Fails if the source uses the time of
  // day.
  absl::Status AddTimes() {
    if (!inputs_.request.rules.ignores_time_macros) {
      if (AnyText(&Preprocessed::has_time))
        return Uncached("the source uses __TIME__ or __TIMESTAMP__");
      if (AnyText(&Preprocessed::may_have_date))
        inputs_.times = absl::StrCat(env_.Get("SOURCE_DATE_EPOCH"), " ",
                                     absl::FormatTime("%F", absl::Now(), absl::LocalTimeZone()));
    }
    for (const std::string& file : inputs_.sources) {
      const bool is_in_precompiled = steps_.makes_precompiled || file != steps_.source;
      if (steps_.checks_file_times && is_in_precompiled)
        absl::StrAppend(&inputs_.times, " ", files_.Add(file).status.modified);
    }
    if (!inputs_.times.empty()) inputs_.is_reusable = false;
    return absl::OkStatus();
  }

  // Whether the compiler may use a macro whose name is in no source, and that no pass expands.
  // In `#pragma unroll JOIN(A, B)`, the name AB is made by token pasting.
  bool HidesMacros() const {
    const auto may_be_macro = [&](const std::string& word) { return survey_.MayBeMacro(word); };
    return absl::c_any_of(passes_, [&](const PassOutput& pass) {
      return !pass.text.precompiled.empty() || pass.skips_compiled_code ||
             absl::c_any_of(pass.text.pragma_words, may_be_macro);
    });
  }

  // Whether the output may hold the path of a temporary directory, in __FILE__ or in debug
  // information, and may need that path to be right. A program that the build runs may open a file
  // beside its __FILE__. The code of a shared library is exempt, because it runs after pip has
  // deleted the directory, with or without a cache.
  bool CouldShowTemporaryPath() const {
    if (steps_.is_for_shared_library && !AnyText(&Preprocessed::has_main)) return false;
    const KeyRules& rules = inputs_.request.rules;
    const bool has_exact_debug_paths =
        steps_.is_debug() && rules.hash_dir && rules.base_dir.empty();
    const auto is_temporary = [&](const std::string& path) { return movable_.IsTemporary(path); };
    const bool names_its_files =
        has_exact_debug_paths || AnyText(&Preprocessed::asks_for_file_name);
    if (AnyText(&Preprocessed::has_temporary_path)) return true;
    if (has_exact_debug_paths && is_temporary(steps_.directory)) return true;
    return names_its_files && absl::c_any_of(inputs_.sources, is_temporary);
  }

  CompileInputs inputs_;
  const CompileSteps& steps_;
  const MovableDirectories& movable_;
  Snapshot& files_;
  const os::Environment& env_;
  SourceSurvey survey_;
  std::vector<PassOutput> passes_;
};

// The arguments that WhyMissed compares, one string for each. Those that usually do not change the
// key, such as -I and -o, are left out.
Words OptionsAsWritten(const Invocation& invocation, const os::Environment& env) {
  Words words;
  for (const Argument& argument : invocation.arguments) {
    constexpr Role kNotInKey[] = {Role::kThreads,       Role::kOutput,   Role::kDepfileName,
                                  Role::kDepfileTarget, Role::kQuoteDir, Role::kIncludeDir,
                                  Role::kSystemDir,     Role::kAfterDir};
    if (absl::c_linear_search(kNotInKey, argument.role)) continue;
    std::string written = absl::StrJoin(argument.words, " ");
    if (argument.role == Role::kDefine) written = absl::StrCat("-D", argument.value);
    if (argument.role == Role::kUndefine) written = absl::StrCat("-U", argument.value);
    words.push_back(std::move(written));
  }
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (invocation.is_nvcc() && env.IsSet(name))
      words.push_back(absl::StrCat(name, "=", env.Get(name)));
  }
  return words;
}

}  // namespace

KeyRequest MakeKeyRequest(const Invocation& invocation, CompileSteps steps, KeyRules rules,
                          const os::Environment& env) {
  KeyRequest request = {OptionsAsWritten(invocation, env), std::move(steps), std::move(rules)};
  // No directory is movable if the output holds its own path or the whole command.
  if (request.steps.Has(Effect::kRecordsOwnPath)) return request;
  const std::string& directory = request.steps.directory;
  Words words = {directory};
  for (const StepOption* option : request.steps.AllOptions()) Append(words, option->words);
  for (const absl::string_view name : kIncludeVariables)
    Append(words, os::SearchPathEntries(env.Get(name)));
  request.movable.AddTemporary(words, env);
  request.movable.AddBase(request.rules.base_dir, directory,
                          Tidy(JoinPath(directory, request.steps.source)), words);
  if (request.steps.stores_depfile) request.movable.DropThoseThatNeedEscapes();
  return request;
}

absl::StatusOr<CompileInputs> ReadInputs(const KeyRequest& request, ToolRunner& tools,
                                         const os::Environment& env) {
  const int64_t started = os::FileClock();
  ASSIGN_OR_RETURN(CompileInputs first, InputReader(request, env).Read(tools));
  if (!first.disk.MayHaveChangedSince(started)) return first;

  // A file may have changed between the pass that read it and the moment at which it was noted.
  // The files are known now, so a second reading can be watched from its start.
  InputWatch watch(first.disk);
  const int64_t restarted = os::FileClock();
  ASSIGN_OR_RETURN(CompileInputs second, InputReader(request, env).Read(tools));
  const bool is_steady = !second.disk.MayHaveChangedSince(restarted) ||
                         (second.texts == first.texts && watch.IsUndisturbed());
  if (!is_steady) return Uncached("its inputs are changing");
  return second;
}

void RememberPrecompiled(const CompileInputs& inputs, const os::Environment& env) {
  const CompileSteps& steps = inputs.request.steps;
  Snapshot sources;
  for (const std::string& source : inputs.sources) {
    const std::string& content = sources.Add(JoinPath(steps.directory, source)).content;
    // If a source has changed since the compile, what went into the header is no longer known.
    if (content != inputs.disk.files().items().at(source).content) return;
  }
  Record record;
  sources.AppendTo(record);
  SaveLocalRecord(os::DigestOfFile(steps.output), record, env);
}

}  // namespace cushim
