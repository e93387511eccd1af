#include "lib/repair/repairer.h"

#include <iterator>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "lib/command/depfile.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/locate/contents.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/repair/torch_conflicts.h"
#include "lib/resolve/link_objects.h"
#include "lib/resolve/neighbours.h"
#include "lib/settings/settings.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

namespace {

// The first name under which the link asks for `library`; empty if it does not ask for it.
std::string FirstLinkNameOf(const Library& library, const Invocation& link) {
  for (const LinkedLibrary& linked : link.libraries) {
    absl::string_view name = linked.name;
    if (absl::StartsWith(name, ":")) name = LinkNameOf(name.substr(1));
    if (library.HasLinkName(name)) return std::string(name);
  }
  for (const std::string& input : link.link_inputs) {
    const absl::string_view name = LinkNameOf(input);
    if (library.HasLinkName(name)) return std::string(name);
  }
  return "";
}

// Whether `other` leaves nothing to do for `run_path`, a remedy that only adds a run path.
bool CoversRunPath(const Remedy& other, const Remedy& run_path) {
  if (other.run_paths == run_path.run_paths) return true;
  const bool adds_library = other.need.kind != Need::Kind::kRunPath && !other.need.is_for_headers();
  const Library* library = other.need.library;
  return adds_library && library == run_path.need.library && library != &RestOfToolkit();
}

}  // namespace

void Repairer::CheckConflicts() {
  Conflicts conflicts = FindConflicts(lookup_);
  for (const Choice& known : conflicts.uses) NoteUse(known.resolution, known.use);
  for (const Finding& conflict : conflicts.of_install) AddOnce(conflicts_, conflict);
  for (Shadow& shadow : conflicts.shadows) {
    const std::optional<Need>& need = shadow.override_need;
    const bool overrides = shadow.is_from_run ||
                           lookup_.resolver().settings().conflict == Settings::Conflict::kOverride;
    if (!need || !overrides) {
      shadows_.push_back(std::move(shadow));
      continue;
    }
    if (MeetOverride(*need)) continue;
    if (shadow.is_from_run) {
      shadows_.push_back(std::move(shadow));
    } else {
      // The override has given the compiles the named headers. A link with the other copy would mix
      // two versions through cushim's doing, so the command is stopped.
      cannot_override_ = true;
    }
  }
}

bool Repairer::MeetOverride(const Need& need) {
  if (need.is_for_headers()) return MeetHeaders(need);
  return MeetLink(*need.library, {need});
}

void Repairer::Anticipate() {
  const Invocation& invocation = lookup_.invocation();
  for (const Library& library : Libraries()) {
    if (library.is_standalone()) {
      // Of the standalone libraries, only cuDNN and those that the build knows of are added
      // unasked.
      const bool is_expected = &library == &PrimaryLibrary() || lookup_.Known(library).decided();
      if (!is_expected) continue;
      if (invocation.preprocesses()) AnticipateHeaders(library);
    }
    if (invocation.links()) AnticipateLink(library);
  }
  if (!invocation.links()) return;
  for (const LinkedLibrary& linked : invocation.libraries) {
    if (FindLibrary(invocation, lookup_.resolver().env(), linked).empty()) {
      MeetFromToolkit({&RestOfToolkit(), Need::Kind::kLinkAlways, linked.name});
    }
  }
}

void Repairer::AnticipateHeaders(const Library& library) {
  if (lookup_.ReachedHeaders(library)) return;
  MeetHeaders({&library, Need::Kind::kHeaderAlways, std::string(library.main_header())});
  // No run will show whether the headers were needed, so a bad path is worth a warning now.
  if (std::optional<Finding> problem = lookup_.Known(library).headers_problem) {
    problem->severity = Severity::kWarning;
    AddOnce(conflicts_, *problem);
  }
}

void Repairer::AnticipateLink(const Library& library) {
  if (RemedyOf(library, Half::kBinaries) != nullptr) return;
  const std::string name = FirstLinkNameOf(library, lookup_.invocation());
  if (name.empty()) return;
  // A part of a toolkit that the link finds by itself needs only a run path.
  if (library.is_of_toolkit() && !lookup_.LinkedFiles(library).empty()) return;
  MeetLink(library, {{&library, Need::Kind::kLinkAlways, name}});
}

void Repairer::AddRunPaths() {
  const bool is_repaired = absl::c_any_of(
      remedies_, [](const Remedy& remedy) { return remedy.need.came_from_failure(); });
  for (Remedy& remedy : RunPathRemedies(lookup_, is_repaired)) {
    const auto covers_it = [&](const Remedy& other) { return CoversRunPath(other, remedy); };
    if (absl::c_none_of(remedies_, covers_it)) remedies_.push_back(std::move(remedy));
  }
}

