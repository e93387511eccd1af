#include "lib/cache/ccache_config.h"

#include <string_view>

#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

struct Hazard {
  std::string_view key;
  std::string_view value;  // Part of the value; empty for any.
  std::string_view consequence;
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
  const auto found = values.find(key);
  return found != values.end() ? found->second.text : "";
}

absl::StatusOr<CcacheConfig> ReadCcacheConfig(const CompilerCache& cache,
                                              const os::Environment& env) {
  const absl::StatusOr<os::Captured> shown =
      os::Capture({cache.program, "--show-config"}, env, ".");
  if (!shown.ok()) return shown.status();
  if (!shown->succeeded) return absl::UnavailableError(std::string(Trim(shown->errors)));

  CcacheConfig config;
  // Each line is "(ORIGIN) KEY = VALUE".
  for (const std::string_view line : Split(shown->output, "\n")) {
    const size_t close = line.find(") ");
    const size_t equals = line.find(" = ", close);
    if (equals == std::string_view::npos) continue;
    config.values[std::string(line.substr(close + 2, equals - close - 2))] = {
        std::string(Trim(line.substr(equals + 3))), std::string(line.substr(1, close - 1))};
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
      if (key != hazard.key || value.text.empty() || !Has(value.text, hazard.value)) continue;
      AddOnce(findings,
              {.id = "stale-cache-risk",
               .message = Cat("with ", key, " = ", value.text, ", ccache ", hazard.consequence),
               .evidence = {Cat("set in: ", value.origin)},
               .fix = Cat("remove ", hazard.value.empty() ? key : hazard.value, " there")});
    }
  }
  return findings;
}

}  // namespace cushim
