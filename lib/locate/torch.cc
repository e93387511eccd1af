#include "lib/locate/torch.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/locate/layout.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The pattern's group, from its first match near the top of `file`; empty if there is none.
std::string MatchInFile(const std::string& file, const re2::LazyRE2& pattern) {
  constexpr size_t kBytesRead = 8192;
  std::string value;
  RE2::PartialMatch(os::ReadHead(file, kBytesRead), *pattern, &value);
  return value;
}

std::string VersionOf(const std::string& root) {
  static const re2::LazyRE2 kInPython = {R"(__version__[^=\n]*= *['"]([^'"]+))", RE2::Latin1};
  static const re2::LazyRE2 kInHeader = {R"re(define TORCH_VERSION[\s\\]+"([^"]+))re", RE2::Latin1};
  std::string version = MatchInFile(JoinPath(root, "version.py"), kInPython);
  for (const char* header :
       {"include/torch/headeronly/version.h", "include/torch/csrc/api/include/torch/version.h"}) {
    if (version.empty()) version = MatchInFile(JoinPath(root, header), kInHeader);
  }
  return version;
}

// Sets `loads` from libtorch_cuda.so, and also `cuda_version` if version.py did not give it.
void ReadLoads(Torch& torch) {
  const std::string file = os::RealPath(JoinPath(torch.root, "lib/libtorch_cuda.so"));
  const os::ElfFile elf = os::ReadElf(file).value_or(os::ElfFile());
  const std::string& run_path = elf.runpath.empty() ? elf.rpath : elf.runpath;
  const Words dirs = os::SearchPathEntries(os::WithOrigin(run_path, Dirname(file)));
  for (const std::string& name : elf.needed) {
    const Library* library = LibraryOfFile(name);
    if (library == nullptr) continue;
    if (library == &Toolkit() && torch.cuda_version.empty()) {
      torch.cuda_version = std::string(MajorOf(VersionInFileName(name)));
    }
    const auto dir =
        absl::c_find_if(dirs, [&](const std::string& d) { return os::IsFile(JoinPath(d, name)); });
    if (dir != dirs.end()) torch.loads.push_back(JoinPath(os::RealPath(*dir), name));
  }
}

// The directories that may be the root of a PyTorch, going by the command's include paths and
// libraries. Many commands name a conda prefix and have nothing to do with its PyTorch, so an
// include path counts only if it says "torch" itself.
Words PossibleRoots(const Invocation& invocation) {
  Words roots;
  for (const SearchDir& dir : invocation.include_dirs) {
    if (!absl::StrContains(dir.path, "torch")) continue;
    const std::string path = Tidy(JoinPath(invocation.directory, dir.path));
    const std::string include(absl::StripSuffix(path, "/torch/csrc/api/include"));
    if (Basename(include) != "include") continue;
    const bool is_api_dir = include != path;
    const std::string root = Dirname(include);
    if (is_api_dir || absl::StrContains(Basename(root), "torch")) AddOnce(roots, root);
  }
  const auto is_torchs = [](absl::string_view name) {
    return name == "c10" || name == "torch" || absl::StartsWith(name, "torch_");
  };
  for (const std::string& input : invocation.link_inputs) {
    if (is_torchs(LinkNameOf(input))) {
      AddOnce(roots, Dirname(Dirname(JoinPath(invocation.directory, input))));
    }
  }
  const bool links_torch = absl::c_any_of(
      invocation.libraries, [&](const LinkedLibrary& linked) { return is_torchs(linked.name); });
  if (links_torch) {
    for (const std::string& dir : invocation.library_dirs) {
      AddOnce(roots, Dirname(Tidy(JoinPath(invocation.directory, dir))));
    }
  }
  return roots;
}

std::optional<Torch> TorchAt(const std::string& root) {
  static const re2::LazyRE2 kCuda = {R"((?m)^cuda\b[^=\n]*= *['"]([\d.]+))", RE2::Latin1};
  const bool has_libraries = os::Exists(JoinPath(root, "lib/libc10.so")) ||
                             os::Exists(JoinPath(root, "lib/libtorch_cuda.so"));
  if (!has_libraries) return std::nullopt;
  Torch torch = {root, VersionOf(root), MatchInFile(JoinPath(root, "version.py"), kCuda)};
  if (torch.version.empty()) return std::nullopt;
  ReadLoads(torch);
  return torch;
}

}  // namespace

Install Torch::InstallOf(const Library& library) const {
  const auto file = absl::c_find_if(
      loads, [&](const std::string& path) { return LibraryOfFile(path) == &library; });
  Install install = {.library = &library};
  if (file != loads.end()) install = InstallAt(library, *file);
  install.SetOrigin({Origin::Kind::kTorch, version});
  return install;
}

std::optional<bool> Torch::UsesCxx11Abi() const {
  const Words symbols = os::ReadSymbols(JoinPath(root, "lib/libc10.so")).defined;
  if (symbols.empty()) return std::nullopt;
  return absl::c_any_of(
      symbols, [](const std::string& symbol) { return absl::StrContains(symbol, "__cxx11"); });
}

std::optional<Torch> ActiveTorch(const os::Environment& env) {
  Words sites = BuildSitePackages(env);
  Append(sites, SitePackages(env));
  for (const std::string& site : sites) {
    if (std::optional<Torch> torch = TorchAt(JoinPath(site, "torch"))) return torch;
  }
  return std::nullopt;
}

std::optional<Torch> TorchOf(const Invocation& invocation) {
  for (const std::string& root : PossibleRoots(invocation)) {
    std::optional<Torch> torch = TorchAt(root);
    if (!torch) continue;
    // In a checkout of PyTorch the root is torch/, and a command that runs in that checkout or
    // compiles a file of it builds PyTorch itself.
    const std::string source = Dirname(os::RealPath(root));
    const auto is_own = [&](const std::string& path) {
      return IsWithin(os::RealPath(JoinPath(invocation.directory, path)), source);
    };
    const bool builds_it =
        IsInTorchSource(source) && (is_own("") || absl::c_any_of(invocation.sources, is_own));
    if (builds_it) return std::nullopt;
    return torch;
  }
  return std::nullopt;
}

bool IsInTorchSource(const std::string& dir) {
  if (os::Exists(JoinPath(dir, "aten/CMakeLists.txt")) && os::Exists(JoinPath(dir, "c10"))) {
    return true;
  }
  return dir != Dirname(dir) && IsInTorchSource(Dirname(dir));
}

}  // namespace cushim
