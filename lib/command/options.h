// The options of each dialect that matter to cushim, or that take a value which might be mistaken
// for one. Any other option is a flag that cushim leaves alone.
#pragma once

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"

namespace cushim {

// How an option takes its value.
enum class Form : uint8_t {
  kFlag,      // -c
  kJoined,    // -Wl,VALUE
  kSeparate,  // -Xlinker VALUE
  kEither,    // -IVALUE or -I VALUE; under nvcc also -I=VALUE
  kEquals,    // --sysroot=VALUE or --sysroot VALUE
};

// What an option means to cushim.
enum class Role : uint8_t {
  kOther,
  kCompile,
  kIntermediate,  // -S, -ptx: stops short of an object file.
  kPreprocess,    // -E
  kDependencies,  // -M, which only preprocesses
  kInformation,   // --version: the command builds nothing
  kOutput,
  kDepfile,      // -MD
  kUserDepfile,  // -MMD, which leaves system headers out.
  kDepfileName,
  kDepfileTarget,
  kPhonyTargets,  // -MP
  kSideOutput,    // Makes the command write some other file.
  kLanguage,
  kQuoteDir,
  kIncludeDir,
  kSystemDir,
  kAfterDir,
  kForcedInclude,
  kDefine,
  kUndefine,
  kLibraryDir,
  kLibrary,
  kRunPath,
  kShared,
  kStatic,        // For the whole link.
  kPreferStatic,  // For the libraries that follow.
  kPreferShared,
  kPartialLink,   // -r, nvcc -lib: the output is never loaded, and so needs no libraries.
  kDeviceLink,    // nvcc -dlink
  kLinker,        // -fuse-ld=
  kToLinker,      // One word for the linker.
  kToLinkerList,  // Comma-separated words for the linker.
  kToPreprocessor,
  kToPreprocessorList,
  kToHostCompiler,
  kHostCompiler,  // -ccbin
  kOptionsFile,
  kCudaRuntime,  // nvcc -cudart
  kThreads,      // nvcc --threads
  kSysroot,
  kCudaPath,
  kNoDefaultDirs,
  kTarget,
  kContext,  // Changes the compiler's default directories in some other way.
  kEndOfOptions,
};

struct Option {
  absl::string_view name;
  Form form;
  Role role;
};

using OptionTable = std::span<const Option>;

// Each table is sorted by name. The tables are in gnu_options.cc and nvcc_options.cc.
OptionTable GnuOptions();
OptionTable NvccOptions();
OptionTable LinkerOptions();

// The option with the longest name that `word` is a use of; null if there is none.
const Option* FindOption(OptionTable table, absl::string_view word);

}  // namespace cushim
