#include "lib/audit/doctor.h"
#include "lib/launch/caching.h"
#include "lib/os/path.h"
#include "lib/os/process.h"

namespace cushim {
namespace {

// A ccache setting under which an object can outlive a change of install.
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

// One line of `ccache --show-config`: "(ORIGIN) KEY = VALUE".
void ExamineSetting(std::string_view line, Report& report) {
  const size_t close = line.find(") ");
  const size_t equals = line.find(" = ", close);
  if (equals == std::string_view::npos) return;
  const std::string_view key = line.substr(close + 2, equals - close - 2);
  const std::string_view value = Trim(line.substr(equals + 3));
  if (key.starts_with("prefix_command") && Has(value, "cushim")) {
    AddOnce(report.findings, CacheInFrontFinding("ccache"));
  }
  for (const Hazard& hazard : kHazards) {
    if (key != hazard.key || value.empty() || !Has(value, hazard.value)) continue;
    AddOnce(report.findings,
            {.id = "stale-cache-risk",
             .message = Cat("with ", key, " = ", value, ", ccache ", hazard.consequence),
             .evidence = {Cat("set in: ", line.substr(1, close - 1))},
             .fix = Cat("remove ", hazard.value.empty() ? key : hazard.value, " there")});
  }
}

}  // namespace

void ExamineCache(Context& context, Report& report) {
  const os::Environment& env = context.env();
  const absl::StatusOr<std::string> cache =
      CacheToAdd({.env = env}, {.mode = Mode::kCompile}, context.settings());
  if (!cache.ok()) {
    report.findings.push_back({.id = "bad-cache-program",
                               .severity = Severity::kError,
                               .message = Message(cache.status()),
                               .fix = "install it, or set cache to auto or off"});
  }
  Words chain = {"cushim", cache.value_or(""), "compiler"};
  std::erase(chain, "");
  report.sections.push_back(
      {"Cache", {Cat(JoinWords(chain, " -> "), chain.size() == 2 ? " (no cache is added)" : "")}});
  report.objects["cache"] = {{"program", cache.value_or("")}, {"chain", chain}};
  // A build may call ccache itself, whatever cushim adds.
  const std::string ccache =
      os::Basename(cache.value_or("")) == "ccache" ? *cache : env.FindProgram("ccache");
  if (ccache.empty()) return;
  const std::string config = os::Capture({ccache, "-p"}, env, ".").value_or(os::Captured()).output;
  for (const std::string_view line : Split(config, "\n")) ExamineSetting(line, report);
  for (const std::string_view variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (env.Get(variable).empty()) continue;
    report.findings.push_back({.id = "stale-cache-risk",
                               .message = Cat("ccache does not notice when ", variable, " changes"),
                               .fix = "put those flags in the build's own CUDA flags"});
  }
}

}  // namespace cushim
