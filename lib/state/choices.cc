#include "lib/state/choices.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/origin.h"
#include "lib/os/descriptor.h"
#include "lib/state/migrations.h"
#include "lib/util/record.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kChoicesFormat = "cushim-choices 1";
constexpr absl::string_view kName = "choices";

// Calls `visit(key, field)` for each text field, so that reading and writing cannot drift apart.
template <typename ChoiceT, typename Visit>
void VisitText(ChoiceT& choice, Visit visit) {
  auto& install = choice.resolution.install;
  visit("naming", choice.resolution.naming);
  visit("fingerprint", choice.fingerprint);
  visit("origin", install.origin.name);
  visit("include_dir", install.headers.dir);
  visit("header_suffix", install.headers.suffix);
  visit("header_version", install.headers.version);
  visit("header_seen_at", install.headers.seen_at);
  visit("file_origin", install.binaries_origin.name);
  visit("file", install.binaries.file);
  visit("soname", install.binaries.soname);
  visit("file_version", install.binaries.version);
  visit("machine", install.binaries.machine);
  visit("file_seen_at", install.binaries.seen_at);
}

// The enumerator whose number is in `text`, or the nearest one if that is out of range.
template <typename Enum>
Enum EnumeratorIn(absl::string_view text, Enum last) {
  return static_cast<Enum>(std::clamp(LeadingNumber(text), 0, static_cast<int>(last)));
}

// Stores one line of the record in `choice`. `value` may be moved from.
void ReadField(absl::string_view key, std::string& value, Choice& choice) {
  Resolution& resolution = choice.resolution;
  Install& install = resolution.install;
  if (key == "level") resolution.level = EnumeratorIn(value, Level::kDiscovery);
  if (key == "use") choice.use = EnumeratorIn(value, Use::kAddedByRepair);
  if (key == "changes") choice.changes = LeadingNumber(value);
  if (key == "cuda_major") install.binaries.cuda_major = LeadingNumber(value);
  if (key == "origin_kind") install.origin.kind = EnumeratorIn(value, Origin::Kind::kTorch);
  if (key == "file_origin_kind")
    install.binaries_origin.kind = EnumeratorIn(value, Origin::Kind::kTorch);
  if (key == "conflict") {
    resolution.conflicts.push_back({.id = FindingIdNamed(value).value_or(FindingId::kMixedInstall),
                                    .library = std::string(install.library->key)});
  } else if (!resolution.conflicts.empty()) {
    Finding& conflict = resolution.conflicts.back();
    if (key == "message") conflict.message = value;
    if (key == "evidence") conflict.evidence.push_back(value);
    if (key == "fix") conflict.fix = value;
    if (key == "occasion") conflict.warn_once_key = value;
  }
  VisitText(choice, [&](absl::string_view name, std::string& field) {
    if (name == key) field.swap(value);
  });
}

Record ToRecord(const Choices& choices) {
  Record record;
  const auto add = [&](const char* key, auto number) {
    record.emplace_back(key, absl::StrCat(static_cast<int>(number)));
  };
  for (const Choice& choice : choices) {
    const Resolution& resolution = choice.resolution;
    record.emplace_back("library", resolution.install.library->key);
    add("level", resolution.level);
    add("use", choice.use);
    add("changes", choice.changes);
    add("cuda_major", resolution.install.binaries.cuda_major);
    add("origin_kind", resolution.install.origin.kind);
    add("file_origin_kind", resolution.install.binaries_origin.kind);
    VisitText(choice, [&](absl::string_view key, const std::string& field) {
      record.emplace_back(key, field);
    });
    for (const Finding& conflict : resolution.conflicts) {
      // The change of install is over once the new choice is stored, so later commands must not
      // report it.
      if (conflict.id == FindingId::kInstallChanged) continue;
      Append(record, {{"conflict", std::string(NameOf(conflict.id))},
                      {"message", conflict.message},
                      {"fix", conflict.fix},
                      {"occasion", conflict.warn_once_key}});
      AddEach(record, "evidence", conflict.evidence);
    }
  }
  return record;
}

