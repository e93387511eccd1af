#include "lib/repair/view_store.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "lib/build/build_system.h"
#include "lib/os/files.h"
#include "lib/state/directories.h"
#include "lib/state/views.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

constexpr size_t kMostViews = 256;

// The directory that a configure step has made for the build; empty if there was none.
std::string ConfiguredDirectory(const Build& build) {
  if (IsGeneratedBuild(build)) return build.path;
  for (std::string dir = build.path; dir != Dirname(dir); dir = Dirname(dir)) {
    if (os::HasFamiliarOwner(JoinPath(OwnDirectoryIn(dir), "hooks"), build.path)) return dir;
  }
  return "";
}

}  // namespace

absl::StatusOr<Plan> ViewStore::Realize(const Invocation& invocation,
                                        const std::vector<Remedy>& remedies, PlanOptions options) {
  Plan plan = MakePlan(invocation, remedies, options);
  if (plan.views.empty()) return plan;
  absl::Status status =
      absl::FailedPreconditionError("nvcc cannot carry the path of any cache directory");
  const auto place_in = [&](const std::string& root) {
    if (root.empty() || (invocation.is_nvcc() && !IsSafeForNvcc(root))) return false;
    options.views_dir = JoinPath(root, "views");
    plan = MakePlan(invocation, remedies, options);
    if (lifetime_ == Lifetime::kUnused) return true;
    const bool is_new =
        absl::c_any_of(plan.views, [](const View& view) { return !os::Exists(view.path); });
    status = MakeTrustedDirectory(root);
    if (status.ok() && is_new && root != DataRoot(env_)) Prune(options.views_dir, kMostViews);
    for (const View& view : plan.views) {
      if (status.ok()) status = EnsureView(view);
    }
    return status.ok();
  };
  // Make stops if a header that a depfile lists is gone, and Ninja if it is in a stranger's home.
  const bool is_listed = lifetime_ == Lifetime::kBuild && invocation.lists_headers;
  if (const std::string dir = is_listed ? ConfiguredDirectory(build_) : "";
      !dir.empty() && (!invocation.is_nvcc() || IsSafeForNvcc(dir))) {
    options.views_dir = JoinPath(OwnDirectoryIn(dir), "views");
    plan = MakePlan(invocation, remedies, options);
    for (View& view : plan.views) view.build_dir = dir;
    if (absl::c_all_of(plan.views, [](const View& view) { return EnsureView(view).ok(); }))
      return plan;
  }
  if ((lifetime_ == Lifetime::kLasting || is_listed) && place_in(DataRoot(env_))) return plan;
  if (lifetime_ != Lifetime::kTemporary && absl::c_any_of(CacheRoots(env_), place_in)) return plan;
  if (lifetime_ == Lifetime::kLasting) return status;
  if (!temporary_) {
    absl::StatusOr<os::TemporaryDirectory> dir =
        os::TemporaryDirectory::Create("/tmp", "cushim-views-");
    if (!dir.ok()) return status;
    temporary_ = *std::move(dir);
  }
  if (place_in(temporary_->path())) return plan;
  return status;
}

}  // namespace cushim