bool Repairer::Recall(const Repair& repair) {
  const std::vector<Remedy> before = remedies_;
  const Choices uses_before = uses_;
  const Findings conflicts_before = conflicts_;
  for (const Repair::Item& item : repair.items) {
    const Need& need = item.need;
    if (!need.came_from_failure() || !need.is_for_headers()) continue;
    // The rest of the toolkit has several directories, so one remedy does not cover all its
    // headers.
    const Remedy* remedy = nullptr;
    if (need.library != &RestOfToolkit()) remedy = RemedyOf(*need.library, Half::kHeaders);
    if (remedy == nullptr && Accept(RemedyForHeaders(lookup_, need))) remedy = &remedies_.back();
    if (remedy == nullptr || remedy->install.Fingerprint() != item.fingerprint) {
      remedies_ = before;
      uses_ = uses_before;
      conflicts_ = conflicts_before;
      problems_.clear();
      return false;
    }
  }
  return remedies_.size() > before.size();
}

bool Repairer::Learn(const Needs& needs) {
  included_.reset();
  problems_.clear();
  const auto is_known_header = [](const Need& need) {
    return need.is_for_headers() && need.library != &RestOfToolkit();
  };
  // To rule a header out, the compiler's default directories must be known and not guessed.
  if (absl::c_any_of(needs, is_known_header)) lookup_.AskCompiler();
  bool grew = false;
  for (const Library& library : Libraries()) {
    if (MeetNeedsOf(library, needs)) grew = true;
  }
  for (const Need& need : needs) {
    if (need.library == &RestOfToolkit() && MeetFromToolkit(need)) grew = true;
  }
  if (grew) AddRunPaths();
  return grew;
}

// Picks the library's own out of `needs`. Those for headers are met one by one, and those of a link
// together.
bool Repairer::MeetNeedsOf(const Library& library, const Needs& needs) {
  bool grew = false;
  Needs for_link;
  for (const Need& need : needs) {
    if (need.library != &library) continue;
    if (!need.is_for_headers()) {
      for_link.push_back(need);
      continue;
    }
    if (std::optional<RemedyResult> settled = RuleOutHeaders(lookup_, need)) {
      if (RemedyOf(library, Half::kHeaders) == nullptr) Accept(*std::move(settled));
      continue;
    }
    // An undeclared name counts only if the source does try to include the library.
    const bool is_confirmed = need.kind == Need::Kind::kHeader || HasSkippedInclude(library);
    if (is_confirmed && MeetHeaders(need)) grew = true;
  }
  if (!for_link.empty() && MeetLink(library, for_link)) grew = true;
  return grew;
}

// For a header, library or symbol that no row of the library table claims.
bool Repairer::MeetFromToolkit(const Need& need) {
  if (need.is_for_headers()) return !FindHeader(lookup_.order(), need.name) && MeetHeaders(need);
  if (!AddOnce(link_needs_, need)) return false;
  std::optional<Remedy> remedy = RemedyForOtherLibrary(lookup_, need);
  if (!remedy) return false;
  const auto links_the_same = [&](const Remedy& other) {
    return other.need.kind != Need::Kind::kRunPath &&
           other.install.binaries.file == remedy->install.binaries.file &&
           other.files == remedy->files;
  };
  if (absl::c_any_of(remedies_, links_the_same)) return false;
  return Accept({.remedy = std::move(remedy)});
}

// After a false __has_include, g++ 12 skips a later #include of that header and reports only
// unknown names. The preprocessor's output still shows the #include line.
bool Repairer::HasSkippedInclude(const Library& library) {
  if (RemedyOf(library, Half::kHeaders) != nullptr || lookup_.invocation().reads_stdin) {
    return false;
  }
  if (!included_) {
    included_.emplace();
    const absl::StatusOr<Plan> plan = Prepare();
    if (!plan.ok()) return false;
    const absl::StatusOr<os::Captured> run =
        DryRun(lookup_.invocation(), *plan, /*list_includes=*/true, lookup_.resolver().env());
    if (run.ok()) included_ = KnownIncludes(run->output);
  }
  return absl::c_any_of(
      *included_, [&](const IncludeLine& include) { return library.HasHeader(include.header); });
}

