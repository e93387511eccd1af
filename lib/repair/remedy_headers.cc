#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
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

// The main header is within reach and a sibling is not. Another directory would mix two installs.
Finding BesideOtherCopy(CommandLookup& lookup, const Need& need, const SearchDir& dir) {
  const Headers copy = HeadersIn(*need.library, dir.path);
  if (copy.missing.empty()) return LacksHeader(need, copy);
  Finding finding = IncompleteCopy(*need.library, copy, lookup.Known(*need.library).install);
  finding.severity = Severity::kError;
  return finding;
}

// Early enough to come before the copy that the command would take.
void PlaceAhead(CommandLookup& lookup, Remedy& remedy) {
  const absl::string_view header = remedy.need.library->main_header();
  for (const SearchDir& dir : lookup.order()) {
    if (!os::IsFile(JoinPath(dir.path, header))) continue;
    remedy.also_quoted = remedy.also_quoted || dir.via == Via::kQuote;
    // With -iquote too it must be -I: a directory given as -isystem loses its other places.
    const Via needed = dir.via == Via::kHostInclude ? dir.via : Via::kInclude;
    if (dir.via < Via::kSystem) remedy.place = std::min(remedy.place, needed);
  }
}

}  // namespace

RemedyResult RemedyForHeaders(CommandLookup& lookup, const Need& need) {
  const Library& library = *need.library;
  const bool certain = need.kind == Need::Kind::kHeader;
  RemedyResult answer = {
      .resolution = lookup.Resolve(library, {.headers = true, .header = certain ? need.name : ""})};
  const Install& install = answer.resolution.install;
  if (!install.headers.found()) {
    if (!certain || &library == &RestOfToolkit()) return answer;
    // A toolkit may have the part, in a version without that header.
    const Headers part = library.kind == LibraryKind::kToolkitPart
                             ? lookup.Resolve(library, {.headers = true}).install.headers
                             : Headers();
    answer.problem = part.found() ? LacksHeader(need, part) : WhyNoRemedy(need, answer.resolution);
    return answer;
  }
  if (certain && install.PathOf(need.name).empty()) {
    return {.problem = LacksHeader(need, install.headers)};
  }
  Remedy& remedy = answer.remedy.emplace(Remedy{need, install});
  if (library.is_standalone()) {
    remedy.contents = HeaderContents(install);
    if (need.kind == Need::Kind::kHeaderOverride) PlaceAhead(lookup, remedy);
  } else if (!install.PathOf(Toolkit().main_header()).empty()) {
    remedy.place = Via::kAfter;  // The toolkit's own directory holds much else.
  }
  return answer;
}

std::optional<RemedyResult> RuleOutHeaders(CommandLookup& lookup, const Need& need) {
  const bool certain = need.kind == Need::Kind::kHeader;
  // A project's own header of that name may ask for the real one with #include_next.
  const std::optional<SearchDir> holder =
      certain ? FindHeader(lookup.order(), need.name) : std::nullopt;
  if (holder && (need.name != need.library->main_header() || IsCopyOf(*need.library, holder->path)))
    return RemedyResult();
  if (need.library->is_of_toolkit()) return std::nullopt;
  const std::optional<SearchDir> reached = lookup.ReachedHeaders(*need.library);
  if (!reached) return std::nullopt;
  return certain ? RemedyResult{.problem = BesideOtherCopy(lookup, need, *reached)}
                 : RemedyResult();
}

}  // namespace cushim
