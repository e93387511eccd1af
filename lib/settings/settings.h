// cushim's settings, layered: command line, CUSHIM_<KEY>, config file, default.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/locate/origin.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// One setting as text, for `cushim config` and for handing on to other processes.
struct SettingValue {
  absl::string_view key;
  std::string text;
  Origin origin;  // Empty for the default.
};

struct Settings {
  enum class Inject { kNeeded, kAlways };
  enum class Conflict { kWarn, kOverride, kError };
  enum class Verbosity { kNormal, kQuiet, kTrace };

  Inject inject = Inject::kNeeded;
  Conflict conflict = Conflict::kWarn;
  Verbosity verbosity = Verbosity::kNormal;
  bool repair_probes = false;
  bool add_run_path = true;
  bool disabled = false;
  bool plain_cache = false;
  bool fits_memory = true;
  int64_t memory_bytes = 0;  // 0 for what the machine has.
  bool chooses_threads = true;

  std::vector<SettingValue> values;  // Every setting; the installs and `cache` are only here.
  std::string config_path;
  Findings warnings;   // Keys in the config file that this version does not know.
  absl::Status error;  // The first bad value, unknown key on the command line, or unreadable file.

  const SettingValue& Get(absl::string_view key) const;
  const std::string& cache() const { return Get("cache").text; }

  // An error stops the command that has the conflict.
  Severity conflict_severity() const {
    return conflict == Conflict::kError ? Severity::kError : Severity::kWarning;
  }
};

// `words` are "key=value". What is valid counts even if there is an `error`.
Settings LoadSettings(const Words& words, const os::Environment& env);

// The environment variable for a setting.
std::string SettingVariable(absl::string_view key);

// One line for each setting, for --help.
std::string SettingsHelp();

}  // namespace cushim
