#include "lib/repair/scope.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/invocation.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/text.h"
#include "lib/state/choices.h"

namespace cushim {

const SearchOrder& Scope::order() {
  if (!order_) {
    order_ = HeaderSearchOrder(invocation_, context_.env(), GuessBuiltInDirs(invocation_));
  }
  return *order_;
}

void Scope::AskCompiler() {
  order_ = HeaderSearchOrder(invocation_, context_.env(), context_.BuiltInDirs(invocation_));
  own_toolkit_.reset();
}

std::optional<SearchDir> Scope::ReachedHeaders(const Library& library) {
  std::optional<SearchDir> dir = FindHeader(order(), library.main_header());
  if (dir && !IsCopyOf(library, dir->path)) return std::nullopt;
  if (!dir || invocation_.preprocesses()) return dir;
  // A link may carry the flags that its objects were compiled with. Its defaults say nothing.
  const bool telling = dir->via == Via::kInclude || dir->via == Via::kSystem ||
                       (dir->via == Via::kToolkit && library.kind == Kind::kToolkit);
  return telling ? dir : std::nullopt;
}

std::optional<SearchDir> Scope::HeadersOfObjects(const Library& library) const {
  if (!context_.build().is_cmake) return std::nullopt;
  Words objects;
  for (const std::string& input : invocation_.link_inputs) {
    objects.push_back(os::Join(invocation_.directory, input));
  }
  std::sort(objects.begin(), objects.end());
  for (const Step& step :
       GeneratedSteps(context_.build(), context_.env()).value_or(std::vector<Step>())) {
    const absl::StatusOr<Invocation> compile =
        ParseInvocation(step.command, context_.env(), step.directory);
    if (!compile.ok() || !std::binary_search(objects.begin(), objects.end(),
                                             os::Join(step.directory, compile->output))) {
      continue;
    }
    if (auto dir =
            FindHeader(HeaderSearchOrder(*compile, context_.env(), {}), library.main_header())) {
      return dir;
    }
  }
  return std::nullopt;
}

Words Scope::LinkedFiles(const Library* library) {
  Words files;
  for (const std::string& input : invocation_.link_inputs) {
    if (LinkNameOf(input).empty() || (library != nullptr && LibraryOfFile(input) != library)) {
      continue;
    }
    if (std::string path = os::Join(invocation_.directory, input); os::IsFile(path)) {
      files.push_back(path);
    }
  }
  Words seen;
  for (const LinkedLibrary& linked : invocation_.libraries) {
    const Library* owner = linked.name.starts_with(':') ? LibraryOfFile(linked.name.substr(1))
                                                        : LibraryOfLinkName(linked.name);
    if ((library != nullptr && owner != library) || !AddOnce(seen, linked.name)) continue;
    if (std::string path = FindLibrary(invocation_, context_.env(), linked); !path.empty()) {
      files.push_back(path);
    }
  }
  return files;
}

const Install& Scope::OwnToolkit() {
  if (own_toolkit_) return *own_toolkit_;
  const Library& runtime = Toolkit();
  Install toolkit = {.library = &runtime};
  if (const std::optional<SearchDir> dir = ReachedHeaders(runtime)) {
    toolkit.headers = HeadersIn(runtime, dir->path);
  } else if (invocation_.links()) {
    Words places;
    for (const std::string& input : invocation_.link_inputs) {
      if (LibraryOfFile(input) == &runtime) places.push_back(os::Dirname(input));
    }
    Append(places, invocation_.library_dirs);
    for (const std::string& place : places) {
      const std::string path = os::Join(invocation_.directory, place);
      if (toolkit.found() || !BinariesIn(runtime, path).found()) continue;
      toolkit = InstallAt(runtime, path);
    }
  }
  toolkit.origin = toolkit.binaries_origin = "the command's own toolkit";
  return own_toolkit_.emplace(std::move(toolkit));
}

Clues Scope::BasicClues() const {
  return {.sysroot = invocation_.sysroot.empty()
                         ? ""
                         : os::Join(invocation_.directory, invocation_.sysroot)};
}

Resolution Scope::ResolveToolkit() {
  if (OwnToolkit().found()) return {.level = Level::kNone, .install = OwnToolkit()};
  return context_.Resolve(Toolkit(), BasicClues(),
                          {.preference = Prefer(Toolkit()), .headers = true});
}

Preference Scope::Prefer(const Library& library) {
  Preference preference = {.machine = MachineOf(invocation_)};
  if (library.kind != Kind::kStandalone) return preference;
  // A toolkit that was merely found lying about is no reason to turn an install down.
  const Install& toolkit = OwnToolkit().found() ? OwnToolkit() : Known(Toolkit()).install;
  preference.cuda_major = LeadingNumber(toolkit.version());
  return preference;
}

const Resolution& Scope::Known(const Library& library) {
  return context_.Known(library, [&] { return Prefer(library); });
}

Resolution Scope::Resolve(const Library& library, Wanted wanted, std::vector<Place> first) {
  if (library.kind != Kind::kStandalone) {
    Resolution toolkit = ResolveToolkit();
    if (library.kind == Kind::kToolkitPart || !toolkit.decided()) {
      context_.RecordUse(toolkit, Use::kSupplied);
      toolkit.install = ToolkitPart(library, toolkit.install, wanted.header);
    }
    return toolkit;
  }
  if (const Resolution& known = Known(library); known.decided()) return known;
  std::string major = std::move(wanted.preference.major);
  wanted.preference = Prefer(library);
  wanted.preference.major = std::move(major);
  Clues clues = BasicClues();
  clues.first = std::move(first);
  clues.toolkit = OwnToolkit().found() ? OwnToolkit() : Known(Toolkit()).install;
  return context_.Resolve(library, std::move(clues), wanted);
}

Invocation TypicalCompile(Context& context) {
  Invocation invocation = {.directory = context.build().path,
                           .mode = Mode::kCompile,
                           .sources = {"any.cu"},
                           .is_cxx = true,
                           .no_default_dirs = true};
  const Resolution& named = context.Known(Toolkit(), [] { return Preference(); });
  const std::string nvcc = named.decided() ? "" : context.env().FindProgram("nvcc");
  const Install toolkit = nvcc.empty() ? named.install : InstallAt(Toolkit(), ToolkitRootOf(nvcc));
  if (toolkit.headers.found()) invocation.include_dirs = {{toolkit.headers.dir, Via::kToolkit}};
  return invocation;
}

}  // namespace cushim