const Remedy* Repairer::RemedyOf(const Library& library, Half half) const {
  for (const Remedy& remedy : remedies_) {
    const Need& need = remedy.need;
    if (need.kind == Need::Kind::kRunPath) continue;
    if (need.library == &library && need.half() == half) return &remedy;
  }
  return nullptr;
}

// Adds a chosen, sound install to `uses_`. If the command does use it, it is also compared with the
// installs of the build's other directories.
void Repairer::NoteUse(const Resolution& resolution, Use use) {
  if (!resolution.decided() || !resolution.install.found() || resolution.has_problem()) return;
  uses_.push_back({resolution, use});
  if (use == Use::kUnused) return;
  if (const std::optional<Finding> mixed = CheckNeighbours(lookup_, resolution)) {
    AddOnce(conflicts_, *mixed);
  }
}

bool Repairer::Accept(RemedyResult answer) {
  if (answer.problem) AddOnce(problems_, *answer.problem);
  if (!answer.remedy) return false;
  // A probe gets only an install that is the user's own, and not one that a search of the machine
  // found. A check that passes switches a feature on, and the program may then need a GPU.
  if (IsProbe(lookup_.invocation()) && !lookup_.IsUsersOwn(answer.remedy->install)) return false;
  for (const Finding& conflict : answer.resolution.conflicts) AddOnce(conflicts_, conflict);
  if (answer.remedy->need.library->kind == LibraryKind::kToolkitPart) {
    NoteUse(lookup_.ResolveToolkit(), Use::kAddedByRepair);
  } else {
    NoteUse(answer.resolution, Use::kAddedByRepair);
  }
  remedies_.push_back(*std::move(answer.remedy));
  CheckCudaMajors();
  return true;
}

// PyTorch and each added library must be built for the toolkit that the command ends up with.
void Repairer::CheckCudaMajors() {
  const auto report = [&](const std::optional<Finding>& conflict) {
    if (conflict) AddOnce(conflicts_, *conflict);
  };
  const Remedy* added_toolkit = RemedyOf(Toolkit(), Half::kHeaders);
  if (added_toolkit != nullptr && lookup_.torch() != nullptr) {
    report(OtherCudaThanTorchs(*lookup_.torch(), added_toolkit->install));
  }
  for (const Remedy& remedy : remedies_) {
    if (remedy.need.library->is_of_toolkit()) continue;
    const Install& toolkit =
        added_toolkit != nullptr ? added_toolkit->install : lookup_.OwnToolkit();
    report(CudaMismatch(remedy.install, toolkit));
  }
}

// The parts of a toolkit may share one include directory.
bool Repairer::HasDirectoryOf(const Remedy& remedy) const {
  const auto is_of_toolkit = [](const Remedy& each) { return each.need.library->is_of_toolkit(); };
  return absl::c_any_of(remedies_, [&](const Remedy& other) {
    const bool is_related = other.need.library == remedy.need.library ||
                            (is_of_toolkit(other) && is_of_toolkit(remedy));
    return other.need.is_for_headers() && is_related &&
           other.install.headers.dir == remedy.install.headers.dir;
  });
}

bool Repairer::MeetHeaders(const Need& need) {
  RemedyResult answer = RemedyForHeaders(lookup_, need);
  if (answer.remedy && HasDirectoryOf(*answer.remedy)) return false;
  if (!Accept(std::move(answer))) return false;

  // If the added headers include the runtime's, the toolkit is added at once. Doing so saves a run,
  // and under inject=always there is no second one.
  const Library& runtime = Toolkit();
  if (need.library->is_of_toolkit() || lookup_.ReachedHeaders(runtime)) return true;
  const std::string& main_header = remedies_.back().install.headers.seen_at;
  if (!absl::StrContains(TopOf(main_header), "#include <cuda_runtime")) return true;
  const Need::Kind kind =
      need.came_from_failure() ? Need::Kind::kHeader : Need::Kind::kHeaderAlways;
  const Findings problems = problems_;
  MeetHeaders({&runtime, kind, std::string(runtime.main_header())});
  problems_ = problems;  // If there is no toolkit, the compiler will say so.
  return true;
}

// The library's headers that a command which compiles and links uses for its own sources.
HeadersUsed Repairer::HeadersOfSources(const Library& library) {
  const Invocation& invocation = lookup_.invocation();
  if (!invocation.preprocesses() || library.is_of_toolkit()) return {};
  // Source text on standard input cannot be read once more.
  if (invocation.reads_stdin) {
    const Remedy* remedy = RemedyOf(library, Half::kHeaders);
    const std::optional<SearchDir> dir = lookup_.ReachedHeaders(library);
    Headers headers;
    if (dir) headers = HeadersIn(library, dir->path);
    if (remedy != nullptr) headers = remedy->install.headers;
    return {&library, headers.version, headers.dir};
  }
  const Words included =
      FilesIncluded(invocation, Prepare().value_or(Plan()), lookup_.resolver().env())
          .value_or(Words());
  return HeadersAmong(included, library);
}

