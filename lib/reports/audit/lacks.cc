#include "lib/reports/audit/lacks.h"

#include "absl/algorithm/container.h"
#include "lib/build/outputs.h"
#include "lib/diagnose/need.h"
#include "lib/util/path.h"

namespace cushim {

const std::string& LackSorter::FutureOf(const std::string& dir) {
  const auto [at, added] = future_dirs_.try_emplace(dir);
  if (added) at->second = FuturePath(dir);
  return at->second;
}

void LackSorter::Use(const SearchOrder& order) {
  if (order == order_) return;
  order_ = order;
  dirs_.resize(1);
  for (const SearchDir& dir : order) dirs_.push_back(FutureOf(dir.path));
}

const Words& LackSorter::DirsFor(const std::string& beside) {
  dirs_[0] = beside.empty() ? "/" : FutureOf(beside);
  return dirs_;
}

Lacks LackSorter::Sort(const ScanResult& scan, const Invocation& invocation,
                       const SearchOrder& order, Supplier supplier) {
  Lacks lacks = {.compiler_can_tell = scan.inexact};
  if (!scan.missing.empty()) Use(order);
  for (const ScanResult::Mention& missing : scan.missing) {
    std::string beside;
    if (missing.quoted) {
      beside = missing.inclusion < 0 ? invocation.directory
                                     : Dirname(scan.inclusions[missing.inclusion].file->path);
    }
    const Words& dirs = DirsFor(beside);
    const std::string generator = origins_.GeneratorOf(dirs, missing.header);
    // A build may make its own copy of a library, headers and all.
    const Library* library =
        generator.empty() ? supplier(missing.header, !lacks.obstacle) : nullptr;
    const auto is_same = [&](const Failure& other) { return other.need.library == library; };
    if (library == nullptr) {
      if (!lacks.obstacle) lacks.obstacle = origins_.Explain(dirs, missing.header);
      if (!generator.empty()) AddOnce(lacks.obstacle.generators, generator);
    } else if (absl::c_none_of(lacks.failures, is_same)) {
      lacks.failures.push_back(
          {{library, Need::Kind::kHeader, missing.header}, scan.ChainTo(missing)});
      lacks.compiler_can_tell = lacks.compiler_can_tell || !lacks.obstacle;
    }
  }
  return lacks;
}

Obstacle LackSorter::After(const DryRunOutcome& outcome, const Invocation& invocation,
                           const SearchOrder& order) {
  if (outcome.succeeded) return {};
  if (outcome.failures.empty()) return Obstacle::Other("it does not preprocess");
  const Failure& last = outcome.failures.back();
  if (last.need.library != nullptr) return {};
  Use(order);
  const std::string beside = last.include_chain.empty() ? "" : Dirname(last.include_chain.back());
  return origins_.Explain(DirsFor(JoinPath(invocation.directory, beside)), last.need.name);
}

}  // namespace cushim
