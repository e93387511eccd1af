#include "lib/explain/causes/extension.h"

#include <iterator>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/finding/id.h"
#include "lib/locate/python.h"
#include "lib/locate/torch.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr char kRebuild[] =
    "rebuild it from clean against this torch: pip install --no-build-isolation --no-cache-dir "
    "--no-deps --force-reinstall .";
constexpr char kInstallCudaTorch[] =
    "install a torch that is built with CUDA: pip install --force-reinstall torch";

// Those of torch's symbols that have the name of the mangled `symbol`, whatever their parameters.
Words NamesakesInTorch(const Torch& torch, const std::string& symbol, Machine& machine) {
  // The name is a run of parts that each start with their length, as in _ZN3c105ErrorC2Ev.
  size_t end = symbol.find_first_of("123456789");
  while (end < symbol.size() && absl::ascii_isdigit(symbol[end])) {
    const size_t size = LeadingNumber(symbol.substr(end));
    end += absl::StrCat(size).size() + size;
  }
  const std::string name = symbol.substr(0, end);
  Words found;
  for (const char* pattern : {"lib/libc10*.so", "lib/libtorch*.so"}) {
    for (const std::string& file : machine.Glob(torch.root, pattern)) {
      absl::c_copy_if(machine.SymbolsDefinedBy(file), std::back_inserter(found),
                      [&](const std::string& other) { return absl::StartsWith(other, name); });
    }
  }
  return found;
}

// For an undefined symbol of torch's that has a std::string in it, and so shows which C++ ABI its
// caller was compiled with. Empty unless torch has the other ABI. For a log on a machine without
// torch, the finding gives that as one of two possible causes.
Diagnosis OtherAbi(const std::string& symbol, Stage stage, DiagnosisContext& context) {
  const bool has_new_abi = absl::StrContains(symbol, "cxx11");
  // The old std::string is mangled as "Ss".
  if (!has_new_abi && !HasMatch(symbol, "(?:RK|[EjilbO_])Ss|std::string")) return std::nullopt;
  const std::optional<Torch> torch = context.machine().ActiveTorch();
  if (torch) {
    // If torch's ABI is unknown, the comparison is false.
    const bool has_other_abi = torch->UsesCxx11Abi() == !has_new_abi;
    if (!has_other_abi) return std::nullopt;
  } else {
    if (context.is_local()) return std::nullopt;
    // Today's torch has the new ABI, so a symbol that has it too says more about the version.
    if (has_new_abi && stage == Stage::kLoad) return std::nullopt;
  }

  const int abi = has_new_abi ? 1 : 0;
  Finding finding = {
      .id = FindingId::kCxxAbiMismatch,
      .message = absl::StrCat("the code was compiled with _GLIBCXX_USE_CXX11_ABI=", abi),
      .evidence = {DescribeTorchHere(context.machine())},
      .fix = absl::StrCat(
          "use a build of it for this torch, or rebuild it with: -D_GLIBCXX_USE_CXX11_ABI=",
          1 - abi),
      .stage = stage};
  if (torch) {
    finding.message += ", and torch with the other C++ ABI";
  } else {
    finding.message += ", and torch has the other C++ ABI or is of another version";
    finding.evidence.emplace_back(
        "to tell which: python -c 'import torch; print(torch.__version__, "
        "torch.compiled_with_cxx11_abi())'");
  }
  return finding;
}

std::string WhatTorchHas(const Torch& torch, const std::string& symbol, Machine& machine) {
  const Words namesakes = NamesakesInTorch(torch, symbol, machine);
  if (namesakes.empty()) return "that torch has no function of that name";
  if (!absl::c_linear_search(namesakes, symbol))
    return "that torch has the function only with other parameters";
  return "that torch has the symbol, so another was loaded, or the extension is not linked with "
         "torch's libraries";
}

// Whether torch has no library called `name`. Without a torch to look at, only the name can tell.
bool TorchLacks(const std::optional<Torch>& torch, const std::string& name, Machine& machine) {
  if (torch) return !machine.Exists(JoinPath(torch->root, "lib/" + name));
  // Only up to 1.13 was the CUDA library in two parts, libtorch_cuda_cu and libtorch_cuda_cpp.
  return absl::StartsWith(name, "libtorch_cuda_c");
}

Diagnosis UndefinedAtImport(const Match& match, DiagnosisContext& context) {
  return TorchSymbolNotFound(match["mangled"], context);
}

