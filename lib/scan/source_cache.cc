#include "lib/scan/source_cache.h"

#include <cstdint>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool IsPragmaOnce(const Directive& directive) { return directive.kind == Directive::Kind::kOnce; }

// "A=2" stands for "#define A 2", and a bare "A" for "#define A 1".
std::string DefineLineFor(absl::string_view option) {
  const size_t equals = option.find('=');
  if (equals == absl::string_view::npos) return absl::StrCat("#define ", option, " 1");
  return absl::StrCat("#define ", option.substr(0, equals), " ", option.substr(equals + 1));
}

}  // namespace

std::shared_ptr<const SourceFile> SourceCache::Load(const std::string& path) {
  if (!os::IsFile(path)) return nullptr;
  // A file that cannot be read is left to the compiler, as one with an #error is.
  const std::string text = os::ReadFile(path).value_or("#error");
  SourceFile file = {.path = path, .directives = ScanDirectives(text, symbols_)};
  if (absl::c_any_of(file.directives.all, IsPragmaOnce)) {
    const int64_t seconds = os::ModifiedTime(os::FollowLinks(path)) / 1'000'000'000;
    file.clang_identity = symbols_.Intern(absl::StrCat("file ", os::Stamp(path)));
    file.gcc_identity = symbols_.Intern(absl::StrCat("text ", seconds, Digest({text})));
  }
  return std::make_shared<const SourceFile>(std::move(file));
}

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
  // The file is read outside the lock. If two threads both read it, the first to finish counts.
  std::shared_ptr<const SourceFile> file = Load(path);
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
  if (added) at->second = ScanDirectives(DefineLineFor(option), symbols_).all[0];
  return at->second;
}

const Directive& SourceCache::Shared(const Directive& definition) {
  const std::lock_guard lock(mutex_);
  return shared_.try_emplace(std::pair(definition.name, definition.text), definition).first->second;
}

}  // namespace cushim
