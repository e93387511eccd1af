#include "lib/repair/includes.h"

#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "lib/command/search_order.h"
#include "lib/os/files.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/plan.h"
#include "lib/scan/source_cache.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

Includes FromScan(const ScanResult& scan, const std::string& source) {
  Includes includes = {.is_exact = true};
  std::set<std::string> files;
  for (const ScanResult::Inclusion& inclusion : scan.inclusions) files.insert(inclusion.file->path);
  includes.files.assign(files.begin(), files.end());
  for (const ScanResult::Mention& mention : scan.missing) {
    includes.missing.push_back(mention.header);
  }
  for (const ScanResult::Mention& test : scan.tested) {
    std::string file = source;
    if (test.inclusion >= 0) file = scan.inclusions[test.inclusion].file->path;
    Includes::Test asked = {{os::RealPath(file), test.header}};
    if (test.found != nullptr) asked.found = test.found->path;
    includes.tests.push_back(std::move(asked));
  }
  return includes;
}

// For a source that the scanner gave up on: the compiler lists the files, and their text is
// searched for tests.
Includes FromCompiler(const Invocation& invocation, const SearchOrder& order,
                      const os::Environment& env) {
  Includes includes = {.files = FilesIncluded(invocation, Plan(), env).value_or(Words())};
  for (const std::string& file : includes.files) {
    // A macro may stand in for __has_include, so each (<NAME>) or ("NAME") counts as a test.
    const std::string text = os::ReadFile(file).value_or("");
    for (const std::string& header : AllMatches(text, R"(\(\s*[<"]([\w./+-]+\.\w+)[>"]\s*\))")) {
      const std::optional<SearchDir> dir = FindHeader(order, header);
      Includes::Test asked = {{os::RealPath(file), header}};
      if (dir) asked.found = JoinPath(dir->path, header);
      includes.tests.push_back(std::move(asked));
    }
  }
  return includes;
}

}  // namespace

IncludeReader::IncludeReader(const os::Environment& env)
    : env_(env), facts_(env, cache_), scanner_(cache_, facts_) {
  scanner_.NoteAbsentIn(absent_);
}

Includes IncludeReader::Of(const Compile& compile) {
  os::Environment env = env_;
  for (const std::string& assignment : compile.variables) env.Assign(assignment);
  absl::StatusOr<Invocation> invocation = ParseAndLocate(compile.command, env, compile.directory);
  const std::string path = JoinPath(compile.directory, compile.source);
  const SourceFile* source = cache_.File(path);
  if (!invocation.ok() || source == nullptr) return {};
  invocation->sources = {compile.source};
  const SearchOrder order = HeaderSearchOrder(*invocation, env, AskBuiltInDirs(*invocation, env));
  const ScanResult scan = scanner_.Scan(*invocation, order, *source);
  if (scan.inexact) return FromCompiler(*invocation, order, env);
  return FromScan(scan, path);
}

}  // namespace cushim
