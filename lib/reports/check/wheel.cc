#include "lib/reports/check/wheel.h"

#include <unzip.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/os/descriptor.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// The libraries in torch's wheels for CUDA take 2 to 5 GiB.
constexpr uint64_t kMostUnpackedGib = 16;

// A shared library in a wheel.
struct Member {
  std::string name;
  uint64_t size = 0;  // Unpacked. minizip never writes more than the wheel declares here.
  unz64_file_pos position = {};
};

absl::StatusOr<std::vector<Member>> ListLibraries(unzFile zip) {
  std::vector<Member> members;
  for (int state = unzGoToFirstFile(zip); state != UNZ_END_OF_LIST_OF_FILE;
       state = unzGoToNextFile(zip)) {
    char name[4096] = {};
    unz_file_info64 info = {};
    if (state == UNZ_OK)
      state = unzGetCurrentFileInfo64(zip, &info, name, sizeof name - 1, nullptr, 0, nullptr, 0);
    if (state != UNZ_OK) return absl::DataLossError("its list of files is damaged");
    if (!HasMatch(name, R"(\.so(?:\.[\d.]+)?$)")) continue;
    if (HasMatch(name, R"(^/|(?:^|/)\.\./)"))
      return absl::InvalidArgumentError(absl::StrCat(name, " leads out of the wheel"));
    members.push_back({name, info.uncompressed_size});
    unzGetFilePos64(zip, &members.back().position);
  }
  return members;
}

// Fails if the members would unpack to more than the limit, or than the disk of `site` has free.
absl::Status CheckRoomFor(const std::vector<Member>& members, const std::string& site) {
  uint64_t left = kMostUnpackedGib << 30;
  uint64_t total = 0;
  for (const Member& member : members) {
    if (member.size > left)
      return absl::ResourceExhaustedError(absl::StrCat(
          "its libraries would unpack to more than the limit of ", kMostUnpackedGib, " GiB"));
    left -= member.size;
    total += member.size;
  }
  std::error_code unknown;
  const uint64_t free = std::filesystem::space(site, unknown).available;
  if (total <= free) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("no space left in ", Dirname(site), ": its libraries take ", (total >> 20) + 1,
                   " MiB, and ", free >> 20, " are free; set TMPDIR to a larger disk"));
}

absl::Status Extract(unzFile zip, const Member& member, const std::string& path) {
  absl::Status damaged = absl::DataLossError(absl::StrCat(member.name, " is damaged"));
  if (unzGoToFilePos64(zip, &member.position) != UNZ_OK) return damaged;
  if (unzOpenCurrentFile(zip) != UNZ_OK) return damaged;
  int size = 0;
  const auto copy = [&](const os::Descriptor& file) {
    char chunk[1 << 16];
    while ((size = unzReadCurrentFile(zip, chunk, sizeof chunk)) > 0) {
      if (!os::WriteAll(file.get(), {chunk, static_cast<size_t>(size)})) return false;
    }
    return true;
  };
  RETURN_IF_ERROR(os::MakeDirectories(Dirname(path)));
  RETURN_IF_ERROR(os::WriteAtomically(path, copy, os::Access::kPrivate));
  // Closing the member compares its checksum.
  if (size < 0 || unzCloseCurrentFile(zip) != UNZ_OK) return damaged;
  return absl::OkStatus();
}

absl::StatusOr<Words> ExtractLibraries(unzFile zip, const std::string& site) {
  if (zip == nullptr) return absl::InvalidArgumentError("not a zip file, or a truncated one");
  ASSIGN_OR_RETURN(const std::vector<Member> members, ListLibraries(zip));
  RETURN_IF_ERROR(CheckRoomFor(members, site));
  Words files;
  for (const Member& member : members) {
    // An installer moves what is in NAME.data/purelib and NAME.data/platlib to the top.
    const std::string installed = FirstMatch(member.name, R"(^(?:[^/]+\.data/p\w+lib/)?(.*))");
    const std::string path = JoinPath(site, installed);
    RETURN_IF_ERROR(Extract(zip, member, path));
    if (os::ReadElf(path).ok()) files.push_back(path);
  }
  const auto is_extension = [](const std::string& file) { return LinkNameOf(file).empty(); };
  absl::c_stable_partition(files, is_extension);
  return files;
}

}  // namespace

absl::StatusOr<Words> UnpackWheel(const std::string& wheel, const std::string& site) {
  RETURN_IF_ERROR(os::OpenFile(wheel).status());
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen64(wheel.c_str()), unzClose);
  absl::StatusOr<Words> files = ExtractLibraries(zip.get(), site);
  if (files.ok()) return files;
  return absl::Status(files.status().code(), absl::StrCat(wheel, ": ", files.status().message()));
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
