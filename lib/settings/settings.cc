#include "lib/settings/settings.h"

#include <cmath>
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
  void (*choose)(Settings& settings, int index);  // Null if other text than the choices will do.
};

constexpr Row kRows[] = {
    {"inject",
     {"needed", "always"},
     "add paths after a failure, or up front",
     [](Settings& s, int i) { s.inject = static_cast<Settings::Inject>(i); }},
    {"conflict",
     {"warn", "override", "error"},
     "when another copy comes before the named install",
     [](Settings& s, int i) { s.conflict = static_cast<Settings::Conflict>(i); }},
    {"probes",
     {"skip", "repair"},
     "whether to repair a configure step's trial builds",
     [](Settings& s, int i) { s.repair_probes = i == 1; }},
    {"rpath",
     {"true", "false"},
     "whether a repaired link gets a run path",
     [](Settings& s, int i) { s.add_run_path = i == 0; }},
    {"verbosity",
     {"normal", "quiet", "trace"},
     "how much the launcher prints",
     [](Settings& s, int i) { s.verbosity = static_cast<Settings::Verbosity>(i); }},
    {"disable",
     {"false", "true"},
     "run every command as given",
     [](Settings& s, int i) { s.disabled = i == 1; }},
    {"cache", {"auto", "off", "PROGRAM"}, "the compiler cache to add", nullptr},
    {"cache_mode",
     {"safe", "plain"},
     "plain leaves it to ccache to make the keys",
     [](Settings& s, int i) { s.plain_cache = i == 1; }},
    {"memory", {"auto", "off", "SIZE"}, "the memory that compiles wait to fit into", nullptr},
    {"threads",
     {"auto", "off"},
     "whether nvcc gets the idle cores",
     [](Settings& s, int i) { s.chooses_threads = i == 0; }},
};

// "auto", "off", or a size such as 16G, "512 MiB" or 1.5gb. Every unit is a power of 1024.
absl::Status ChooseMemory(const std::string& choice, Settings& settings) {
  static const re2::LazyRE2 kSize = {R"((\d+(?:\.\d+)?) *([kmgt])(?:i?b|i)?)"};
  double bytes = 0;
  std::string unit;
  if (RE2::FullMatch(choice, *kSize, &bytes, &unit)) {
    bytes *= std::pow(1024, std::string("kmgt").find(unit) + 1);
  } else if (!absl::SimpleAtod(choice, &bytes)) {
    bytes = 0;
  }
  // A bare number counts bytes, so a small one has surely lost its unit.
  const bool is_size = bytes >= (1 << 20) && bytes < 0x1p60;
  if (!is_size && !IsOneOf(choice, {"auto", "off"}))
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", choice, "\" is not a value of memory; use auto, off or a size such as 16G"));
  settings.fits_memory = choice != "off";
  settings.memory_bytes = is_size ? static_cast<int64_t>(bytes) : 0;
  return absl::OkStatus();
}

// The value as the table spells it.
absl::StatusOr<std::string> Choose(const Row& row, absl::string_view value, Settings& settings) {
  std::string choice = absl::AsciiStrToLower(value);
  const bool no = IsOneOf(choice, {"0", "no", "off", "false"});
  if (no && absl::c_linear_search(row.choices, "off")) choice = "off";
  if (row.key == "memory") RETURN_IF_ERROR(ChooseMemory(choice, settings));
  if (row.choose == nullptr) return no ? "off" : std::string(choice == "auto" ? "auto" : value);
  if (absl::c_linear_search(row.choices, "true") && (no || IsOneOf(choice, {"1", "yes", "on"})))
    choice = no ? "false" : "true";
  const auto* const found = absl::c_find(row.choices, choice);
  if (found == row.choices.end()) {
    return absl::InvalidArgumentError(absl::StrCat("\"", value, "\" is not a value of ", row.key,
                                                   "; use ", absl::StrJoin(row.choices, " or ")));
  }
  row.choose(settings, static_cast<int>(found - row.choices.begin()));
  return choice;
}

absl::Status UnknownKey(absl::string_view key, const Origin& origin, const Settings& settings) {
  Words keys;
  for (const SettingValue& known : settings.values) keys.emplace_back(known.key);
  const std::string nearest = Nearest(key, keys);
  return absl::NotFoundError(
      absl::StrCat(origin.Text(), ": unknown setting \"", key, "\"; ",
                   nearest.empty() ? absl::StrCat("the settings are ", absl::StrJoin(keys, ", "))
                                   : absl::StrCat("did you mean \"", nearest, "\"?")));
}

absl::Status Set(absl::string_view key, absl::string_view text, const Origin& origin,
                 Settings& settings) {
  const auto value =
      absl::c_find_if(settings.values, [&](const SettingValue& v) { return v.key == key; });
  if (value == settings.values.end()) return UnknownKey(key, origin, settings);
  absl::StatusOr<std::string> chosen = std::string(Unquote(text));
  if (chosen->empty()) return absl::OkStatus();
  for (const Row& row : kRows) {
    if (row.key == key) chosen = Choose(row, Unquote(text), settings);
  }
  if (!chosen.ok())
    return absl::InvalidArgumentError(absl::StrCat(origin.Text(), ": ", chosen.status().message()));
  *value = {value->key, *std::move(chosen), origin};
  return absl::OkStatus();
}

absl::Status ReadConfig(Settings& settings) {
  const std::string& path = settings.config_path;
  if (!os::Exists(path)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(path, kMaxConfigBytes));
  const absl::StatusOr<std::vector<ConfigLine>> lines = ParseConfig(bytes);
  if (!lines.ok())
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", lines.status().message()));

  absl::Status status;
  for (const ConfigLine& line : *lines) {
    const absl::Status set =
        Set(line.key, line.value, {Origin::Kind::kConfigFile, absl::StrCat(path, ":", line.number)},
            settings);
    if (absl::IsNotFound(set)) {
      settings.warnings.push_back({.id = FindingId::kUnknownSetting,
                                   .message = std::string(set.message()),
                                   .fix = "correct or remove that line",
                                   .place = {.file = path},
                                   .warn_once_key = line.key});
    } else {
      status.Update(set);
    }
  }
  return status;
}

}  // namespace

const SettingValue& Settings::Get(absl::string_view key) const {
  return *absl::c_find_if(values, [&](const SettingValue& value) { return value.key == key; });
}

Settings LoadSettings(const Words& words, const os::Environment& env) {
  Settings settings;
  for (const Library& library : Libraries()) {
    if (library.kind != LibraryKind::kToolkitPart) settings.values.push_back({library.key});
  }
  for (const Row& row : kRows)
    settings.values.push_back({row.key, std::string(*row.choices.begin())});

  const std::string base = env.BaseDirectory("XDG_CONFIG_HOME", ".config");
  if (!base.empty()) settings.config_path = JoinPath(base, "cushim/config");
  settings.error = ReadConfig(settings);
  for (const absl::string_view entry : env.entries()) {
    if (!absl::StartsWith(entry, kVariablePrefix)) continue;
    const absl::string_view name = entry.substr(0, entry.find('='));
    const absl::Status set = Set(absl::AsciiStrToLower(name.substr(kVariablePrefix.size())),
                                 env.Get(name), FromVariable(name), settings);
    if (!absl::IsNotFound(set)) settings.error.Update(set);
  }
  for (const std::string& word : words) {
    const std::string key = word.substr(0, word.find('='));
    settings.error.Update(
        Set(key, word.substr(key.size() + 1), {Origin::Kind::kCommandLine, key}, settings));
  }
  return settings;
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
