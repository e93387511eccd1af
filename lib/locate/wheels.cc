#include "lib/locate/wheels.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/locate/library.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {

Wheel WheelOfDirectory(absl::string_view dist_info) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(absl::StripSuffix(Basename(dist_info), ".dist-info"), '-');
  return {absl::StrReplaceAll(parts.first, {{"_", "-"}}), parts.second};
}

std::vector<WheelClash> WheelClashesIn(const std::string& site) {
  std::map<std::string, WheelClash> by_file;
  for (const std::string& dir : os::Glob(site, "nvidia_*.dist-info")) {
    const std::string record = os::ReadFile(JoinPath(dir, "RECORD")).value_or("");
    for (const absl::string_view line : absl::StrSplit(record, '\n')) {
      // Each line of a RECORD has a path, a checksum and a size.
      const Words fields = absl::StrSplit(absl::StripAsciiWhitespace(line), ',');
      if (fields.size() != 3 || LinkNameOf(fields[0]).empty()) continue;
      WheelClash& clash = by_file[fields[0]];
      clash.file = JoinPath(site, fields[0]);
      clash.wheels.push_back(WheelOfDirectory(dir));
      // The size tells which wheel's file is on disk now.
      if (fields[2] == absl::StrCat(os::StatusOf(clash.file).size)) {
        clash.on_disk = clash.wheels.back();
      }
    }
  }
  std::vector<WheelClash> clashes;
  for (const auto& entry : by_file) {
    const WheelClash& clash = entry.second;
    const auto is_of_same_wheels = [&](const WheelClash& other) {
      return other.wheels == clash.wheels;
    };
    if (clash.wheels.size() > 1 && absl::c_none_of(clashes, is_of_same_wheels)) {
      clashes.push_back(clash);
    }
  }
  return clashes;
}

std::string ClashFix(const WheelClash& clash, absl::string_view cuda_version) {
  Wheel kept = clash.on_disk;
  if (kept.name.empty()) kept = clash.wheels.back();
  Words uninstall = {"pip", "uninstall", "-y"};
  for (const Wheel& wheel : clash.wheels) {
    uninstall.push_back(wheel.name);
    if (absl::EndsWith(wheel.name, absl::StrCat("-cu", MajorOf(cuda_version)))) kept = wheel;
  }
  // Uninstalling either wheel deletes the shared files, so the kept one is installed again.
  return absl::StrCat("keep only one: ", ShellJoin(uninstall), " && pip install --no-deps ",
                      kept.pinned());
}

}  // namespace cushim
