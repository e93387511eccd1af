#include "lib/explain/table.h"

#include <map>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/string_view.h"
#include "lib/explain/log_message.h"
#include "re2/re2.h"
#include "re2/set.h"

namespace cushim {
namespace {

// All the patterns as one automaton, so that a message is read once however long the table is.
const RE2::Set& AllPatterns() {
  static const RE2::Set& patterns = *[] {
    auto* set = new RE2::Set(RE2::Options(RE2::Latin1), RE2::UNANCHORED);
    for (const Row& row : Rows()) set->Add(row.pattern, /*error=*/nullptr);
    set->Compile();
    return set;
  }();
  return patterns;
}

const RE2& PatternOf(size_t row) {
  static thread_local std::map<size_t, RE2> compiled;
  return compiled.try_emplace(row, Rows()[row].pattern, RE2::Latin1).first->second;
}

}  // namespace

const std::vector<Family>& Families() {
  static const auto& families = *new std::vector<Family>{
      ToolkitVersionCauses(), MixedToolkitCauses(), HostCompilerCauses(), ArchitectureCauses(),
      StandardCauses(),       OptionCauses(),       NoNvccCauses(),       ConfigureCauses(),
      HeaderCauses(),         NameCauses(),         LinkCauses(),         MemoryCauses(),
      DriverCauses(),         ExtensionCauses(),    LoadCauses()};
  return families;
}

const std::vector<Row>& Rows() {
  static const std::vector<Row>& rows = *[] {
    auto* all = new std::vector<Row>;
    for (const Family& family : Families())
      all->insert(all->end(), family.rows.begin(), family.rows.end());
    return all;
  }();
  return rows;
}

std::vector<Match> MatchRows(absl::string_view message) {
  const re2::StringPiece text(message.data(), message.size());
  std::vector<int> hits;
  AllPatterns().Match(text, &hits);
  absl::c_sort(hits);
  std::vector<Match> matches;
  for (const size_t row : hits) {
    const RE2& pattern = PatternOf(row);
    std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
    pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), groups.size());
    Match& match = matches.emplace_back(Match{row});
    for (const auto& [name, index] : pattern.NamedCapturingGroups())
      match.captures[name] = std::string(groups[index]);
  }
  return matches;
}

}  // namespace cushim
