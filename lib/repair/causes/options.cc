// Causes that lie in a command's options.
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

bool ForwardsUnknownOptions(const Scene& scene) {
  return absl::StrContains(scene.Arguments(), "-forward-unknown-");
}

// `option` with its value, as one item of a CMake list of options.
std::string WithValue(const std::string& option, const Sighting& sighting, const Scene& scene) {
  const std::string text = absl::StrCat(scene.Arguments(), sighting.line);
  const std::string name = RE2::QuoteMeta(option);
  if (std::string joined = FirstMatch(text, absl::StrCat("(", name, R"(=[\w=,./+\[\]-]+))"));
      !joined.empty())
    return joined;
  if (HasMatch(option, "expt-|fast_math|=")) return option;
  const std::string value = FirstMatch(scene.Arguments(), absl::StrCat(" ", name, R"( (\S+))"));
  return absl::StrCat("SHELL:", option, " ", value.empty() ? "VALUE" : value);
}

std::string TildePath(const Scene& scene) {
  if (scene.invocation() == nullptr) return "";
  Words paths = scene.invocation()->library_dirs;
  for (const SearchDir& dir : scene.invocation()->include_dirs) paths.push_back(dir.path);
  const auto found =
      absl::c_find_if(paths, [](const std::string& path) { return absl::StartsWith(path, "~"); });
  return found != paths.end() ? *found : "";
}

bool IsNamedLikeInput(const std::string& word) {
  return IsSourceFile(word) || HasMatch(word, R"(\.(?:o|a|so[.\d]*|ptx|cubin|fatbin|c?u?h|hpp)$)");
}

}  // namespace

Explanation ExplainHostOption(const Sighting& sighting, Scene& scene) {
  std::string option = sighting.value();
  // nvcc takes these for its own -O and -m, and shows only the rest.
  if (absl::StrContains(sighting.line, "expected a number"))
    option.insert(0, IsOneOf(option, {"s", "g", "z", "fast"}) ? "-O" : "-m");
  if (!absl::StartsWith(option, "-")) option.insert(0, "-");  // Old versions leave it out.
  Finding finding = {.message = absl::StrCat("nvcc does not know ", option)};
  if (absl::StartsWith(option, "--") ||
      HasMatch(option, "^-(?:forward-|allow-|ext|expt|threads|generate-|dependency-|diag-)")) {
    // These are spelled like nvcc's own, and not like the host compiler's.
    const Nvcc* newer =
        scene.OtherToolkit([&](const Nvcc& nvcc) { return HasOption(nvcc, option, scene.env()); });
    if (scene.nvcc().found() && HasOption(scene.nvcc(), option, scene.env())) newer = &scene.nvcc();
    if (scene.nvcc().found()) finding.evidence = {absl::StrCat("nvcc: ", Describe(scene.nvcc()))};
    finding.fix = newer != nullptr ? scene.UseToolkit(*newer)
                                   : absl::StrCat(
                                         "use a toolkit that has it, remove it, or put -Xcompiler "
                                         "before it if it is the host compiler's");
    return finding;
  }
  const bool for_linker = absl::StartsWith(option, "-Wl,");
  absl::StrAppend(&finding.message, ", which is an option of the ",
                  for_linker ? "linker" : "host compiler");
  const Words replacement =
      for_linker ? Words{"-Xlinker", option.substr(4)} : Words{"-Xcompiler", option};
  finding.fix =
      scene.Phrase({.flags = absl::StrCat("replace ", option,
                                          " in nvcc's flags with: ", ShellJoin(replacement))});
  return finding;
}

std::vector<Sighting> PredictHostOption(Scene& scene) {
  if (!scene.runs_nvcc() || ForwardsUnknownOptions(scene)) return {};
  for (const Argument& argument : scene.invocation()->arguments) {
    const bool is_hosts =
        argument.words.size() == 1 &&
        HasMatch(argument.words[0], "^-(?:Wl,.*|Wall|Wextra|fPIC|fopenmp|pthread|march=.*)$");
    if (is_hosts && !absl::c_linear_search(scene.invocation()->host_options, argument.words[0]))
      return {{argument.words}};
  }
  return {};
}

Explanation ExplainNotANumber(const Sighting& sighting, Scene& scene) {
  const std::string value = sighting.value();
  const std::string option =
      FirstMatch(scene.Arguments(), absl::StrCat(R"( (-[\w-]+?)[= ])", RE2::QuoteMeta(value), " "));
  return Finding{
      .message = absl::StrCat("nvcc got '", value, "' as the value of ",
                              option.empty() ? "an option that" : absl::StrCat(option, ", which"),
                              " takes a number"),
      .fix = scene.Phrase(
          {.flags = absl::StrCat(
               "put a number in its place",
               option.empty() ? "; such options are --threads and -maxrregcount" : "")})};
}

