#include "lib/reports/audit/flag_sets.h"

#include "absl/algorithm/container.h"
#include "lib/command/options.h"
#include "lib/explain/explain.h"
#include "lib/explain/local_machine.h"
#include "lib/repair/loop.h"
#include "lib/repair/view_store.h"
#include "lib/reports/audit/harmful_flags.h"
#include "lib/reports/dry_runner.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// A digest of the command without its files and its -D options, which is the key of its FlagSet.
std::string DigestOfFlags(const Invocation& invocation) {
  constexpr Role kPerFile[] = {Role::kDefine, Role::kOutput, Role::kDepfileName,
                               Role::kDepfileTarget, Role::kSideOutput};
  const char* language = invocation.is_hip ? "hip" : "";
  const char* mode = invocation.links() ? "link" : "";
  Words parts = {invocation.compiler.file, invocation.directory,
                 std::string(Extension(invocation.sources[0])), language, mode};
  for (const Argument& argument : invocation.arguments) {
    const bool is_per_file = argument.is_input || absl::c_linear_search(kPerFile, argument.role);
    if (!is_per_file) Append(parts, argument.words);
  }
  return Digest(parts);
}

}  // namespace

std::shared_ptr<const FlagSet> FlagSets::Of(const Invocation& invocation, const SearchOrder& order,
                                            Resolver& resolver) {
  const std::string digest = DigestOfFlags(invocation);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = by_digest_.find(digest); known != by_digest_.end()) return known->second;
  }
  auto flags = std::make_shared<const FlagSet>(Examine(invocation, order, resolver));
  const std::lock_guard lock(mutex_);
  for (const auto& [library, dir] : flags->reached) reached_.insert(library);
  return by_digest_.try_emplace(digest, std::move(flags)).first->second;
}

FlagSet FlagSets::Examine(const Invocation& invocation, const SearchOrder& order,
                          Resolver& resolver) {
  FlagSet flags;
  for (const Library& library : Libraries()) {
    const std::string header(library.main_header());
    // The cached listings rule out most directories without a look at the disk.
    const std::string first_component = header.substr(0, header.find('/'));
    SearchOrder holders;
    for (const SearchDir& dir : order) {
      if (cache_.DirectoryAt(dir.path).names.contains(first_component)) holders.push_back(dir);
    }
    if (const auto dir = FindHeader(holders, header)) flags.reached.emplace_back(&library, *dir);
  }
  const Outcome conflicts = CheckConflicts(resolver, invocation);
  flags.findings = conflicts.findings;
  flags.has_overrides = !conflicts.plan.additions.empty();
  Append(flags.findings, HarmfulFlags(invocation));
  LocalMachine machine(resolver, &invocation);
  Append(flags.findings, PredictCauses(&invocation, machine));
  return flags;
}

bool FlagSets::AnyReaches(const Library& library) {
  const std::lock_guard lock(mutex_);
  return reached_.contains(&library);
}

bool FlagSet::Reaches(const Library& library) const {
  return absl::c_any_of(reached, [&](const auto& entry) { return entry.first == &library; });
}

}  // namespace cushim
