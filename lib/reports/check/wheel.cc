#include "lib/reports/check/wheel.h"

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/diagnose/pattern.h"
#include "lib/locate/library.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

constexpr uint64_t kInZip64 = 0xFFFFFFFF;  // The real value is in an extra field.
constexpr size_t kZipChunk = size_t{1} << 20;

struct ZipMember {
  std::string name;
  bool is_deflated = false;
  uint64_t size = 0;  // As stored.
  uint64_t offset = 0;
};

// Fewer bytes than asked for at the end of the file.
std::string ReadZipBytes(std::ifstream& zip, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  zip.clear();
  zip.seekg(offset).read(bytes.data(), size);
  bytes.resize(zip.gcount());
  return bytes;
}

uint64_t LittleEndian(absl::string_view bytes, size_t at, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < size && at + i < bytes.size(); ++i)
    value |= uint64_t{static_cast<uint8_t>(bytes[at + i])} << (8 * i);
  return value;
}

absl::StatusOr<std::vector<ZipMember>> ListZip(std::ifstream& zip) {
  const absl::Status damaged = absl::InvalidArgumentError("not a zip file, or a truncated one");
  const uint64_t length = zip.seekg(0, std::ios::end).tellg();
  const std::string tail = ReadZipBytes(zip, length - std::min<uint64_t>(length, 66000), 66000);
  const size_t end = tail.rfind("PK\5\6");
  if (end == std::string::npos) return damaged;
  uint64_t at = LittleEndian(tail, end + 16, 4);
  if (const size_t end64 = tail.rfind("PK\6\6", end); at == kInZip64 && end64 != std::string::npos)
    at = LittleEndian(tail, end64 + 48, 8);
  std::vector<ZipMember> members;
  for (std::string head; absl::StartsWith(head = ReadZipBytes(zip, at, 46), "PK\1\2");) {
    const size_t name_size = LittleEndian(head, 28, 2);
    const std::string extra = ReadZipBytes(zip, at + 46 + name_size, LittleEndian(head, 30, 2));
    ZipMember member = {ReadZipBytes(zip, at + 46, name_size), LittleEndian(head, 10, 2) != 0,
                        LittleEndian(head, 20, 4), LittleEndian(head, 42, 4)};
    for (size_t field = 0; field < extra.size(); field += 4 + LittleEndian(extra, field + 2, 2)) {
      if (LittleEndian(extra, field, 2) != 1) continue;
      size_t next = field + (LittleEndian(head, 24, 4) == kInZip64 ? 12 : 4);
      for (uint64_t* value : {&member.size, &member.offset}) {
        if (*value == kInZip64) *value = LittleEndian(extra, std::exchange(next, next + 8), 8);
      }
    }
    members.push_back(std::move(member));
    at += 46 + name_size + extra.size() + LittleEndian(head, 32, 2);
  }
  if (members.empty()) return damaged;
  return members;
}

bool ExtractMember(std::ifstream& zip, const ZipMember& member, const std::string& path) {
  const std::string head = ReadZipBytes(zip, member.offset, 30);
  const uint64_t start = member.offset + 30 + LittleEndian(head, 26, 2) + LittleEndian(head, 28, 2);
  std::ofstream out(path, std::ios::binary);
  z_stream stream = {};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
  const absl::Cleanup end_stream = [&] { inflateEnd(&stream); };
  std::string plain(kZipChunk, '\0');
  int state = member.is_deflated ? Z_OK : Z_STREAM_END;
  for (uint64_t done = 0; done < member.size; done += kZipChunk) {
    std::string chunk =
        ReadZipBytes(zip, start + done, std::min<uint64_t>(kZipChunk, member.size - done));
    if (chunk.empty()) return false;
    if (!member.is_deflated) out << chunk;
    stream.next_in = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_in = chunk.size();
    for (stream.avail_out = 0;
         member.is_deflated && stream.avail_out == 0 && state != Z_STREAM_END;) {
      stream.next_out = reinterpret_cast<Bytef*>(plain.data());
      stream.avail_out = plain.size();
      state = inflate(&stream, Z_NO_FLUSH);
      if (state < 0 && state != Z_BUF_ERROR) return false;
      out.write(plain.data(), plain.size() - stream.avail_out);
    }
  }
  return state == Z_STREAM_END && out.flush().good();
}

}  // namespace

absl::StatusOr<Words> UnpackWheel(const std::string& wheel, const std::string& site) {
  RETURN_IF_ERROR(os::OpenFile(wheel).status());
  std::ifstream zip(wheel, std::ios::binary);
  const absl::StatusOr<std::vector<ZipMember>> members = ListZip(zip);
  if (!members.ok())
    return absl::InvalidArgumentError(absl::StrCat(wheel, ": ", members.status().message()));
  Words files;
  for (const ZipMember& member : *members) {
    if (!HasMatch(member.name, R"(\.so(?:\.[\d.]+)?$)")) continue;
    if (HasMatch(member.name, R"(^/|(?:^|/)\.\./)"))
      return absl::InvalidArgumentError(
          absl::StrCat(wheel, ": ", member.name, " leads out of the wheel"));
    const std::string path =
        JoinPath(site, FirstMatch(member.name, R"(^(?:[^/]+\.data/p\w+lib/)?(.*))"));
    RETURN_IF_ERROR(os::MakeDirectories(Dirname(path)));
    if (!ExtractMember(zip, member, path))
      return absl::DataLossError(absl::StrCat(wheel, ": cannot unpack ", member.name));
    if (os::ReadElf(path).ok()) files.push_back(path);
  }
  absl::c_stable_partition(files, [](const std::string& file) { return LinkNameOf(file).empty(); });
  return files;
}

void LinkPackages(const Words& others, const std::string& site) {
  for (const std::string& other : others) {
    for (const std::string& name : os::List(other)) {
      const std::string link = JoinPath(site, name);
      if (!os::Exists(link)) {
        os::MakeSymlink(JoinPath(other, name), link).IgnoreError();
      } else if (name == "nvidia" && os::ReadLink(link).empty()) {
        LinkPackages({JoinPath(other, name)}, link);  // Many wheels share this package.
      }
    }
  }
}

}  // namespace cushim