bool Repairer::MeetLink(const Library& library, const Needs& needs) {
  // A library has one remedy. When a later run shows new needs, such as more undefined symbols, the
  // remedy is made again for all of them and replaces the earlier one.
  bool is_news = false;
  for (const Need& need : needs) {
    if (AddOnce(link_needs_, need)) is_news = true;
  }
  if (!is_news) return false;
  Needs all;
  absl::c_copy_if(link_needs_, std::back_inserter(all),
                  [&](const Need& need) { return need.library == &library; });
  RemedyResult answer = RemedyForLibrary(lookup_, all, HeadersOfSources(library));
  const Remedy* earlier = RemedyOf(library, Half::kBinaries);
  if (earlier != nullptr && answer.remedy) {
    if (earlier->files == answer.remedy->files) return false;
    remedies_.erase(remedies_.begin() + (earlier - remedies_.data()));
  }
  return Accept(std::move(answer));
}

// Sets the contents of a remedy that adds the toolkit's headers. A toolkit often holds a copy of a
// standalone library, which is left out unless it is the chosen install, or the plan adds that
// library's headers too.
void Repairer::HideOtherCopies(Remedy& toolkit) {
  std::vector<const Library*> hidden;
  for (const Library& library : Libraries()) {
    const std::string copy = toolkit.install.PathOf(library.main_header());
    if (library.is_of_toolkit() || copy.empty() || RemedyOf(library, Half::kHeaders) != nullptr) {
      continue;
    }
    const Resolution due = lookup_.Resolve(library, {.headers = true});
    if (!os::SameFile(due.install.headers.seen_at, copy)) hidden.push_back(&library);
  }
  toolkit.contents = ToolkitContents(toolkit.install, hidden);
}

absl::StatusOr<Plan> Repairer::Prepare() {
  if (remedies_.empty()) return Plan();
  for (Remedy& remedy : remedies_) {
    if (remedy.need.is_for_headers() && remedy.need.library->is_of_toolkit()) {
      HideOtherCopies(remedy);
    }
  }
  const Resolver& resolver = lookup_.resolver();
  return views_.Realize(lookup_.invocation(), remedies_,
                        {.add_run_path = resolver.settings().add_run_path,
                         .ld_run_path = std::string(resolver.env().Get("LD_RUN_PATH"))});
}

// Whether the command does take the other copy. For a shadow that matters only if its header is
// included, the command's depfile tells.
bool Repairer::AffectsCommand(const Shadow& shadow) const {
  const Half half = shadow.finding.place.header.empty() ? Half::kBinaries : Half::kHeaders;
  const Remedy* remedy = RemedyOf(*LibraryByKey(shadow.finding.library), half);
  // A failure for want of the library proves that the command could not reach that copy after all.
  if (remedy != nullptr && remedy->need.came_from_failure()) return false;
  if (shadow.only_if_included.empty()) return true;
  const Invocation& invocation = lookup_.invocation();
  const std::string listed =
      os::ReadFile(JoinPath(invocation.directory, invocation.depfile)).value_or("");
  return absl::c_any_of(PrerequisitesIn(listed), [&](const std::string& file) {
    return Basename(file) == shadow.finding.place.header &&
           os::SameFile(JoinPath(invocation.directory, file), shadow.only_if_included);
  });
}

Findings Repairer::findings() const {
  Findings findings = conflicts_;
  for (const Shadow& shadow : shadows_) {
    if (AffectsCommand(shadow)) findings.push_back(shadow.finding);
  }
  // A conflict that also left a need unmet is reported once, as that error.
  std::erase_if(findings, [&](const Finding& conflict) {
    return absl::c_any_of(
        problems_, [&](const Finding& problem) { return problem.message == conflict.message; });
  });
  for (Finding& conflict : findings) {
    conflict.severity = lookup_.resolver().settings().conflict_severity();
  }
  Append(findings, problems_);
  return findings;
}

bool Repairer::blocked() const {
  if (cannot_override_) return true;
  if (lookup_.resolver().settings().conflict_severity() != Severity::kError) return false;
  return !conflicts_.empty() ||
         absl::c_any_of(shadows_, [&](const Shadow& shadow) { return AffectsCommand(shadow); });
}

}  // namespace cushim
