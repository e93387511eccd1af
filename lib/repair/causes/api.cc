// Causes where the code asks for something that the version in use does not have.
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/need.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/toolkit_files.h"
#include "lib/locate/torch.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Shorter names with a library's prefix are as likely to be the program's own.
constexpr size_t kShortestApiName = 20;

const Library* LibraryOfName(const std::string& name) {
  if (HasMatch(name, "^(?:cu[A-Z]|CU_|CU[a-z])")) return &Toolkit();
  if (const Library* library = LibraryOfSymbol(name)) return library;
  return LibraryByKey(absl::AsciiStrToLower(name.substr(0, name.find('_'))));
}

// The headers that the command compiles with; for a log, those that this machine would use.
Install HeadersInUse(const Library& library, Scene& scene) {
  const Invocation typical =
      scene.invocation() == nullptr ? TypicalCompile(scene.resolver()) : Invocation();
  CommandLookup lookup(scene.resolver(),
                       scene.invocation() != nullptr ? *scene.invocation() : typical);
  if (const std::optional<SearchDir> dir = lookup.ReachedHeaders(library))
    return {.library = &library, .headers = HeadersIn(library, dir->path)};
  return lookup.Resolve(library, {.headers = true}).install;
}

// `shown` is the name as the code has it. With `is_certain`, it cannot be the program's own.
Explanation ExplainLackOf(const Need& need, const std::string& shown, bool is_certain,
                          Scene& scene) {
  const Library& library = *need.library;
  const Install used = HeadersInUse(library, scene);
  const Words declared = DeclaredNames(used);
  const bool has_it = absl::c_linear_search(declared, need.name);
  const bool from_log = scene.log() != nullptr;
  if (!from_log && (has_it || declared.empty())) return std::nullopt;
  const std::optional<Install> other = FindElsewhere(need, scene);
  const bool is_likely = is_certain || need.name.size() >= kShortestApiName;
  // A slip of the keyboard is an ordinary error.
  const std::string near = Nearest(need.name, declared);
  const bool is_slip =
      !near.empty() && !has_it && !HasMatch(absl::StrCat(near, " ", need.name), R"(_v\d)");
  if (!other && (!is_likely || is_slip)) return std::nullopt;
  Finding finding = {
      .message = absl::StrCat(
          from_log ? absl::StrCat("the build's ", library.name) : Title(library, used.version()),
          " does not declare ", shown),
      .fix = absl::StrCat(
          "use the ", library.name,
          " version that the project was written for, or a version of the project for this one"),
      .library = std::string(library.key)};
  if (!from_log) {
    finding.evidence = {absl::StrCat("in use: ", used.place())};
  } else {
    finding.evidence = {
        "not checked: the version that the log's build used, and that its code includes the "
        "header"};
    if (used.found() && !has_it)
      finding.evidence.push_back(absl::StrCat("on this machine, ", Title(library, used.version()),
                                              " in ", used.place(), " lacks it too"));
  }
  if (other) {
    finding.evidence.push_back(
        absl::StrCat(Title(library, other->version()), " in ", other->place(), " has it"));
    finding.fix = UseInstall(*other, scene);
  }
  return finding;
}

// The directory that holds `header` below one of `patterns`.
std::string DirectoryWith(const std::string& header, const std::string& root,
                          const Words& patterns) {
  for (const std::string& pattern : IsAbsolute(root) ? patterns : Words()) {
    for (const std::string& dir : os::Glob(root, pattern)) {
      if (os::IsFile(JoinPath(dir, header))) return dir;
    }
  }
  return "";
}

}  // namespace

Explanation ExplainUndeclared(const Sighting& sighting, Scene& scene) {
  const Library* library = LibraryOfName(sighting.value());
  if (library == nullptr) return std::nullopt;
  return ExplainLackOf({library, Need::Kind::kUndeclared, sighting.value()}, sighting.value(),
                       false, scene);
}

Explanation ExplainRemovedMember(const Sighting& sighting, Scene& scene) {
  const std::string owner = sighting.value();
  const std::string shown = absl::StrJoin(sighting.values, "::");
  if (absl::StartsWith(owner, "cuda") || absl::StartsWith(owner, "nvinfer1")) {
    const Library* library =
        absl::StartsWith(owner, "cuda") ? &Toolkit() : LibraryOfLinkName("nvinfer");
    return ExplainLackOf({library, Need::Kind::kUndeclared, sighting.value(1)}, shown,
                         scene.log() != nullptr, scene);
  }
  // A search cannot tell whether a C++ library declares a name, so only a log gets this guess.
  const bool is_texture = owner == "texture";
  if (scene.log() == nullptr && !(is_texture && scene.runs_nvcc())) return std::nullopt;
  Finding finding = {
      .message = is_texture ? "texture references were removed in CUDA 12"
                            : absl::StrCat("the toolkit's ", owner, " does not declare ", shown),
      .evidence = {scene.nvcc().found() ? absl::StrCat("nvcc: ", Describe(scene.nvcc())) : ""},
      .fix =
          absl::StrCat(is_texture ? "use texture objects" : "include the header that declares it",
                       ", or use the toolkit that the project was written for"),
      .library = std::string(Toolkit().key)};
  const Nvcc* older =
      scene.OtherToolkit([](const Nvcc& nvcc) { return IsOlder(nvcc.version, "12"); });
  if (is_texture && older != nullptr) finding.fix = scene.UseToolkit(*older);
  return finding;
}

