// What one compiler command does, as far as cushim needs to know.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/command/compiler.h"
#include "lib/command/options.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Limits on response files, far above real use.
inline constexpr int kMaxResponseDepth = 32;
inline constexpr size_t kMaxResponseFiles = 2000;
inline constexpr size_t kMaxResponseBytes = size_t{64} << 20;

// How a directory got on the header search path, in the order that compilers search.
enum class Via : uint8_t {
  kQuote,
  kHostInclude,  // nvcc: -Xcompiler -I, or NVCC_PREPEND_FLAGS.
  kInclude,
  kPreprocessorInclude,  // -Wp,-I
  kToolkit,
  kCpath,
  kSystem,
  kSystemVariable,
  kBuiltIn,
  kAfter,
};

struct SearchDir {
  std::string path;
  Via via = Via::kInclude;

  bool operator==(const SearchDir&) const = default;
};

struct LinkedLibrary {
  std::string name;  // What follows -l.
  bool static_only = false;
};

// The numbers must not change, because they are part of the names of stored repairs.
enum class Mode : uint8_t {
  kOther = 0,  // Builds nothing, or nothing that cushim could mend.
  kPreprocess = 1,
  kCompile = 2,
  kLink = 3,        // With or without sources to compile first.
  kDeviceLink = 4,  // nvcc -dlink. It needs no repair, but its failures have known causes.
};

// One option with its value, or one input.
struct Argument {
  Role role = Role::kOther;
  bool is_input = false;
  std::string value;
  Words words;  // As written.
};

struct Invocation {
  Words command;  // The compiler and its arguments, as given.
  Compiler compiler;
  std::string directory;
  Mode mode = Mode::kOther;

  Words sources;      // Inputs that go through the preprocessor.
  Words link_inputs;  // All other inputs.
  std::string output;
  std::string depfile;  // If the command names it.
  bool is_cxx = false;
  bool is_cuda = false;
  bool is_hip = false;  // Built for AMD, with libraries that borrow the names of NVIDIA's.
  bool reads_stdin = false;
  bool lists_headers = false;  // Writes a depfile without -MP, so make needs each header to exist.
  bool ends_options = false;   // Has "--", after which nothing can be appended.

  std::vector<SearchDir> include_dirs;  // As written, in the order written.
  Words forced_includes;
  std::string sysroot;
  std::string cuda_path;  // clang's --cuda-path.
  std::string target;
  bool no_default_dirs = false;
  Words context;  // The options that decide the compiler's default directories.

  Words library_dirs;
  std::vector<LinkedLibrary> libraries;
  Words run_paths;       // Each is the colon-separated value of one -rpath.
  Words linker_outputs;  // The options that make the linker write a file of its own choosing.
  bool is_static = false;
  bool is_shared = false;
  std::string linker;

  std::string host_compiler;  // nvcc's -ccbin.
  Words host_options;         // What nvcc is given for its host compiler.

  std::string response_digest;  // Of the contents of all response files.

  // These two are filled in only under Detail::kFull, which takes more time and memory.
  std::vector<Argument> arguments;  // With response files expanded.
  Words defines;                    // The values of -D, also from -Wp and -Xcompiler.

  bool preprocesses() const { return mode != Mode::kOther && !sources.empty(); }
  bool links() const { return mode == Mode::kLink; }
  bool only_compiles() const { return mode == Mode::kPreprocess || mode == Mode::kCompile; }
  bool is_nvcc() const { return compiler.dialect == Dialect::kNvcc; }
};

enum class Detail { kUsual, kFull };

// `command` is the compiler and its arguments. Fails if the compiler is unknown, an option lacks
// its value, or a response file is not a readable regular file within the limits.
absl::StatusOr<Invocation> ParseInvocation(const Words& command, const os::Environment& env,
                                           const std::string& directory,
                                           Detail detail = Detail::kUsual);

// Parses the command and locates its compiler.
absl::StatusOr<Invocation> ParseAndLocate(const Words& command, const os::Environment& env,
                                          const std::string& directory,
                                          Detail detail = Detail::kFull);

// The arguments less those that choose the mode or name a file to write. Needs Detail::kFull.
Words NeutralArguments(const Invocation& invocation);

// The full path of the file that the command makes from `source`, or from all inputs if it links.
std::string OutputFor(const Invocation& invocation, absl::string_view source);

// OutputFor each source, or the one output of a link.
Words OutputsOf(const Invocation& invocation);

// Whether compilers take a file of this name for source code, and not for a header or an object.
bool IsSourceFile(absl::string_view path);

}  // namespace cushim
