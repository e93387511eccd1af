// Causes that show when CUDA objects are linked.
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/pattern.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The first object or archive of a link that holds device code, and whose name has `part`.
std::string CudaObjectOf(const Invocation& invocation, absl::string_view part) {
  for (const std::string& input : invocation.link_inputs) {
    if (!IsOneOf(Extension(input), {".o", ".a"}) || !absl::StrContains(input, part)) continue;
    if (absl::StrContains(os::ReadFile(JoinPath(invocation.directory, input)).value_or(""),
                          "__cudaRegister"))
      return input;
  }
  return "";
}

std::string TargetOrStandIn(const Scene& scene) {
  const std::string target = scene.invocation() != nullptr ? TargetOf(*scene.invocation()) : "";
  return target.empty() ? "TARGET" : target;
}

std::string SetProperty(const Scene& scene, absl::string_view property) {
  return absl::StrCat("in the project's CMake files, add: set_target_properties(",
                      TargetOrStandIn(scene), " PROPERTIES ", property, ")");
}

}  // namespace

Explanation ExplainNoDeviceLink(const Sighting& sighting, Scene& scene) {
  Finding finding = {
      .message = "objects compiled with -rdc or -dc were linked without a device link",
      .fix =
          "link with nvcc; or run `nvcc -dlink OBJECTS -o dlink.o`, and add dlink.o to the link"};
  if (scene.system() == BuildSystem::kCMake) {
    finding.fix =
        SetProperty(scene, "CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON");
  } else if (scene.system() == BuildSystem::kSetuptools ||
             absl::StrContains(sighting.line, "ImportError")) {
    // An extension links with the symbol undefined, and fails only when it is imported.
    finding.fix = "in setup.py, give CUDAExtension: dlink=True";
  }
  return finding;
}

Explanation ExplainNoRelocatableCode(const Sighting& sighting, Scene& scene) {
  if (sighting.value() == "nvlink") {
    return Finding{
        .message = absl::StrCat("the device link has no definition of ", sighting.value(1)),
        .fix =
            "compile the file that defines it with -rdc=true too, and link it as an object or a "
            "static library, not a shared one"};
  }
  return Finding{
      .message = sighting.values.empty()
                     ? "a kernel that launches another needs relocatable device code"
                     : absl::StrCat("device code calls ", sighting.value(),
                                    " in another file, which needs relocatable device code"),
      .fix = scene.system() == BuildSystem::kCMake
                 ? SetProperty(scene, "CUDA_SEPARABLE_COMPILATION ON")
                 : scene.Phrase({.flags = "give nvcc: -rdc=true"})};
}

Explanation ExplainCondaLinker(const Sighting& sighting, Scene&) {
  return Finding{
      .message = absl::StrCat("conda's linker does not look where the system's libraries are, and ",
                              Basename(sighting.value(1)), " needs them"),
      .evidence = {absl::StrCat("the linker: ", sighting.value())},
      .fix = "leave them to the loader, and end the link with: -Xlinker --allow-shlib-undefined"};
}

Explanation ExplainLinkedAsC(const Sighting& sighting, Scene& scene) {
  if (HasMatch(sighting.line, R"(\.so[.\d]*: undefined reference)")) return std::nullopt;
  Finding finding = {.message = "CUDA objects are C++, and were linked without the C++ library",
                     .evidence = {absl::StrCat(sighting.value(), " is in libstdc++")}};
  if (const Invocation* link = scene.invocation()) {
    const std::string object =
        link->compiler.is_cxx || link->is_nvcc() ? "" : CudaObjectOf(*link, "");
    if (object.empty()) return std::nullopt;
    finding.evidence = {absl::StrCat(object, " is linked by ", link->compiler.word)};
  }
  finding.fix = scene.system() == BuildSystem::kCMake
                    ? SetProperty(scene, "LINKER_LANGUAGE CXX")
                    : "link with g++, or end the link with: -lstdc++";
  return finding;
}