// Adds one command's choice to the build's `stored` ones. With `keep_earlier`, a stored choice is
// not replaced by another install.
void Merge(Choice next, bool keep_earlier, Choices& stored) {
  const Install& install = next.resolution.install;
  next.fingerprint = install.Fingerprint();
  const auto earlier = absl::c_find_if(stored, [&](const Choice& choice) {
    return choice.resolution.install.library == install.library;
  });
  if (earlier == stored.end()) {
    stored.push_back(std::move(next));
    return;
  }

  const bool is_change = IsChange(*earlier, next.resolution);
  // Only a command that has used the library may switch the build to another install.
  if (is_change && (keep_earlier || next.use == Use::kUnused)) return;
  next.use = std::max(next.use, earlier->use);
  next.changes = earlier->changes;
  if (is_change) ++next.changes;

  // The earlier record stays if the new one knows less. A command that only took over the stored
  // choice does not know which variable named the install, and one that sees no toolkit may have
  // picked the wrong CUDA variant of the same package.
  const bool repeats_earlier =
      next.resolution.level == Level::kPrevious && next.fingerprint == earlier->fingerprint;
  const bool is_named_alike = next.resolution.naming == earlier->resolution.naming;
  const bool is_variant_of_used =
      !is_change && install.is_variant() && is_named_alike && earlier->use != Use::kUnused;
  if (repeats_earlier || is_variant_of_used) {
    earlier->use = next.use;
  } else {
    *earlier = std::move(next);
  }
}

// The record of `stored` with `used` merged into it; empty if that changes nothing.
std::optional<Record> MergedRecord(Choices stored, const Choices& used, bool keep_earlier) {
  const Record before = ToRecord(stored);
  for (const Choice& choice : used) Merge(choice, keep_earlier, stored);
  Record after = ToRecord(stored);
  if (after == before) return std::nullopt;
  return after;
}

}  // namespace

const Choice* FindChoice(const Choices& choices, const Library& library) {
  for (const Choice& choice : choices) {
    if (choice.resolution.install.library == &library) return &choice;
  }
  return nullptr;
}

bool IsChange(const Choice& earlier, const Resolution& now) {
  const Install& before = earlier.resolution.install;
  // A package may hold one variant for each CUDA major, as in lib/11 and lib/12. A command that
  // sees no toolkit cannot tell which one the build needs, so another variant is no change.
  const bool other_variant = now.install.is_variant() &&
                             before.version() == now.install.version() &&
                             RootOf(before.place()) == RootOf(now.install.place());
  return earlier.use != Use::kUnused && !other_variant && !Interchangeable(before, now.install);
}

Choices LoadChoices(const BuildState& state) {
  Choices choices;
  Choice* current = nullptr;
  for (auto& [key, value] : state.Load(kChoicesFormat, kName).value_or(Record())) {
    if (key == "library") {
      const Library* library = LibraryByKey(value);
      current = nullptr;
      if (library == nullptr) continue;  // A later version may know more libraries.
      current = &choices.emplace_back();
      current->resolution.install.library = library;
    } else if (current != nullptr) {
      ReadField(key, value, *current);
    }
  }
  for (Choice& choice : choices) {
    MigrateOrigin(choice.resolution.install.origin);
    MigrateOrigin(choice.resolution.install.binaries_origin);
  }
  return choices;
}

void StoreChoices(const Choices& used, const Choices& loaded, bool keep_earlier,
                  BuildState& state) {
  if (used.empty() || !MergedRecord(loaded, used, keep_earlier)) return;
  // Another command may have stored its choices since `loaded` was read.
  const os::Descriptor lock = state.Lock();
  const std::optional<Record> record = MergedRecord(LoadChoices(state), used, keep_earlier);
  if (record) state.Save(kChoicesFormat, kName, *record);
}

}  // namespace cushim
