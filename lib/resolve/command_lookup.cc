#include "lib/resolve/command_lookup.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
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
  // A link may carry the flags that its objects were compiled with. Its defaults say nothing.
  const bool telling = dir->via == Via::kInclude || dir->via == Via::kSystem ||
                       (dir->via == Via::kToolkit && library.kind == LibraryKind::kToolkit);
  return telling ? dir : std::nullopt;
}

Words CommandLookup::InputFiles() {
  Words files = LinkedFiles(nullptr);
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
  for (const CompilerCall& call :
       GeneratedCalls(resolver_.build(), resolver_.env()).value_or(std::vector<CompilerCall>())) {
    const absl::StatusOr<Invocation> compile =
        ParseInvocation(call.command, resolver_.env(), call.directory);
    if (!compile.ok() ||
        !absl::c_binary_search(objects, JoinPath(call.directory, compile->output))) {
      continue;
    }
    if (auto dir =
            FindHeader(HeaderSearchOrder(*compile, resolver_.env(), {}), library.main_header())) {
      return dir;
    }
  }
  return std::nullopt;
}

Words CommandLookup::LinkedFiles(const Library* library) {
  Words files;
  for (const std::string& input : invocation_.link_inputs) {
    if (LinkNameOf(input).empty() || (library != nullptr && LibraryOfFile(input) != library)) {
      continue;
    }
    if (std::string path = JoinPath(invocation_.directory, input); os::IsFile(path)) {
      files.push_back(path);
    }
  }
  Words seen;
  for (const LinkedLibrary& linked : invocation_.libraries) {
    const Library* owner = absl::StartsWith(linked.name, ":") ? LibraryOfFile(linked.name.substr(1))
                                                              : LibraryOfLinkName(linked.name);
    if ((library != nullptr && owner != library) || !AddOnce(seen, linked.name)) continue;
    if (std::string path = FindLibrary(invocation_, resolver_.env(), linked); !path.empty()) {
      files.push_back(path);
    }
  }
  return files;
}

const Install& CommandLookup::OwnToolkit() {
  if (own_toolkit_) return *own_toolkit_;
  const Library& runtime = Toolkit();
  Install toolkit = {.library = &runtime};
  if (const std::optional<SearchDir> dir = ReachedHeaders(runtime)) {
    toolkit.headers = HeadersIn(runtime, dir->path);
  } else if (invocation_.links()) {
    Words places;
    for (const std::string& input : invocation_.link_inputs) {
      if (LibraryOfFile(input) == &runtime) places.push_back(Dirname(input));
    }
    Append(places, invocation_.library_dirs);
    for (const std::string& place : places) {
      const std::string path = JoinPath(invocation_.directory, place);
      if (toolkit.found() || !BinariesIn(runtime, path).found()) continue;
      toolkit = InstallAt(runtime, path);
    }
  }
  toolkit.origin = toolkit.binaries_origin = FromSearch("the command's own toolkit");
  return own_toolkit_.emplace(std::move(toolkit));
}

const Torch* CommandLookup::torch() {
  if (!std::exchange(knows_torch_, true)) torch_ = TorchOf(invocation_);
  return torch_ ? &*torch_ : nullptr;
}

SearchHints CommandLookup::BasicHints() const {
  return {.sysroot = invocation_.sysroot.empty()
                         ? ""
                         : JoinPath(invocation_.directory, invocation_.sysroot)};
}

ToolkitEvidence CommandLookup::EvidenceOfToolkit() {
  if (OwnToolkit().found()) return {.own = OwnToolkit()};
  const std::vector<HeadersUsed>& known = CompiledWith(Toolkit()).known;
  return {.of_objects = known.empty() ? HeadersUsed() : known[0]};
}

Resolution CommandLookup::ResolveToolkit() {
  return resolver_.ResolveToolkit({{Prefer(Toolkit())}, BasicHints(), torch()},
                                  EvidenceOfToolkit());
}

Preference CommandLookup::Prefer(const Library& library) {
  Preference preference = {.machine = MachineOf(invocation_)};
  if (library.is_of_toolkit()) return preference;
  // A toolkit that was merely found lying about is no reason to turn an install down.
  const Install& toolkit = OwnToolkit().found() ? OwnToolkit() : Known(Toolkit()).install;
  preference.cuda_major = LeadingNumber(toolkit.version());
  return preference;
}

Resolution CommandLookup::Known(const Library& library) {
  // These two short cuts spare most compiles the search for their toolkit, which a query needs.
  if (auto same = resolver_.StoredAnswer(library, MachineOf(invocation_))) return *std::move(same);
  if (!resolver_.MayKnow(library) && torch() == nullptr) return {.install = {.library = &library}};
  return resolver_.Resolve(library, {.wanted = {Prefer(library)}, .torch = torch()});
}

Resolution CommandLookup::Resolve(const Library& library, Wanted wanted, std::vector<Place> first) {
  if (library.is_of_toolkit())
    return Resolver::ResolvePart(library, ResolveToolkit(), wanted.header, torch());

  std::string major = std::move(wanted.preference.major);
  wanted.preference = Prefer(library);
  wanted.preference.major = std::move(major);
  if (torch() != nullptr && wanted.preference.major.empty()) {
    wanted.preference.major = std::string(MajorOf(torch()->InstallOf(library).version()));
  }
  SearchHints hints = BasicHints();
  hints.first = std::move(first);
  hints.toolkit = OwnToolkit().found() ? OwnToolkit() : Known(Toolkit()).install;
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

  const Install toolkit = invocation_.is_nvcc() ? OwnToolkit() : resolver_.ToolkitOfShell();
  if (!toolkit.found()) return false;
  const std::string prefix = AboveTargets(RootOf(install.place()));
  return absl::c_any_of(ToolkitRoots(toolkit), [&](const std::string& root) {
    // Debian's toolkit has /usr for its root, which also holds much that is not the toolkit's.
    return prefix == root || (root != "/usr" && IsWithin(install.place(), AboveTargets(root)));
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
