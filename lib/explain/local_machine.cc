#include "lib/explain/local_machine.h"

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
  if (is_new) {
    const std::string& directory = invocation_ != nullptr ? invocation_->directory : build().path;
    known->second = RunTrial(trial, directory, env());
  }
  return known->second;
}

// The directories that may hold an install of `library`, starting with that of the install which
// the resolver chooses. They may repeat, and need not exist.
Words LocalMachine::RootsToSearch(const Library& library) {
  const Install chosen = resolver_.Resolve(library.owner()).install;
  Words chosen_root;
  if (chosen.found()) chosen_root = {RootOf(chosen.place())};
  const std::string sysroot = invocation_ != nullptr ? invocation_->sysroot : "";
  Words roots = RootsInSight(library, chosen_root, env(), sysroot);
  for (const Nvcc& nvcc : Nvccs()) {
    // A build with a sysroot gets a toolkit of this machine only if a setting names it.
    if (sysroot.empty() || !nvcc.named_by.empty()) roots.push_back(nvcc.root);
  }
  return roots;
}

const std::vector<Install>& LocalMachine::Installs(const Library& library) {
  const auto [known, is_new] = installs_.try_emplace(&library);
  std::vector<Install>& installs = known->second;
  if (!is_new) return installs;

  Words seen_roots;
  Words seen_installs;
  for (const std::string& root : RootsToSearch(library)) {
    if (!os::Exists(root)) continue;
    if (!AddOnce(seen_roots, os::RealPath(root))) continue;
    Install install = InstallAt(library, root);
    if (library.kind == LibraryKind::kToolkitPart && !install.found())
      install = ToolkitPart(library, InstallAt(Toolkit(), root));
    if (!install.found()) continue;
    const std::string files = absl::StrCat(install.headers.dir, "\n", install.binaries.file);
    if (AddOnce(seen_installs, files)) installs.push_back(std::move(install));
  }
  return installs;
}

Install LocalMachine::InstallInUse(const Library& library, Via* via) {
  std::optional<Invocation> typical;
  const Invocation* compile = invocation_;
  if (compile == nullptr) compile = &typical.emplace(TypicalCompile(resolver_));
  CommandLookup lookup(resolver_, *compile);
  // If the command's search path has no headers of the library, the answer is the install that a
  // repair would add.
  const std::optional<SearchDir> dir = lookup.ReachedHeaders(library);
  if (!dir) return lookup.Resolve(library, {.headers = true}).install;
  if (via != nullptr) *via = dir->via;
  Install install = InstallAt(library, dir->path);
  install.headers = HeadersIn(library, dir->path);
  return install;
}

RemedyResult LocalMachine::Remedy(const Need& need, const std::string& root) {
  Invocation typical = TypicalCompile(resolver_);
  // With the toolkit's headers on its search path, the stand-in compile is taken to use that
  // toolkit.
  if (!root.empty())
    typical.include_dirs = {{InstallAt(Toolkit(), root).headers.dir, Via::kToolkit}};
  CommandLookup lookup(resolver_, typical);
  if (need.is_for_headers()) return RemedyForHeaders(lookup, need);
  return RemedyForLibrary(lookup, {need});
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
  for (const std::string& file : OtherToolkitLibraries(toolkit)) {
    if (Basename(file) == name) return file;
  }
  return "";
}

}  // namespace cushim
