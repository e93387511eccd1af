#include "lib/state/objects.h"

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "lib/os/elf.h"
#include "lib/state/output_records.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// The record lists each use of a library as "path", "library", "version" and "dir", in that order.
constexpr absl::string_view kObjectFormat = "cushim-object 1";
constexpr size_t kMostUses = 32;

std::string RecordNameOf(absl::string_view object) {
  return JoinPath("objects", DigestOfBytes(object));
}

std::vector<HeadersUsed> LoadUses(const BuildState& state, const std::string& name) {
  std::vector<HeadersUsed> uses;
  for (const auto& [key, value] : state.Load(kObjectFormat, name).value_or(Record())) {
    if (key == "path") uses.push_back({.user = value});
    if (uses.empty()) continue;
    if (key == "library") uses.back().library = LibraryByKey(value);
    if (key == "version") uses.back().version = value;
    if (key == "dir") uses.back().dir = value;
  }
  std::erase_if(uses, [](const HeadersUsed& use) { return use.library == nullptr; });
  return uses;
}

// `names` is the text that holds the names of an object's symbols.
bool HasSymbolOf(const Library& library, absl::string_view names) {
  return absl::c_any_of(library.symbols, [&](absl::string_view pattern) {
    const absl::string_view start = absl::StripSuffix(pattern, "$");
    for (absl::string_view rest = names; SkipTo(start, rest); rest.remove_prefix(1)) {
      const size_t size = absl::c_find_if_not(rest, IsWordChar) - rest.begin();
      if (library.HasSymbol(rest.substr(0, size))) return true;
    }
    return false;
  });
}

}  // namespace

std::vector<const Library*> LibrariesNamedIn(absl::string_view object) {
  const absl::string_view names = os::SymbolText(object);
  std::vector<const Library*> named;
  for (const Library& library : Libraries()) {
    if (HasSymbolOf(library, names)) AddOnce(named, &library.owner());
  }
  return named;
}

std::vector<BuildState> OutputRecords::StatesOfObjects() const {
  if (build_.is_in_build()) return {build_, UsersState()};
  return {UsersState()};
}

std::optional<HeadersUsed> OutputRecords::LoadHeaders(absl::string_view object,
                                                      const std::string& path,
                                                      const Library& library) const {
  const std::string name = RecordNameOf(object);
  std::vector<HeadersUsed> uses;
  for (const BuildState& state : StatesOfObjects()) Append(uses, LoadUses(state, name));
  std::erase_if(uses, [&](const HeadersUsed& use) { return use.library != &library; });
  // Two builds may make the same bytes from two versions. The use that was meant is the one whose
  // path starts most like `path`.
  const auto nearness = [&](const HeadersUsed& use) {
    return absl::c_mismatch(use.user, path).second - path.begin();
  };
  const auto nearest = absl::c_max_element(
      uses, [&](const HeadersUsed& a, const HeadersUsed& b) { return nearness(a) < nearness(b); });
  if (nearest == uses.end()) return std::nullopt;
  return *nearest;
}

void OutputRecords::SaveHeaders(absl::string_view object, const std::string& path,
                                const std::vector<HeadersUsed>& used) {
  const std::string name = RecordNameOf(object);
  for (BuildState& state : StatesOfObjects()) {
    const os::Descriptor lock = state.Lock();
    // Other paths may hold the same bytes. Their uses are kept, after the new ones.
    std::vector<HeadersUsed> uses = used;
    for (HeadersUsed& use : uses) use.user = path;
    for (const HeadersUsed& earlier : LoadUses(state, name)) {
      if (earlier.user != path && uses.size() < kMostUses) uses.push_back(earlier);
    }
    Record record;
    for (const HeadersUsed& use : uses) {
      Append(record, {{"path", use.user},
                      {"library", std::string(use.library->key)},
                      {"version", use.version},
                      {"dir", use.dir}});
    }
    state.Save(kObjectFormat, name, record);
  }
}

}  // namespace cushim
