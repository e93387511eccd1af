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
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr size_t kMostViews = 256;

// The directory that a configure step has made for the build; empty if there was none. Without
// CMake or Meson, that is the nearest one, at or above the build's, with a copy of `run`'s hooks.
std::string ConfiguredDirectory(const Build& build) {
  if (IsGeneratedBuild(build)) return build.path;
  for (std::string dir = build.path; dir != Dirname(dir); dir = Dirname(dir)) {
    if (os::HasFamiliarOwner(JoinPath(OwnDirectoryIn(dir), "hooks"), build.path)) return dir;
  }
  return "";
}

// Tries the directories that could hold the views of one plan.
class ViewPlacer {
 public:
  ViewPlacer(const Invocation& invocation, const std::vector<Remedy>& remedies, PlanOptions options,
             const os::Environment& env, bool creates)
      : invocation_(invocation),
        remedies_(remedies),
        options_(std::move(options)),
        env_(env),
        creates_(creates) {}

  // Each returns the plan with its views in that directory, or nothing if it cannot hold them.
  std::optional<Plan> InBuildDirectory(const std::string& dir) {
    if (!CanBeNamed(dir)) return std::nullopt;
    Plan plan = PlanUnder(OwnDirectoryIn(dir));
    for (View& view : plan.views) {
      view.build_dir = dir;
      if (!EnsureView(view).ok()) return std::nullopt;
    }
    return plan;
  }

  std::optional<Plan> InStateRoot(const std::string& root) {
    if (!CanBeNamed(root)) return std::nullopt;
    Plan plan = PlanUnder(root);
    if (!creates_) return plan;
    const absl::Status created = CreateViews(plan, root);
    if (created.ok()) return plan;
    error_ = created;
    return std::nullopt;
  }

  // Why the last root could not hold the views.
  const absl::Status& error() const { return error_; }

 private:
  bool CanBeNamed(const std::string& dir) const {
    return !dir.empty() && (!invocation_.is_nvcc() || IsSafeForNvcc(dir));
  }

  Plan PlanUnder(const std::string& dir) {
    options_.views_dir = JoinPath(dir, "views");
    return MakePlan(invocation_, remedies_, options_);
  }

  absl::Status CreateViews(const Plan& plan, const std::string& root) const {
    const bool has_new_view =
        absl::c_any_of(plan.views, [](const View& view) { return !os::Exists(view.path); });
    RETURN_IF_ERROR(MakeTrustedDirectory(root));
    if (has_new_view && root != DataRoot(env_)) Prune(options_.views_dir, kMostViews);
    for (const View& view : plan.views) RETURN_IF_ERROR(EnsureView(view));
    return absl::OkStatus();
  }

  const Invocation& invocation_;
  const std::vector<Remedy>& remedies_;
  PlanOptions options_;
  const os::Environment& env_;
  bool creates_;
  absl::Status error_ =
      absl::FailedPreconditionError("nvcc cannot carry the path of any cache directory");
};

}  // namespace

absl::StatusOr<Plan> ViewStore::Realize(const Invocation& invocation,
                                        const std::vector<Remedy>& remedies, PlanOptions options) {
  Plan unplaced = MakePlan(invocation, remedies, options);
  if (unplaced.views.empty()) return unplaced;
  ViewPlacer placer(invocation, remedies, std::move(options), env_,
                    /*creates=*/lifetime_ != Lifetime::kUnused);

  // A view that a depfile lists must last as long as the build. Make stops if such a header is
  // gone, and Ninja stops if it is in a stranger's home.
  const bool is_in_depfile = lifetime_ == Lifetime::kBuild && invocation.lists_headers;
  if (is_in_depfile) {
    if (auto plan = placer.InBuildDirectory(ConfiguredDirectory(build_))) return *std::move(plan);
  }
  if (is_in_depfile || lifetime_ == Lifetime::kLasting) {
    if (auto plan = placer.InStateRoot(DataRoot(env_))) return *std::move(plan);
  }
  if (lifetime_ != Lifetime::kTemporary) {
    for (const std::string& root : CacheRoots(env_)) {
      if (auto plan = placer.InStateRoot(root)) return *std::move(plan);
    }
  }
  if (lifetime_ == Lifetime::kLasting) return placer.error();

  // A temporary directory is the only place for a dry run, and the last resort for a build.
  if (!temporary_) {
    absl::StatusOr<os::TemporaryDirectory> dir =
        os::TemporaryDirectory::Create("/tmp", "cushim-views-");
    if (!dir.ok()) return placer.error();
    temporary_ = *std::move(dir);
  }
  if (auto plan = placer.InStateRoot(temporary_->path())) return *std::move(plan);
  return placer.error();
}

}  // namespace cushim
