// Converts between argument lists and the text of shells and response files. Nothing is expanded.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim {

enum class Quoting {
  kShell,    // POSIX: a backslash is literal in single quotes, and mostly in double quotes.
  kGnuFile,  // @file: a backslash escapes any character, anywhere.
  kNvccFile  // --options-file: as @file, but a single quote is an ordinary character.
};

// Fails on a quote that is never closed.
absl::StatusOr<Words> SplitWords(absl::string_view text, Quoting quoting);

// Whether a shell would split `text` into the same words as SplitWords does. False if it has an
// expansion such as $X or *, an operator such as | or ;, or a comment.
bool IsLiteralForShell(absl::string_view text);

std::string ShellQuote(absl::string_view word);
std::string ShellJoin(const Words& words);

// The text of a response file that gives back `words`.
std::string ResponseFileText(const Words& words);

// Whether `path` survives a tool that splits it at commas and blanks or hands it to a shell, as
// nvcc does.
bool IsSafeForNvcc(absl::string_view path);

}  // namespace cushim
