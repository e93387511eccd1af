// What each option of a compile's steps means for the cache.
#pragma once

#include <string>
#include <vector>

#include "lib/util/text.h"

namespace cushim {

// Whose command line the options are on.
enum class Tool { kDriver, kGccProper, kClangProper, kAssembler, kNvidiaTool };

enum class Effect {
  kUnlisted,        // The option is in the key, and so is any file that its value names.
  kRefused,         // The option reads or writes something that the cache cannot account for.
  kPlain,           // The option is in the key, and names no file.
  kMacro,           // -D or -U.
  kSearch,          // The option counts through the headers that it leads to.
  kNaming,          // The option names an output, which shows in no usual object.
  kColour,          // The option changes only how messages look.
  kDebug,           // The output names the working directory.
  kEmbedsMacros,    // As kDebug, and the output holds macros that are never used.
  kEmbedsSources,   // As kDebug, and the output depends on the comments of an nvcc source.
  kRecordsOwnPath,  // The output holds its own path, or the whole command.
  kRelocatable,     // The object holds a name that must be unique in its program.
};

struct StepOption {
  Effect effect = Effect::kUnlisted;
  Words words;  // The option, and its value if that is a word of its own.
};
using StepOptions = std::vector<StepOption>;

inline bool IsMacroOption(const std::string& word) {
  return word.starts_with("-D") || word.starts_with("-U");
}

// A word that is no option, such as an input file, is kUnlisted.
StepOptions ClassifyOptions(Tool tool, const Words& arguments);

}  // namespace cushim