Explanation ExplainOutsideHeader(const Sighting& sighting, Scene& scene) {
  const std::string header = sighting.value();
  Finding finding = {.header = header};
  std::string dir;
  if (header == "Python.h") {
    if (scene.system() != BuildSystem::kSetuptools && scene.log() == nullptr) return std::nullopt;
    finding.message =
        "Python.h comes with Python's development package, which the build cannot find";
    finding.fix = "install it for the Python that runs the build (python3-dev or python3-devel)";
  } else if (HasMatch(header, "^(?:THC|torch|ATen)/")) {
    const bool removed = absl::StartsWith(header, "THC/");
    finding.message = absl::StrCat(
        header, removed ? " is a header of old versions of PyTorch; most of THC went in 1.11"
                        : " is PyTorch's, and its include path is missing");
    finding.evidence = {DescribeTorchHere(scene.env())};
    finding.fix = removed ? "port the code to ATen/cuda/CUDAContext.h and "
                            "c10/cuda/CUDAException.h, or use the torch that it was written for"
                          : "build with torch.utils.cpp_extension, or link CMake's torch target";
    if (const std::optional<Torch> torch = ActiveTorch(scene.env()))
      dir = DirectoryWith(header, torch->root, {"include"});
  } else {
    finding.message = absl::StrCat(header, " is part of NVIDIA's samples, not of the toolkit");
    finding.fix =
        absl::StartsWith(header, "cutil")
            ? "port the code to helper_cuda.h; cutil went in CUDA 5"
            : "get NVIDIA's cuda-samples, and add its Common directory to the include path";
    dir = DirectoryWith(header, std::string(scene.env().Get("HOME")),
                        {"cuda-samples*/Common", "NVIDIA_CUDA*/common/inc"});
    for (const Nvcc& nvcc : scene.toolkits()) {
      if (dir.empty())
        dir = DirectoryWith(header, nvcc.root, {"samples/common/inc", "samples/Common"});
    }
  }
  if (dir.empty()) return finding;
  Words flags = {"-isystem", dir};
  // torch/extension.h includes the C++ frontend, which has a directory of its own.
  if (absl::StartsWith(header, "torch/"))
    Append(flags, {"-isystem", JoinPath(dir, "torch/csrc/api/include")});
  finding.fix = scene.Phrase({.flags = absl::StrCat("add: ", ShellJoin(flags))});
  return finding;
}

Explanation ExplainToolkitHeader(const Sighting& sighting, Scene& scene) {
  const std::string header = sighting.value();
  // The log scanner reports those in the library table.
  if (LibraryOfHeader(header) != nullptr) return std::nullopt;
  for (const Install& toolkit : InstallsInSight(Toolkit(), scene)) {
    const Install holder = ToolkitHeader(toolkit, header);
    if (!holder.found()) continue;
    return Finding{.message = absl::StrCat(
                       header, " is a header of the toolkit, and the compile cannot find it"),
                   .evidence = {absl::StrCat(Title(Toolkit(), toolkit.version()), " in ",
                                             holder.place(), " has it")},
                   .fix = scene.runs_nvcc()
                              ? UseInstall(toolkit, scene)
                              : scene.Phrase({.flags = absl::StrCat("add: -isystem ",
                                                                    ShellQuote(holder.place()))}),
                   .header = header};
  }
  if (!HasMatch(header, "^(?:nvToolsExt|nvtx3/|nvml|npp|cupti|cufile|nvjpeg|nvJitLink|nvcuvid)"))
    return std::nullopt;
  return Finding{
      .message = absl::StrCat(
          header, " is in one of NVIDIA's optional packages, which no toolkit on this machine has"),
      .fix = header == "nvToolsExt.h"
                 ? "install the toolkit's NVTX package; from CUDA 12.9 the header is "
                   "nvtx3/nvToolsExt.h"
                 : "install the development package that has it, for the toolkit in use",
      .header = header};
}

Explanation ExplainOldNvtx(const Sighting&, Scene& scene) {
  Finding finding = {
      .message =
          "the project wants libnvToolsExt, which newer toolkits replace with the headers in nvtx3",
      .fix =
          "link CUDA::nvtx3 in its place and include nvtx3/nvToolsExt.h, or use a newer version of "
          "the project or of PyTorch"};
  for (const Nvcc& nvcc : scene.toolkits()) {
    const Words files = OtherToolkitLibraries(InstallAt(Toolkit(), nvcc.root));
    const bool has_it = absl::c_any_of(
        files, [](const std::string& file) { return LinkNameOf(file) == "nvToolsExt"; });
    finding.evidence.push_back(
        absl::StrCat("on this machine, ", Describe(nvcc), has_it ? " has it" : " lacks it"));
    if (has_it) finding.fix = scene.UseToolkit(nvcc);
  }
  return finding;
}

Explanation ExplainOldTorchApi(const Sighting& sighting, Scene& scene) {
  struct Successor {
    absl::string_view old, name, header;
  };
  constexpr Successor kSuccessors[] = {
      {"AT_CHECK", "TORCH_CHECK", "c10/util/Exception.h"},
      {"THCudaCheck", "C10_CUDA_CHECK", "c10/cuda/CUDAException.h"},
      {"THCCeilDiv", "at::ceil_div", "ATen/ceil_div.h"},
      {"x.type()", "x.scalar_type()", ""}};
  const std::string old =
      sighting.value() == "DeprecatedTypeProperties" ? "x.type()" : sighting.value();
  const auto* row =
      absl::c_find_if(kSuccessors, [&](const Successor& each) { return each.old == old; });
  return Finding{.message = absl::StrCat("the code is for an older PyTorch, and uses ", old),
                 .evidence = {DescribeTorchHere(scene.env())},
                 .fix = absl::StrCat(
                     row->header.empty() ? "" : absl::StrCat("include <", row->header, ">, and "),
                     "replace ", old, " with: ", row->name)};
}

}  // namespace cushim
