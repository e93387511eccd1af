#include "lib/command/invocation_builder.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kHeaderExtensions[] = {".h",   ".hh", ".hp",  ".hpp", ".hxx",
                                                   ".h++", ".H",  ".HPP", ".cuh", ".tcc"};

struct InputKind {
  bool is_source = false;  // The input goes through the preprocessor, as a header does too.
  bool is_header = false;
  bool is_cuda = false;
  bool is_cxx = false;
};

InputKind KindOfLanguage(absl::string_view language) {
  return {.is_source = language != "assembler" && !absl::EndsWith(language, "cpp-output"),
          .is_header = absl::EndsWith(language, "-header"),
          .is_cuda = IsOneOf(language, {"cu", "cuda"}),
          .is_cxx = !IsOneOf(language, {"c", "c-header"})};
}

InputKind KindOfFile(absl::string_view path, const Compiler& compiler) {
  const absl::string_view extension = Extension(path);
  const bool is_header = absl::c_linear_search(kHeaderExtensions, extension);
  const bool is_source = is_header || path == "-" || IsSourceFile(path);
  if (!is_source) return {};
  // g++ compiles even a .c file as C++.
  return {.is_source = true,
          .is_header = is_header,
          .is_cuda = extension == ".cu",
          .is_cxx = compiler.is_cxx || !IsOneOf(extension, {".c", ".h", ".S"})};
}

// `language` is the value of the latest -x, which overrules the file's name.
InputKind KindOfInput(absl::string_view path, absl::string_view language,
                      const Compiler& compiler) {
  if (language.empty() || language == "none") return KindOfFile(path, compiler);
  return KindOfLanguage(language);
}

bool DefinesAmdPlatform(absl::string_view definition) {
  return absl::StartsWith(definition, "__HIP_PLATFORM_AMD__") ||
         absl::StartsWith(definition, "__HIP_PLATFORM_HCC__");
}

}  // namespace

void InvocationBuilder::AddInput(absl::string_view path, Receiver receiver) {
  if (receiver == Receiver::kLinker) result_.link_inputs.emplace_back(path);
  if (receiver != Receiver::kDriver) return;
  if (path == "-" || path == "/dev/stdin") result_.reads_stdin = true;
  const InputKind kind = KindOfInput(path, language_, result_.compiler);
  if (kind.is_source) {
    result_.sources.emplace_back(path);
  } else {
    result_.link_inputs.emplace_back(path);
  }
  if (!kind.is_header) only_headers_ = false;
  if (kind.is_cuda) result_.is_cuda = true;
  if (kind.is_cxx) result_.is_cxx = true;
}

void InvocationBuilder::AddDir(absl::string_view path, Via via) {
  if (path == "-") return;  // The obsolete -I- is no directory.
  result_.include_dirs.push_back({std::string(path), via});
}

void InvocationBuilder::AddDefine(absl::string_view definition, Detail detail) {
  if (detail == Detail::kFull) result_.defines.emplace_back(definition);
  if (DefinesAmdPlatform(definition)) result_.is_hip = true;
}

void InvocationBuilder::AddLibrary(absl::string_view name) {
  result_.libraries.push_back(
      {.name = std::string(name), .static_only = prefers_static_ || result_.is_static});
}

void InvocationBuilder::AddOption(const Token& option, Receiver receiver) {
  if (option.role == Role::kOther) return;
  // At most one of these functions knows the option's role, and the others ignore it.
  ApplyModeOption(option, receiver);
  ApplyOutputOption(option, receiver);
  ApplyHeaderOption(option);
  ApplyLinkOption(option);
  ApplyContextOption(option, receiver);
}

void InvocationBuilder::Finish() {
  result_.mode = DecideMode();
  if (has_phony_targets_) result_.lists_headers = false;
}

void InvocationBuilder::ApplyModeOption(const Token& option, Receiver receiver) {
  const bool is_for_driver = receiver == Receiver::kDriver;
  switch (option.role) {
    case Role::kCompile:
    case Role::kIntermediate:
      if (is_for_driver) compiles_ = true;
      break;
    case Role::kPreprocess:
      if (is_for_driver) preprocesses_ = true;
      break;
    case Role::kDependencies:
      if (is_for_driver) preprocesses_ = true;
      result_.lists_headers = true;
      break;
    case Role::kInformation:
      informs_ = true;
      break;
    case Role::kPartialLink:
      links_partly_ = true;
      break;
    case Role::kDeviceLink:
      links_device_code_ = true;
      break;
    case Role::kLanguage:
      if (is_for_driver) language_ = std::string(option.value);
      if (option.value == "hip") result_.is_hip = true;
      break;
    case Role::kEndOfOptions:
      if (is_for_driver) result_.ends_options = true;
      break;
    default:
      break;
  }
}

