#include "lib/cache/cached_compile.h"

#include <utility>

#include "lib/cache/entry.h"
#include "lib/cache/key.h"
#include "lib/cache/miss.h"
#include "lib/cache/passes.h"
#include "lib/cache/uncached.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

std::string EntryFile(const CacheServices& services) {
  return JoinPath(services.tools.scratch(), "entry.o");
}

struct LookupResult {
  std::optional<CacheEntry> hit;
  std::string why_unsuitable;  // If the key has an entry that this compile cannot use.
};

// Looks `key` up. If its entry does not suit this compile, as when the warnings are in another
// language, the key is extended by what differs and looked up again. After a miss, the caller must
// call the store's Finish.
absl::StatusOr<LookupResult> Lookup(std::string key, const CompileInputs& inputs,
                                    const CacheServices& services) {
  LookupResult result;
  while (true) {
    ASSIGN_OR_RETURN(const bool is_hit, services.store.Lookup(key, EntryFile(services)));
    if (!is_hit) return result;
    ASSIGN_OR_RETURN(CacheEntry entry, CacheEntry::Open(EntryFile(services)));
    const std::optional<Mismatch> mismatch = MismatchOf(entry, inputs, services.env);
    if (!mismatch) return LookupResult{.hit = std::move(entry)};
    key += mismatch->variant;
    result.why_unsuitable = mismatch->reason;
  }
}

// Writes the entry of a compile that has succeeded, or says why it can have none.
absl::Status PackEntry(const os::Attempt& attempt, int64_t started, InputWatch& watch,
                       const CompileInputs& inputs, const CacheServices& services) {
  const absl::StatusOr<CacheEntry> entry = EntryFor(attempt, started, inputs, services.env);
  if (!watch.IsUndisturbed()) {
    std::string reason = "an input has changed during the compile";
    if (inputs.request.steps.has_script) reason += ", or a script has changed the output";
    return Uncached(reason);
  }
  RETURN_IF_ERROR(entry.status());
  return entry->Pack(inputs.request.steps.OutputFiles(), EntryFile(services));
}

// Runs the real compile after a miss, and stores its result unless an input has changed meanwhile.
CacheResult CompileAndStore(const CompileInputs& inputs, const CacheServices& services) {
  const CompileSteps& steps = inputs.request.steps;
  // A script in front of the compiler may act otherwise on a real compile than on cushim's
  // questions, and change the output afterwards. That shows as a second write to the output.
  std::string written_once;
  if (steps.has_script && steps.side_extensions.empty()) written_once = steps.output;
  InputWatch watch(inputs.disk, written_once);
  const int64_t started = os::FileClock();
  CacheResult result = {.attempt = services.compile()};
  const bool has_worked =
      result.attempt.ok() && result.attempt->succeeded() && !result.attempt->interrupted;
  if (has_worked) result.uncached = PackEntry(*result.attempt, started, watch, inputs, services);
  const absl::Status finished = services.store.Finish(has_worked && result.uncached.ok());
  if (!finished.ok()) result.uncached = finished;
  return result;
}

CacheResult CompileUncached(absl::Status reason, const CacheServices& services) {
  return {.attempt = services.compile(), .uncached = std::move(reason)};
}

// Replays the `hit`, or compiles if there is none.
CacheResult Complete(const std::optional<CacheEntry>& hit, const CompileInputs& inputs,
                     const CacheServices& services) {
  if (!hit) return CompileAndStore(inputs, services);
  absl::StatusOr<os::Attempt> attempt = Deliver(*hit, EntryFile(services), inputs, services.env);
  // If an output cannot be written, the user should get the compiler's own error for that.
  if (!attempt.ok()) return CompileUncached(Uncached(attempt.status().message()), services);
  return {.attempt = std::move(attempt), .is_hit = true, .compile_us = hit->compile_us};
}

}  // namespace

CacheResult CompileCached(const KeyRequest& request, const std::string& name,
                          std::optional<KeyRecord> record, const CacheServices& services) {
  const os::Environment& env = services.env;
  // A record whose files were only touched still holds. Saving it with their new stamps spares the
  // next compile from reading them.
  const bool was_touched = record && record->change == Snapshot::Change::kTouched;
  std::optional<CompileInputs> inputs;
  if (record) inputs = RecallInputs(*std::move(record), request);
  const bool needs_saving = !inputs || was_touched;
  if (!inputs) {
    services.wait_to_preprocess(PassesAtOnce(request.steps.passes.size()));
    absl::StatusOr<CompileInputs> read = ReadInputs(request, services.tools, env);
    if (!read.ok()) return CompileUncached(read.status(), services);
    inputs = *std::move(read);
  }

  const std::string key = KeyOf(*inputs);
  const absl::StatusOr<LookupResult> found = Lookup(key, *inputs, services);
  if (!found.ok()) return CompileUncached(found.status(), services);
  std::string why_missed = found->why_unsuitable;
  // This must come before the records are saved, which would replace those of the earlier compile.
  if (!found->hit && why_missed.empty())
    why_missed = WhyMissed(EarlierCompileLike(*inputs, env), *inputs, key);
  if (needs_saving) SaveKeyRecord(name, *inputs, key, env);
  NoteAsLatest(name, *inputs, env);

  CacheResult result = Complete(found->hit, *inputs, services);
  const bool has_output =
      result.uncached.ok() && result.attempt.ok() && result.attempt->succeeded();
  if (request.steps.makes_precompiled && has_output) RememberPrecompiled(*inputs, env);
  result.why_missed = std::move(why_missed);
  result.sources = std::move(inputs->sources);
  return result;
}

}  // namespace cushim
