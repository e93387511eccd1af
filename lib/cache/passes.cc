#include "lib/cache/passes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/cache/uncached.h"
#include "lib/command/depfile.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// Before version 14, gcc's -E does not define __AVX2__ after `#pragma GCC target("avx2")`, though
// its C compiler does. Only a run of that compiler shows the headers under `#ifdef __AVX2__`.
absl::StatusOr<Words> FilesThatTheCompilerReads(const Pass& pass, const std::string& stem,
                                                ToolRunner& tools) {
  Words command = pass.command;
  std::erase_if(command, [](const std::string& word) { return IsOneOf(word, {"-E", "-dI"}); });
  Append(command, {"-fsyntax-only", "-o", stem + ".o", "-MD", "-MF", stem + ".all"});
  const absl::StatusOr<os::Captured> ran = tools.Run(command, pass.env, [](absl::string_view) {});
  if (!ran.ok() || !ran->succeeded) return Uncached("the source does not compile");
  return PrerequisitesIn(os::ReadFile(stem + ".all").value_or(""));
}

// Runs one pass and reads its output. Fails if the preprocessor fails, or its text shows that the
// compile cannot be cached. `stem` starts the names of the pass's temporary files.
absl::StatusOr<PassOutput> RunPass(const Pass& pass, const std::string& stem,
                                   const MovableDirectories& movable, ToolRunner& tools) {
  Words command = pass.command;
  Append(command, ClockMarkers(command));
  Append(command, pass.depfile_option);
  if (!pass.depfile_option.empty()) command.push_back(stem + ".d");
  PreprocessedReader reader(movable);
  const absl::StatusOr<os::Captured> ran =
      tools.Run(command, pass.env, [&](absl::string_view chunk) { reader.Add(chunk); });
  if (!ran.ok() || !ran->succeeded) return Uncached("the preprocessor fails when cushim runs it");
  PassOutput output = {.text = reader.Finish(), .search_list = ParseSearchList(ran->errors)};
  Preprocessed& text = output.text;
  if (text.files.empty() || text.has_stray_text)
    return Uncached("the preprocessor prints what cushim cannot read");
  if (text.has_assembler_input) return Uncached("the source has the assembler read a file");
  output.messages = std::exchange(output.search_list.messages, "");
  output.depfile = os::ReadFile(stem + ".d").value_or("");
  if (!pass.precompiled.empty()) text.precompiled = pass.precompiled;

  // -dI prints no #include for the headers that come before the source, so their lookups are added
  // here. These and the source's first #include are also where gcc looks for a .gch file.
  std::set<HeaderLookup> first_headers = {{"stdc-predef.h"}};
  for (const std::string& name : pass.forced_includes) first_headers.insert({name, "."});
  if (text.first_include) first_headers.insert(*text.first_include);
  text.lookups.insert(first_headers.begin(), first_headers.end());
  if (pass.tries_gch) output.first_headers = std::move(first_headers);

  output.skips_compiled_code = pass.is_gcc_for_c && text.has_target_pragma;
  if (output.skips_compiled_code) {
    ASSIGN_OR_RETURN(const Words files, FilesThatTheCompilerReads(pass, stem, tools));
    text.files.insert(files.begin(), files.end());
  }
  return output;
}

}  // namespace

size_t PassesAtOnce(size_t passes) { return std::min<size_t>(passes, size_t{2} * os::CoreCount()); }

absl::StatusOr<std::vector<PassOutput>> RunPasses(const std::vector<Pass>& passes,
                                                  const MovableDirectories& movable,
                                                  ToolRunner& tools) {
  std::vector<absl::StatusOr<PassOutput>> results(passes.size());
  os::ForEachInParallel(passes.size(), PassesAtOnce(passes.size()), 1, [&](size_t, size_t index) {
    const std::string stem = JoinPath(tools.scratch(), absl::StrCat("pass", index));
    results[index] = RunPass(passes[index], stem, movable, tools);
  });
  std::vector<PassOutput> outputs;
  for (absl::StatusOr<PassOutput>& result : results) {
    RETURN_IF_ERROR(result.status());
    outputs.push_back(*std::move(result));
  }
  return outputs;
}

}  // namespace cushim