Explanation ExplainMissingPic(const Sighting& sighting, Scene& scene) {
  const std::string object = sighting.value();
  if (scene.invocation() != nullptr && !scene.runs_nvcc() &&
      CudaObjectOf(*scene.invocation(), Basename(object.substr(0, object.find('(')))).empty())
    return std::nullopt;
  return Finding{
      .message = "an object that is not position-independent went into a link that needs it to be",
      .evidence = {object.empty() ? "" : absl::StrCat("the object: ", object)},
      .fix = scene.Phrase({.cmake = {"-DCMAKE_POSITION_INDEPENDENT_CODE=ON"},
                           .meson = {"-Db_staticpic=true"},
                           .flags = "recompile it, giving nvcc: -Xcompiler -fPIC"})};
}

Explanation ExplainUnlinkable(const Sighting& sighting, Scene& scene) {
  const std::string name = sighting.values.empty() ? "cuda" : sighting.value();
  // The repair loop and the log scanner report those in the library table.
  if (LibraryOfLinkName(name) != nullptr) return std::nullopt;
  // The launcher has tried the command's own toolkit. Other names may be the project's own.
  const bool is_nvidias =
      HasMatch(sighting.line,
               R"( -l(?:cuda|cupti|cufile|nvidia-ml|nvToolsExt|nvjpeg|nvJitLink|npp[a-z]+)\b)");
  if (const Invocation* link = scene.invocation();
      link != nullptr && (!is_nvidias || link->is_static || MachineOf(*link) != os::HostMachine()))
    return std::nullopt;
  Finding finding = {
      .message = absl::StrCat("the link lacks -l", name,
                              name == "cuda" ? ", the driver, for which the toolkit has a stub"
                                             : ", a library of the toolkit"),
      .evidence = {"no toolkit on this machine has it"},
      .fix = "install the toolkit's package that has it, and give the link its directory with -L"};
  for (const Install& toolkit : InstallsInSight(Toolkit(), scene)) {
    for (const std::string& file : OtherToolkitLibraries(toolkit)) {
      if (LinkNameOf(file) != name || !absl::EndsWith(file, ".so")) continue;
      finding.evidence = {
          scene.log() == nullptr ? "the command's toolkit does not have it" : "",
          absl::StrCat("on this machine, ", Title(Toolkit(), toolkit.version()), " has ", file)};
      finding.fix = scene.Phrase(
          {.flags = absl::StrCat("end the link with: -L", ShellQuote(Dirname(file)), " -l", name)});
      return finding;
    }
  }
  return finding;
}

Explanation ExplainUnusableFile(const Sighting& sighting, Scene& scene) {
  const std::string file = sighting.value();
  const Library* library = LibraryOfFile(file);
  // The linker goes on after skipping a file, and may fail for some other reason.
  if (library == nullptr ||
      (scene.log() == nullptr && absl::StrContains(sighting.line, "skipping")))
    return std::nullopt;
  const absl::StatusOr<os::ElfFile> elf = os::ReadElf(file);
  Finding finding = {
      .message = absl::StrCat(file, " is damaged, or is for another kind of machine"),
      .fix = absl::StrCat("unpack the ", library->name,
                          " for this machine again; copy it with cp -a, which keeps its symlinks"),
      .library = std::string(library->key)};
  if (elf.ok()) {
    finding.evidence = {absl::StrCat("it is built for ", elf->machine, ", and this machine is ",
                                     os::HostMachine())};
  } else {
    finding.evidence = {os::Exists(file) ? "it is not an ELF file"
                                         : "not checked: the file, which is not on this machine"};
  }
  for (const Install& install : InstallsInSight(*library, scene)) {
    if (!install.binaries.found() || !install.binaries.RunsOn(os::HostMachine()) ||
        os::SameFile(install.binaries.dir(), Dirname(file)))
      continue;
    finding.evidence.push_back(absl::StrCat("on this machine: ", install.binaries.file));
    finding.fix = UseInstall(install, scene);
    break;
  }
  return finding;
}

}  // namespace cushim