void InvocationBuilder::ApplyOutputOption(const Token& option, Receiver receiver) {
  switch (option.role) {
    case Role::kOutput:
      if (receiver == Receiver::kDriver) result_.output = std::string(option.value);
      if (receiver == Receiver::kLinker) AddOnce(result_.linker_outputs, "-o");
      break;
    case Role::kSideOutput:
      if (receiver == Receiver::kLinker) {
        const std::string& word = option.words[0];
        AddOnce(result_.linker_outputs, word.substr(0, word.find('=')));
      }
      break;
    case Role::kDepfile:
    case Role::kUserDepfile:
      result_.lists_headers = true;
      break;
    case Role::kPhonyTargets:
      has_phony_targets_ = true;
      break;
    case Role::kDepfileName:
      result_.depfile = std::string(option.value);
      break;
    default:
      break;
  }
}

void InvocationBuilder::ApplyHeaderOption(const Token& option) {
  switch (option.role) {
    case Role::kQuoteDir:
      AddDir(option.value, Via::kQuote);
      break;
    case Role::kSystemDir:
      AddDir(option.value, Via::kSystem);
      break;
    case Role::kAfterDir:
      AddDir(option.value, Via::kAfter);
      break;
    case Role::kForcedInclude:
      result_.forced_includes.emplace_back(option.value);
      break;
    default:
      break;
  }
}

void InvocationBuilder::ApplyLinkOption(const Token& option) {
  switch (option.role) {
    case Role::kLibraryDir:
      result_.library_dirs.emplace_back(option.value);
      break;
    case Role::kCudaRuntime:
      if (option.value == "shared") result_.libraries.push_back({"cudart"});
      break;
    case Role::kRunPath:
      result_.run_paths.emplace_back(option.value);
      break;
    case Role::kShared:
      result_.is_shared = true;
      break;
    case Role::kStatic:
      result_.is_static = true;
      break;
    case Role::kPreferStatic:
    case Role::kPreferShared:
      prefers_static_ = option.role == Role::kPreferStatic;
      break;
    case Role::kLinker:
      result_.linker = std::string(option.value);
      break;
    default:
      break;
  }
}

// Handles the options that decide the compiler's default directories.
void InvocationBuilder::ApplyContextOption(const Token& option, Receiver receiver) {
  switch (option.role) {
    case Role::kCudaPath:
      result_.cuda_path = std::string(option.value);
      break;
    case Role::kSysroot:
      result_.sysroot = std::string(option.value);
      break;
    case Role::kNoDefaultDirs:
      result_.no_default_dirs = true;
      break;
    case Role::kTarget:
      result_.target = std::string(option.value);
      break;
    case Role::kHostCompiler:
      result_.host_compiler = std::string(option.value);
      break;
    case Role::kContext:
      break;
    default:
      return;
  }
  // Each of these options also goes into `context`, spelled so that the driver can be given it
  // again.
  if (receiver == Receiver::kHostCompiler) {
    const Words words(option.words.begin(), option.words.end());
    Append(result_.context, {"-Xcompiler", ShellJoin(words)});
  } else if (receiver == Receiver::kDriver) {
    result_.context.insert(result_.context.end(), option.words.begin(), option.words.end());
  }
}

Mode InvocationBuilder::DecideMode() const {
  const bool has_sources = !result_.sources.empty();
  const bool has_inputs = has_sources || !result_.link_inputs.empty() || !result_.libraries.empty();
  if (informs_ || !has_inputs) return Mode::kOther;
  if (preprocesses_) return Mode::kPreprocess;
  if (compiles_) return Mode::kCompile;
  // Headers alone are precompiled, not linked, even without -c.
  if (has_sources && only_headers_) return Mode::kCompile;
  // A partial link or a device link needs no library, but its sources still need their headers.
  if (has_sources && (links_partly_ || links_device_code_)) return Mode::kCompile;
  if (links_partly_) return Mode::kOther;
  if (links_device_code_) return Mode::kDeviceLink;
  return Mode::kLink;
}

}  // namespace cushim
