#include "lib/os/archive.h"

#include <ar.h>

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace cushim::os {
namespace {

constexpr absl::string_view kThinMagic = "!<thin>\n";

// Two members of an archive are no files: the index of symbols ("/" or "/SYM64/"), and the list of
// names that are too long for a header ("//").
bool IsTable(absl::string_view name) { return IsOneOf(name, {"/", "/SYM64/", "//"}); }

// All members, the tables too, with each name as its header has it.
std::vector<ArchiveMember> RawMembers(absl::string_view bytes) {
  const bool is_thin = absl::StartsWith(bytes, kThinMagic);
  std::vector<ArchiveMember> members;
  bytes = absl::ClippedSubstr(bytes, SARMAG);
  while (bytes.size() >= sizeof(ar_hdr)) {
    const absl::string_view name =
        absl::StripTrailingAsciiWhitespace(bytes.substr(0, sizeof(ar_hdr::ar_name)));
    const absl::string_view size_field =
        bytes.substr(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size));
    size_t size = 0;
    if (!absl::SimpleAtoi(size_field, &size)) break;
    // A thin archive gives the size of each file, but holds only the tables' bytes.
    if (is_thin && !IsTable(name)) size = 0;
    members.push_back({std::string(name), bytes.substr(sizeof(ar_hdr), size)});
    const size_t padding = size % 2;
    bytes = absl::ClippedSubstr(bytes, sizeof(ar_hdr) + size + padding);
  }
  return members;
}

}  // namespace

bool IsArchive(absl::string_view bytes) {
  return absl::StartsWith(bytes, ARMAG) || absl::StartsWith(bytes, kThinMagic);
}

std::vector<ArchiveMember> ArchiveMembers(absl::string_view bytes) {
  std::vector<ArchiveMember> members;
  absl::string_view long_names;
  for (const ArchiveMember& raw : RawMembers(bytes)) {
    if (raw.name == "//") long_names = raw.bytes;
    if (IsTable(raw.name)) continue;
    absl::string_view name = raw.name;
    // A name such as "/24" is an offset into the list of long names.
    if (absl::ConsumePrefix(&name, "/"))
      name = absl::ClippedSubstr(long_names, LeadingNumber(name));
    members.push_back({std::string(absl::StripSuffix(TakeLine(name), "/")), raw.bytes});
  }
  return members;
}

Words ArchiveIndex(absl::string_view bytes) {
  for (const auto& [name, table] : RawMembers(bytes)) {
    if (name != "/" && name != "/SYM64/") continue;
    // The index has a count, an offset for each symbol, and then the names. Numbers are big-endian.
    const size_t width = name == "/" ? 4 : 8;
    size_t count = 0;
    for (const unsigned char byte : table.substr(0, width)) count = count << 8 | byte;
    return absl::StrSplit(absl::ClippedSubstr(table, (count + 1) * width), '\0', absl::SkipEmpty());
  }
  return {};
}

}  // namespace cushim::os
