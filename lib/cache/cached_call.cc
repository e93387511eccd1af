#include "lib/cache/cached_call.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/cache/bypass.h"
#include "lib/cache/key.h"
#include "lib/cache/nvcc.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {

CachedCall::CachedCall(const Job& job, const Plan& plan)
    : wrappers_(job.wrappers), words_(ApplyPlan(plan, job.invocation.command)), env_(job.env) {}

absl::StatusOr<CachedCall> CachedCall::Through(const Job& job, const Plan& plan) {
  const Invocation& given = job.invocation;
  const CompilerCache& cache = job.cache;
  CachedCall call(job, plan);
  if (cache.added) {
    if (call.wrappers_.empty()) {
      call.wrappers_ = {{cache.program}};
    } else {
      call.wrappers_[0].insert(call.wrappers_[0].end() - 1, "--launcher=" + cache.program);
    }
    call.added_cache_ = std::string(Basename(cache.program));
  }
  const bool safe = !job.settings.plain_cache;
  if (safe && given.is_nvcc() && cache.added && !UnsafeSccacheVersion(cache, job.env).empty()) {
    return Around(job, plan, "this sccache can return a stale nvcc object");
  }
  if (safe && cache.kind == CompilerCache::Kind::kCcache && !job.env.IsSet(kCcacheDisable) &&
      (given.is_nvcc() || given.compiler.is_mpi || !plan.additions.empty())) {
    ASSIGN_OR_RETURN(const CcacheConfig config, ReadCcacheConfig(cache, job.env));
    absl::StatusOr<Invocation> invocation =
        ParseInvocation(call.words_, job.env, given.directory, Detail::kFull);
    if (!invocation.ok()) return Around(job, plan, invocation.status().message());
    invocation->compiler = given.compiler;
    if (given.is_nvcc()) {
      std::string reason = ReasonToBypass(config);
      if (reason.empty()) reason = ReasonToBypass(*invocation, job.env);
      if (!reason.empty()) return Around(job, plan, reason);
    }
    RETURN_IF_ERROR(call.AddKey(KeyText(*invocation, plan, config, job.env), config));
    if (given.is_nvcc()) {
      call.env_.Unset("CCACHE_NODEPEND");
      call.Configure("depend_mode", "CCACHE_DEPEND", "true");
      call.words_ = SpellForCcache(*invocation, JoinPath(call.scratch_->path(), "depfile"));
      call.respelled_ = *std::move(invocation);
    }
  }
  call.words_ = Wrap(call.wrappers_, std::move(call.words_));
  return call;
}

CachedCall CachedCall::Around(const Job& job, const Plan& plan, absl::string_view reason) {
  CachedCall call(job, plan);
  call.bypass_reason_ = std::string(reason);
  std::erase_if(call.wrappers_, [](const Words& wrapper) { return IsCache(wrapper[0]); });
  // For a ccache that stands behind the compiler's name.
  if (!job.cache.added) call.env_.Set(kCcacheDisable, "1");
  call.words_ = Wrap(call.wrappers_, std::move(call.words_));
  return call;
}

// ccache hashes what an extra file holds, and not its name. A namespace would do as well, but the
// user's own must stay as it is for `ccache --evict-namespace`.
absl::Status CachedCall::AddKey(const std::string& text, const CcacheConfig& config) {
  const std::string parent = env_.TemporaryDirectory();
  ASSIGN_OR_RETURN(
      os::TemporaryDirectory scratch,
      os::TemporaryDirectory::Create(
          IsSafeForNvcc(parent) && !absl::StrContains(parent, ":") ? parent : "/tmp", "cushim-"));
  const std::string file = JoinPath(scratch_.emplace(std::move(scratch)).path(), "key");
  const std::string own = config.Get("extra_files_to_hash");
  Configure("extra_files_to_hash", "CCACHE_EXTRAFILES",
            absl::StrCat(own, own.empty() ? "" : ":", file));
  return os::WriteInPlace(file, text);
}

// A word on ccache's command line would beat the variable.
void CachedCall::Configure(const std::string& key, absl::string_view variable,
                           const std::string& value) {
  env_.Set(variable, value);
  for (Words& wrapper : wrappers_) {
    std::erase_if(wrapper,
                  [&](const std::string& word) { return absl::StartsWith(word, key + "="); });
  }
}

absl::Status CachedCall::Finish(bool succeeded, absl::string_view errors, BuildState& state) const {
  if (!succeeded && !added_cache_.empty()) {
    for (const absl::string_view line : absl::StrSplit(errors, '\n', absl::SkipEmpty())) {
      if (absl::StartsWith(line, absl::StrCat(added_cache_, ": error")))
        return absl::UnavailableError(std::string(line));
    }
  }
  if (!respelled_ || !scratch_) return absl::OkStatus();
  // The user must hear of their own words, and before CUDA 10.2 nvcc has no -MD.
  if (!succeeded && absl::StrContains(errors, "nvcc fatal"))
    return absl::AbortedError("nvcc refuses the command");
  const std::string depfile = JoinPath(scratch_->path(), "depfile");
  if (!succeeded && !os::Exists(depfile)) return absl::OkStatus();
  const absl::Status delivered = DeliverDepfile(*respelled_, depfile, env_, state);
  return delivered.ok() ? delivered : absl::AbortedError(delivered.message());
}

}  // namespace cushim
