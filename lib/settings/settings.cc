#include "lib/settings/settings.h"

#include <cmath>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/settings/config_file.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr absl::string_view kVariablePrefix = "CUSHIM_";

struct Row {
  absl::string_view key;
  Names choices;  // The default first.
  absl::string_view help;
  bool takes_other_text = false;  // The last choice is only a description, such as SIZE.
};

constexpr Row kRows[] = {
    {"inject", {"needed", "always"}, "add paths after a failure, or up front"},
    {"conflict", {"warn", "override", "error"}, "when another copy comes before the named install"},
    {"probes", {"skip", "repair"}, "whether to repair a configure step's trial builds"},
    {"rpath", {"true", "false"}, "whether a repaired link gets a run path"},
    {"verbosity", {"normal", "quiet", "trace"}, "how much the launcher prints"},
    {"disable", {"false", "true"}, "run every command as given"},
    {"cache", {"auto", "off", "PROGRAM"}, "the compiler cache to add", /*takes_other_text=*/true},
    {"cache_mode", {"safe", "plain"}, "plain leaves it to ccache to make the keys"},
    {"memory",
     {"auto", "off", "SIZE"},
     "the memory that compiles wait to fit into",
     /*takes_other_text=*/true},
    {"threads", {"auto", "off"}, "whether nvcc gets the idle cores"},
};

// One "key=value" as the user gave it.
struct Assignment {
  std::string key;
  std::string text;
  Origin origin;
};

// Reads a size in lower case, such as 16g, "512 mib" or 1.5gb. Every unit is a power of 1024.
std::optional<int64_t> ParseMemorySize(const std::string& text) {
  static const re2::LazyRE2 kSize = {R"((\d+(?:\.\d+)?) *([kmgt])(?:i?b|i)?)"};
  double bytes = 0;
  std::string unit;
  if (RE2::FullMatch(text, *kSize, &bytes, &unit)) {
    bytes *= std::pow(1024, std::string("kmgt").find(unit) + 1);
  } else if (!absl::SimpleAtod(text, &bytes)) {
    return std::nullopt;
  }
  // A bare number counts bytes, so a small one has surely lost its unit.
  constexpr double kSmallest = 1 << 20;
  constexpr double kTooLarge = 0x1p60;  // Well within an int64_t.
  const bool is_size = bytes >= kSmallest && bytes < kTooLarge;
  if (!is_size) return std::nullopt;
  return static_cast<int64_t>(bytes);
}

// `value` in lower case, with the row's own word for any way to say yes or no.
std::string InWordsOf(const Row& row, absl::string_view value) {
  const auto has = [&](const char* choice) { return absl::c_linear_search(row.choices, choice); };
  std::string lower = absl::AsciiStrToLower(value);
  const bool is_no = IsOneOf(lower, {"0", "no", "off", "false"});
  if (is_no && has("off")) return "off";
  if (is_no && has("false")) return "false";
  if (IsOneOf(lower, {"1", "yes", "on"}) && has("true")) return "true";
  return lower;
}

// The value as the table spells it. Fails if the setting `key` cannot have that value. A key that
// is not in the table names a library's install, and takes any text.
absl::StatusOr<std::string> Choose(absl::string_view key, absl::string_view value) {
  const Row* row = absl::c_find_if(kRows, [&](const Row& known) { return known.key == key; });
  const bool names_install = row == std::end(kRows);
  if (names_install) return std::string(value);

  std::string choice = InWordsOf(*row, value);
  if (absl::c_linear_search(row->choices, choice)) return choice;
  if (key == "memory" && !ParseMemorySize(choice)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", choice, "\" is not a value of memory; use auto, off or a size such as 16G"));
  }
  if (row->takes_other_text) return std::string(value);
  return absl::InvalidArgumentError(absl::StrCat("\"", value, "\" is not a value of ", key,
                                                 "; use ", absl::StrJoin(row->choices, " or ")));
}

std::string DescribeUnknownKey(const Assignment& given, const Settings& settings) {
  Words keys;
  for (const SettingValue& known : settings.values) keys.emplace_back(known.key);
  const std::string start =
      absl::StrCat(given.origin.Text(), ": unknown setting \"", given.key, "\"; ");
  const std::string nearest = Nearest(given.key, keys);
  if (nearest.empty()) return absl::StrCat(start, "the settings are ", absl::StrJoin(keys, ", "));
  return absl::StrCat(start, "did you mean \"", nearest, "\"?");
}

// Empty if there is no config file at `path`.
absl::StatusOr<std::vector<Assignment>> AssignmentsInFile(const std::string& path) {
  std::vector<Assignment> assignments;
  if (!os::Exists(path)) return assignments;
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(path, kMaxConfigBytes));
  const absl::StatusOr<std::vector<ConfigLine>> lines = ParseConfig(bytes);
  if (!lines.ok())
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", lines.status().message()));
  for (const ConfigLine& line : *lines) {
    const Origin origin = {Origin::Kind::kConfigFile, absl::StrCat(path, ":", line.number)};
    assignments.push_back({line.key, line.value, origin});
  }
  return assignments;
}

