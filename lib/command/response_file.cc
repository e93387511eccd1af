#include "lib/command/response_file.h"

#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/command/invocation.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

absl::StatusOr<Words> WordsOfResponseFile(absl::string_view text, Quoting quoting) {
  RETURN_IF_ERROR(CheckIsText(text));
  return SplitWords(WithoutBom(text), quoting);
}

}  // namespace

absl::StatusOr<Words> ResponseFiles::Read(absl::string_view name, Quoting quoting, int depth) {
  const std::string path = JoinPath(directory_, name);
  const auto over = [&](const std::string& limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat(path, ": response files exceed the limit of ", limit));
  };
  if (depth >= kMaxResponseDepth) return over(Count(kMaxResponseDepth, "level"));
  if (++files_ > kMaxResponseFiles) return over(Count(kMaxResponseFiles, "file"));
  ASSIGN_OR_RETURN(const std::string text, os::ReadFile(path, kMaxResponseBytes));
  bytes_ += text.size();
  if (bytes_ > kMaxResponseBytes) return over(absl::StrCat(kMaxResponseBytes >> 20, " MiB"));
  digest_ = Digest({digest_, text});
  absl::StatusOr<Words> words = WordsOfResponseFile(text, quoting);
  if (!words.ok())
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", words.status().message()));
  return words;
}

// The words are moved and never copied, because a link may have a response file of 30 MB.
absl::StatusOr<Words> ResponseFiles::Expand(Words words, int depth) {
  if (absl::c_none_of(words, MayNameResponseFile)) return words;
  Words expanded;
  for (std::string& word : words) {
    // A compiler leaves the word alone if there is no such file.
    const bool names_file =
        MayNameResponseFile(word) && os::Exists(JoinPath(directory_, word.substr(1)));
    if (!names_file) {
      expanded.push_back(std::move(word));
      continue;
    }
    ASSIGN_OR_RETURN(Words written, Read(word.substr(1), Quoting::kGnuFile, depth));
    ASSIGN_OR_RETURN(Words inner, Expand(std::move(written), depth + 1));
    expanded.insert(expanded.end(), std::make_move_iterator(inner.begin()),
                    std::make_move_iterator(inner.end()));
  }
  return expanded;
}

}  // namespace cushim
