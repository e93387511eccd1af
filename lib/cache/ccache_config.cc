#include "lib/cache/ccache_config.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/command/ask.h"
#include "lib/command/compiler_link.h"
#include "lib/finding/id.h"
#include "lib/os/process.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

struct Hazard {
  absl::string_view key;
  absl::string_view value;  // Part of the value; empty for any.
  absl::string_view consequence;
};

constexpr Hazard kHazards[] = {
    {"sloppiness", "system_headers", "does not notice when a header given with -isystem changes"},
    {"sloppiness", "file_stat_matches",
     "does not read a header whose size and times are unchanged"},
    {"ignore_headers_in_manifest", "", "does not notice when those headers change"},
    {"ignore_options", "-I", "does not notice a change of include directory"},
    {"ignore_options", "-isystem", "does not notice a change of include directory"},
    {"compiler_check", "none", "does not notice a change of toolkit"},
};

}  // namespace

std::string CcacheConfig::Get(const std::string& key) const {
  if (!values.contains(key)) return "";
  return values.at(key).text;
}

absl::StatusOr<CcacheConfig> ReadCcacheConfig(const CompilerCache& cache,
                                              const os::Environment& env) {
  // Ask would set CCACHE_DISABLE, and so hide the user's own value of that setting.
  ASSIGN_OR_RETURN(
      const os::Captured shown,
      os::Capture({RealProgram(cache.program, env), "--show-config"}, env, ".", kQuestionTime));
  if (!shown.succeeded)
    return absl::UnavailableError(std::string(absl::StripAsciiWhitespace(shown.errors)));

  CcacheConfig config;
  // Each line is "(ORIGIN) KEY = VALUE".
  for (const absl::string_view line : absl::StrSplit(shown.output, '\n', absl::SkipEmpty())) {
    const size_t close = line.find(") ");
    const size_t equals = line.find(" = ", close);
    if (equals == absl::string_view::npos) continue;
    config.values[std::string(line.substr(close + 2, equals - close - 2))] = {
        std::string(absl::StripAsciiWhitespace(line.substr(equals + 3))),
        std::string(line.substr(1, close - 1))};
  }
  for (const std::string& word : cache.overrides) {
    const size_t equals = word.find('=');
    config.values[word.substr(0, equals)] = {word.substr(equals + 1), "the command line"};
  }
  return config;
}

Findings StaleObjectRisks(const CcacheConfig& config) {
  Findings findings;
  for (const auto& [key, value] : config.values) {
    for (const Hazard& hazard : kHazards) {
      const bool applies = key == hazard.key && absl::StrContains(value.text, hazard.value);
      if (!applies || value.text.empty()) continue;
      const absl::string_view culprit = hazard.value.empty() ? key : hazard.value;
      AddOnce(findings, {.id = FindingId::kStaleCacheRisk,
                         .message = absl::StrCat("with ", key, " = ", value.text, ", ccache ",
                                                 hazard.consequence),
                         .evidence = {absl::StrCat("set in: ", value.origin)},
                         .fix = absl::StrCat("remove ", culprit, " there")});
    }
  }
  return findings;
}

}  // namespace cushim
