#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/compilation_database.h"
#include "lib/build/target.h"
#include "lib/cache/movable_directories.h"
#include "lib/cache/preprocessed.h"
#include "lib/cache/source_survey.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/explain/causes/dropped.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/version.h"
#include "lib/repair/diagnostics.h"
#include "lib/scan/directives.h"
#include "lib/scan/expression.h"
#include "lib/scan/macros.h"
#include "lib/scan/symbols.h"
#include "lib/scan/tokens.h"
#include "lib/settings/config_file.h"
#include "lib/util/record.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void Require(bool promise) {
  if (!promise) std::abort();
}

// One word on each line. Absolute response files are left out: the fuzzer must not read the
// machine.
void Arguments(absl::string_view input) {
  if (absl::StrContains(input, "@/") || absl::StrContains(input, "optf") ||
      absl::StrContains(input, "options-file") || absl::StrContains(input, "@.")) {
    return;
  }
  Words words;
  while (!input.empty()) words.emplace_back(TakeLine(input));
  const Chain chain = ParseChain(words, {});
  Require(std::equal(chain.command.rbegin(), chain.command.rend(), words.rbegin()));
  const absl::StatusOr<Invocation> invocation =
      ParseInvocation(chain.command, chain.env, "/nonexistent", Detail::kFull);
  if (!invocation.ok()) return;
  Require(NeutralArguments(*invocation).size() < chain.command.size());
  Require(IsProbe(*invocation) || !absl::StrContains(invocation->output, "meson-private"));
  TargetOf(*invocation);
  HeaderSearchOrder(*invocation, chain.env, {});
}

void CacheInputs(absl::string_view input) {
  MovableDirectories roots;
  roots.AddBase("/a", "/a/b", "/a/b/c.cc", {});
  PreprocessedReader reader(roots);
  reader.Add(input);
  reader.Finish();
  SourceSurvey survey({std::string(input.substr(0, 8))});
  survey.Add("a.h", input);
  survey.FindHeaderTests();
  Require(absl::StrContains(input, "\x01") || roots.Restore(roots.Abstract(input)) == input);
}

void ResponseFiles(absl::string_view input) {
  const absl::string_view text = CheckIsText(input).ok() ? input : "";
  for (const Quoting quoting : {Quoting::kShell, Quoting::kGnuFile, Quoting::kNvccFile}) {
    const Words words = SplitWords(text, quoting).value_or(Words());
    Require(
        SplitWords(quoting == Quoting::kShell ? ShellJoin(words) : ResponseFileText(words), quoting)
            .value() == words);
  }
}

void Diagnostics(absl::string_view input) {
  static const Invocation& invocation =
      *new Invocation(ParseInvocation({"g++", "a.cpp", "-lcudnn"}, {}, "/").value());
  for (const Need& need : SuspectedNeeds(input, invocation, {})) {
    Require(need.library != nullptr && !need.name.empty());
  }
}

void Logs(absl::string_view input) {
  for (const NeedSite& site : NeedSitesIn(input)) Require(!site.need.name.empty());
}

void CMakeCache(absl::string_view input) {
  CacheEntries entries;
  while (!input.empty()) {
    const auto entry = ParseCacheLine(TakeLine(input));
    if (entry && MayNameInstall(entry->first)) entries.emplace_back(entry->first, entry->second);
  }
  for (const NamedValue& named : NamedByCMake(PrimaryLibrary(), entries)) {
    for (const std::string& path : PathsIn(named.value, "/home")) Require(!path.empty());
  }
}

void Config(absl::string_view input) {
  for (const ConfigLine& line : ParseConfig(input).value_or(std::vector<ConfigLine>())) {
    Require(!absl::StrContains(line.value, "\n"));
  }
}

void Includes(absl::string_view input) {
  SymbolTable symbols;
  const Directives directives = ScanDirectives(input, symbols);
  MacroTable macros;
  MacroExpander expander(macros, symbols);
  for (const Directive& directive : directives.all) {
    Require(directive.next < directives.all.size());
    if (directive.kind == Directive::Kind::kDefine) macros.Set(directive.name, &directive);
    if (directive.kind != Directive::Kind::kIf) continue;
    const auto tokens =
        expander.Expand(directive.text, [](absl::string_view, const PpTokens&) { return 1; });
    if (tokens) EvaluateCondition(*tokens, {.has_booleans = true});
  }

  for (const Library& library : Libraries()) ParseVersion(library, input);
}

void Database(absl::string_view input) {
  for (const BuildCommand& command :
       ParseCompilationDatabase(input, "/").value_or(BuildCommands())) {
    ParseCompilerCall(command).IgnoreError();
  }
}

void Records(absl::string_view input) {
  Deserialize("format 1", input);
  const Record record = {{"key", std::string(input)}};
  Require(Deserialize("format 1", Serialize("format 1", record)) == record);
}

constexpr FuzzTarget kTargets[] = {{"arguments", Arguments},
                                   {"cache_inputs", CacheInputs},
                                   {"response_files", ResponseFiles},
                                   {"diagnostics", Diagnostics},
                                   {"logs", Logs},
                                   {"cmake_cache", CMakeCache},
                                   {"config", Config},
                                   {"includes", Includes},
                                   {"database", Database},
                                   {"records", Records}};

}  // namespace

std::span<const FuzzTarget> FuzzTargets() { return kTargets; }

}  // namespace cushim
