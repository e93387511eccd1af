#include "lib/cache/movable_directories.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/os/files.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Python's tempfile module takes the first of these that it can write to.
bool IsTemporaryDirectory(const std::string& dir, const os::Environment& env) {
  const absl::string_view candidates[] = {env.Get("TMPDIR"), env.Get("TEMP"), env.Get("TMP"),
                                          "/tmp", "/var/tmp"};
  return absl::c_any_of(candidates, [&](absl::string_view candidate) {
    return os::SameFile(dir, std::string(candidate));
  });
}

// uv puts a CACHEDIR.TAG into its cache, even the temporary one of `uv --no-cache`.
bool IsUvCache(const std::string& dir, const os::Environment& env) {
  return os::Exists(JoinPath(dir, "CACHEDIR.TAG")) ||
         os::SameFile(dir, std::string(env.Get("UV_CACHE_DIR"))) ||
         os::SameFile(dir, JoinPath(env.BaseDirectory("XDG_CACHE_HOME", ".cache"), "uv"));
}

bool IsPythonProject(const std::string& dir, const os::Environment&) {
  return os::Exists(JoinPath(dir, "pyproject.toml")) || os::Exists(JoinPath(dir, "setup.py"));
}

bool IsCushimsDirectory(const std::string& dir, const os::Environment& env) {
  return Basename(dir) == ".cushim" || dir == DataRoot(env) ||
         absl::c_linear_search(CacheRoots(env), dir);
}

// A kind of directory that a tool makes for one build.
struct TemporaryKind {
  absl::string_view sign;  // A part of its path, which is quicker to look for than the pattern.
  const char* pattern;     // For its path below the parent in which the tool makes it.
  bool (*is_parent)(const std::string& dir, const os::Environment& env);
  const char* holds = ".";  // What the directory must have in it.
};

constexpr TemporaryKind kTemporaryKinds[] = {
    {"/pip-build-env-", R"(pip-build-env-\w{8})", IsTemporaryDirectory},
    {"/pip-req-build-", R"(pip-req-build-\w{8})", IsTemporaryDirectory},
    {"/pip-install-", R"(pip-install-\w{8}(?:/[^/]+_[0-9a-f]{32})?)", IsTemporaryDirectory},
    {"/pip-wheel-", R"(pip-wheel-\w{8}(?:/[^/]+_[0-9a-f]{32})?)", IsTemporaryDirectory},
    {"/build-env-", R"(build-env-\w{8})", IsTemporaryDirectory},
    {"/build-via-sdist-", R"(build-via-sdist-\w{8})", IsTemporaryDirectory},
    {".build-", R"(tmp\w{8}\.build-(?:temp|lib))", IsTemporaryDirectory},
    // scikit-build-core builds in a nameless directory, beside the wheel that it fills.
    {"/build", R"(tmp\w{8})", IsTemporaryDirectory, "wheel/platlib"},
    {"/.mesonpy-", R"(\.mesonpy-\w{8})", IsPythonProject},
    {"/builds-v", R"(builds-v\d+/\.tmp\w{6})", IsUvCache},
    {"/sdists-v", R"(sdists-v\d+/(?:\.tmp\w{6}|(?:[^/]+/)+?src))", IsUvCache},
    {"/git-v", R"(git-v\d+/checkouts/\w+/\w+)", IsUvCache},
    {"/views/v1-", R"(views/v1-[0-9a-f]{16})", IsCushimsDirectory},
    {"/prefixes/v1-", R"(prefixes/v1-[0-9a-f]{16})", IsCushimsDirectory},
};

// The directory that paths below `base` count as relative to. That is the working `directory`,
// unless a build backend works outside `base`. Then it is the Python project that holds `source`,
// if there is one.
std::string StartingPoint(const std::string& base, const std::string& directory,
                          const std::string& source) {
  if (IsWithin(directory, base)) return directory;
  for (std::string dir = Dirname(source); dir != base && IsWithin(dir, base); dir = Dirname(dir)) {
    if (IsPythonProject(dir, {})) return dir;
  }
  return directory;
}

bool IsPathChar(char c) { return IsWordChar(c) || c == '.' || c == '-' || c == '+' || c == '/'; }

// Whether a "/" that follows the text `before` starts a path, and is not in the middle of one. In a
// coloured message, a path may follow the last letter of an escape sequence such as "\e[01m".
bool CanStartPath(absl::string_view before) {
  if (before.empty() || !IsPathChar(before.back())) return true;
  const size_t escape = before.find_last_not_of("0123456789;[", before.size() - 2);
  return escape != absl::string_view::npos && before[escape] == '\x1b';
}

}  // namespace

