#include "lib/finding/id.h"

#include "absl/algorithm/container.h"

namespace cushim {
namespace {

using enum FindingId;

constexpr FindingName kNames[] = {
    {kMissingHeader, "missing-header"},
    {kMissingLibrary, "missing-library"},
    {kCommandFails, "command-fails"},
    {kHasInclude, "has-include"},
    {kDifferentInstalls, "different-installs"},
    {kHarmfulIsystem, "harmful-isystem"},
    {kDemotedDirectory, "demoted-directory"},
    {kNoInstall, "no-install"},
    {kPartialInstall, "partial-install"},
    {kIncompleteInstall, "incomplete-install"},
    {kBadInstallPath, "bad-install-path"},
    {kRelativePath, "relative-path"},
    {kStaleCMakeCache, "stale-cmake-cache"},
    {kOverruledVariable, "overruled-variable"},
    {kCMakeOverrulesEnvironment, "cmake-overrules-environment"},
    {kMixedInstall, "mixed-install"},
    {kShadowedHeader, "shadowed-header"},
    {kShadowedLibrary, "shadowed-library"},
    {kWouldMix, "would-mix"},
    {kCudaMajorMismatch, "cuda-major-mismatch"},
    {kWrongMachine, "wrong-machine"},
    {kInstallChanged, "install-changed"},
    {kNotFoundAtLoad, "not-found-at-load"},
    {kMixedAtLoad, "mixed-at-load"},
    {kWrongAtLoad, "wrong-at-load"},
    {kUndefinedSymbols, "undefined-symbols"},
    {kLauncherMissing, "launcher-missing"},
    {kCacheIgnoresSetup, "cache-ignores-setup"},
    {kCacheInFront, "cache-in-front"},
    {kStaleCacheRisk, "stale-cache-risk"},
    {kBadCacheProgram, "bad-cache-program"},
    {kUnknownSetting, "unknown-setting"},
    {kUntrustedState, "untrusted-state"},
    {kTorchConflict, "torch-conflict"},
    {kTemporarySetup, "temporary-setup"},
    {kNoNvcc, "no-nvcc"},
    {kToolkitMismatch, "toolkit-mismatch"},
    {kUnsupportedArchitecture, "unsupported-architecture"},
    {kLanguageStandard, "language-standard"},
    {kWrongOption, "wrong-option"},
    {kHostCompiler, "host-compiler"},
    {kGlibcTooNew, "glibc-too-new"},
    {kMissingApi, "missing-api"},
    {kUnexpandedTilde, "unexpanded-tilde"},
    {kNoDeviceLink, "no-device-link"},
    {kLinkedAsC, "linked-as-c"},
    {kMissingPic, "missing-pic"},
    {kOutOfMemory, "out-of-memory"},
    {kBuildIsolation, "build-isolation"},
    {kConfigureMissed, "configure-missed"},
    {kDriver, "driver"},
    {kTorchNotLoaded, "torch-not-loaded"},
    {kTorchMismatch, "torch-mismatch"},
    {kCxxAbiMismatch, "cxx-abi-mismatch"},
    {kMachinePathInWheel, "machine-path-in-wheel"},
    {kSetupGone, "setup-gone"},
    {kConfigureUnfinished, "configure-unfinished"},
    {kOverwrittenWheel, "overwritten-wheel"},
};

}  // namespace

absl::Span<const FindingName> FindingNames() { return kNames; }

absl::string_view NameOf(FindingId id) {
  return absl::c_find_if(kNames, [id](const FindingName& row) { return row.id == id; })->name;
}

std::optional<FindingId> FindingIdNamed(absl::string_view name) {
  for (const FindingName& row : kNames) {
    if (row.name == name) return row.id;
  }
  return std::nullopt;
}

}  // namespace cushim
