#include "lib/state/migrations.h"

#include <string>

#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/locate/origin.h"
#include "lib/os/files.h"
#include "lib/util/text.h"

namespace cushim {

void MigrateOrigin(Origin& origin) {
  if (!origin.empty() || origin.name.empty()) return;
  absl::string_view name = absl::StripPrefix(origin.name, "this build's earlier use of ");
  Origin::Kind kind = Origin::Kind::kSearch;
  if (IsIdentifier(name)) kind = Origin::Kind::kVariable;
  if (absl::ConsumeSuffix(&name, " in CMakeCache.txt")) kind = Origin::Kind::kCMakeCache;
  if (absl::ConsumeSuffix(&name, "= on the command line")) kind = Origin::Kind::kCommandLine;
  origin = {kind, std::string(name)};
}

bool HoldsStateOfVersion01(const std::string& place, int64_t birth) {
  return os::Exists(place) && os::ModifiedTime(place) >= birth;
}

}  // namespace cushim
