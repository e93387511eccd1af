#include "lib/repair/causes/elsewhere.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/id.h"
#include "lib/locate/bad_path.h"
#include "lib/locate/contents.h"
#include "lib/locate/discovery.h"
#include "lib/locate/layout.h"
#include "lib/locate/naming.h"
#include "lib/locate/python.h"
#include "lib/locate/toolkit_files.h"
#include "lib/locate/torch.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

Words RootsInSight(const Library& library, Scene& scene) {
  const os::Environment& env = scene.env();
  const Library& owner = library.kind == Kind::kStandalone ? library : Toolkit();
  Words roots;
  for (const NamedValue& named : NamedByEnvironment(owner, env))
    Append(roots, PathsIn(named.value, env.Get("HOME")));
  if (const Install known = scene.resolver().Resolve(owner).install; known.found())
    roots.push_back(RootOf(known.place()));
  std::erase_if(roots, [](const std::string& root) { return !IsAbsolute(root); });
  // Versions are often unpacked side by side.
  for (const std::string& root : Words(roots))
    Append(roots, os::Glob(Dirname(root), absl::StrCat(owner.key, "*")));
  const std::string sysroot = scene.invocation() != nullptr ? scene.invocation()->sysroot : "";
  for (const Place& place : PlacesToSearch(library, env, {.sysroot = sysroot}))
    roots.push_back(place.path);
  for (const Nvcc& nvcc : scene.toolkits()) {
    if (sysroot.empty() || !nvcc.named_by.empty()) roots.push_back(nvcc.root);
  }
  for (const absl::string_view parent : {"usr/local/", "opt/"}) {
    Append(roots, os::Glob(sysroot.empty() ? "/" : sysroot, absl::StrCat(parent, owner.key, "*")));
  }
  if (const std::string conda(env.Get("CONDA_PREFIX")); IsAbsolute(conda)) {
    Append(roots, Basename(Dirname(conda)) == "envs" ? os::Glob(Dirname(conda), "*")
                                                     : os::Glob(conda, "envs/*"));
  }
  return roots;
}

// Whether the install has the header, file, symbol or declaration.
bool Provides(const Install& install, const Need& need) {
  if (need.kind == Need::Kind::kUndeclared)
    return absl::c_linear_search(DeclaredNames(install), need.name);
  if (need.is_for_headers()) return !install.PathOf(need.name).empty();
  if (!install.binaries.found()) return false;
  if (need.kind == Need::Kind::kSoname)
    return os::IsFile(JoinPath(install.binaries.dir(), need.name));
  return absl::c_any_of(
      LibraryFiles(install, install.binaries.is_archive()), [&](const std::string& file) {
        return need.kind == Need::Kind::kSymbol
                   ? absl::c_linear_search(os::ReadSymbols(file).defined, need.name)
                   : LinkNameOf(file) == need.name;
      });
}

}  // namespace

std::vector<Install> InstallsInSight(const Library& library, Scene& scene) {
  std::vector<Install> installs;
  Words seen;
  for (const std::string& root : RootsInSight(library, scene)) {
    if (!os::Exists(root) || !AddOnce(seen, os::RealPath(root))) continue;
    Install install = InstallAt(library, root);
    if (library.kind == Kind::kToolkitPart && !install.found())
      install = ToolkitPart(library, InstallAt(Toolkit(), root));
    if (install.found() &&
        AddOnce(seen, absl::StrCat(install.headers.dir, "\n", install.binaries.file)))
      installs.push_back(std::move(install));
  }
  return installs;
}

Words DeclaredNames(const Install& install) {
  static const re2::LazyRE2 kComment = {R"((?s)/\*.*?\*/|//[^\n]*)", RE2::Latin1};
  std::string text;
  for (const std::string& name :
       install.headers.found() ? os::List(install.headers.dir) : Words()) {
    if (OwnsHeader(*install.library, name))
      text += os::ReadFile(JoinPath(install.headers.dir, name)).value_or("");
  }
  RE2::GlobalReplace(&text, *kComment, " ");
  return AllMatches(text, R"(([A-Za-z_]\w{3,}))");
}

std::optional<Install> FindElsewhere(const Need& need, Scene& scene) {
  for (Install& install : InstallsInSight(*need.library, scene)) {
    if (Provides(install, need)) return std::move(install);
  }
  return std::nullopt;
}

Words FilesInSight(const std::string& name, Scene& scene) {
  Words dirs;
  const Library* library = LibraryOfFile(name);
  for (const Install& install : InstallsInSight(library != nullptr ? *library : Toolkit(), scene)) {
    if (install.binaries.found()) dirs.push_back(install.binaries.dir());
    if (library == nullptr)
      dirs.push_back(JoinPath(AboveTargets(RootOf(install.place())), "extras/CUPTI/lib64"));
  }
  for (const std::string& site : SitePackages(scene.env()))
    Append(dirs, os::Glob(site, "nvidia/*/lib"));
  Words files;
  for (const std::string& dir : dirs) {
    if (const std::string file = JoinPath(dir, name); os::IsFile(file) && !IsStub(file))
      AddOnce(files, file);
  }
  return files;
}

