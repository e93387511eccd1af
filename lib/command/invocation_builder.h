// Records in an Invocation what each option and input of a command means.
#pragma once

#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/options.h"

namespace cushim {

// The program that a list of words is meant for. The driver is the compiler that the command names.
enum class Receiver { kDriver, kHostCompiler, kPreprocessor, kLinker };

// An Argument that only points into the command's words.
struct Token {
  Role role = Role::kOther;
  bool is_input = false;
  absl::string_view value;
  std::span<const std::string> words;
};

// Takes the options and inputs in the order in which their receiver reads them.
class InvocationBuilder {
 public:
  explicit InvocationBuilder(Invocation& invocation) : result_(invocation) {}

  void AddInput(absl::string_view path, Receiver receiver);
  void AddDir(absl::string_view path, Via via);
  void AddDefine(absl::string_view definition, Detail detail);
  void AddLibrary(absl::string_view name);
  // Takes any option but -I, -D, -l and those that carry other options.
  void AddOption(const Token& option, Receiver receiver);

  // Decides what only the whole command shows, such as its mode.
  void Finish();

 private:
  void ApplyModeOption(const Token& option, Receiver receiver);
  void ApplyOutputOption(const Token& option, Receiver receiver);
  void ApplyHeaderOption(const Token& option);
  void ApplyLinkOption(const Token& option);
  void ApplyContextOption(const Token& option, Receiver receiver);
  Mode DecideMode() const;

  Invocation& result_;
  std::string language_;  // The value of the latest -x.
  bool compiles_ = false;
  bool preprocesses_ = false;
  bool informs_ = false;
  bool has_phony_targets_ = false;
  bool links_partly_ = false;
  bool links_device_code_ = false;
  bool only_headers_ = true;
  bool prefers_static_ = false;
};

}  // namespace cushim
