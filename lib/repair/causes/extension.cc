// Causes that keep a PyTorch extension from building or importing.
#include <iterator>
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/diagnose/pattern.h"
#include "lib/finding/finding.h"
#include "lib/locate/torch.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr char kRebuild[] =
    "rebuild it from clean against this torch: pip install --no-build-isolation --no-cache-dir "
    "--no-deps --force-reinstall .";

// Those of torch's symbols that have the name of the mangled `symbol`, whatever their parameters.
Words NamesakesInTorch(const Torch& torch, const std::string& symbol) {
  size_t end = symbol.find_first_of("123456789");
  while (end < symbol.size() && absl::ascii_isdigit(symbol[end])) {
    const size_t size = LeadingNumber(symbol.substr(end));
    end += absl::StrCat(size).size() + size;
  }
  const std::string name = symbol.substr(0, end);
  Words found;
  for (const char* pattern : {"lib/libc10*.so", "lib/libtorch*.so"}) {
    for (const std::string& file : os::Glob(torch.root, pattern)) {
      absl::c_copy_if(os::ReadSymbols(file).defined, std::back_inserter(found),
                      [&](const std::string& other) { return absl::StartsWith(other, name); });
    }
  }
  return found;
}

// Which std::string a symbol takes, as the value of _GLIBCXX_USE_CXX11_ABI; empty if it takes none.
std::optional<bool> AbiOfSymbol(const std::string& symbol) {
  if (absl::StrContains(symbol, "cxx11")) return true;
  if (HasMatch(symbol, "(?:RK|[EjilbO_])Ss|std::string")) return false;
  return std::nullopt;
}

}  // namespace

Explanation ExplainIsolation(const Sighting&, Scene& scene) {
  const bool has_torch = ActiveTorch(scene.env()).has_value();
  return Finding{
      .message =
          "the build cannot import torch; pip and uv build in an empty environment unless told "
          "otherwise",
      .evidence = {DescribeTorchHere(scene.env())},
      .fix = absl::StrCat(has_torch ? "build in this environment"
                                    : "install torch, setuptools and wheel first, and then",
                          ": pip install --no-build-isolation .")};
}

Explanation ExplainTorchNotLoaded(const Sighting& sighting, Scene& scene) {
  const std::optional<Torch> torch = ActiveTorch(scene.env());
  const std::string name = sighting.value();
  Finding finding = {
      .message = absl::StrCat(name, " is PyTorch's, and the extension was loaded before torch"),
      .evidence = {DescribeTorchHere(scene.env())},
      .fix = "before the extension is imported: import torch"};
  // Up to 1.13 the CUDA library was in two parts.
  if (torch ? !os::Exists(JoinPath(torch->root, absl::StrCat("lib/", name)))
            : absl::StartsWith(name, "libtorch_cuda_c")) {
    finding.message = absl::StrCat("the extension was built for a torch that has ", name,
                                   ", and the one in use does not");
    finding.fix = kRebuild;
  }
  return finding;
}

Explanation ExplainTorchAbi(const Sighting& sighting, Scene& scene) {
  const std::string symbol = sighting.value();
  const std::optional<bool> abi = AbiOfSymbol(symbol);
  if (!abi) return std::nullopt;
  if (const std::optional<Torch> torch = ActiveTorch(scene.env())) {
    if (torch->UsesCxx11Abi() != !*abi) return std::nullopt;
  } else if (scene.log() == nullptr) {
    return std::nullopt;
  }
  return Finding{
      .message = absl::StrCat("the code was compiled with _GLIBCXX_USE_CXX11_ABI=", *abi ? 1 : 0,
                              ", and torch with the other C++ ABI"),
      .evidence = {DescribeTorchHere(scene.env())},
      .fix = absl::StrCat(
          "use a build of it for this torch, or rebuild it with: -D_GLIBCXX_USE_CXX11_ABI=",
          *abi ? 0 : 1)};
}

Explanation ExplainTorchSymbol(const Sighting& sighting, Scene& scene) {
  const std::string symbol = sighting.value();
  Finding finding = {
      .message = "the extension was built for another version of torch than the one that is loaded",
      .evidence = {DescribeTorchHere(scene.env())},
      .fix = kRebuild};
  if (const std::optional<Torch> torch = ActiveTorch(scene.env())) {
    const Words namesakes = NamesakesInTorch(*torch, symbol);
    if (absl::c_linear_search(namesakes, symbol)) {
      finding.evidence.emplace_back(
          "that torch has the symbol, so another was loaded, or the extension is not linked with "
          "torch's libraries");
    } else {
      finding.evidence.push_back(absl::StrCat(
          "that torch has ", namesakes.empty() ? "no function of that name"
                                               : "the function only with other parameters"));
    }
  }
  return finding;
}

}  // namespace cushim
