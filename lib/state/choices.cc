#include "lib/state/choices.h"

#include <algorithm>
#include <string_view>

#include "lib/finding/finding.h"
#include "lib/state/record.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr std::string_view kFormat = "cushim-choices 1";
constexpr std::string_view kName = "choices";

// Calls `visit(key, field)` for each text field, so that reading and writing cannot drift apart.
template <typename ChoiceT, typename Visit>
void VisitText(ChoiceT& choice, Visit visit) {
  auto& install = choice.resolution.install;
  visit("naming", choice.naming);
  visit("fingerprint", choice.fingerprint);
  visit("origin", install.origin);
  visit("include_dir", install.headers.dir);
  visit("header_suffix", install.headers.suffix);
  visit("header_version", install.headers.version);
  visit("header_seen_at", install.headers.seen_at);
  visit("file_origin", install.binaries_origin);
  visit("file", install.binaries.file);
  visit("soname", install.binaries.soname);
  visit("file_version", install.binaries.version);
  visit("machine", install.binaries.machine);
  visit("file_seen_at", install.binaries.seen_at);
}

void ReadField(std::string_view key, std::string& value, Choice& choice) {
  Resolution& resolution = choice.resolution;
  const auto number = [&](auto last) {
    return static_cast<decltype(last)>(std::clamp(LeadingNumber(value), 0, static_cast<int>(last)));
  };
  if (key == "level") resolution.level = number(Level::kDiscovery);
  if (key == "use") choice.use = number(Use::kSupplied);
  if (key == "changes") choice.changes = LeadingNumber(value);
  if (key == "cuda_major") resolution.install.binaries.cuda_major = LeadingNumber(value);
  if (key == "conflict") {
    resolution.conflicts.push_back(
        {.id = value, .library = std::string(resolution.install.library->key)});
  } else if (!resolution.conflicts.empty()) {
    Finding& conflict = resolution.conflicts.back();
    if (key == "message") conflict.message = value;
    if (key == "evidence") conflict.evidence.push_back(value);
    if (key == "fix") conflict.fix = value;
  }
  VisitText(choice, [&](std::string_view name, std::string& field) {
    if (name == key) field.swap(value);
  });
}

}  // namespace

Choice* Choices::Find(const Library& library) {
  for (Choice& choice : choices) {
    if (choice.resolution.install.library == &library) return &choice;
  }
  return nullptr;
}

Choices LoadChoices(const BuildState& state) {
  Choices all;
  Choice* current = nullptr;
  for (auto& [key, value] : state.Load(kFormat, kName).value_or(Record())) {
    if (key == "cache_stamp") {
      all.cache_stamp = value;
    } else if (key == "cache_entry") {
      all.cache_entries.emplace_back(value.substr(0, value.find('=')),
                                     value.substr(value.find('=') + 1));
    } else if (key == "library") {
      const Library* library = LibraryByKey(value);
      current = library != nullptr ? &all.choices.emplace_back() : nullptr;
      if (current != nullptr) current->resolution.install.library = library;
    } else if (current != nullptr) {
      ReadField(key, value, *current);
    }
  }
  return all;
}

void SaveChoices(const Choices& choices, BuildState& state) {
  Record record = {{"cache_stamp", choices.cache_stamp}};
  for (const auto& [name, value] : choices.cache_entries) {
    record.emplace_back("cache_entry", Cat(name, "=", value));
  }
  for (const Choice& choice : choices.choices) {
    const Resolution& resolution = choice.resolution;
    record.emplace_back("library", resolution.install.library->key);
    record.emplace_back("level", std::to_string(static_cast<int>(resolution.level)));
    record.emplace_back("use", std::to_string(static_cast<int>(choice.use)));
    record.emplace_back("changes", std::to_string(choice.changes));
    record.emplace_back("cuda_major", std::to_string(resolution.install.binaries.cuda_major));
    VisitText(choice, [&](std::string_view key, const std::string& field) {
      record.emplace_back(key, field);
    });
    for (const Finding& conflict : resolution.conflicts) {
      Append(record,
             {{"conflict", conflict.id}, {"message", conflict.message}, {"fix", conflict.fix}});
      AddEach(record, "evidence", conflict.evidence);
    }
  }
  state.Save(kFormat, kName, record);
}

}  // namespace cushim
