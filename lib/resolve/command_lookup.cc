#include "lib/resolve/command_lookup.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/locate/inspect.h"
#include "lib/locate/layout.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"

namespace cushim {

const SearchOrder& CommandLookup::order() {
  if (!order_) {
    order_ = HeaderSearchOrder(invocation_, resolver_.env(), GuessBuiltInDirs(invocation_));
  }
  return *order_;
}

void CommandLookup::AskCompiler() {
  order_ =
      HeaderSearchOrder(invocation_, resolver_.env(), AskBuiltInDirs(invocation_, resolver_.env()));
  own_toolkit_.reset();
}

std::optional<SearchDir> CommandLookup::ReachedHeaders(const Library& library) {
  std::optional<SearchDir> dir = FindHeader(order(), library.main_header());
  if (dir && !IsCopyOf(library, dir->path)) return std::nullopt;
  if (!dir || invocation_.preprocesses()) return dir;
  // A link may carry the include flags that its objects were compiled with, but its default
  // directories say nothing about them.
  const bool is_from_flag = dir->via == Via::kInclude || dir->via == Via::kSystem;
  const bool is_nvccs_toolkit = dir->via == Via::kToolkit && library.kind == LibraryKind::kToolkit;
  if (is_from_flag || is_nvccs_toolkit) return dir;
  return std::nullopt;
}

Words CommandLookup::InputFiles() {
  Words files = LinkedFiles();
  for (const std::string& input : invocation_.link_inputs) {
    if (LinkNameOf(input).empty()) files.push_back(Tidy(JoinPath(invocation_.directory, input)));
  }
  return files;
}

const ObjectHeaders& CommandLookup::CompiledWith(const Library& library) {
  const auto [at, is_new] = compiled_with_.try_emplace(&library);
  if (is_new && invocation_.links()) {
    at->second = HeadersOfObjects(InputFiles(), library, resolver_.records());
  }
  return at->second;
}

std::optional<SearchDir> CommandLookup::HeadersGivenToObjects(const Library& library) const {
  if (!resolver_.build().is_cmake) return std::nullopt;
  Words objects;
  for (const std::string& input : invocation_.link_inputs) {
    objects.push_back(JoinPath(invocation_.directory, input));
  }
  absl::c_sort(objects);
  const std::vector<CompilerCall> calls =
      GeneratedCalls(resolver_.build(), resolver_.env()).value_or(std::vector<CompilerCall>());
  for (const CompilerCall& call : calls) {
    const absl::StatusOr<Invocation> compile =
        ParseInvocation(call.command, resolver_.env(), call.directory);
    if (!compile.ok()) continue;
    if (!absl::c_binary_search(objects, JoinPath(call.directory, compile->output))) continue;
    const SearchOrder given_dirs = HeaderSearchOrder(*compile, resolver_.env(), {});
    std::optional<SearchDir> dir = FindHeader(given_dirs, library.main_header());
    if (dir) return dir;
  }
  return std::nullopt;
}

Words CommandLookup::FindLinkedFiles(const Library* only) const {
  Words files;
  for (const std::string& input : invocation_.link_inputs) {
    if (LinkNameOf(input).empty()) continue;
    if (only != nullptr && LibraryOfFile(input) != only) continue;
    std::string path = JoinPath(invocation_.directory, input);
    if (os::IsFile(path)) files.push_back(std::move(path));
  }
  Words seen;
  for (const LinkedLibrary& linked : invocation_.libraries) {
    if (only != nullptr && LibraryOfLinkOption(linked.name) != only) continue;
    if (!AddOnce(seen, linked.name)) continue;
    std::string path = FindLibrary(invocation_, resolver_.env(), linked);
    if (!path.empty()) files.push_back(std::move(path));
  }
  return files;
}

// The toolkit whose runtime library the link names by path, or has in one of its -L directories.
Install CommandLookup::ToolkitOfLink() const {
  const Library& runtime = Toolkit();
  Words dirs;
  for (const std::string& input : invocation_.link_inputs) {
    if (LibraryOfFile(input) == &runtime) dirs.push_back(Dirname(input));
  }
  Append(dirs, invocation_.library_dirs);
  for (const std::string& dir : dirs) {
    const std::string path = JoinPath(invocation_.directory, dir);
    if (!BinariesIn(runtime, path).found()) continue;
    Install toolkit = InstallAt(runtime, path);
    if (toolkit.found()) return toolkit;
  }
  return {.library = &runtime};
}

const Install& CommandLookup::OwnToolkit() {
  if (own_toolkit_) return *own_toolkit_;
  const Library& runtime = Toolkit();
  Install toolkit = {.library = &runtime};
  if (const std::optional<SearchDir> dir = ReachedHeaders(runtime)) {
    toolkit.headers = HeadersIn(runtime, dir->path);
  } else if (invocation_.links()) {
    toolkit = ToolkitOfLink();
  }
  toolkit.SetOrigin(FromSearch("the command's own toolkit"));
  return own_toolkit_.emplace(std::move(toolkit));
}

Install CommandLookup::OwnOrKnownToolkit() {
  if (OwnToolkit().found()) return OwnToolkit();
  return Known(Toolkit()).install;
}

const Torch* CommandLookup::torch() {
  if (!knows_torch_) {
    knows_torch_ = true;
    torch_ = TorchOf(invocation_);
  }
  return torch_ ? &*torch_ : nullptr;
}

SearchHints CommandLookup::BasicHints() const {
  if (invocation_.sysroot.empty()) return {};
  return {.sysroot = JoinPath(invocation_.directory, invocation_.sysroot)};
}

ToolkitEvidence CommandLookup::EvidenceOfToolkit() {
  if (OwnToolkit().found()) return {.own = OwnToolkit()};
  const std::vector<HeadersUsed>& known = CompiledWith(Toolkit()).known;
  if (known.empty()) return {};
  return {.of_objects = known[0]};
}

Resolution CommandLookup::ResolveToolkit() {
  return resolver_.ResolveToolkit({{Prefer(Toolkit())}, BasicHints(), torch()},
                                  EvidenceOfToolkit());
}

// The machine that an install must be built for, and for a standalone library the CUDA major too.
Preference CommandLookup::Prefer(const Library& library) {
  Preference preference = {.machine = MachineOf(invocation_)};
  if (library.is_of_toolkit()) return preference;
  // Only a toolkit that the command uses or the build knows of sets the CUDA major. One that a
  // search might find is no reason to turn an install down.
  preference.cuda_major = LeadingNumber(OwnOrKnownToolkit().version());
  return preference;
}

Resolution CommandLookup::Known(const Library& library) {
  // A query needs the command's toolkit, which takes time to find. These two short cuts spare most
  // compiles that.
  std::optional<Resolution> stored = resolver_.StoredAnswer(library, MachineOf(invocation_));
  if (stored) return *std::move(stored);
  if (!resolver_.MayKnow(library) && torch() == nullptr) return Resolution::Undecided(library);
  return resolver_.Resolve(library, {.wanted = {Prefer(library)}, .torch = torch()});
}

Resolution CommandLookup::Resolve(const Library& library, Wanted wanted, std::vector<Place> first) {
  if (library.is_of_toolkit()) {
    return Resolver::ResolvePart(library, ResolveToolkit(), wanted.header, torch());
  }

  std::string major = std::move(wanted.preference.major);
  wanted.preference = Prefer(library);
  wanted.preference.major = std::move(major);
  if (torch() != nullptr && wanted.preference.major.empty()) {
    wanted.preference.major = std::string(MajorOf(torch()->InstallOf(library).version()));
  }
  SearchHints hints = BasicHints();
  hints.first = std::move(first);
  hints.toolkit = OwnOrKnownToolkit();
  return resolver_.Resolve(library, {wanted, hints, torch()});
}

bool CommandLookup::IsUsersOwn(const Install& install) {
  const Library& library = *install.library;
  if (library.is_standalone() && Known(library).is_by_user()) return true;

  const os::Environment& env = resolver_.env();
  Words environments = AbsolutePathsIn(env.Get("CONDA_PREFIX"), env);
  Append(environments, SitePackages(env));
  Append(environments, BuildSitePackages(env));
  for (const std::string& environment : environments) {
    if (IsWithin(install.place(), os::RealPath(environment))) return true;
  }

  // What lies in the user's toolkit is the user's own too.
  const Install toolkit = invocation_.is_nvcc() ? OwnToolkit() : resolver_.ToolkitOfShell();
  if (!toolkit.found()) return false;
  const std::string prefix = AboveTargets(RootOf(install.place()));
  return absl::c_any_of(ToolkitRoots(toolkit), [&](const std::string& root) {
    if (prefix == root) return true;
    // Debian's toolkit has /usr for its root, which also holds much that is not the toolkit's.
    return root != "/usr" && IsWithin(install.place(), AboveTargets(root));
  });
}

Invocation TypicalCompile(Resolver& resolver) {
  Invocation invocation = {.directory = resolver.build().path,
                           .mode = Mode::kCompile,
                           .sources = {"any.cu"},
                           .is_cxx = true,
                           .no_default_dirs = true};
  const Install toolkit = resolver.ToolkitOfShell();
  if (toolkit.headers.found()) invocation.include_dirs = {{toolkit.headers.dir, Via::kToolkit}};
  return invocation;
}

}  // namespace cushim