std::string UseInstall(const Install& install, Scene& scene) {
  const Library& library = *install.library;
  const std::string root = AboveTargets(RootOf(install.place()));
  if (library.kind == Kind::kStandalone) {
    const Naming naming = scene.resolver().NamingOf(library);
    if (!naming.cmake.empty()) return ReconfigureFix(library, naming, root);
    return absl::StrCat("build from clean with that one: cushim ", library.key, "=",
                        ShellQuote(root), " run -- COMMAND");
  }
  if (const Nvcc nvcc = NvccUnder(root, scene.env()); nvcc.found()) return scene.UseToolkit(nvcc);
  return scene.Phrase(
      {.flags = absl::StrCat("if it is for the same CUDA, add: ",
                             install.headers.found() ? ShellJoin({"-isystem", install.headers.dir})
                                                     : ShellJoin({"-L", install.binaries.dir()}))});
}

std::string LoadFromFix(const std::string& dir) {
  return absl::StrCat("load it from there: export LD_LIBRARY_PATH=", ShellQuote(dir),
                      "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}");
}

void SayWhereToLoad(const std::string& name, Scene& scene, Finding& finding) {
  if (const Words files = FilesInSight(name, scene); !files.empty()) {
    finding.evidence.push_back(absl::StrCat("on this machine: ", files[0]));
    finding.fix = LoadFromFix(Dirname(files[0]));
    return;
  }
  Words others;
  const Library* library = LibraryOfFile(name);
  for (const Install& install : InstallsInSight(library != nullptr ? *library : Toolkit(), scene)) {
    const Words files =
        install.binaries.found()
            ? os::Glob(install.binaries.dir(), absl::StrCat("lib", LinkNameOf(name), ".so.*"))
            : Words();
    if (!files.empty()) others.push_back(files[0]);
  }
  finding.evidence.push_back(
      others.empty() ? "it is in no toolkit, install or wheel that cushim can see"
                     : absl::StrCat("this machine has only other versions: ", ListSome(others)));
  finding.fix = absl::StrCat("find or install ", name,
                             ", and add its directory to LD_LIBRARY_PATH or to the run path",
                             others.empty() ? "" : ", or rebuild against one of those");
}

void OfferOtherInstalls(const Needs& needs, Scene& scene, Findings& findings) {
  for (Finding& finding : findings) {
    if (finding.id != FindingId::kPartialInstall && finding.id != FindingId::kNoInstall) continue;
    const auto need = absl::c_find_if(needs, [&](const Need& each) {
      return each.library->key == finding.library && absl::StrContains(finding.message, each.name);
    });
    const std::optional<Install> other =
        need != needs.end() ? FindElsewhere(*need, scene) : std::nullopt;
    if (!other || absl::StrContains(absl::StrJoin(finding.evidence, " "), other->place())) continue;
    finding.evidence.push_back(
        absl::StrCat(Title(*other->library, other->version()), " in ", other->place(), " has it"));
    // A host compile takes its toolkit from its own flags, which no setting changes.
    if (other->library->kind == Kind::kStandalone || scene.runs_nvcc())
      finding.fix = UseInstall(*other, scene);
  }
}

const Library* LibraryCalled(absl::string_view name) {
  static const re2::LazyRE2 kDecorated = {
      R"((?:cuda_|lib)?(\w+?)(?:_(?:library|libraries|lib|include|root))?(?:_(?:dirs?|path))?)",
      RE2::Latin1};
  if (const Library* library = LibraryOfHeader(name))
    return library != &Toolkit() ? library : nullptr;
  std::string bare;
  if (!RE2::FullMatch(absl::AsciiStrToLower(name), *kDecorated, &bare)) return nullptr;
  for (const Library& library : Libraries()) {
    if (&library != &Toolkit() && bare != Toolkit().key &&
        (bare == library.key || absl::EqualsIgnoreCase(bare, library.main_library())))
      return &library;
  }
  return nullptr;
}

Words ListToolkits(Scene& scene) {
  Words lines;
  for (const Nvcc& nvcc : scene.toolkits())
    lines.push_back(absl::StrCat("on this machine: ", Describe(nvcc)));
  return lines;
}

std::string DescribeTorchHere(const os::Environment& env) {
  const std::optional<Torch> torch = ActiveTorch(env);
  if (!torch) return "not checked: PyTorch, which the active Python environment does not have";
  return absl::StrCat("on this machine: torch ", torch->version,
                      torch->cuda_version.empty() ? " without CUDA" : " for CUDA ",
                      torch->cuda_version, " (", torch->root, ")");
}

}  // namespace cushim
