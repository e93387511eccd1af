// Meets a compile's need for a header.
#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/plan.h"
#include "lib/repair/remedy.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

Finding LacksHeader(const Need& need, const Headers& headers) {
  const Library& library = *need.library;
  return Unmet(
      need, FindingId::kPartialInstall,
      absl::StrCat(Title(library, headers.version), " in ", headers.dir, " has no such header"),
      absl::StrCat("use a ", library.name, " that has it, in place of that one"));
}

// The error for a command that reaches the library's main header in `dir`, but not the needed one.
// Adding another directory would mix two installs.
Finding BesideOtherCopy(CommandLookup& lookup, const Need& need, const SearchDir& dir) {
  const Headers copy = HeadersIn(*need.library, dir.path);
  if (copy.missing.empty()) return LacksHeader(need, copy);
  Finding finding = IncompleteCopy(*need.library, copy, lookup.Known(*need.library).install);
  finding.severity = Severity::kError;
  return finding;
}

Finding WhyNoHeaders(CommandLookup& lookup, const Need& need, const Resolution& resolution) {
  // A toolkit may have the part, in a version without that header.
  if (need.library->kind == LibraryKind::kToolkitPart) {
    const Headers part = lookup.Resolve(*need.library, {.headers = true}).install.headers;
    if (part.found()) return LacksHeader(need, part);
  }
  return WhyNoRemedy(need, resolution);
}

// Whether the command can find the needed header as it is. A project's own header with the name of
// the main one does not count, since it may ask for the real one with #include_next.
bool IsWithinReach(CommandLookup& lookup, const Need& need) {
  const std::optional<SearchDir> holder = FindHeader(lookup.order(), need.name);
  if (!holder) return false;
  return need.name != need.library->main_header() || IsCopyOf(*need.library, holder->path);
}

// Moves the remedy's directory far enough up to come before each copy that the command could take.
void PlaceAhead(CommandLookup& lookup, Remedy& remedy) {
  const absl::string_view header = remedy.need.library->main_header();
  for (const SearchDir& dir : lookup.order()) {
    if (!os::IsFile(JoinPath(dir.path, header))) continue;
    if (dir.via == Via::kQuote) remedy.also_quoted = true;
    if (dir.via >= Via::kSystem) continue;
    // Even beside -iquote the option must be -I, because a directory that is given as -isystem
    // loses its other places in the search order.
    const Via needed = dir.via == Via::kHostInclude ? Via::kHostInclude : Via::kInclude;
    remedy.place = std::min(remedy.place, needed);
  }
}

}  // namespace

// Finds the install that has the needed headers, and says where they go on the include path. The
// result has a problem if there is no such install, and is empty if there is nothing to report.
RemedyResult RemedyForHeaders(CommandLookup& lookup, const Need& need) {
  const Library& library = *need.library;
  const bool is_reported_missing = need.kind == Need::Kind::kHeader;
  Wanted wanted = {.headers = true};
  if (is_reported_missing) wanted.header = need.name;
  RemedyResult answer = {.resolution = lookup.Resolve(library, std::move(wanted))};
  const Install& install = answer.resolution.install;
  if (!install.headers.found()) {
    // Any header that the library table does not list is looked for in the toolkit. If the toolkit
    // lacks it too, the header is not NVIDIA's, and cushim has nothing to say about it.
    const bool is_unlisted = &library == &RestOfToolkit();
    if (is_reported_missing && !is_unlisted) {
      answer.problem = WhyNoHeaders(lookup, need, answer.resolution);
    }
    return answer;
  }
  if (is_reported_missing && install.PathOf(need.name).empty()) {
    return {.problem = LacksHeader(need, install.headers)};
  }
  Remedy& remedy = answer.remedy.emplace(Remedy{need, install});
  if (library.is_standalone()) {
    remedy.contents = HeaderContents(install);
    const bool must_hide_other_copy = need.kind == Need::Kind::kHeaderOverride;
    if (must_hide_other_copy) PlaceAhead(lookup, remedy);
  } else if (!install.PathOf(Toolkit().main_header()).empty()) {
    // The toolkit's directory holds many other headers, which must not hide the project's own.
    remedy.place = Via::kAfter;
  }
  return answer;
}

std::optional<RemedyResult> RuleOutHeaders(CommandLookup& lookup, const Need& need) {
  const bool is_reported_missing = need.kind == Need::Kind::kHeader;
  if (is_reported_missing && IsWithinReach(lookup, need)) return RemedyResult();
  if (need.library->is_of_toolkit()) return std::nullopt;
  const std::optional<SearchDir> reached = lookup.ReachedHeaders(*need.library);
  if (!reached) return std::nullopt;
  if (!is_reported_missing) return RemedyResult();
  return RemedyResult{.problem = BesideOtherCopy(lookup, need, *reached)};
}

}  // namespace cushim
