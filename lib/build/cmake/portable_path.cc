#include "lib/build/cmake/portable_path.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/command/compiler_link.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

std::string CMakeQuote(const std::string& path) {
  if (IsSafeForNvcc(path)) return path;
  return absl::StrCat(
      "\"", absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}}), "\"");
}

std::string ReferenceTo(absl::string_view variable) { return absl::StrCat("${", variable, "}"); }

// The name of the cache entry whose value is `path`; empty if there is none.
std::string EntryFor(const std::string& path, const Library& library, const Build& build) {
  for (const NamedValue& named : NamedByCMake(library, build.cache())) {
    if (os::SameFile(named.value, path)) return named.origin.name;
  }
  return "";
}

// How find_path or find_library gets to one directory.
struct CMakeSearch {
  std::string hints;    // "ENV CUDNN_ROOT"
  std::string suffix;   // The path from there to the directory; may be empty.
  Words finds;          // The commands that set the variables in `hints`.
  std::string setting;  // "NAME=PATH", if `hints` has a variable that the user has yet to set.

  std::string Options() const {
    std::string options = absl::StrCat("HINTS ", hints);
    if (!suffix.empty()) absl::StrAppend(&options, " PATH_SUFFIXES ", CMakeQuote(suffix));
    return options;
  }
};

// The part of `path` that follows `dir` and its slash.
std::string PartBelow(const std::string& dir, const std::string& path) {
  return std::string(absl::ClippedSubstr(path, dir.size() + 1));
}

std::string HintFor(const Origin& origin) {
  if (origin.kind == Origin::Kind::kCMakeCache) return ReferenceTo(origin.name);
  return absl::StrCat("ENV ", origin.name);
}

// A search from a cache entry or variable that names `dir`, a directory above it, or one beside it.
std::optional<CMakeSearch> SearchFromVariable(const std::string& dir, const Library& library,
                                              const Build& build, const os::Environment& env) {
  NamedValues names = NamedByCMake(library, build.cache());
  Append(names, NamedByEnvironment(library, env));
  names.push_back(
      {FromVariable("CONDA_PREFIX"), Part::kRoot, std::string(env.Get("CONDA_PREFIX"))});
  for (const NamedValue& named : names) {
    if (!IsAbsolute(named.value) || !os::IsDirectory(named.value)) continue;
    const std::string hints = HintFor(named.origin);
    const std::string base = os::RealPath(named.value);
    if (IsWithin(dir, base)) return CMakeSearch{hints, PartBelow(base, dir)};
    const std::string parent = Dirname(base);
    if (Dirname(dir) == parent) return CMakeSearch{hints, "../" + PartBelow(parent, dir)};
  }
  return std::nullopt;
}

// A search from Python's site-packages; empty unless `dir` is in a wheel.
std::optional<CMakeSearch> SearchFromPython(const std::string& dir) {
  const std::string site = SiteOf(dir);
  if (site.empty()) return std::nullopt;
  return CMakeSearch{.hints = "${Python_SITEARCH} ENV PYTHONPATH",
                     .suffix = PartBelow(site, dir),
                     .finds = {"find_package(Python COMPONENTS Interpreter)"}};
}

// A search from FindCUDAToolkit's result, which is the toolkit of the project's own CUDA compiler.
// Empty unless `dir` is in that toolkit.
std::optional<CMakeSearch> SearchFromToolkit(const std::string& dir, const Build& build,
                                             const os::Environment& env) {
  const std::string nvcc = build.Entry("CMAKE_CUDA_COMPILER");
  if (!IsAbsolute(nvcc)) return std::nullopt;
  const std::string root = Dirname(Dirname(os::RealPath(RealProgram(nvcc, env))));
  if (!IsWithin(dir, root)) return std::nullopt;
  return CMakeSearch{.hints = "${CUDAToolkit_BIN_DIR}",
                     .suffix = "../" + PartBelow(root, dir),
                     .finds = {"find_package(CUDAToolkit REQUIRED)"}};
}

// A search from a variable such as CUDNN_ROOT that the user has yet to set. This is the last
// resort, for an install that only cushim knows of.
std::optional<CMakeSearch> SearchFromNewVariable(const std::string& dir, const Library& library) {
  const std::string root = AboveTargets(RootOf(dir));
  if (!IsWithin(dir, root)) return std::nullopt;
  std::string variable = "CUDA_HOME";
  if (library.is_standalone()) variable = absl::StrCat(library.owner().prefix, "_ROOT");
  return CMakeSearch{.hints = "ENV " + variable,
                     .suffix = PartBelow(root, dir),
                     .setting = absl::StrCat(variable, "=", ShellQuote(root))};
}

