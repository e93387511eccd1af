// Causes that come down to the GPU architectures that the build asks for.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/build/cmake_cache.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Those that an nvcc command asks for.
Words AskedArchitectures(const Scene& scene) {
  const Words values = AllMatches(
      scene.Arguments(),
      R"( (?:-arch|-code|-gencode|--gpu-architecture|--gpu-code|--generate-code)[= ](\S+))");
  return AllMatches(absl::StrJoin(values, " "), R"((?:sm|compute|lto)_(\d+[af]?))");
}

// "7.5" for "75", as PyTorch and OpenCV write it.
std::string WithDot(std::string architecture) {
  const size_t digits = std::min(architecture.find_first_of("af"), architecture.size());
  return digits > 1 ? architecture.insert(digits - 1, ".") : architecture;
}

// The command's own flags stay where they can, since they say which architectures get PTX.
Words ArchitectureFlags(const Scene& scene, const Words& wanted) {
  Words flags;
  Words missing = wanted;
  for (const std::string& value :
       AllMatches(scene.Arguments(), R"( (?:-gencode|--generate-code)[= ](\S+))")) {
    const Words named = AllMatches(value, R"(_(\d+[af]?))");
    const auto is_wanted = [&](const std::string& each) {
      return absl::c_linear_search(wanted, each);
    };
    if (!absl::c_all_of(named, is_wanted)) continue;
    flags.push_back(absl::StrCat("-gencode=", value));
    for (const std::string& each : named) std::erase(missing, each);
  }
  if (flags.empty() && wanted.size() == 1) return {absl::StrCat("-arch=sm_", wanted[0])};
  for (const std::string& each : missing)
    flags.push_back(absl::StrCat("-gencode=arch=compute_", each, ",code=sm_", each));
  return flags;
}

// A list such as "70-real;80" or "7.0 8.0+PTX", with only the wanted ones. Each keeps its suffix.
std::string WantedOf(const std::string& list, const Words& wanted, bool with_dots) {
  Words kept = AllMatches(list, R"(([^;, ]+))");
  std::erase_if(kept, [&](const std::string& item) {
    return !absl::c_linear_search(
        wanted, absl::StrReplaceAll(FirstMatch(item, R"(^([\d.]+[af]?))"), {{".", ""}}));
  });
  if (kept.empty()) {
    for (const std::string& each : wanted) kept.push_back(with_dots ? WithDot(each) : each);
  }
  return absl::StrJoin(kept, ";");
}

std::string ArchitectureFix(Scene& scene, const Words& wanted, const std::string& instead_of) {
  const std::string torch_list(scene.env().Get("TORCH_CUDA_ARCH_LIST"));
  Change change = {
      .cmake = {absl::StrCat("-DCMAKE_CUDA_ARCHITECTURES=", absl::StrJoin(wanted, ";"))},
      .setuptools = absl::StrCat("choose the architectures: export TORCH_CUDA_ARCH_LIST=",
                                 ShellQuote(WantedOf(torch_list, wanted, true))),
      .flags = absl::StrCat("make nvcc's architecture flags: ",
                            ShellJoin(ArchitectureFlags(scene, wanted)))};
  if (scene.uses_find_cuda()) change.cmake.clear();  // It does not read that variable.
  if (instead_of.empty()) return scene.Phrase(change);
  // Only the setting that holds the refused one can take it away.
  const std::string mention = absl::StrCat(R"((?:^|[^\d.])(?:)", instead_of, "|",
                                           RE2::QuoteMeta(WithDot(instead_of)), R"()(?:\D|$))");
  if (scene.invocation() != nullptr && scene.build().is_cmake) {
    change.cmake.clear();
    const auto names_architectures = [](absl::string_view name) {
      return absl::StrContains(name, "CUDA_ARCH");
    };
    for (const auto& [name, value] :
         ReadCMakeCache(scene.build().cache_file(), names_architectures)) {
      if (!HasMatch(value, mention)) continue;
      change.cmake.push_back(
          absl::StrCat("-D", name, "=", WantedOf(value, wanted, absl::StrContains(value, "."))));
    }
  }
  return scene.Phrase(change);
}

}  // namespace

