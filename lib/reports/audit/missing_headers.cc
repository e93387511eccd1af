#include "lib/reports/audit/missing_headers.h"

#include "lib/build/outputs.h"
#include "lib/explain/causes/dropped.h"
#include "lib/locate/need.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// The directory that is searched first for #include "name"; empty for #include <name>.
std::string DirectoryBeside(const ScanResult::Mention& missing, const ScanResult& scan,
                            const Invocation& invocation) {
  if (!missing.quoted) return "";
  if (missing.inclusion < 0) return invocation.directory;
  return Dirname(scan.inclusions[missing.inclusion].file->path);
}

}  // namespace

const std::string& MissingHeaderClassifier::FutureOf(const std::string& dir) {
  const auto [at, added] = future_dirs_.try_emplace(dir);
  if (added) at->second = FuturePath(dir);
  return at->second;
}

void MissingHeaderClassifier::SetOrder(const SearchOrder& order) {
  if (order == order_) return;
  order_ = order;
  dirs_.resize(1);
  for (const SearchDir& dir : order) dirs_.push_back(FutureOf(dir.path));
}

const Words& MissingHeaderClassifier::DirsFor(const std::string& beside) {
  if (beside.empty()) {
    // No directory comes before the search order, so the root fills the place.
    dirs_[0] = "/";
  } else {
    dirs_[0] = FutureOf(beside);
  }
  return dirs_;
}

MissingHeaders MissingHeaderClassifier::Classify(const ScanResult& scan,
                                                 const Invocation& invocation,
                                                 const SearchOrder& order,
                                                 LibraryFinder find_library) {
  if (scan.is_endless && scan.missing.empty())
    return {.obstacle = Obstacle::Other("its includes or macros multiply without end")};
  MissingHeaders missed = {.compiler_can_tell = scan.inexact};
  if (!scan.missing.empty()) SetOrder(order);
  for (const ScanResult::Mention& missing : scan.missing) {
    const Words& dirs = DirsFor(DirectoryBeside(missing, scan, invocation));
    const std::string generator = origins_.GeneratorOf(dirs, missing.header);
    // The compiler stops at the first obstacle, and so cannot confirm a header that comes after
    // one.
    const bool is_confirmable = !missed.obstacle;
    const Library* library = nullptr;
    // A header that the build generates needs no repair, even if it has the name of a library's: a
    // build may make its own copy of the library.
    if (generator.empty()) library = find_library(missing.header, is_confirmable);
    if (library == nullptr) {
      if (!missed.obstacle) missed.obstacle = origins_.Explain(dirs, missing.header);
      if (!generator.empty()) AddOnce(missed.obstacle.generators, generator);
    } else if (!HasFailureFor(library, missed.failures)) {
      missed.failures.push_back(
          {{library, Need::Kind::kHeader, missing.header}, scan.ChainTo(missing)});
      if (is_confirmable) missed.compiler_can_tell = true;
    }
  }
  return missed;
}

Obstacle MissingHeaderClassifier::ObstacleAfter(const DryRunOutcome& outcome,
                                                const Invocation& invocation,
                                                const SearchOrder& order) {
  if (outcome.succeeded) return {};
  if (outcome.failures.empty()) return Obstacle::Other("it does not preprocess");
  const NeedSite& last = outcome.failures.back();
  if (last.need.library != nullptr) return {};
  SetOrder(order);
  std::string beside;
  if (!last.include_chain.empty()) beside = Dirname(last.include_chain.back());
  return origins_.Explain(DirsFor(JoinPath(invocation.directory, beside)), last.need.name);
}

}  // namespace cushim
