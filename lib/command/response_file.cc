#include "lib/command/response_file.h"

#include "lib/command/invocation.h"
#include "lib/os/files.h"
#include "lib/util/encoding.h"
#include "lib/util/path.h"

namespace cushim {

absl::StatusOr<Words> ResponseFiles::Read(std::string_view name, Quoting quoting, int depth) {
  const std::string path = JoinPath(directory_, name);
  const auto over = [&](const std::string& limit) {
    return absl::ResourceExhaustedError(Cat(path, ": response files exceed the limit of ", limit));
  };
  if (depth >= kMaxResponseDepth) return over(Count(kMaxResponseDepth, "level"));
  if (++files_ > kMaxResponseFiles) return over(Count(kMaxResponseFiles, "file"));
  const absl::StatusOr<std::string> text = os::ReadFile(path, kMaxResponseBytes);
  if (!text.ok()) return text.status();
  bytes_ += text->size();
  if (bytes_ > kMaxResponseBytes) return over(Cat(std::to_string(kMaxResponseBytes >> 20), " MiB"));
  digest_ = Digest({digest_, *text});
  has_escaped_file_ = has_escaped_file_ || (quoting == Quoting::kNvccFile && Has(*text, "\\"));
  const absl::StatusOr<std::string> decoded = DecodeText(*text);
  absl::StatusOr<Words> words = decoded.ok() ? SplitWords(*decoded, quoting) : decoded.status();
  if (!words.ok()) return absl::InvalidArgumentError(Cat(path, ": ", Message(words.status())));
  return words;
}

absl::Status ResponseFiles::Expand(const Words& words, Words& expanded, int depth) {
  for (const std::string& word : words) {
    // A compiler leaves the word alone if there is no such file.
    if (!word.starts_with('@') || !os::Exists(JoinPath(directory_, word.substr(1)))) {
      expanded.push_back(word);
      continue;
    }
    const absl::StatusOr<Words> inner = Read(word.substr(1), Quoting::kGnuFile, depth);
    if (!inner.ok()) return inner.status();
    if (absl::Status status = Expand(*inner, expanded, depth + 1); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace cushim
