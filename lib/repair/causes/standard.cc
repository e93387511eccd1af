// Causes that come down to the C++ standard.
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/cmake_cache.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/naming.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

std::string StandardFix(Scene& scene, const std::string& standard, bool for_nvcc) {
  const std::string entry = for_nvcc ? "CMAKE_CUDA_STANDARD" : "CMAKE_CXX_STANDARD";
  Change change = {.cmake = {absl::StrCat("-D", entry, "=", standard)},
                   .meson = {absl::StrCat(for_nvcc ? "-Dcuda_std" : "-Dcpp_std", "=c++", standard)},
                   .flags = absl::StrCat("make the standard: -std=c++", standard)};
  // A project that sets the variable itself overrules the cache.
  if (scene.build().is_cmake && absl::StrContains(scene.Arguments(), " -std=")) {
    const CacheEntries cached =
        ReadCMakeCache(scene.build().cache_file(),
                       [](absl::string_view name) { return absl::EndsWith(name, "_STANDARD"); });
    if (CacheValue(cached, entry).empty()) {
      change.cmake.clear();
      change.flags =
          absl::StrCat("where the standard is set, write: set(", entry, " ", standard, ")");
    }
  }
  return scene.Phrase(change);
}

std::string GivenStandard(const Scene& scene) {
  return FirstMatch(scene.Arguments(), R"(.* --?std[= ](?:c|gnu)\+\+(\w+))");
}

}  // namespace

Explanation ExplainOldStandard(const Sighting& sighting, Scene& scene) {
  const std::string needed = sighting.value();
  const std::string who = FirstMatch(sighting.line, R"((CUB|Thrust|libcu\+\+|CCCL|PyTorch|ATen))");
  if (who.empty() && !scene.runs_nvcc() && scene.log() == nullptr) return std::nullopt;
  const std::string given = GivenStandard(scene);
  const bool for_nvcc =
      scene.runs_nvcc() || (scene.log() != nullptr && !IsOneOf(who, {"PyTorch", "ATen"}));
  return Finding{
      .message = absl::StrCat(who.empty() ? "a header" : who, " needs C++", needed,
                              ", and the build uses ",
                              given.empty() ? "an older standard" : absl::StrCat("C++", given)),
      .evidence = {for_nvcc && scene.nvcc().found() ? absl::StrCat("nvcc: ", Describe(scene.nvcc()))
                                                    : ""},
      .fix = StandardFix(scene, needed, for_nvcc)};
}

Explanation ExplainRefusedStandard(const Sighting& sighting, Scene& scene) {
  const std::string refused = sighting.value();
  const auto has_it = [&](const Nvcc& nvcc) {
    return absl::c_linear_search(Standards(nvcc, scene.env()), refused);
  };
  const Words known = Standards(scene.nvcc(), scene.env());
  Finding finding = {.message = absl::StrCat("the build's nvcc does not accept C++", refused,
                                             " as it is asked for"),
                     .fix = "use a newer toolkit and a CMake that knows it, or an older standard"};
  if (!known.empty())
    finding.evidence = {
        absl::StrCat(Describe(scene.nvcc()), " accepts c++", absl::StrJoin(known, ", c++"))};
  if (absl::StrContains(sighting.line, "'gnu++") && has_it(scene.nvcc())) {
    finding.fix = StandardFix(scene, refused, true);
  } else if (const Nvcc* other =
                 has_it(scene.nvcc()) ? &scene.nvcc() : scene.OtherToolkit(has_it)) {
    finding.fix = scene.UseToolkit(*other);
  } else if (!known.empty()) {
    finding.fix = StandardFix(scene, known.back(), true);
  }
  return finding;
}

std::vector<Sighting> PredictRefusedStandard(Scene& scene) {
  const std::string given = scene.runs_nvcc() ? GivenStandard(scene) : "";
  // The host compiler may be given a standard of its own.
  if (given.empty() ||
      absl::StrContains(absl::StrJoin(scene.invocation()->host_options, " "), "std="))
    return {};
  const Words known = Standards(scene.nvcc(), scene.env());
  if (known.empty() || absl::c_linear_search(known, given)) return {};
  return {{{given}}};
}

}  // namespace cushim
