#include "lib/cache/local_records.h"

#include <zlib.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kLocalFormat = "cushim-inputs 2";

// There is a directory for each pair of hexadecimal digits, so that each is quick to prune.
constexpr int64_t kBytesInDirectory = int64_t{4} << 20;
constexpr int kLargestRecord = 32 << 20;

// Empty if there is no safe place.
std::string LocalRecordPath(const std::string& name, const os::Environment& env) {
  for (const std::string& root : CacheRoots(env)) {
    const std::string dir = absl::StrCat(root, "/inputs/", name.substr(0, 2));
    if (MakeCacheRoot(root).ok() && MakeTrustedDirectory(dir).ok()) return JoinPath(dir, name);
  }
  return "";
}

}  // namespace

// A file has the size of the record in its first line, and then the record, compressed.
Record LoadLocalRecord(const std::string& name, const os::Environment& env) {
  if (name.empty()) return {};
  const std::string stored = os::ReadFile(LocalRecordPath(name, env)).value_or("");
  absl::string_view packed = stored;
  uLongf size = std::clamp(LeadingNumber(TakeLine(packed)), 0, kLargestRecord);
  std::string text(size, '\0');
  const int result = uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  if (result != Z_OK) return {};
  return Deserialize(kLocalFormat, text).value_or(Record());
}

void SaveLocalRecord(const std::string& name, const Record& record, const os::Environment& env) {
  const std::string path = LocalRecordPath(name, env);
  if (path.empty()) return;
  const std::string text = Serialize(kLocalFormat, record);
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  const int result =
      compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(text.data()), text.size(), Z_BEST_SPEED);
  if (result != Z_OK) return;
  packed.resize(size);
  os::WriteAtomically(path, absl::StrCat(text.size(), "\n", packed)).IgnoreError();
  PruneToSize(Dirname(path), kBytesInDirectory);
}

}  // namespace cushim
