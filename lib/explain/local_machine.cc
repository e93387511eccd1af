#include "lib/explain/local_machine.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/build/cmake/cache.h"
#include "lib/explain/trial.h"
#include "lib/locate/contents.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/layout.h"
#include "lib/locate/toolkit_files.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {

CacheEntries LocalMachine::WholeCMakeCache() {
  if (!build().is_cmake) return {};
  return ReadCMakeCache(build().cache_file(), [](absl::string_view) { return true; });
}

const Words& LocalMachine::SymbolsDefinedBy(const std::string& path) {
  const auto [known, is_new] = symbols_.try_emplace(path);
  if (is_new) known->second = os::ReadSymbols(path).defined;
  return known->second;
}

const std::vector<Nvcc>& LocalMachine::Nvccs() {
  if (!nvccs_) nvccs_ = NvccsInSight(build().cache(), env());
  return *nvccs_;
}

TrialResult LocalMachine::Try(const Trial& trial) {
  Words key = trial.compiler;
  if (trial.install != nullptr) key.push_back(trial.install->place());
  const auto [known, is_new] = trials_.try_emplace(key);
  if (is_new)
    known->second =
        RunTrial(trial, invocation_ != nullptr ? invocation_->directory : build().path, env());
  return known->second;
}

const std::vector<Install>& LocalMachine::Installs(const Library& library) {
  const auto [known, is_new] = installs_.try_emplace(&library);
  if (!is_new) return known->second;
  const Install chosen = resolver_.Resolve(library.owner()).install;
  const std::string sysroot = invocation_ != nullptr ? invocation_->sysroot : "";
  Words roots = RootsInSight(library, chosen.found() ? Words{RootOf(chosen.place())} : Words(),
                             env(), sysroot);
  for (const Nvcc& nvcc : Nvccs()) {
    if (sysroot.empty() || !nvcc.named_by.empty()) roots.push_back(nvcc.root);
  }

  Words seen;
  for (const std::string& root : roots) {
    if (!os::Exists(root) || !AddOnce(seen, os::RealPath(root))) continue;
    Install install = InstallAt(library, root);
    if (library.kind == LibraryKind::kToolkitPart && !install.found())
      install = ToolkitPart(library, InstallAt(Toolkit(), root));
    if (install.found() &&
        AddOnce(seen, absl::StrCat(install.headers.dir, "\n", install.binaries.file)))
      known->second.push_back(std::move(install));
  }
  return known->second;
}

Install LocalMachine::InstallInUse(const Library& library, Via* via) {
  const Invocation typical = invocation_ == nullptr ? TypicalCompile(resolver_) : Invocation();
  CommandLookup lookup(resolver_, invocation_ != nullptr ? *invocation_ : typical);
  const std::optional<SearchDir> dir = lookup.ReachedHeaders(library);
  if (!dir) return lookup.Resolve(library, {.headers = true}).install;
  if (via != nullptr) *via = dir->via;
  Install install = InstallAt(library, dir->path);
  install.headers = HeadersIn(library, dir->path);
  return install;
}

RemedyResult LocalMachine::Remedy(const Need& need, const std::string& root) {
  Invocation typical = TypicalCompile(resolver_);
  if (!root.empty())
    typical.include_dirs = {{InstallAt(Toolkit(), root).headers.dir, Via::kToolkit}};
  CommandLookup lookup(resolver_, typical);
  return need.is_for_headers() ? RemedyForHeaders(lookup, need) : RemedyForLibrary(lookup, {need});
}

const std::string& LocalMachine::HeaderText(const Install& install) {
  static const re2::LazyRE2 kComment = {R"((?s)/\*.*?\*/|//[^\n]*)", RE2::Latin1};
  const auto [known, is_new] = header_texts_.try_emplace({install.library, install.headers.dir});
  std::string& text = known->second;
  if (!is_new || !install.headers.found()) return text;
  for (const std::string& name : os::List(install.headers.dir)) {
    if (OwnsHeader(*install.library, name)) text += Read(JoinPath(install.headers.dir, name));
  }
  RE2::GlobalReplace(&text, *kComment, " ");
  return text;
}

std::string LocalMachine::ToolkitFile(const Install& toolkit, const std::string& name) {
  if (LinkNameOf(name).empty()) return ToolkitHeader(toolkit, name).headers.seen_at;
  const Words files = OtherToolkitLibraries(toolkit);
  const auto found =
      absl::c_find_if(files, [&](const std::string& file) { return Basename(file) == name; });
  return found != files.end() ? *found : "";
}

}  // namespace cushim
