#include "lib/build/compilation_database.h"

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/compiler.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

using Json = nlohmann::json;

// Builds no tree, so that memory follows the size of the commands.
class Reader : public nlohmann::json_sax<Json> {
 public:
  explicit Reader(const std::string& base) : base_(base) {}

  bool null() override { return Scalar(); }
  bool boolean(bool) override { return Scalar(); }
  bool number_integer(number_integer_t) override { return Scalar(); }
  bool number_unsigned(number_unsigned_t) override { return Scalar(); }
  bool number_float(number_float_t, const string_t&) override { return Scalar(); }
  bool binary(binary_t&) override { return Scalar(); }

  bool string(string_t& value) override {
    if (InArguments()) {
      commands_.back().text.append(value).push_back('\0');
      return true;
    }
    if (depth_ != kInEntry || key_ == "arguments") return Scalar();
    BuildCommand& entry = commands_.back();
    if (key_ == "directory") entry.directory = Tidy(JoinPath(base_, value));
    if (key_ == "file") entry.file = value;
    if (key_ == "output") entry.output = value;
    if (key_ == "command" && !entry.is_list) entry.text = value;
    return true;
  }

  bool key(string_t& name) override {
    if (depth_ == kInEntry) key_ = name;
    return true;
  }

  bool start_object(size_t) override {
    if (depth_ == kInList) commands_.emplace_back();
    return (depth_ == kInList || Scalar()) && Descend();
  }

  bool end_object() override {
    if (--depth_ != kInList) return true;
    BuildCommand& entry = commands_.back();
    entry.text.shrink_to_fit();
    if (entry.directory.empty()) return Fail("has no \"directory\"");
    if (entry.file.empty()) return Fail("has no \"file\"");
    return true;
  }

  bool start_array(size_t) override {
    if (depth_ == kInEntry && key_ == "arguments") {
      commands_.back().SetArguments({});
    } else if (depth_ != 0 && !Scalar()) {
      return false;
    }
    return Descend();
  }

  bool end_array() override { return --depth_ >= 0; }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    const absl::string_view what = error.what();
    error_ = std::string(what.substr(what.find(' ') + 1, 200));
    return false;
  }

  absl::StatusOr<BuildCommands> Take() {
    if (!error_.empty()) return absl::InvalidArgumentError(error_);
    return std::move(commands_);
  }

 private:
  static constexpr int kInList = 1;
  static constexpr int kInEntry = 2;
  static constexpr int kDeepest = 64;

  bool InArguments() const { return depth_ == kInEntry + 1 && key_ == "arguments"; }
  bool Descend() { return ++depth_ <= kDeepest || Fail("is nested beyond the limit of 64 levels"); }

  // A value that is only in order under a key that is not ours.
  bool Scalar() {
    if (depth_ == 0) {
      error_ = "the top level is not a list of commands";
      return false;
    }
    if (depth_ == kInList) commands_.emplace_back();
    if (depth_ == kInList) return Fail("is not an object");
    if (!IsOneOf(key_, {"directory", "file", "output", "command", "arguments"})) return true;
    return Fail(absl::StrCat("has a \"", key_, "\" that is not ",
                             key_ == "arguments" ? "a list of strings" : "a string"));
  }

  bool Fail(absl::string_view what) {
    error_ = absl::StrCat("entry ", commands_.size(), " ", what);
    return false;
  }

  const std::string& base_;
  BuildCommands commands_;
  std::string key_;
  std::string error_;
  int depth_ = 0;
};

Words ArgumentsOf(const BuildCommand& command) {
  Words words;
  for (size_t at = 0; at < command.text.size(); at += words.back().size() + 1) {
    words.emplace_back(command.text.c_str() + at);
  }
  return words;
}

}  // namespace

void BuildCommand::SetArguments(const Words& arguments) {
  is_list = true;
  text.clear();
  for (const std::string& argument : arguments) text.append(argument).push_back('\0');
}

absl::StatusOr<CompilerCall> ParseCompilerCall(const BuildCommand& command) {
  ASSIGN_OR_RETURN(Words words, command.is_list ? ArgumentsOf(command)
                                                : SplitWords(command.text, Quoting::kShell));
  CompilerCall call = {.directory = command.directory};
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find(start, words.end(), "&&");
    // Once an option has been seen, a compiler's name is somebody's argument. Only `env`, `time`
    // and the tools that end their options with `--` take any before the program that they run.
    const bool takes_options = std::any_of(start, end, [](const std::string& word) {
      return IsOneOf(word, {"env", "time", "--"});
    });
    const auto compiler = std::find_if(start, end, [&](const std::string& word) {
      if (absl::StartsWith(word, "-")) return !takes_options;
      return !absl::StrContains(word, "=") && IdentifyCompiler(word).has_value();
    });
    if (end - start == 2 && *start == "cd") {
      call.directory = Tidy(JoinPath(call.directory, start[1]));
    } else if (compiler != end && !absl::StartsWith(*compiler, "-")) {
      call.launchers.assign(start, compiler);
      call.command.assign(std::make_move_iterator(compiler), std::make_move_iterator(end));
      break;
    }
    start = end == words.end() ? end : end + 1;
  }
  return call;
}

absl::StatusOr<BuildCommands> ParseCompilationDatabase(absl::string_view json,
                                                       const std::string& base) {
  Reader reader(base);
  Json::sax_parse(json, &reader);
  return reader.Take();
}

absl::StatusOr<std::string> FormatCompilationDatabase(const BuildCommands& commands) {
  std::string text = "[";
  for (const BuildCommand& command : commands) {
    nlohmann::ordered_json entry = {{"directory", command.directory}, {"file", command.file}};
    if (command.is_list) {
      entry["arguments"] = ArgumentsOf(command);
    } else {
      entry["command"] = command.text;
    }
    if (!command.output.empty()) entry["output"] = command.output;
    try {
      absl::StrAppend(&text, text.size() > 1 ? ",\n" : "\n", entry.dump(2));
    } catch (const Json::type_error&) {
      return absl::InvalidArgumentError(
          absl::StrCat("the command for ", command.file,
                       " has a path that is not UTF-8, which JSON cannot hold"));
    }
  }
  return text + "\n]\n";
}

}  // namespace cushim