Explanation ExplainStrayInput(const Sighting& sighting, Scene& scene) {
  const auto about = [&](const std::string& word, const std::string& evidence) {
    return Finding{.message = absl::StrCat("nvcc takes ", ShellQuote(word), " for an input file"),
                   .evidence = {evidence},
                   .fix = scene.Phrase({.flags = absl::StrCat(
                                            "join it to the option that it belongs to, or remove: ",
                                            ShellQuote(word))})};
  };
  if (scene.log() != nullptr) {
    if (absl::StrContains(sighting.line, "cc1plus") || IsNamedLikeInput(sighting.value()))
      return std::nullopt;
    if (!sighting.values.empty()) return about(sighting.value(), "");
    return Finding{
        .message = "nvcc takes a word of the command for a second input file",
        .evidence = {"that is usually an empty argument, or a value that lost its option"},
        .fix = "to see which word it is: cushim explain -- COMMAND"};
  }
  if (!scene.runs_nvcc()) return std::nullopt;
  const Invocation& invocation = *scene.invocation();
  Words inputs = invocation.link_inputs;
  Append(inputs, invocation.sources);
  for (size_t i = 1; inputs.size() > 1 && i < invocation.command.size(); ++i) {
    const std::string& word = invocation.command[i];
    const std::string& before = invocation.command[i - 1];
    if (absl::c_linear_search(inputs, word) && !IsNamedLikeInput(word) &&
        (sighting.values.empty() || word == sighting.value()) &&
        !IsOneOf(before, {"-Xlinker", "--linker-options"}) &&
        !os::IsFile(JoinPath(invocation.directory, word)))
      return about(word, absl::StrCat("it comes after ", ShellQuote(before)));
  }
  return std::nullopt;
}

std::vector<Sighting> PredictStrayInput(Scene& scene) {
  // Any other stray word stops the preprocessor too.
  const bool is_refused = scene.runs_nvcc() && scene.invocation()->mode == Mode::kCompile &&
                          !scene.invocation()->output.empty() &&
                          absl::c_linear_search(scene.invocation()->command, "");
  if (!is_refused) return {};
  return {Sighting{.values = {""}}};
}

Explanation ExplainNoHalfOperators(const Sighting&, Scene& scene) {
  const std::string name = R"( ?(__CUDA_NO_(?:HALF|BFLOAT16)\w+))";
  Words macros = AllMatches(scene.Arguments(), absl::StrCat(" -D", name));
  for (const std::string& undone : AllMatches(scene.Arguments(), absl::StrCat(" -U", name)))
    std::erase(macros, undone);
  if (scene.log() != nullptr) {
    macros = {"__CUDA_NO_HALF_OPERATORS__", "__CUDA_NO_HALF_CONVERSIONS__",
              "__CUDA_NO_HALF2_OPERATORS__", "__CUDA_NO_BFLOAT16_CONVERSIONS__"};
  }
  if (macros.empty()) return std::nullopt;
  return Finding{
      .message =
          "the operators and conversions of 16-bit floats are turned off, as PyTorch does "
          "for its extensions",
      .evidence = {scene.log() != nullptr
                       ? "not checked: that the command has -D__CUDA_NO_HALF_OPERATORS__; old "
                         "toolkits also lack them below sm_53"
                       : absl::StrCat("the command has -D", macros[0])},
      .fix = scene.Phrase(
          {.flags = absl::StrCat("end nvcc's flags with: -U", absl::StrJoin(macros, " -U"))})};
}

Explanation ExplainNvccOption(const Sighting& sighting, Scene& scene) {
  // gcc takes -gencode for -g with a level.
  const std::string option = sighting.values.empty() ? "-gencode" : sighting.value();
  return Finding{
      .message = absl::StrCat(option, " is an option of nvcc, and was given to the host compiler"),
      .fix = scene.system() == BuildSystem::kCMake
                 ? absl::StrCat("in the project's CMake files, give it to CUDA sources only: "
                                "\"$<$<COMPILE_LANGUAGE:CUDA>:",
                                WithValue(option, sighting, scene), ">\"")
                 : scene.Phrase({.flags = absl::StrCat("compile this file with nvcc, or keep ",
                                                       option, " to nvcc's flags")})};
}

Explanation ExplainVersionedInput(const Sighting& sighting, Scene& scene) {
  return Finding{
      .message = absl::StrCat("nvcc takes no library whose name ends in a version, as ",
                              Basename(sighting.value()), " does"),
      .fix = scene.Phrase({.flags = absl::StrCat("replace ", sighting.value(), " with: -Xlinker ",
                                                 ShellQuote(sighting.value()))})};
}

Explanation ExplainSystemInclude(const Sighting& sighting, Scene& scene) {
  const auto is_harmful = [](const SearchDir& dir) {
    return dir.via == Via::kSystem && Tidy(dir.path) == "/usr/include";
  };
  if (scene.invocation() != nullptr &&
      absl::c_none_of(scene.invocation()->include_dirs, is_harmful))
    return std::nullopt;
  return Finding{
      .message = absl::StrCat("-isystem /usr/include keeps the C++ library from finding ",
                              sighting.value()),
      .evidence = {scene.log() != nullptr ? "not checked: that the command has this flag" : ""},
      .fix = scene.Phrase({.flags = "remove: -isystem /usr/include"})};
}

Explanation ExplainTilde(const Sighting&, Scene& scene) {
  const std::string path = TildePath(scene);
  if (path.empty()) return std::nullopt;
  const Words expanded = PathsIn(path, scene.env().Get("HOME"));
  return Finding{
      .message = absl::StrCat("the search path ", path, " starts with a ~ that nothing expands"),
      .fix = scene.Phrase({.flags = absl::StrCat("write it in full: ", ShellJoin(expanded))})};
}

std::vector<Sighting> PredictTilde(Scene& scene) {
  return std::vector<Sighting>(TildePath(scene).empty() ? 0 : 1);
}

}  // namespace cushim