Explanation ExplainRefusedArchitecture(const Sighting& sighting, Scene& scene) {
  const std::string refused = absl::StrReplaceAll(sighting.value(), {{".", ""}});
  if (absl::StrContains(sighting.value(), ".")) {
    return Finding{
        .message = absl::StrCat("this PyTorch does not know the architecture ", sighting.value()),
        .evidence = {DescribeTorchHere(scene.env())},
        .fix =
            "install a newer torch, or set TORCH_CUDA_ARCH_LIST to an older architecture with "
            "+PTX, such as 8.6+PTX"};
  }
  if (scene.invocation() != nullptr && !scene.runs_nvcc()) return std::nullopt;
  const Nvcc& nvcc = scene.nvcc();
  const Words known = Architectures(nvcc, scene.env());
  const Nvcc* other = scene.OtherToolkit(
      [&](const Nvcc& n) { return absl::c_linear_search(Architectures(n, scene.env()), refused); });
  Finding finding = {.message = absl::StrCat("the build's nvcc cannot build for sm_", refused)};
  if (known.empty() || absl::c_linear_search(known, refused)) {
    if (scene.log() == nullptr) return std::nullopt;
    other = known.empty() ? other : &nvcc;
    finding.fix =
        "use a toolkit that has it, or remove it from CMAKE_CUDA_ARCHITECTURES, "
        "TORCH_CUDA_ARCH_LIST or the -gencode flags";
    if (other == nullptr) return finding;
    finding.evidence = {absl::StrCat("on this machine, ", Describe(*other), " can")};
    finding.fix = scene.UseToolkit(*other);
    return finding;
  }
  finding.message = absl::StrCat("this nvcc (CUDA ", nvcc.version, ") cannot build for sm_",
                                 refused, "; it supports ", LeadingNumber(known.front()), " to ",
                                 LeadingNumber(known.back()));
  finding.evidence = {absl::StrCat("nvcc: ", Describe(nvcc)),
                      other != nullptr ? absl::StrCat(Describe(*other), " can") : ""};
  const bool too_new = LeadingNumber(refused) > LeadingNumber(known.front());
  if (too_new && other != nullptr) {
    finding.fix = scene.UseToolkit(*other);
    return finding;
  }
  if (other == nullptr)
    finding.evidence.push_back(
        absl::StrCat("a GPU of that kind needs ",
                     too_new ? "a newer toolkit, or PTX for an older one" : "an older toolkit"));
  Words wanted = AskedArchitectures(scene);
  std::erase_if(wanted,
                [&](const std::string& asked) { return !absl::c_linear_search(known, asked); });
  if (wanted.empty()) {
    int nearest = LeadingNumber(known.front());
    for (const std::string& each : known) {
      if (LeadingNumber(each) <= LeadingNumber(refused)) nearest = LeadingNumber(each);
    }
    wanted = {absl::StrCat(nearest)};
  }
  finding.fix = ArchitectureFix(scene, wanted, refused);
  return finding;
}

std::vector<Sighting> PredictRefusedArchitecture(Scene& scene) {
  if (!scene.runs_nvcc()) return {};
  const Words asked = AskedArchitectures(scene);
  const Words known = asked.empty() ? Words() : Architectures(scene.nvcc(), scene.env());
  for (const std::string& architecture : asked) {
    if (!known.empty() && !absl::c_linear_search(known, architecture)) return {{{architecture}}};
  }
  return {};
}

Explanation ExplainLowArchitecture(const Sighting& sighting, Scene& scene) {
  // The architectures that brought these functions in.
  const std::string what = sighting.value();
  int needed = LeadingNumber(what);
  if (absl::StartsWith(what, "__h")) needed = 53;
  if (what == "atomicAdd") needed = 60;
  if (what == "__dp4a") needed = 61;
  if (what == "__nanosleep") needed = 70;
  if (absl::StartsWith(what, "__reduce")) needed = 80;
  Words asked = AskedArchitectures(scene);
  const auto is_low = [&](const std::string& architecture) {
    return LeadingNumber(architecture) < needed;
  };
  std::string low;
  if (scene.log() == nullptr) {
    // With no flag, nvcc builds for about the oldest that it knows.
    const Words built = asked.empty() ? Architectures(scene.nvcc(), scene.env()) : asked;
    const auto first = absl::c_find_if(built, is_low);
    if (!scene.runs_nvcc() || first == built.end()) return std::nullopt;
    if (!asked.empty()) low = *first;
  }
  std::erase_if(asked, is_low);
  const Words known = Architectures(scene.nvcc(), scene.env());
  const auto oldest = absl::c_find_if_not(known, is_low);
  if (asked.empty()) asked = {oldest != known.end() ? *oldest : absl::StrCat(needed)};
  const bool is_guess = what == "atomicAdd";
  return Finding{
      .message = absl::StrCat(is_guess                  ? "atomicAdd on a double"
                              : LeadingNumber(what) > 0 ? "the code"
                                                        : what,
                              " needs sm_", needed, " or later, and is compiled for ",
                              low.empty() ? "an older architecture" : absl::StrCat("sm_", low)),
      .evidence = {is_guess ? "not checked: the types of the arguments" : ""},
      .fix = ArchitectureFix(scene, asked, low)};
}

Explanation ExplainNoArchitecture(const Sighting&, Scene& scene) {
  const Words known = Architectures(scene.nvcc(), scene.env());
  Finding finding = {.message =
                         "the build was given no GPU architecture, and could not detect one"};
  if (!known.empty())
    finding.evidence = {
        absl::StrCat(Describe(scene.nvcc()), " supports ", absl::StrJoin(known, " "))};
  finding.evidence.emplace_back(
      "name your GPU's; the fix takes 75, the oldest that all current toolkits have");
  finding.fix = ArchitectureFix(scene, {"75"}, "");
  return finding;
}

Explanation ExplainNoKernelImage(const Sighting& sighting, Scene& scene) {
  Finding finding = {
      .message = absl::StrCat("the program holds no code for this GPU",
                              sighting.values.empty() ? "" : ", sm_", sighting.value()),
      .evidence =
          {"not checked: the GPU, which `nvidia-smi --query-gpu=compute_cap --format=csv` shows"},
      .fix =
          "rebuild with that architecture in CMAKE_CUDA_ARCHITECTURES, TORCH_CUDA_ARCH_LIST or "
          "-arch, or install a build that has it"};
  if (!sighting.values.empty()) finding.evidence = {DescribeTorchHere(scene.env())};
  return finding;
}

}  // namespace cushim
