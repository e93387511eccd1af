#include "lib/cache/file_inputs.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Every directory in which `lookup` could find its header, in no particular order.
Words DirectoriesFor(const HeaderLookup& lookup, const SearchList& list) {
  if (IsAbsolute(lookup.name)) return {Dirname(lookup.name)};
  Words dirs = list.angled;
  // #include_next in a header that was found through -iquote goes on in the other such directories.
  Append(dirs, list.quoted);
  if (!lookup.beside.empty()) dirs.push_back(lookup.beside);
  return dirs;
}

}  // namespace

Words FileInputs::Search(const std::set<HeaderLookup>& lookups, const SearchList& list) {
  for (const Words* dirs : {&list.quoted, &list.angled, &list.missing, &list.repeated}) {
    for (const std::string& dir : *dirs) files_.Add(dir);
  }
  Words found;
  for (const HeaderLookup& lookup : lookups) {
    absl::string_view name = lookup.name;
    if (IsAbsolute(name)) name = Basename(name);
    const Words parts = absl::StrSplit(name, '/', absl::SkipEmpty());
    names_.insert(parts.begin(), parts.end());
    for (std::string& path : DirectoriesFor(lookup, list)) {
      // For <cuda/std/array>, go down from the directory one part at a time, while each is there.
      size_t followed = 0;
      for (; followed < parts.size() && Lists(path, parts[followed]); ++followed) {
        path = JoinPath(path, parts[followed]);
        files_.Add(path);
      }
      if (followed == parts.size()) found.push_back(std::move(path));
    }
  }
  return found;
}

bool FileInputs::Lists(const std::string& dir, const std::string& name) {
  if (name == "." || name == "..") return true;
  const auto [listing, is_new] = listings_.try_emplace(dir);
  if (is_new) {
    directories_[dir].stamp = Snapshot::Glance(dir).stamp;
    listing->second = os::List(dir);
  }
  return absl::c_binary_search(listing->second, name);
}

void FileInputs::Complete() {
  for (const auto& [path, item] : files_.items()) names_.emplace(Basename(path));
  for (auto& [path, directory] : directories_) directory.digest = DigestOfNames(listings_[path]);
  listings_.clear();
  TraceRoute();
  layout_ = DigestOfLayout();
}

void FileInputs::TraceRoute() {
  paths_ = {};
  std::string last;
  for (const auto& [path, item] : files_.items()) {
    // Only the directory of a plain file can have a symlink on its way, and many files share one.
    const bool is_plain_file = item.is_file() && !item.is_symlink;
    std::string next = is_plain_file ? Dirname(path) : path;
    if (next != last) paths_.Add(next);
    last = std::move(next);
  }
}

std::string FileInputs::DigestOfNames(const Words& listing) const {
  Words present;
  for (const std::string& name : listing) {
    if (names_.contains(name)) present.push_back(name);
  }
  return Digest(present);
}

// A digest of the symlinks, and of which files count as one file. Both can change a compile though
// no byte has changed. gcc looks for a header's neighbours beside its real path. And under #pragma
// once, gcc takes two files with the same bytes for one if they were modified in the same second,
// and clang does if they have the same inode.
std::string FileInputs::DigestOfLayout() const {
  Hasher hasher;
  hasher.AddWord(paths_.DigestOfLinks());
  absl::flat_hash_map<std::pair<absl::string_view, int64_t>, absl::string_view> by_second;
  absl::flat_hash_map<uint64_t, absl::string_view> by_inode;
  for (const auto& [path, item] : files_.items()) {
    if (!item.is_file()) continue;
    const int64_t second = item.status.modified / 1'000'000'000;
    // Each file is hashed as the path of the first file that counts as the same.
    hasher.AddWord(by_second.try_emplace({item.content, second}, path).first->second);
    hasher.AddWord(by_inode.try_emplace(item.status.inode, path).first->second);
  }
  return hasher.Finish();
}

bool FileInputs::DirectoriesHold() const {
  return absl::c_all_of(directories_, [&](const auto& entry) {
    const auto& [path, directory] = entry;
    const bool is_unchanged = !directory.stamp.empty() && os::Stamp(path) == directory.stamp;
    return is_unchanged || DigestOfNames(os::List(path)) == directory.digest;
  });
}

bool FileInputs::MayHaveChangedSince(int64_t time) const {
  // A header that was only tested for may have been removed since the preprocessor saw it.
  const auto has_changed = [&](const auto& entry) {
    return os::StatusOf(entry.first).ChangedSince(time);
  };
  return files_.HasFileNewerThan(time) || paths_.HasLinkNewerThan(time) ||
         absl::c_any_of(directories_, has_changed);
}

Snapshot::Change FileInputs::Refresh() {
  const Snapshot::Change change = files_.Refresh();
  if (change == Snapshot::Change::kChanged) return change;
  TraceRoute();
  if (!DirectoriesHold() || DigestOfLayout() != layout_) return Snapshot::Change::kChanged;
  return change;
}

void FileInputs::AppendTo(Record& record) const {
  files_.AppendTo(record);
  for (const auto& [path, directory] : directories_)
    record.emplace_back("searched",
                        absl::StrCat(directory.stamp, " ", directory.digest, " ", path));
  // The files' own names are left out, since From gets them back from the paths.
  std::set<absl::string_view> other_names(names_.begin(), names_.end());
  for (const auto& [path, item] : files_.items()) other_names.erase(Basename(path));
  record.emplace_back("names", absl::StrJoin(other_names, "/"));
  record.emplace_back("layout", layout_);
}

FileInputs FileInputs::From(const Record& record) {
  FileInputs inputs;
  inputs.files_ = Snapshot::From(record);
  for (const auto& [key, value] : record) {
    if (key == "layout") inputs.layout_ = value;
    if (key == "names") inputs.names_ = absl::StrSplit(value, '/');
    if (key != "searched") continue;
    Words fields = absl::StrSplit(value, absl::MaxSplits(' ', 2));
    fields.resize(3);
    inputs.directories_[fields[2]] = {fields[0], fields[1]};
  }
  for (const auto& [path, item] : inputs.files_.items()) inputs.names_.emplace(Basename(path));
  return inputs;
}

Words FileInputs::SearchedDirectories() const {
  Words paths;
  for (const auto& [path, directory] : directories_) paths.push_back(path);
  return paths;
}

InputWatch::InputWatch(const FileInputs& inputs, const std::string& output)
    : inputs_(inputs), output_name_(Basename(output)), names_(inputs.SearchedDirectories()) {
  if (!output.empty()) names_.CountWritesIn(Dirname(output));
}

bool InputWatch::IsUndisturbed() {
  const std::optional<os::NameWatch::Events> events = names_.Stop();
  if (!events || events->written.count(output_name_) > 1) return false;
  const auto is_looked_for = [&](const std::string& name) {
    const absl::string_view extension = Extension(name);
    // As in <vector>, a.h, a.hpp or a.cuh.
    const bool may_be_header = extension.empty() || absl::StrContains(extension, 'h');
    return inputs_.names_.contains(name) || (inputs_.has_other_lookups_ && may_be_header);
  };
  if (absl::c_any_of(events->added_or_removed, is_looked_for)) return false;
  return inputs_.files_.IsUntouched() && inputs_.paths_.IsUntouched() && inputs_.DirectoriesHold();
}

}  // namespace cushim
