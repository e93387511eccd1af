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

// Reads a database without building a JSON tree, which would take far more memory than the
// commands. Each callback returns false to stop the parser.
class DatabaseReader : public nlohmann::json_sax<Json> {
 public:
  explicit DatabaseReader(const std::string& base) : base_(base) {}

  bool null() override { return OtherValue(); }
  bool boolean(bool) override { return OtherValue(); }
  bool number_integer(number_integer_t) override { return OtherValue(); }
  bool number_unsigned(number_unsigned_t) override { return OtherValue(); }
  bool number_float(number_float_t, const string_t&) override { return OtherValue(); }
  bool binary(binary_t&) override { return OtherValue(); }

  bool string(string_t& value) override {
    if (InArguments()) {
      commands_.back().text.append(value).push_back('\0');
      return true;
    }
    if (depth_ != kInEntry || key_ == "arguments") return OtherValue();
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
    if (depth_ == kInList) {
      commands_.emplace_back();
    } else if (!OtherValue()) {
      return false;
    }
    return Descend();
  }

  bool end_object() override {
    --depth_;
    if (depth_ != kInList) return true;
    BuildCommand& entry = commands_.back();
    entry.text.shrink_to_fit();
    if (entry.directory.empty()) return Fail("has no \"directory\"");
    if (entry.file.empty()) return Fail("has no \"file\"");
    return true;
  }

  bool start_array(size_t) override {
    if (depth_ == kInEntry && key_ == "arguments") {
      commands_.back().SetArguments({});
    } else if (depth_ != 0 && !OtherValue()) {
      return false;
    }
    return Descend();
  }

  bool end_array() override {
    --depth_;
    return depth_ >= 0;
  }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    const absl::string_view what = error.what();
    // The library starts its message with an id, such as "[json.exception.parse_error.101] ".
    error_ = std::string(what.substr(what.find(' ') + 1, kLongestError));
    return false;
  }

  absl::StatusOr<BuildCommands> Take() {
    if (!error_.empty()) return absl::InvalidArgumentError(error_);
    return std::move(commands_);
  }

 private:
  // The values of depth_ directly inside the top-level list, and inside one of its entries.
  static constexpr int kInList = 1;
  static constexpr int kInEntry = 2;
  static constexpr int kDeepest = 64;
  static constexpr size_t kLongestError = 200;

  bool InArguments() const { return depth_ == kInEntry + 1 && key_ == "arguments"; }

  bool Descend() {
    ++depth_;
    if (depth_ > kDeepest) return Fail("is nested beyond the limit of 64 levels");
    return true;
  }

  // Handles a value that the format has no use for in this place. The value is skipped if it
  // belongs to an unknown key, and is an error anywhere else.
  bool OtherValue() {
    if (depth_ == 0) {
      error_ = "the top level is not a list of commands";
      return false;
    }
    if (depth_ == kInList) {
      commands_.emplace_back();
      return Fail("is not an object");
    }
    if (!IsOneOf(key_, {"directory", "file", "output", "command", "arguments"})) return true;
    const char* expected = key_ == "arguments" ? "a list of strings" : "a string";
    return Fail(absl::StrCat("has a \"", key_, "\" that is not ", expected));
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

// Splits the text of a command that `is_list` at its NULs.
Words ArgumentsOf(const BuildCommand& command) {
  Words words;
  for (size_t at = 0; at < command.text.size(); at += words.back().size() + 1) {
    words.emplace_back(command.text.c_str() + at);
  }
  return words;
}

absl::StatusOr<Words> WordsOfCommand(const BuildCommand& command) {
  if (command.is_list) return ArgumentsOf(command);
  return SplitWords(command.text, Quoting::kShell);
}

// The compiler among the words of one shell command; `end` if that runs none.
Words::iterator FindCompilerIn(Words::iterator start, Words::iterator end) {
  // After an option, a compiler's name is only an argument, as in "icpx -o cc". The exceptions are
  // `env`, `time` and the tools that end their options with `--`, which go on to run a program.
  const bool may_follow_options = std::any_of(start, end, [](const std::string& word) {
    return IsOneOf(word, {"env", "time", "--"});
  });
  for (auto word = start; word != end; ++word) {
    if (absl::StartsWith(*word, "-")) {
      if (!may_follow_options) return end;
    } else if (!absl::StrContains(*word, "=") && IdentifyCompiler(*word)) {
      return word;
    }
  }
  return end;
}

}  // namespace

void BuildCommand::SetArguments(const Words& arguments) {
  is_list = true;
  text.clear();
  for (const std::string& argument : arguments) text.append(argument).push_back('\0');
}

absl::StatusOr<CompilerCall> ParseCompilerCall(const BuildCommand& command) {
  ASSIGN_OR_RETURN(Words words, WordsOfCommand(command));
  CompilerCall call = {.directory = command.directory};
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find(start, words.end(), "&&");
    const auto compiler = FindCompilerIn(start, end);
    const bool changes_directory = end - start == 2 && *start == "cd";
    if (changes_directory) {
      call.directory = Tidy(JoinPath(call.directory, start[1]));
    } else if (compiler != end) {
      call.launchers.assign(start, compiler);
      call.command.assign(std::make_move_iterator(compiler), std::make_move_iterator(end));
      break;
    }
    if (end == words.end()) break;
    start = end + 1;
  }
  return call;
}

absl::StatusOr<BuildCommands> ParseCompilationDatabase(absl::string_view json,
                                                       const std::string& base) {
  DatabaseReader reader(base);
  Json::sax_parse(json, &reader);
  return reader.Take();
}

absl::StatusOr<std::string> FormatCompilationDatabase(const BuildCommands& commands) {
  std::string text = "[";
  const char* separator = "\n";
  for (const BuildCommand& command : commands) {
    nlohmann::ordered_json entry = {{"directory", command.directory}, {"file", command.file}};
    if (command.is_list) {
      entry["arguments"] = ArgumentsOf(command);
    } else {
      entry["command"] = command.text;
    }
    if (!command.output.empty()) entry["output"] = command.output;
    try {
      absl::StrAppend(&text, separator, entry.dump(2));
      separator = ",\n";
    } catch (const Json::type_error&) {
      return absl::InvalidArgumentError(
          absl::StrCat("the command for ", command.file,
                       " has a path that is not UTF-8, which JSON cannot hold"));
    }
  }
  return text + "\n]\n";
}

}  // namespace cushim
