#include "lib/settings/settings.h"

#include <algorithm>
#include <utility>

#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/settings/config_file.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

using Layer = Setting::Layer;

constexpr std::string_view kVariablePrefix = "CUSHIM_";

constexpr std::pair<std::string_view, std::string_view> kChoices[] = {
    {"inject", "needed always"}, {"conflict", "warn override error"}, {"probes", "skip repair"},
    {"rpath", "true false"},     {"verbosity", "normal quiet trace"}, {"disable", "false true"},
    {"cache_mode", "safe plain"}};

absl::StatusOr<std::string> Choose(const Setting& setting, std::string_view value) {
  std::string choice = Lower(value);
  if (InList(setting.choices, "true")) {
    if (InList("1 yes on", choice)) choice = "true";
    if (InList("0 no off", choice)) choice = "false";
  }
  if (InList(setting.choices, choice)) return choice;
  const std::vector<std::string_view> choices = Split(setting.choices, " ");
  return absl::InvalidArgumentError(Cat("\"", value, "\" is not a value of ", setting.key, "; use ",
                                        JoinWords({choices.begin(), choices.end()}, " or ")));
}

}  // namespace

Settings::Settings() {
  all_.reserve(Libraries().size());
  for (const Library& library : Libraries()) {
    if (library.kind != Kind::kToolkitPart) all_.push_back({.key = library.key});
  }
  for (const auto& [key, choices] : kChoices) {
    all_.push_back({key, choices, std::string(choices.substr(0, choices.find(' ')))});
  }
  all_.push_back({.key = "cache", .value = "auto"});
}

absl::StatusOr<Settings> Settings::Load(const Words& words, const os::Environment& env) {
  Settings settings;
  const std::string base = env.BaseDirectory("XDG_CONFIG_HOME", ".config");
  if (!base.empty()) settings.config_path_ = JoinPath(base, "cushim/config");
  absl::Status status = settings.ReadConfig();
  for (const std::string_view entry : env.entries()) {
    if (!entry.starts_with(kVariablePrefix)) continue;
    const std::string_view name = entry.substr(0, entry.find('='));
    const absl::Status set = settings.Set(Lower(name.substr(kVariablePrefix.size())), env.Get(name),
                                          Layer::kEnvironment, std::string(name));
    if (!absl::IsNotFound(set)) status.Update(set);
  }
  for (const std::string_view word : words) {
    const std::string_view key = word.substr(0, word.find('='));
    status.Update(settings.Set(key, word.substr(key.size() + 1), Layer::kCommandLine,
                               Cat(key, "= on the command line")));
  }
  if (!status.ok()) return status;
  return settings;
}

const Setting& Settings::Get(std::string_view key) const {
  return *std::find_if(all_.begin(), all_.end(), [&](const Setting& s) { return s.key == key; });
}

absl::Status Settings::Set(std::string_view key, std::string_view value, Layer layer,
                           std::string origin) {
  const auto setting =
      std::find_if(all_.begin(), all_.end(), [&](const Setting& s) { return s.key == key; });
  if (setting == all_.end()) {
    Words keys;
    for (const Setting& known : all_) keys.emplace_back(known.key);
    const std::string nearest = Nearest(key, keys);
    return absl::NotFoundError(Cat(origin, ": unknown setting \"", key, "\"; ",
                                   nearest.empty() ? Cat("the settings are ", JoinWords(keys, ", "))
                                                   : Cat("did you mean \"", nearest, "\"?")));
  }
  const std::string_view bare = Unquote(value);
  if (bare.empty()) return absl::OkStatus();
  if (!setting->choices.empty()) {
    absl::StatusOr<std::string> choice = Choose(*setting, bare);
    if (!choice.ok()) {
      return absl::InvalidArgumentError(Cat(origin, ": ", Message(choice.status())));
    }
    setting->value = *std::move(choice);
  } else if (key == "cache" && InList("auto off false no 0", Lower(bare))) {
    setting->value = Lower(bare) == "auto" ? "auto" : "off";
  } else {
    setting->value = bare;
  }
  setting->layer = layer;
  setting->origin = std::move(origin);
  return absl::OkStatus();
}

absl::Status Settings::ReadConfig() {
  if (!os::Exists(config_path_)) return absl::OkStatus();
  const absl::StatusOr<std::string> bytes = os::ReadFile(config_path_, kMaxConfigBytes);
  if (!bytes.ok()) return bytes.status();
  const absl::StatusOr<std::vector<ConfigLine>> lines = ParseConfig(*bytes);
  if (!lines.ok()) {
    return absl::InvalidArgumentError(Cat(config_path_, ": ", Message(lines.status())));
  }
  for (const ConfigLine& line : *lines) {
    absl::Status set = Set(line.key, line.value, Layer::kFile,
                           Cat(config_path_, ":", std::to_string(line.number)));
    if (absl::IsNotFound(set)) {
      warnings_.push_back({.id = "unknown-setting",
                           .message = Message(set),
                           .fix = "correct or remove that line",
                           .file = config_path_});
    } else if (!set.ok()) {
      return set;
    }
  }
  return absl::OkStatus();
}

std::string SettingVariable(std::string_view key) { return Cat(kVariablePrefix, Upper(key)); }

}  // namespace cushim
