#include "lib/cache/ccache_store.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/chain.h"
#include "lib/command/search_order.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

struct CcacheSetting {
  absl::string_view key;
  absl::string_view assignment;
};

// The settings that override the user's. cushim's key is complete, so ccache must add nothing about
// this machine to it, and must run no program but the stand-in compiler.
constexpr CcacheSetting kStoreSettings[] = {
    {"base_dir", "CCACHE_BASEDIR="},
    {"compiler", "CCACHE_COMPILER="},
    {"compiler_check", "CCACHE_COMPILERCHECK=none"},
    {"compiler_type", "CCACHE_COMPILERTYPE=other"},
    {"ignore_options", "CCACHE_IGNOREOPTIONS="},
    {"inode_cache", "CCACHE_NOINODECACHE=1"},
    {"prefix_command", "CCACHE_PREFIX="},
    {"prefix_command_cpp", "CCACHE_PREFIX_CPP="},
    {"sloppiness", "CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime,locale"},
};

}  // namespace

int StandInForCompiler(const os::Environment& env) {
  return os::AskPartner(LeadingNumber(env.Get(kStoreVariable))) ? 0 : 1;
}

// Prepares the command `ccache CUSHIM -x cpp-output -c /proc/self/fd/0 -o`, to which Lookup appends
// the entry's file. The "source" on standard input is the key. As cpp-output it counts as
// preprocessed already, so ccache only hashes it.
CcacheStore::CcacheStore(const CompilerCache& ccache, const CcacheConfig& config,
                         const std::string& scratch, os::Environment env)
    : command_(ccache.overrides), env_(std::move(env)), cache_dir_(config.Get("cache_dir")) {
  for (const absl::string_view name : kIncludeVariables) env_.Unset(name);
  for (const char* name : {"CCACHE_INODECACHE", "CCACHE_CC", "SOURCE_DATE_EPOCH"}) env_.Unset(name);
  for (const auto& [name, assignment] : kStoreSettings) {
    env_.Assign(std::string(assignment));
    // A "key=value" word on ccache's command line would beat the variable.
    const std::string start = absl::StrCat(name, "=");
    std::erase_if(command_, [&](const std::string& word) { return word.starts_with(start); });
  }
  // ccache reports a failing remote server only in its log, which RemoteError reads from
  // `log_start_` on.
  if (!config.RemoteStorage().empty()) {
    log_ = config.Get("log_file");
    if (log_.empty()) log_ = JoinPath(scratch, "ccache.log");
    log_start_ = os::StatusOf(log_).size;
    env_.Set("CCACHE_LOGFILE", log_);
  }
  command_.insert(command_.begin(), ccache.program);
  // ccache hashes the compiler's file name, which by this path is "exe" however cushim is named.
  const std::string self = absl::StrCat("/proc/", os::ReadLink("/proc/self"), "/exe");
  Append(command_, {self, "-x", "cpp-output", "-c", "/proc/self/fd/0", "-o"});
}

absl::StatusOr<bool> CcacheStore::Lookup(const std::string& key, const std::string& file) {
  file_ = file;
  os::Remove(file);
  ASSIGN_OR_RETURN(ccache_,
                   os::Partner::Start(Wrap({command_}, {file}), env_, kStoreVariable, key + "\n"));
  // ccache runs the stand-in compiler only on a miss. Both then wait until Finish is called.
  if (ccache_.AwaitQuestion()) return false;
  const os::Captured ended = ccache_.Finish(/*answer=*/false);
  if (!ended.succeeded) return absl::UnavailableError(absl::StripAsciiWhitespace(ended.errors));
  return true;
}

absl::Status CcacheStore::Finish(bool has_entry) {
  const os::Captured ended = ccache_.Finish(has_entry);
  const absl::string_view message = absl::StripAsciiWhitespace(ended.errors);
  if (!ended.succeeded && !message.empty()) return absl::UnavailableError(message);
  // ccache prints no error when its disk is full, so the free space is checked here. Without an
  // entry the stand-in compiler fails on purpose, and ccache's failure means nothing.
  std::error_code unknown;
  const auto size = static_cast<uintmax_t>(os::StatusOf(file_).size);
  const bool has_failed = has_entry && !ended.succeeded;
  if (!has_failed && std::filesystem::space(cache_dir_, unknown).available > size)
    return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("ccache cannot store a result in ", cache_dir_, "; the disk may be full"));
}

std::string CcacheStore::RemoteError() const {
  const os::MappedFile log = os::MappedFile::Open(log_).value_or(os::MappedFile());
  const absl::string_view lines = absl::ClippedSubstr(log.bytes(), log_start_);
  // These end the names of the counters that ccache logs, such as remote_storage_error.
  if (!absl::StrContains(lines, "_storage_error") && !absl::StrContains(lines, "_storage_timeout"))
    return "";
  std::string cause = FirstMatch(
      lines,
      R"(\] (Failed to (?:construct|get|put|set) .*|Redis (?:connection|command) (?:error|failed|time).*))");
  if (cause.empty()) return "see `ccache --show-stats --verbose`";
  return cause;
}

}  // namespace cushim