// The best search that leads to `dir`; empty if only its path would.
std::optional<CMakeSearch> SearchFor(const std::string& dir, const Library& library,
                                     const Build& build, const os::Environment& env) {
  const std::string real = os::RealPath(dir);
  std::optional<CMakeSearch> search = SearchFromVariable(real, library.owner(), build, env);
  if (!search) search = SearchFromPython(real);
  if (!search && !library.is_standalone()) search = SearchFromToolkit(real, build, env);
  if (!search) search = SearchFromNewVariable(real, library);
  return search;
}

// The arguments of find_library that name `file`. A shared library is also sought by its name with
// the major version, because a wheel has libcudnn.so.9 and no libcudnn.so.
std::string NamesToFind(const std::string& file) {
  std::string name = FirstMatch(Basename(file), R"(^(.*?\.(?:a$|so(?:\.\d+)?)))");
  if (absl::EndsWith(name, ".a")) return name;
  return absl::StrCat("NAMES ", LinkNameOf(file), " ", name, " NAMES_PER_DIR");
}

// A reference to `variable`, with the `command`, find_path or find_library, that sets it.
CMakeArgument FoundBy(absl::string_view command, const std::string& variable,
                      const std::string& names, const CMakeSearch& search) {
  CMakeArgument argument = {ReferenceTo(variable), search.finds, search.setting};
  argument.finds.push_back(
      absl::StrCat(command, "(", variable, " ", names, " ", search.Options(), " REQUIRED)"));
  return argument;
}

}  // namespace

CMakeArgument IncludeDirInCMake(const Install& install, const Build& build,
                                const os::Environment& env) {
  const std::string& dir = install.headers.dir;
  const Library& library = *install.library;
  const std::string entry = EntryFor(dir, library, build);
  if (!entry.empty()) return {ReferenceTo(entry)};
  const std::string header(library.main_header());
  if (!os::IsFile(JoinPath(dir, header))) return {CMakeQuote(dir)};
  const std::optional<CMakeSearch> search = SearchFor(dir, library, build, env);
  if (!search) return {CMakeQuote(dir)};
  // find_path skips a variable that is set already, so this name is not that of any find module.
  const std::string variable = absl::StrCat(absl::AsciiStrToUpper(library.key), "_HEADER_DIR");
  return FoundBy("find_path", variable, header, *search);
}

CMakeArgument LibraryInCMake(const std::string& file, const Install& install, const Build& build,
                             const os::Environment& env) {
  const Library& library = *install.library;
  const std::string entry = EntryFor(file, library, build);
  if (!entry.empty()) return {ReferenceTo(entry)};
  const std::string name(LinkNameOf(file));
  if (!IsIdentifier(name)) return {CMakeQuote(file)};
  const std::optional<CMakeSearch> search = SearchFor(Dirname(file), library, build, env);
  if (!search) return {CMakeQuote(file)};
  const std::string variable = absl::StrCat(absl::AsciiStrToUpper(name), "_LIBRARY_FILE");
  return FoundBy("find_library", variable, NamesToFind(file), *search);
}

CMakeFix FindForEntry(const std::string& entry, const std::string& file, const Install& install,
                      const os::Environment& env) {
  const Library& library = *install.library;
  const bool is_for_headers = file.empty();
  const std::string dir = is_for_headers ? install.headers.dir : Dirname(file);
  // An empty Build keeps the search from starting at the project's cache entries, since those are
  // what this fix has to set.
  const std::optional<CMakeSearch> search = SearchFor(dir, library, Build(), env);
  if (!search) return {};
  CMakeFix fix = {.finds = search->finds, .setting = search->setting};
  const std::string options = search->Options();
  if (is_for_headers) {
    fix.finds.push_back(
        absl::StrCat("find_path(", entry, " ", library.main_header(), " ", options, ")"));
  } else {
    fix.finds.push_back(
        absl::StrCat("find_library(", entry, " ", NamesToFind(file), " ", options, ")"));
  }
  return fix;
}

// A fix may come from a stored repair, whose format holds nothing but the CMake code. So the
// entries have to be read from the references in that code.
Words EntriesUsedBy(const CMakeFix& fix, const Build& build) {
  const std::string code =
      absl::StrCat(absl::StrJoin(fix.finds, ""), fix.include_dir, absl::StrJoin(fix.libraries, ""));
  Words names = AllMatches(code, R"(\$\{(\w+)\})");
  std::erase_if(names, [&](const std::string& name) { return build.Entry(name).empty(); });
  return names;
}

}  // namespace cushim
