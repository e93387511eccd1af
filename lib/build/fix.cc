#include "lib/build/fix.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/locate/toolkit_files.h"

namespace cushim {
namespace {

Words Between(const char* first, Words words, const char* last) {
  words.insert(words.begin(), first);
  words.emplace_back(last);
  return words;
}

}  // namespace

bool LinkChange::needs_run_path() const {
  return !shared.empty() && !IsStub(install.binaries.file);
}

// Several archives are grouped, so that their order does not matter. A library that only a
// dependency needs goes under --no-as-needed, or the linker might drop it.
Words LinkChange::WordsForHostCompiler() const {
  Words words = archives;
  if (archives.size() > 1) words = Between("-Wl,--start-group", words, "-Wl,--end-group");
  Append(words, shared);
  if (!is_for_dependency) return words;
  return Between("-Wl,--push-state,--no-as-needed", words, "-Wl,--pop-state");
}

// nvcc refuses -Wl, and a file such as libcudnn.so.9, so shared libraries go through -Xlinker. nvcc
// puts those ahead of the objects, where --as-needed would drop them. Archives need no group,
// because nvcc groups them itself.
Words LinkChange::WordsForNvcc() const {
  Words words = archives;
  if (shared.empty()) return words;
  const std::string files = absl::StrJoin(shared, ",");
  Append(words, {"-Xlinker", absl::StrCat("--push-state,--no-as-needed,", files, ",--pop-state")});
  return words;
}

Words LinkChange::WordsFor(const FixSite& site) const {
  if (site.is_nvcc) return WordsForNvcc();
  return WordsForHostCompiler();
}

std::string LinkChange::DropNamesAnd() const {
  if (dropped_names.empty()) return "";
  return absl::StrCat("drop -l", absl::StrJoin(dropped_names, " -l"), " and ");
}

Words RunPathWords(const std::string& dir) { return {"-Xlinker", "-rpath", "-Xlinker", dir}; }

std::string PathObstacle(const std::string& dir, absl::string_view characters,
                         absl::string_view tool) {
  const size_t at = dir.find_first_of(std::string(characters));
  if (at == std::string::npos) return "";
  return absl::StrCat(tool, " cannot carry the \"", dir.substr(at, 1), "\" in ", dir,
                      "; move the install to a path without it, and give the target that");
}

std::string QuoteInPython(absl::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
}

}  // namespace cushim