// Builds the settings from their layers. A later assignment replaces an earlier one.
class SettingsBuilder {
 public:
  SettingsBuilder() {
    for (const Library& library : Libraries()) {
      if (library.kind != LibraryKind::kToolkitPart) settings_.values.push_back({library.key});
    }
    for (const Row& row : kRows)
      settings_.values.push_back({row.key, std::string(*row.choices.begin())});
  }

  void AddFile(const std::string& path) {
    settings_.config_path = path;
    const absl::StatusOr<std::vector<Assignment>> assignments = AssignmentsInFile(path);
    settings_.error.Update(assignments.status());
    if (!assignments.ok()) return;
    for (const Assignment& given : *assignments) Add(given);
  }

  void Add(const Assignment& given) {
    const auto has_key = [&](const SettingValue& value) { return value.key == given.key; };
    const auto value = absl::c_find_if(settings_.values, has_key);
    if (value == settings_.values.end()) {
      AddUnknown(given);
      return;
    }
    const absl::string_view text = Unquote(given.text);
    // An empty value, as in `CUSHIM_CACHE=`, leaves the earlier layer's value in force.
    if (text.empty()) return;
    absl::StatusOr<std::string> chosen = Choose(given.key, text);
    if (chosen.ok()) {
      *value = {value->key, *std::move(chosen), given.origin};
    } else {
      settings_.error.Update(absl::InvalidArgumentError(
          absl::StrCat(given.origin.Text(), ": ", chosen.status().message())));
    }
  }

  // Sets the typed fields from the texts.
  Settings Finish() {
    const auto is = [&](const char* key, const char* text) {
      return settings_.Get(key).text == text;
    };
    if (is("inject", "always")) settings_.inject = Settings::Inject::kAlways;
    if (is("conflict", "override")) settings_.conflict = Settings::Conflict::kOverride;
    if (is("conflict", "error")) settings_.conflict = Settings::Conflict::kError;
    if (is("verbosity", "quiet")) settings_.verbosity = Settings::Verbosity::kQuiet;
    if (is("verbosity", "trace")) settings_.verbosity = Settings::Verbosity::kTrace;
    settings_.repair_probes = is("probes", "repair");
    settings_.add_run_path = is("rpath", "true");
    settings_.disabled = is("disable", "true");
    settings_.plain_cache = is("cache_mode", "plain");
    settings_.chooses_threads = is("threads", "auto");

    const std::string memory = absl::AsciiStrToLower(settings_.Get("memory").text);
    settings_.fits_memory = memory != "off";
    if (!IsOneOf(memory, {"auto", "off"}))
      settings_.memory_bytes = ParseMemorySize(memory).value_or(0);
    return std::move(settings_);
  }

 private:
  // An unknown key is an error on the command line, and a warning in the config file. In a variable
  // it is ignored, since cushim has other variables with the prefix, such as CUSHIM_ACTIVE.
  void AddUnknown(const Assignment& given) {
    if (given.origin.kind == Origin::Kind::kCommandLine)
      settings_.error.Update(absl::NotFoundError(DescribeUnknownKey(given, settings_)));
    if (given.origin.kind != Origin::Kind::kConfigFile) return;
    settings_.warnings.push_back({.id = FindingId::kUnknownSetting,
                                  .message = DescribeUnknownKey(given, settings_),
                                  .fix = "correct or remove that line",
                                  .place = {.file = settings_.config_path},
                                  .warn_once_key = given.key});
  }

  Settings settings_;
};

}  // namespace

const SettingValue& Settings::Get(absl::string_view key) const {
  return *absl::c_find_if(values, [&](const SettingValue& value) { return value.key == key; });
}

Settings LoadSettings(const Words& words, const os::Environment& env) {
  SettingsBuilder builder;
  const std::string base = env.BaseDirectory("XDG_CONFIG_HOME", ".config");
  if (!base.empty()) builder.AddFile(JoinPath(base, "cushim/config"));
  for (const absl::string_view entry : env.entries()) {
    if (!absl::StartsWith(entry, kVariablePrefix)) continue;
    const absl::string_view name = entry.substr(0, entry.find('='));
    const std::string key = absl::AsciiStrToLower(name.substr(kVariablePrefix.size()));
    builder.Add({key, std::string(env.Get(name)), FromVariable(name)});
  }
  for (const std::string& word : words) {
    const std::string key = word.substr(0, word.find('='));
    builder.Add({key, word.substr(key.size() + 1), {Origin::Kind::kCommandLine, key}});
  }
  return builder.Finish();
}

std::string SettingVariable(absl::string_view key) {
  return absl::StrCat(kVariablePrefix, absl::AsciiStrToUpper(key));
}

std::string SettingsHelp() {
  constexpr absl::string_view kLine = "  %-30s%s\n";
  std::string text = absl::StrFormat(kLine, "cudnn=PATH, cuda=PATH, ...", "the install to use");
  for (const Row& row : kRows) {
    text += absl::StrFormat(kLine, absl::StrCat(row.key, "=", absl::StrJoin(row.choices, "|")),
                            row.help);
  }
  return text;
}

}  // namespace cushim
