// The wheels in a site-packages directory, read from pip's records of them.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace cushim {

struct Wheel {
  std::string name;  // As pip takes it: "nvidia-nccl-cu12".
  std::string version;

  std::string pinned() const { return absl::StrCat(name, "==", version); }
  bool operator==(const Wheel&) const = default;
};

// Reads a directory name such as "nvidia_nccl_cu12-2.21.5.dist-info".
Wheel WheelOfDirectory(absl::string_view dist_info);

// NVIDIA's wheels for two CUDA majors install the same files, so the later one overwrites the
// other.
struct WheelClash {
  std::string file;  // The first library that they share.
  std::vector<Wheel> wheels;
  Wheel on_disk;  // The one whose file is there now; without a name if that does not show.
};

// One clash for each set of NVIDIA's wheels in `site` that have installed the same library file.
std::vector<WheelClash> WheelClashesIn(const std::string& site);

// The fix that keeps only the wheel for `cuda_version`, or else the one whose files are on disk.
std::string ClashFix(const WheelClash& clash, absl::string_view cuda_version);

}  // namespace cushim
