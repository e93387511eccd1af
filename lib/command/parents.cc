#include "lib/command/parents.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "lib/command/chain.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kMostAncestors = 64;
constexpr size_t kNearAncestors = 6;

std::optional<os::Ancestor> Outermost(std::initializer_list<absl::string_view> names) {
  std::optional<os::Ancestor> outermost;
  for (os::Ancestor& ancestor : os::Ancestors(kMostAncestors)) {
    if (IsOneOf(ancestor.name, names)) outermost = std::move(ancestor);
  }
  return outermost;
}

}  // namespace

bool IsChildOfCache() {
  return absl::c_any_of(os::Ancestors(/*at_most=*/1),
                        [](const os::Ancestor& parent) { return IsCache(parent.name); });
}

bool IsBelowCushim() {
  return absl::c_any_of(os::Ancestors(kNearAncestors), [](const os::Ancestor& ancestor) {
    return absl::StartsWith(ancestor.name, "cushim");
  });
}

std::optional<os::Ancestor> OutermostBuildTool() {
  return Outermost({"make", "gmake", "ninja", "samu"});
}

std::string TopMakeDirectory(const os::Environment& env) {
  if (LeadingNumber(env.Get("MAKELEVEL")) < 2) return "";
  return Outermost({"make", "gmake"}).value_or(os::Ancestor()).directory;
}

std::vector<Words> CommandsAbove() {
  std::vector<Words> commands;
  for (os::Ancestor& ancestor : os::Ancestors(kMostAncestors))
    commands.push_back(std::move(ancestor.command));
  return commands;
}

}  // namespace cushim
