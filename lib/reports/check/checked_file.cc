#include "lib/reports/check/checked_file.h"

#include "absl/strings/match.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {

std::string CheckedFile::Shown(const std::string& other) const {
  const bool is_below_site = !site.empty() && absl::StartsWith(other, site + "/");
  if (!is_below_site) return other;
  std::string real = os::RealPath(other);
  if (!IsWithin(real, site)) return real;
  return wheel + real.substr(site.size());
}

}  // namespace cushim
