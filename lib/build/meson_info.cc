#include "lib/build/meson_info.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

constexpr absl::string_view kLog = "meson-logs/meson-log.txt";

std::string ReadIn(const std::string& build_dir, absl::string_view name) {
  return os::ReadFile(JoinPath(build_dir, name)).value_or("");
}

std::string TextOf(const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.dump();
}

}  // namespace

// The directory is taken from the log, which Meson writes even when `meson setup` fails.
std::string MesonSourceDirectory(const std::string& build_dir) {
  return FirstMatch(MesonLog(build_dir), R"((?m)^Source dir: (.*))");
}

std::vector<MesonOption> MesonOptions(const std::string& build_dir) {
  const nlohmann::json all = nlohmann::json::parse(
      ReadIn(build_dir, "meson-info/intro-buildoptions.json"), nullptr, /*allow_exceptions=*/false);
  if (!all.is_array()) return {};
  const std::string command_line = ReadIn(build_dir, "meson-private/cmd_line.txt");
  std::vector<MesonOption> options;
  for (nlohmann::json entry : all) {
    if (!entry.is_object() || entry["section"] != "user") continue;
    MesonOption& option =
        options.emplace_back(MesonOption{TextOf(entry["name"]), TextOf(entry["type"])});
    // The JSON library iterates over a value that is no array as over an array of one.
    for (const nlohmann::json& value : entry["value"]) option.values.push_back(TextOf(value));
    // A feature option is recognized by its three choices.
    if (entry["choices"] == nlohmann::json{"enabled", "disabled", "auto"}) option.type = "feature";
    option.is_set_by_user = absl::StrContains(command_line, absl::StrCat("\n", option.name, " = "));
  }
  return options;
}

std::string MesonLog(const std::string& build_dir) { return ReadIn(build_dir, kLog); }

bool HasMesonLog(const std::string& build_dir) { return os::IsFile(JoinPath(build_dir, kLog)); }

}  // namespace cushim
