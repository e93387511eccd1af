#include "lib/scan/source_cache.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

const SourceFile* SourceCache::File(const std::string& path) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = files_.find(path); known != files_.end()) return known->second.get();
  }
  // Headers that include each other through ".." would otherwise have endless names.
  if (absl::StrContains(path, "/.")) {
    const std::string plain = JoinPath(DirectoryAt(Dirname(path)).real_path, Basename(path));
    if (plain != path) return File(plain);
  }
  // Read outside the lock. Two threads may do the same work; the first to finish counts.
  std::shared_ptr<SourceFile> file;
  if (os::IsFile(path)) {
    const absl::StatusOr<std::string> text = os::ReadFile(path);
    file = std::make_shared<SourceFile>(
        SourceFile{path, ScanDirectives(text.ok() ? *text : "#error", symbols_)});
    if (absl::c_any_of(file->directives.all, [](const Directive& directive) {
          return directive.kind == Directive::Kind::kOnce;
        })) {
      const int64_t seconds = os::ModifiedTime(os::FollowLinks(path)) / 1'000'000'000;
      file->clang_identity = symbols_.Intern(absl::StrCat("file ", os::Stamp(path)));
      file->gcc_identity = symbols_.Intern(absl::StrCat("text ", seconds, Digest({*text})));
    }
  }
  const std::lock_guard lock(mutex_);
  return files_.try_emplace(path, std::move(file)).first->second.get();
}

const SourceCache::Directory& SourceCache::DirectoryAt(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto [at, added] = directories_.try_emplace(path);
  if (added) {
    const Words names = os::List(path);
    at->second = {os::RealPath(path), {names.begin(), names.end()}};
  }
  return at->second;
}

const Directive& SourceCache::Definition(const std::string& option) {
  const std::lock_guard lock(mutex_);
  const auto [at, added] = definitions_.try_emplace(option);
  if (added) {
    const size_t equals = option.find('=');
    const std::string value = equals == std::string::npos ? "1" : option.substr(equals + 1);
    at->second =
        ScanDirectives(absl::StrCat("#define ", option.substr(0, equals), " ", value), symbols_)
            .all[0];
  }
  return at->second;
}

const Directive& SourceCache::Shared(const Directive& definition) {
  const std::lock_guard lock(mutex_);
  return shared_.try_emplace(std::pair(definition.name, definition.text), definition).first->second;
}

}  // namespace cushim
