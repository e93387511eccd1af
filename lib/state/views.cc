#include "lib/state/views.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/locate/contents.h"
#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/text.h"
#include "lib/state/directories.h"

namespace cushim {
namespace {

constexpr size_t kMostViews = 256;

bool IsIntact(const std::string& path, const Entry& entry) {
  if (entry.type == Entry::Type::kSymlink) return os::ReadLink(path) == entry.content;
  const absl::StatusOr<std::string> text = os::ReadFile(path);
  return text.ok() && *text == entry.content && os::IsPrivate(path);
}

// The first component of each entry's name below `prefix`.
Words NamesUnder(const View& view, const std::string& prefix) {
  Words names;
  for (const Entry& entry : view.entries) {
    if (!entry.name.starts_with(prefix)) continue;
    names.push_back(
        entry.name.substr(prefix.size(), entry.name.find('/', prefix.size()) - prefix.size()));
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// Mends in place, one atomic step at a time: a compiler may be reading the parts that are right.
absl::Status Mend(const View& view, const std::string& root, const std::string& drafts) {
  Words dirs = {""};
  for (const Entry& entry : view.entries) {
    const std::string path = os::Join(root, entry.name);
    if (Has(entry.name, "/")) AddOnce(dirs, Cat(os::Dirname(entry.name), "/"));
    if (IsIntact(path, entry)) continue;
    const absl::StatusOr<os::TemporaryDirectory> scratch =
        os::TemporaryDirectory::Create(drafts, "draft-");
    if (!scratch.ok()) return scratch.status();
    const std::string draft = os::Join(scratch->path(), "entry");
    absl::Status status = entry.type == Entry::Type::kSymlink
                              ? os::MakeSymlink(entry.content, draft)
                              : os::WriteAtomically(draft, entry.content);
    status.Update(os::MakeDirectories(os::Dirname(path)));
    if (os::IsDirectory(path) && os::ReadLink(path).empty()) os::Remove(path);
    if (status.ok()) status = os::Rename(draft, path);
    if (!status.ok()) return status;
  }
  for (const std::string& dir : dirs) {
    const Words wanted = NamesUnder(view, dir);
    for (const std::string& name : os::List(os::Join(root, dir))) {
      if (!std::binary_search(wanted.begin(), wanted.end(), name)) {
        os::Remove(os::Join(root, Cat(dir, name)));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EnsureView(const View& view) {
  const std::string parent = os::Dirname(view.path);
  if (absl::Status made = MakeTrustedDirectory(parent); !made.ok()) return made;
  if (!os::IsPrivate(view.path) || !os::IsDirectory(view.path)) {
    const absl::StatusOr<os::TemporaryDirectory> scratch =
        os::TemporaryDirectory::Create(parent, "draft-");
    if (!scratch.ok()) return scratch.status();
    const std::string draft = os::Join(scratch->path(), "view");
    absl::Status status = os::MakeDirectories(draft);
    if (status.ok()) status = Mend(view, draft, scratch->path());
    if (!status.ok()) return status;
    // Losing the race to another process is as good as winning it.
    const auto usable = [&] { return os::IsPrivate(view.path) && os::IsDirectory(view.path); };
    if (!os::Rename(draft, view.path).ok() && !usable()) {
      os::Rename(view.path, os::Join(scratch->path(), "untrusted")).IgnoreError();
      if (status = os::Rename(draft, view.path); !usable()) return status;
    }
  }
  return Mend(view, view.path, parent);
}

absl::StatusOr<Plan> ViewStore::Realize(const Invocation& invocation,
                                        const std::vector<Supply>& supplies, PlanOptions options) {
  Plan plan = MakePlan(invocation, supplies, options);
  if (plan.views.empty()) return plan;
  absl::Status status =
      absl::FailedPreconditionError("nvcc cannot carry the path of any cache directory");
  const auto place_in = [&](const std::string& root) {
    if (root.empty() || (invocation.is_nvcc() && !IsSafeForNvcc(root))) return false;
    options.views_dir = os::Join(root, "views");
    options.mirrors_dir = os::Join(DataRoot(env_).empty() ? root : DataRoot(env_), "prefixes");
    plan = MakePlan(invocation, supplies, options);
    if (lifetime_ == Lifetime::kUnused) return true;
    const bool is_new = AnyOf(plan.views, [](const View& view) { return !os::Exists(view.path); });
    status = MakeTrustedDirectory(root);
    if (status.ok() && is_new && root != DataRoot(env_)) Prune(options.views_dir, kMostViews);
    for (const View& view : plan.views) {
      if (status.ok()) status = EnsureView(view);
    }
    return status.ok();
  };
  if (lifetime_ == Lifetime::kLasting && place_in(DataRoot(env_))) return plan;
  if (AnyOf(CacheRoots(env_), place_in)) return plan;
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