void MovableDirectories::AddTemporary(const Words& words, const os::Environment& env) {
  for (const TemporaryKind& kind : kTemporaryKinds) {
    const auto has_sign = [&](const std::string& word) {
      return absl::StrContains(word, kind.sign);
    };
    if (absl::c_none_of(words, has_sign)) continue;
    // The first group is the temporary directory, and the second is its parent.
    const RE2 pattern(absl::StrCat("(((?:/[^/:=]+)*?)/", kind.pattern, ")(?:/|$)"), RE2::Latin1);
    int count = 0;
    for (const std::string& word : words) {
      std::string dir;
      std::string parent;
      if (!RE2::PartialMatch(word, pattern, &dir, &parent) || IsTemporary(dir)) continue;
      if (!kind.is_parent(parent, env) || !os::Exists(JoinPath(dir, kind.holds))) continue;
      temporary_.push_back(dir);
      Add(dir, absl::StrCat(kind.sign, ++count));
    }
  }
}

void MovableDirectories::AddBase(absl::string_view base_dir, const std::string& directory,
                                 const std::string& source, const Words& words) {
  for (const absl::string_view entry : absl::StrSplit(base_dir, ':', absl::SkipEmpty())) {
    const std::string base = Tidy(entry);
    Add(base, "base");
    // In /base/a/b, that directory is named ".", and /base/a is named "./..".
    std::string dir = StartingPoint(base, directory, source);
    for (std::string relative = "."; dir != base && IsWithin(dir, base); relative += "/..") {
      Add(dir, relative);
      dir = Dirname(dir);
    }
    for (const std::string& word : words) {
      // A word such as /base/venv/lib/python3.12/site-packages shows the environment /base/venv.
      const std::string prefix = word.substr(0, word.find("/lib/python"));
      if (prefix != word && IsWithin(prefix, base)) Add(prefix, "python");
    }
  }
}

bool MovableDirectories::IsTemporary(absl::string_view path) const {
  return absl::c_any_of(temporary_, [&](const std::string& dir) { return IsWithin(path, dir); });
}

void MovableDirectories::Add(const std::string& path, const std::string& name) {
  const std::string placeholder = absl::StrCat("\x01", name, "\x02");
  const auto is_taken = [&](const Directory& dir) {
    return dir.path == path || dir.placeholder == placeholder;
  };
  if (path.size() < 2 || absl::c_any_of(movable_, is_taken)) return;
  movable_.push_back({path, placeholder});
  absl::c_stable_sort(movable_,
                      [](const auto& a, const auto& b) { return a.path.size() > b.path.size(); });
}

void MovableDirectories::DropThoseThatNeedEscapes() {
  std::erase_if(movable_, [](const Directory& dir) { return !IsSafeForNvcc(dir.path); });
}

bool MovableDirectories::IsMentionedIn(absl::string_view text) const {
  return absl::c_any_of(movable_, [&](const Directory& dir) {
    absl::string_view rest = text;
    return SkipTo(dir.path, rest);
  });
}

std::string MovableDirectories::Abstract(absl::string_view text) const {
  if (movable_.empty()) return std::string(text);
  std::string result;
  size_t done = 0;
  for (size_t at = text.find('/'); at != absl::string_view::npos;
       at = text.find('/', std::max(at + 1, done))) {
    if (!CanStartPath(text.substr(0, at))) continue;
    for (const auto& [path, placeholder] : movable_) {
      absl::string_view rest = text.substr(at);
      if (!absl::ConsumePrefix(&rest, path)) continue;
      const bool is_whole_name = rest.empty() || rest[0] == '/' || !IsPathChar(rest[0]);
      if (!is_whole_name) continue;
      absl::StrAppend(&result, text.substr(done, at - done), placeholder);
      done = at + path.size();
      break;
    }
  }
  return absl::StrCat(result, text.substr(done));
}

std::string MovableDirectories::Restore(absl::string_view text) const {
  std::vector<std::pair<absl::string_view, absl::string_view>> paths;
  paths.reserve(movable_.size());
  for (const auto& [path, placeholder] : movable_) paths.emplace_back(placeholder, path);
  return absl::StrReplaceAll(text, paths);
}

void MovableDirectories::AppendTo(Record& record) const {
  for (const auto& [path, placeholder] : movable_)
    Append(record, {{"root", path}, {"root_word", placeholder}});
}

MovableDirectories MovableDirectories::From(const Record& record) {
  MovableDirectories result;
  std::vector<Directory>& dirs = result.movable_;
  for (const auto& [key, value] : record) {
    if (key == "root") dirs.push_back({value});
    if (key == "root_word" && !dirs.empty()) dirs.back().placeholder = value;
  }
  return result;
}

}  // namespace cushim
