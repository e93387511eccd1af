// cushim's settings, layered: command line, CUSHIM_<KEY>, config file, default.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Setting {
  enum class Layer { kDefault, kFile, kEnvironment, kCommandLine };
  std::string_view key;
  std::string_view choices;  // Space-separated, the default first; empty if any text will do.
  std::string value;
  Layer layer = Layer::kDefault;
  std::string origin = "default";
};

class Settings {
 public:
  // Fails on a bad value, an unknown key among `words`, or a config file that cannot be read.
  static absl::StatusOr<Settings> Load(const Words& words, const os::Environment& env);

  const std::vector<Setting>& all() const { return all_; }
  const Setting& Get(std::string_view key) const;
  const std::string& config_path() const { return config_path_; }

  // Keys in the config file that this version does not know. They are skipped.
  const Findings& warnings() const { return warnings_; }

  bool inject_always() const { return Is("inject", "always"); }
  bool conflicts_override() const { return Is("conflict", "override"); }
  bool conflicts_fail() const { return Is("conflict", "error"); }
  bool repair_probes() const { return Is("probes", "repair"); }
  bool add_run_path() const { return Is("rpath", "true"); }
  bool quiet() const { return Is("verbosity", "quiet"); }
  bool trace() const { return Is("verbosity", "trace"); }
  bool disabled() const { return Is("disable", "true"); }
  bool plain_cache() const { return Is("cache_mode", "plain"); }
  const std::string& cache() const { return Get("cache").value; }

 private:
  Settings();
  bool Is(std::string_view key, std::string_view value) const { return Get(key).value == value; }
  absl::Status Set(std::string_view key, std::string_view value, Setting::Layer layer,
                   std::string origin);
  absl::Status ReadConfig();

  std::vector<Setting> all_;
  std::string config_path_;
  Findings warnings_;
};

// The environment variable for a setting.
std::string SettingVariable(std::string_view key);

}  // namespace cushim
