#include "lib/cache/entry.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/record.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// An entry is a line with the size of this record, the record, and then the files.
constexpr absl::string_view kEntryFormat = "cushim-entry 2";

}  // namespace

absl::Status CacheEntry::Pack(const Words& files, const std::string& file) const {
  Record record = {
      {"output", output},           {"errors", errors}, {"prerequisites", prerequisites},
      {"context", message_context}, {"place", place},   {"time", absl::StrCat(compile_us)}};
  std::vector<std::pair<os::Descriptor, int64_t>> parts;
  for (const std::string& path : files) {
    ASSIGN_OR_RETURN(os::Descriptor part, os::OpenFile(path));
    parts.emplace_back(std::move(part), os::StatusOf(path).size);
    record.emplace_back("size", absl::StrCat(parts.back().second));
  }
  const std::string text = Serialize(kEntryFormat, record);
  const auto fill = [&](const os::Descriptor& to) {
    const auto copy = [&](const auto& part) {
      return os::CopyBytes(part.first, 0, part.second, to);
    };
    if (!os::WriteAll(to.get(), absl::StrCat(text.size(), "\n", text))) return false;
    return absl::c_all_of(parts, copy);
  };
  return os::WriteAtomically(file, fill, os::Access::kPrivate);
}

absl::StatusOr<CacheEntry> CacheEntry::Open(const std::string& file) {
  ASSIGN_OR_RETURN(const os::MappedFile mapped, os::MappedFile::Open(file));
  absl::string_view bytes = mapped.bytes();
  const int size = LeadingNumber(TakeLine(bytes));
  CacheEntry entry;
  const Record record = Deserialize(kEntryFormat, bytes.substr(0, size)).value_or(Record());
  for (const auto& [key, value] : record) {
    if (key == "output") entry.output = value;
    if (key == "errors") entry.errors = value;
    if (key == "prerequisites") entry.prerequisites = value;
    if (key == "context") entry.message_context = value;
    if (key == "place") entry.place = value;
    int64_t number = 0;
    if (key == "time" && absl::SimpleAtoi(value, &number)) entry.compile_us = number;
    if (key == "size" && absl::SimpleAtoi(value, &number)) entry.sizes.push_back(number);
  }
  const int64_t expected_size = absl::c_accumulate(entry.sizes, int64_t{size});
  const bool is_whole = !entry.sizes.empty() && std::cmp_equal(expected_size, bytes.size());
  if (!is_whole) return absl::DataLossError("an entry is damaged");
  return entry;
}

absl::Status CacheEntry::Unpack(const std::string& file, const Words& files) const {
  if (files.size() != sizes.size()) return absl::DataLossError("an entry is damaged");
  ASSIGN_OR_RETURN(const os::Descriptor from, os::OpenFile(file));
  int64_t offset = os::StatusOf(file).size - absl::c_accumulate(sizes, int64_t{0});
  for (size_t i = 0; i < files.size(); ++i) {
    const auto fill = [&](const os::Descriptor& to) {
      return os::CopyBytes(from, offset, sizes[i], to);
    };
    RETURN_IF_ERROR(os::WriteAtomically(files[i], fill, os::Access::kUsual));
    offset += sizes[i];
  }
  return absl::OkStatus();
}

}  // namespace cushim
