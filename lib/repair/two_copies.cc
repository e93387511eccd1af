#include "lib/repair/two_copies.h"

#include <optional>
#include <set>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/command/search_order.h"
#include "lib/locate/inspect.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/repair/dry_run.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

// Whether two directories of the search order hold an NVIDIA header, or a directory such as
// thrust/, of the same name. This is much cheaper than preprocessing, and rules most commands out.
bool HasNvidiaNameTwice(const SearchOrder& order) {
  Words dirs;
  std::set<std::string> names;
  for (const SearchDir& dir : order) {
    if (!AddOnce(dirs, os::RealPath(dir.path))) continue;
    for (const std::string& name : os::List(dir.path)) {
      const bool is_nvidias =
          LibraryOfHeader(name) != nullptr || LibraryOfHeader(name + "/") != nullptr;
      if (is_nvidias && !names.insert(name).second) return true;
    }
  }
  return false;
}

std::string DescribeCopy(const Library& library, const SearchDir& dir, const std::string& header) {
  const std::string version = HeadersIn(library, dir.path).version;
  return absl::StrCat(JoinPath(dir.path, header), " (", Title(library, version), ", through ",
                      Describe(dir.via), " ", dir.path, ")");
}

Finding TwoCopies(const std::string& header, const SearchDir& winner, const SearchDir& loser) {
  const Library& library = *LibraryOfHeader(header);
  return {.id = FindingId::kShadowedHeader,
          .message = absl::StrCat("the failed compile has two different copies of ", header),
          .evidence = {"it took:  " + DescribeCopy(library, winner, header),
                       "it hides: " + DescribeCopy(library, loser, header)},
          .fix = absl::StrCat("if the code is written for the hidden one, put this first: -I",
                              ShellQuote(loser.path)),
          .library = std::string(library.key),
          .place = {.header = header},
          .warn_once_key = winner.path + loser.path};
}

// A finding if the compile reads `header` from one directory, while another holds a different copy
// that it never reads. `entered` are the real paths of all the files that the compile reads.
std::optional<Finding> HiddenCopyOf(const std::string& header, const SearchOrder& order,
                                    const std::set<std::string>& entered) {
  const std::optional<SearchDir> winner = FindHeader(order, header);
  if (!winner) return std::nullopt;
  const std::string taken = os::RealPath(JoinPath(winner->path, header));
  if (!entered.contains(taken)) return std::nullopt;
  for (const SearchDir& dir : order) {
    const std::string other = JoinPath(dir.path, header);
    // A wrapper reads the other copy too, with #include_next.
    if (!os::IsFile(other) || entered.contains(os::RealPath(other))) continue;
    // nvcc's own runtime headers are the right ones for it, whatever the system has.
    const bool is_nvccs_own = winner->via == Via::kToolkit && dir.via == Via::kBuiltIn &&
                              LibraryOfHeader(header)->is_of_toolkit();
    if (!is_nvccs_own && os::DigestOfFile(other) != os::DigestOfFile(taken)) {
      return TwoCopies(header, *winner, dir);
    }
  }
  return std::nullopt;
}

}  // namespace

Findings HeadersFoundTwice(CommandLookup& lookup, const Plan& plan) {
  const Invocation& given = lookup.invocation();
  const os::Environment& env = lookup.resolver().env();
  if (!given.preprocesses() || given.reads_stdin) return {};
  const absl::StatusOr<Invocation> compile =
      ParseAndLocate(ApplyPlan(plan, given.command), env, given.directory);
  if (!compile.ok()) return {};
  const SearchOrder order = HeaderSearchOrder(*compile, env, GuessBuiltInDirs(*compile));
  if (!HasNvidiaNameTwice(order)) return {};

  // The preprocessor's output is of use also if it stops at an error.
  const std::string text =
      DryRun(*compile, Plan(), /*list_includes=*/true, env).value_or(os::Captured()).output;
  // The preprocessor marks each file that it enters with: # 1 "FILE" 1
  std::set<std::string> entered;
  for (const std::string& file : AllMatches(text, R"re((?m)^# 1 "([^"\n]+)" 1)re")) {
    entered.insert(os::RealPath(JoinPath(given.directory, file)));
  }
  Words headers;
  for (const IncludeLine& include : KnownIncludes(text)) AddOnce(headers, include.header);
  for (const std::string& header : compile->forced_includes) {
    if (LibraryOfHeader(header) != nullptr) AddOnce(headers, header);
  }

  Findings findings;
  Words libraries;
  for (const std::string& header : headers) {
    std::optional<Finding> finding = HiddenCopyOf(header, order, entered);
    if (finding && AddOnce(libraries, finding->library)) findings.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace cushim