Diagnosis UndefinedAtLink(const Match& match, DiagnosisContext& context) {
  return OtherAbi(match["function"], Stage::kLink, context);
}

Diagnosis Isolation(const Match&, DiagnosisContext& context) {
  absl::string_view advice = "install torch, setuptools and wheel first, and then";
  if (context.machine().ActiveTorch()) advice = "build in this environment";
  return Finding{
      .id = FindingId::kBuildIsolation,
      .message =
          "torch cannot be imported; pip and uv build in an empty environment unless told "
          "otherwise",
      .evidence = {DescribeTorchHere(context.machine())},
      .fix = absl::StrCat(advice, ": pip install --no-build-isolation ."),
      .stage = Stage::kConfigure};
}

Diagnosis TorchWithoutCuda(const Match&, DiagnosisContext& context) {
  return Finding{.id = FindingId::kTorchMismatch,
                 .message = "the torch in use was built without CUDA",
                 .evidence = {DescribeTorchHere(context.machine())},
                 .fix = kInstallCudaTorch,
                 .stage = Stage::kLoad};
}

}  // namespace

Finding TorchLibraryNotFound(const std::string& name, DiagnosisContext& context) {
  const std::optional<Torch> torch = context.machine().ActiveTorch();
  Finding finding = {
      .id = FindingId::kTorchNotLoaded,
      .message = absl::StrCat(name, " is PyTorch's, and the extension was loaded before torch"),
      .evidence = {DescribeTorchHere(context.machine())},
      .fix = "before the extension is imported: import torch",
      .stage = Stage::kLoad};
  const bool is_for_cuda = absl::StrContains(name, "_cuda");
  if (torch && is_for_cuda && torch->cuda_version.empty()) {
    finding.message =
        absl::StrCat("the extension needs ", name, ", and the torch in use was built without CUDA");
    finding.fix = kInstallCudaTorch;
  } else if (TorchLacks(torch, name, context.machine())) {
    finding.message = absl::StrCat("the extension was built for a torch that has ", name,
                                   ", and the one in use does not");
    finding.fix = kRebuild;
  } else if (!torch && is_for_cuda) {
    finding.message = absl::StrCat(
        name,
        " is PyTorch's: either that torch has no CUDA, or the extension was loaded before it");
    finding.evidence.emplace_back(
        "to tell which: python -c 'import torch; print(torch.version.cuda)'");
    finding.fix =
        "if that prints None, install a torch that is built with CUDA; if not, import torch first";
  }
  return finding;
}

Diagnosis TorchSymbolNotFound(const std::string& symbol, DiagnosisContext& context) {
  // A mangled name in one of torch's namespaces, such as _ZN3c105ErrorD1Ev.
  if (!HasMatch(symbol, "^_ZN?K?(?:T[IV]N)?(?:3c10|2at|5torch|6caffe2)")) return std::nullopt;
  if (Diagnosis abi = OtherAbi(symbol, Stage::kLoad, context)) return abi;
  Finding finding = {
      .id = FindingId::kTorchMismatch,
      .message = "the extension was built for another version of torch than the one that is loaded",
      .evidence = {DescribeTorchHere(context.machine())},
      .fix = kRebuild,
      .stage = Stage::kLoad};
  // An extension in site-packages was installed by pip, so the user may not have its sources.
  const std::string site =
      SiteOf(FirstMatch(context.message().text, R"((/\S+\.so)[.\d]*: undefined)"));
  if (!site.empty())
    finding.fix =
        "install the build of that package that is made for this torch, or build it here: pip "
        "install --no-build-isolation --no-cache-dir --no-deps --force-reinstall .";
  if (const std::optional<Torch> torch = context.machine().ActiveTorch())
    finding.evidence.push_back(WhatTorchHas(*torch, symbol, context.machine()));
  return finding;
}

Family ExtensionCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError, R"(No module named '?torch(?:'|$))", Isolation},
      {Scope::kInError, R"(Torch not compiled with CUDA enabled)", TorchWithoutCuda},
      {Scope::kInError, R"(undefined symbol: (?P<mangled>_Z\w+))", UndefinedAtImport},
      {Scope::kInError, R"(undefined reference to \W{1,3}(?P<function>(?:c10|at|torch)::[^']+))",
       UndefinedAtLink},
  };
  return {kRows};
}

}  // namespace cushim
