#include "lib/repair/view_store.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "lib/os/files.h"
#include "lib/state/directories.h"
#include "lib/state/views.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

constexpr size_t kMostViews = 256;

}  // namespace

absl::StatusOr<Plan> ViewStore::Realize(const Invocation& invocation,
                                        const std::vector<Supply>& supplies, PlanOptions options) {
  Plan plan = MakePlan(invocation, supplies, options);
  if (plan.views.empty()) return plan;
  absl::Status status =
      absl::FailedPreconditionError("nvcc cannot carry the path of any cache directory");
  const auto place_in = [&](const std::string& root) {
    if (root.empty() || (invocation.is_nvcc() && !IsSafeForNvcc(root))) return false;
    options.views_dir = JoinPath(root, "views");
    options.mirrors_dir = JoinPath(DataRoot(env_).empty() ? root : DataRoot(env_), "prefixes");
    plan = MakePlan(invocation, supplies, options);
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
  // Make stops if a header that a depfile lists is gone, and a cache directory may be cleared.
  if ((lifetime_ == Lifetime::kLasting || invocation.lists_headers) && place_in(DataRoot(env_)))
    return plan;
  if (absl::c_any_of(CacheRoots(env_), place_in)) return plan;
  if (lifetime_ == Lifetime::kLasting) return status;
  if (!last_resort_) {
    absl::StatusOr<os::TemporaryDirectory> dir =
        os::TemporaryDirectory::Create("/tmp", "cushim-views-");
    if (!dir.ok()) return status;
    last_resort_ = *std::move(dir);
  }
  if (place_in(last_resort_->path())) return plan;
  return status;
}

}  // namespace cushim
